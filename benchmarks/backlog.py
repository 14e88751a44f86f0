"""Writes that wait in the CDC log of a paused table."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks import source_ledger
from benchmarks.replicated_table import Flow, new_table, replicated
from messina.clients.kafka import topics
from messina.clients.kafka.client import connect_admin
from messina.config.settings import need
from messina_lab.state import Lab

_EVENTS_IN_ALL_ROUNDS = 300_000
_WARMING_EVENTS = 50_000


class Backlog(NamedTuple):
    users: range
    starts: dict[int, int]
    """Where they will begin in each partition of the topic."""
    is_for_warming: bool

    @property
    def events(self) -> int:
        return len(self.users) * source_ledger.ENTRIES


@contextmanager
def empty_ledger(lab: Lab) -> Iterator[Flow]:
    """Without the archive, which is on no event's way to the replica."""
    with replicated(lab, new_table(lab, source_ledger.COLUMNS)) as flow:
        flow.service("archive").stop()  # until the next run of site.yml
        yield flow


def rounds(flow: Flow, events: int) -> Iterator[Backlog]:
    """Leaves the table paused with each. Every write is the insert of a new row."""
    users, kafka = range(0), need(flow.settings.kafka, "kafka")
    for size in [_WARMING_EVENTS, *[events] * (_EVENTS_IN_ALL_ROUNDS // events or 1)]:
        users = range(users.stop, users.stop + size // source_ledger.ENTRIES)
        flow.set_paused(paused=True)
        time.sleep(2)
        starts = topics.committed_ends(connect_admin(kafka), flow.topic)
        source_ledger.fill_source(flow.cql, flow.name, users)
        flow.db.execute("CHECKPOINT")
        time.sleep(flow.settings.capture.confidence_window)
        yield Backlog(users, starts, is_for_warming=not users.start)

"""Undo a mistake under some keys, as new writes, while the table's writers carry on."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from messina.backup import timeline
from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.leader import Leader
from messina.backup.repository.catalog import ScratchTable
from messina.backup.repository.documents import Document
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.backup.timeline import Stretch
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.schema import read_table
from messina.core.errors import InconclusiveError, MessinaError
from messina.model import clock, key_text
from messina.model.event import Event, happened_at
from messina.model.row_keys import AFTER_ALL, PARTITION_BYTES
from messina.model.table import Table
from messina.recovery.keys.write_back import WriteBack
from messina.recovery.replay.apply import apply_events
from messina.recovery.replay.archive import Shape, read_events
from messina.recovery.result import KeysOutcome, RestoreResult
from messina.recovery.steps import Step, thaws
from messina.recovery.table import scratch
from messina.recovery.table.archive_wait import await_events
from messina.recovery.table.plan import Plan
from messina.recovery.table.point import Point, latest_point

_MOST_ROUNDS = 8
_COPIES: tuple[ScratchTable, ...] = ("messina_scratch_undone", "messina_scratch_present")
_END_HINT = (
    "To undo every write to them up to some time, give that as recovery_mistake_until"
    " (--mistake-until). `messina changes` shows the writes."
)


class _Stamps(Document):
    stamps: tuple[int, ...]


class OwnTimestamps:
    """Of the writes that an unfinished restore of some keys has made.

    Without them a rerun would take those writes for somebody else's, and so for good ones.
    """

    def __init__(self, repository: Repository, request: str) -> None:
        self._repository = repository
        self._key = f"write_backs/{hashlib.sha256(request.encode()).hexdigest()}.json"
        earlier = repository.read(_Stamps, self._key)
        self._stamps = set(earlier.stamps if earlier else ())

    def __contains__(self, stamp: int) -> bool:
        return stamp in self._stamps

    def new(self) -> int:
        self._stamps.add(stamp := clock.now())
        self._repository.write(self._key, _Stamps(stamps=tuple(sorted(self._stamps))))
        return stamp

    def forget(self) -> None:
        self._repository.store.delete(self._key)


class ChosenKeys:
    def __init__(self, table: Table, keys: Iterable[Iterable[str]]) -> None:
        self.values = key_text.outermost(table, keys)
        self._by_partition: dict[bytes, list[bytes]] = defaultdict(list)
        for prefix in self.values:
            self._by_partition[prefix[:PARTITION_BYTES]].append(prefix)

    def touched_by(self, event: Event) -> list[bytes]:
        start, end = event["row_key"], event["row_key_end"]
        near = self._by_partition.get(start[:PARTITION_BYTES], ())
        if end is None:
            return [prefix for prefix in near if start.startswith(prefix)]
        return [prefix for prefix in near if start < prefix + AFTER_ALL and prefix < end]

    def events(
        self, index: EventIndex, stretches: Sequence[Stretch]
    ) -> Iterator[tuple[Shape, Event]]:
        return (pair for pair in read_events(index, stretches) if self.touched_by(pair[1]))


@dataclass(frozen=True)
class _Mistakes:
    ids: frozenset[str]
    warnings: list[str]


def find_mistakes(keys: ChosenKeys, later: Sequence[Event], end: datetime | None) -> _Mistakes:
    """All up to `end`, or without one each key's first delete. It never guesses at an update."""
    if end:
        wrong = [event for event in later if happened_at(event) <= clock.from_datetime(end)]
        if not wrong:
            raise MessinaError(
                "The archive has no write to those keys between the two times",
                "Check the keys, the times and their zone.",
            )
        return _Mistakes(frozenset(event["correlation_id"] for event in wrong), [])
    deletes = [event for event in later if event["operation"] == "DELETE"]
    if not deletes:
        raise MessinaError(
            f"None of the {len(later):,} archived write(s) to those keys after that time deletes"
            " a row",
            _END_HINT,
        )
    first: dict[bytes, int] = {}
    for event in sorted(deletes, key=happened_at):
        for key in keys.touched_by(event):
            first.setdefault(key, event["commit_timestamp"])
    ids = frozenset(
        event["correlation_id"]
        for event in deletes
        if all(first[key] == event["commit_timestamp"] for key in keys.touched_by(event))
    )
    warnings = []
    if kept := len({event["correlation_id"] for event in deletes} - ids):
        warnings.append(f"{kept:,} later delete(s) of those keys count as good. {_END_HINT}")
    if spared := len(keys.values) - len(first):
        warnings.append(f"{spared:,} of the keys had no delete after that time, and are left.")
    return _Mistakes(ids, warnings)


class KeysRestore:
    _began: int
    _mistakes: _Mistakes
    _tables: list[Table]
    _outcome: KeysOutcome

    def __init__(self, cluster: Cluster, plan: Plan) -> None:
        self._cluster, self._plan, self._name = cluster, plan, plan.request.source
        if not (plan.existing and plan.existing.cdc):
            raise MessinaError(
                f"{self._name} is gone, or has CDC off, so its later writes cannot be told",
                "Restore the whole table, or restore beside it with recovery_into (--into).",
            )
        self._table = read_table(cluster.cql, self._name)
        self._keys = ChosenKeys(self._table, plan.request.keys)
        self._copies = ExitStack()

    def describe(self) -> RestoreResult:
        planned = RestoreResult.planned([self._plan], [*thaws([self._plan]), *self._steps])
        table = replace(planned.tables[0], keys=len(self._keys.values))
        return replace(planned, tables=[table], skipped=[])

    def run(self, leader: Leader, began: int) -> RestoreResult:
        """The archive must have every write up to `began`."""
        planned, self._began = self.describe(), began
        with self._copies:
            for step in self._steps:
                step.run(leader)
        return planned.done([self._outcome], self._mistakes.warnings)

    @cached_property
    def _steps(self) -> list[Step]:
        if until := self._plan.request.mistake_until:
            mistake = f"every write to the keys up to {until.isoformat()}"
        else:
            mistake = "each key's first delete after that"
        return [
            Step(f"Find the mistake in the archive: {mistake}", self._find_mistakes),
            Step(
                f"Download and verify {self._plan.size:,} bytes, and load two scratch tables",
                self._load_copies,
            ),
            Step(
                "Replay the keys' archived writes into both, in one without the mistake, and write"
                f" what differs to {self._name} until they agree",
                self._write_back,
            ),
            Step("Drop the scratch tables", lambda _: self._copies.close()),
        ]

    def _find_mistakes(self, _: Leader) -> None:
        plan, present = self._plan, _present(self._cluster, self._plan, self._began)
        later = timeline.later_than(present.route.stretches, plan.point.route.reached)
        events = [event for _, event in self._keys.events(present.index, later)]
        self._mistakes = find_mistakes(self._keys, events, plan.request.mistake_until)

    def _load_copies(self, leader: Leader) -> None:
        cql, backup = self._cluster.cql, self._plan.manifest.id
        plans = self._copies.enter_context(scratch.copies(leader, cql, self._name, backup, _COPIES))
        copies = [scratch.shaped_like(cql, copy, self._table) for copy in plans]
        self._tables = [replace(copies[0], name=self._name), *copies]

    def _write_back(self, leader: Leader) -> None:
        written, replayed = _converge(
            self._cluster, leader, self._plan, self._tables, self._keys, self._mistakes
        )
        self._outcome = KeysOutcome(len(self._mistakes.ids), written, replayed)


def _converge(
    cluster: Cluster,
    leader: Leader,
    plan: Plan,
    tables: Sequence[Table],
    keys: ChosenKeys,
    mistakes: _Mistakes,
) -> tuple[int, int]:
    """Our own writes reach the second copy as any other does. A round that finds the copies
    equal has so read them back, and proves that they hid nobody else's.
    """
    live, right, wrong = tables
    session, asked = RawSession(cluster.cql), plan.request
    ours = OwnTimestamps(cluster.repository, f"{asked} {sorted(keys.values)} {asked.mistake_until}")
    kinds = [WriteBack(session, tables, ours.new, static=shape.static) for shape in live.shapes]
    written: set[tuple[bytes, ...]] = set()
    replayed: set[str] = set()
    audited = 0
    for _ in range(_MOST_ROUNDS):
        moment = clock.now()
        await_events(leader, cluster, [live.name])
        present = _present(cluster, plan, moment)
        new = timeline.later_than(present.route.stretches, audited)
        horizon, audited = present.route.reached, moment - timeline.LANDING_DOUBT
        good = [
            (shape, event)
            for shape, event in keys.events(present.index, new)
            if event["correlation_id"] not in mistakes.ids and event["commit_timestamp"] not in ours
        ]
        apply_events(cluster.cql, right, good)
        replayed.update(event["correlation_id"] for _, event in good)
        apply_events(cluster.cql, wrong, keys.events(present.index, new))
        prefixes = keys.values.values()
        corrected = {key for kind in kinds for p in prefixes for key in kind.correct(p, horizon)}
        if not corrected:
            ours.forget()
            return len(written), len(replayed)
        leader.tell(f"Wrote {len(corrected):,} row(s), and will check that no writer raced them")
        written |= corrected
    raise InconclusiveError(
        f"{len(written):,} row(s) were put back, but writers kept changing the same values",
        "Pause the writers of those keys, and run this again.",
    )


def _present(cluster: Cluster, plan: Plan, moment: int) -> Point:
    """The way from the plan's backup to `moment` or beyond."""
    point = latest_point(cluster.repository, plan.manifest, plan.request)
    if point.route.reached < moment:
        raise MessinaError(
            f"The archived events of {plan.request.source} reach only {point.reached.isoformat()},"
            " so a later good write could be lost",
            "`messina status` and `journalctl -u messina-archive` say why. Then run this again.",
        )
    return point

"""Backups from which archived events can be replayed."""

import json
from datetime import UTC, datetime
from functools import partial

from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.config.settings import load
from messina.core.waiting import attempts
from messina.model import clock

# A plan refuses an archive that is 100 s behind in the lab, whose next round comes within 20.
_CURRENT_SECONDS = 30


def back_up_under_the_archive(lab, *tables, on=None):
    """A table that was just listed, restored or resumed is not archived up to the present yet."""
    repository = Repository.open(load(lab.config))
    for _ in attempts(180, 1):
        heads = [EventIndex.read(repository, table).head for table in tables]
        if all(map(_is_current, heads)):
            run = partial(lab.exec, on) if on else lab.run
            return json.loads(run("messina", "backup", "create", "--json").stdout)
    raise AssertionError(f"The archive has not begun: {heads}")


def _is_current(head):
    return (
        head.spans
        and head.spans[-1].start < clock.now() - head.confidence_window
        and head.spans[-1].end > clock.ago(_CURRENT_SECONDS)
    )


def instant():
    return datetime.now(UTC).isoformat()

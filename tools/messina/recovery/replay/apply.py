"""Writing events to a table. Order and repetition make no difference to the result."""

import time
from collections.abc import Callable, Iterable, Mapping

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.writer import Writer
from messina.model.event import Event
from messina.model.table import Table
from messina.recovery.replay.archive import Shape
from messina.recovery.replay.statements import Translator

_EVENTS_PER_REPORT = 200_000
_SECONDS_TO_EXPIRE = 2


def apply_events(
    cql: Cql,
    table: Table,
    events: Iterable[tuple[Shape, Event]],
    report: Callable[[int], None] | None = None,
    drop_times: Mapping[str, int] | None = None,
) -> int:
    """Return how many there were. The table must have CDC off: it would refuse old timestamps.

    A write to a column that was dropped later is left out, also if the name is in use again.
    """
    translators: dict[Shape, Translator] = {}
    count = 0
    with Writer(cql) as writer:
        for count, (shape, event) in enumerate(events, 1):
            if shape not in translators:
                translators[shape] = Translator(table, shape, drop_times or {})
            for write in translators[shape].writes(event):
                writer.add(write)
            if report and count % _EVENTS_PER_REPORT == 0:
                report(count)
    if any(translator.met_expired for translator in translators.values()):
        time.sleep(_SECONDS_TO_EXPIRE)
    return count

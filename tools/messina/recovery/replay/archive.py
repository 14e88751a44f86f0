"""Reading a table's archived events."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO
from typing import Any, cast

import fastavro

from messina.backup.repository import erasures
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.objects import DamagedObjectError
from messina.backup.timeline import Stretch, later_than
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.event import FORMAT_VERSION, Event, happened_at, written_fields
from messina.model.table import Column, Kind
from messina.model.types import parse_type

_HINT = "Restore from the second copy, or to a time before that file's events."


@dataclass(frozen=True, eq=False)
class Shape:
    """The columns that the table had when an event was captured."""

    key: tuple[Column, ...]
    cells: tuple[Column, ...]


def read_events(
    index: EventIndex, stretches: Sequence[Stretch], damage: list[str] | None = None
) -> Iterator[tuple[Shape, Event]]:
    """Those of the stretches, in no order, less the erased ones. Each file is checked by its hash.

    Given a list for `damage`, it notes there a file that is damaged, and goes on.
    """
    if not stretches:
        return
    erased = erasures.register(index.repository, index.table)
    for file in index.files(since=stretches[0].first):
        touched = [s for s in stretches if s.first <= file.newest and file.oldest <= s.last]
        if not touched:
            continue
        is_inside = file.oldest in touched[0] and file.newest in touched[0]
        try:
            reader = fastavro.reader(BytesIO(index.objects.read_bytes(file.blob)))
        except DamagedObjectError as error:
            if damage is None:
                raise DamagedObjectError(error.cause, _HINT) from error
            damage.append(error.cause)
            continue
        shape = _shape(reader.metadata["avro.schema"])
        for event in cast("Iterator[Event]", reader):
            if event["format_version"] > FORMAT_VERSION:
                raise MessinaError(
                    f"A newer Messina archived events of {index.table}",
                    "Upgrade Messina on this host.",
                )
            if erased.covers(event["row_key"], event["row_key_end"], event["commit_timestamp"]):
                continue
            if is_inside or any(stretch.has(event) for stretch in touched):
                yield shape, event


@dataclass
class ShapeSummary:
    """Of the inserts and updates that have one shape. Times are microseconds."""

    last_landed: int = 0
    last_captured: int = 0
    last_stamped: dict[str, int] = field(default_factory=dict)
    """For each field that was written."""


@dataclass
class EventSummary:
    """What the events need, learnt by reading them once before any is applied."""

    stretches: Sequence[Stretch]
    events: int = 0
    shapes: dict[Shape, ShapeSummary] = field(default_factory=dict)
    """Oldest first."""
    truncations: list[int] = field(default_factory=list)
    expired: int = 0
    """How many writes had a TTL that ran past the last stretch, and has now passed."""

    @property
    def columns(self) -> list[Column]:
        """Each in the form that it last had."""
        return list({c.name: c for shape in self.shapes for c in shape.cells}.values())

    def add(self, shape: Shape, event: Event) -> None:
        self.events += 1
        found = self.shapes.get(shape) or self.shapes.setdefault(shape, ShapeSummary())
        if event["operation"] == "DELETE":
            return
        landed, stamp = happened_at(event), event["commit_timestamp"]
        found.last_landed = max(found.last_landed, landed)
        found.last_captured = max(found.last_captured, event["captured_at"] * 1000)
        for written in written_fields(event):
            if stamp > found.last_stamped.get(written, 0):
                found.last_stamped[written] = stamp
        if event["ttl"]:
            expiry = clock.expiry(landed, event["ttl"])
            self.expired += self.stretches[-1].last < expiry <= clock.now()


def summarise(index: EventIndex, stretches: Sequence[Stretch], backup_started: int) -> EventSummary:
    found = EventSummary(stretches)
    for shape, event in read_events(index, stretches):
        if event["operation"] != "TRUNCATE":
            found.add(shape, event)
        elif (stamp := event["commit_timestamp"]) > backup_started:
            found.truncations.append(stamp)
        else:  # the backup lacks what came before it, and rightly
            return summarise(index, later_than(stretches, stamp), backup_started)
    return found


@lru_cache(maxsize=256)
def _shape(schema: str) -> Shape:
    fields = {field["name"]: field["type"] for field in json.loads(schema)["fields"]}
    key = tuple(map(_column, fields["primary_key"]["fields"]))
    return Shape(key, tuple(map(_column, fields["before"][1]["fields"][len(key) :])))


def _column(field: dict[str, Any]) -> Column:
    kind = Kind.STATIC if field.get("cql_static") else Kind.REGULAR
    return Column(field["cql_name"], parse_type(field["cql_type"]), kind)

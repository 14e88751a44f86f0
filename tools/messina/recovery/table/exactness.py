"""The ways in which a restored table would differ from the table at the point that it reaches."""

from collections.abc import Iterator

from messina.backup.repository import schema_history
from messina.backup.repository.catalog import Catalog, Definition
from messina.backup.timeline import LANDING_DOUBT
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName, spell
from messina.model.table import Column
from messina.recovery.replay.archive import Shape
from messina.recovery.replay.statements import takes
from messina.recovery.table.definitions import Definitions, live_source
from messina.recovery.table.point import Point
from messina.recovery.table.request import Request


def differences(request: Request, point: Point, found: Definitions, live: Catalog) -> list[str]:
    """Reads the events, and refuses those that cannot be replayed."""
    name = request.source
    _require_the_same_key(name, point, found.wanted)
    return [
        *_of_the_archive(name, point, found),
        *(() if request.until == "latest" else _of_expiry(name, point)),
        *(() if request.replays else _of_dropped_columns(found)),
        *_of_misfits(point, found),
        *_of_excluded_columns(name, point, found),
        *_of_writes_before_a_drop(point, found.wanted, live_source(request, live)),
        *point.races(name),
    ]


def _require_the_same_key(name: TableName, point: Point, wanted: Definition) -> None:
    key = list(map(wanted.type_of, wanted.table.primary_key))
    for shape in point.event_summary.shapes:
        if len(shape.key) != len(key) or not all(
            takes(now, column.type) for now, column in zip(key, shape.key, strict=True)
        ):
            raise MessinaError(
                f"{name} was made again with another primary key after backup {point.backup.id}",
                "Restore to a time before the table was made again, or after the next backup.",
            )


def _of_the_archive(name: TableName, point: Point, found: Definitions) -> Iterator[str]:
    head, reached = point.index.head, point.route.reached
    if not point.route.stretches:
        return
    version = schema_history.at(head.schemas, reached)
    if head.exact_from is None or clock.from_datetime(point.backup.started_at) < head.exact_from:
        yield (
            f"An earlier release of Messina archived events of {name} after backup"
            f" {point.backup.id}. It noted no change of schema, and lost values of no bytes."
        )
    elif found.is_guessed:
        yield f"The archive lacks the definition of {name} at that time."
    elif found.is_as_then and version and version.seen_until < reached:
        yield (
            f"The definition of {name} is that of {clock.spell(version.seen_until)}. It was not"
            " seen again before that time, and may have changed."
        )


def _of_expiry(name: TableName, point: Point) -> Iterator[str]:
    present = clock.as_datetime(clock.now())
    of_backup = point.route.emptied_at is None and point.backup.expires_between(
        name.dotted, point.reached, present
    )
    expired = point.event_summary.expired
    which = [f"{expired:,} replayed write(s)"] * bool(expired) + ["cells of the backup"] * of_backup
    if which:
        yield (
            f"The TTL of {' and of '.join(which)} has passed since that point. Those values of"
            f" {name} do not come back, even if their TTL was renewed later."
        )


def _of_dropped_columns(found: Definitions) -> Iterator[str]:
    then, now = found.backed_up.drop_times, found.wanted.drop_times
    for name in found.backed_up.table.columns:
        if now.get(name, 0) > then.get(name, 0):
            yield (
                f"The column {spell(name)} was dropped after the backup, and its values do not"
                " come back."
            )


def _of_misfits(point: Point, found: Definitions) -> Iterator[str]:
    wanted, drop_times = found.wanted, found.wanted.drop_times
    coming = {c.name: c for c in point.event_summary.columns} if found.is_guessed else {}

    def fits(column: Column) -> bool:
        if (stored := wanted.table.columns.get(column.name)) is None:
            later = coming.get(column.name)
            return bool(later and later.kind is column.kind and later.type.can_succeed(column.type))
        return stored.kind == column.kind.value and takes(wanted.type_of(column.name), column.type)

    lost = {
        f"{spell(column.name)} as {column.type}"
        for shape, summary in point.event_summary.shapes.items()
        for column in shape.cells
        if summary.last_stamped.get(column.field, 0) > drop_times.get(column.name, 0)
        and not fits(column)
    }
    for what in sorted(lost):
        yield f"The writes to {what} are not replayed, since the table has no such column."


def _of_excluded_columns(name: TableName, point: Point, found: Definitions) -> Iterator[str]:
    def lacking(shape: Shape, landed: int, captured: int) -> set[str]:
        had = {column for column, stored in found.wanted.table.columns.items() if not stored.in_key}
        # The others were added later, or dropped before capture came to them.
        for moment in (landed, captured):
            version = schema_history.at(point.index.head.schemas, moment)
            if version and version.definition:
                had &= version.definition.table.columns.keys()
        return had - {column.name for column in shape.cells}

    excluded = {
        column
        for shape, summary in point.event_summary.shapes.items()
        if summary.last_landed
        for column in lacking(shape, summary.last_landed, summary.last_captured)
    }
    for column in sorted(excluded):
        yield f"The events of {name} lack the column {spell(column)}: it keeps the backup's values."


def _of_writes_before_a_drop(
    point: Point, wanted: Definition, present: Definition | None
) -> Iterator[str]:
    """A column leaves the CDC log too, with the writes that capture had not yet read."""
    head, reached = point.index.head, point.route.reached
    captured = max((s.last_captured for s in point.event_summary.shapes.values()), default=0)
    # A write to a static column alone then makes no event.
    in_window = reached + head.confidence_window + LANDING_DOUBT
    later = [v.definition for v in head.schemas if v.since > reached] + [present]
    lost = {
        column
        for definition in filter(None, later if point.route.stretches else ())
        for column, at in definition.drop_times.items()
        if (stored := wanted.table.columns.get(column))
        and reached < at <= max(captured, in_window if stored.kind == "static" else 0)
    }
    for column in sorted(lost):
        yield (
            f"The column {spell(column)} was dropped before capture had read the last writes up to"
            " that time, so it may lack their values."
        )

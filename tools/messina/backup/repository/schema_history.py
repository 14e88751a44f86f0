"""The definitions that a table has had, each with its time. Times are microseconds."""

from collections.abc import Sequence

from messina.backup.repository.catalog import Definition
from messina.backup.repository.documents import Part
from messina.model import clock
from messina.model.names import TableName

BLINK = 3 * clock.SECOND
"""Between two looks that are no further apart, nothing changed but what the second one shows."""


class SchemaVersion(Part):
    since: int
    seen_until: int
    """From then until the next version, the table may have had a definition that nobody saw."""
    definition: Definition | None
    """None while there was no such table."""
    written: tuple[int, ...] = ()
    """The write times of its rows in `system_schema`. A change that was changed back moves them."""

    def is_like(self, other: "SchemaVersion") -> bool:
        return (self.definition, self.written) == (other.definition, other.written)


Versions = tuple[SchemaVersion, ...]


def extended(versions: Versions, seen: SchemaVersion) -> Versions:
    """Add what was seen from its `since` to its `seen_until`. Write times date a change."""
    if not versions:
        return (seen,)
    *earlier, last = versions
    if seen.seen_until <= last.seen_until:
        return versions
    if seen.is_like(last):
        return *earlier, last.model_copy(update={"seen_until": seen.seen_until})
    # Dropping a view or a table leaves no time to read.
    changes = [at for at in {*seen.written} - {*last.written} if last.since < at <= seen.since] or [
        max(seen.since, last.since + 1)
    ]
    if seen.since - last.seen_until > BLINK and _views(last) - _views(seen):
        changes.append(seen.since)
    was_watched = min(changes) - last.seen_until <= BLINK
    until = max(last.seen_until, min(changes) - 1 if was_watched else 0)
    return (
        *earlier,
        last.model_copy(update={"seen_until": min(until, max(changes) - 1)}),
        seen.model_copy(update={"since": max(changes)}),
    )


def _views(version: SchemaVersion) -> set[TableName]:
    return set(version.definition.table.views) if version.definition else set()


def at(versions: Sequence[SchemaVersion], moment: int) -> SchemaVersion | None:
    """The last that began by then."""
    return next((version for version in reversed(versions) if version.since <= moment), None)


def trimmed(versions: Versions, before: int) -> Versions:
    first = at(versions, before)
    return tuple(version for version in versions if not first or version.since >= first.since)

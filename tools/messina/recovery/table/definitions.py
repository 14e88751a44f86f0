"""Which definition a restored table gets."""

from dataclasses import dataclass

from messina.backup.repository import schema_history
from messina.backup.repository.catalog import Catalog, Definition
from messina.backup.repository.restores import RestoreRecord
from messina.core.errors import MessinaError
from messina.model import clock
from messina.recovery.table.point import Point
from messina.recovery.table.request import Request


@dataclass(frozen=True)
class Definitions:
    backed_up: Definition
    replaced: Definition | None
    """The target's, before any attempt at this restore."""
    wanted: Definition
    is_as_then: bool = False
    """It is the table of a past instant, so later options and views go too."""
    is_guessed: bool = False
    """The archive does not have it, so the events must tell of newer columns."""


def choose(
    request: Request, point: Point, saved: Catalog, live: Catalog, interrupted: RestoreRecord | None
) -> Definitions:
    """A time gives the table as it was then. `latest` and `backup` keep a live table as it is."""
    backed_up = saved.definition(request.source)
    assert backed_up
    replaced = live.definition(request.target)
    if interrupted and interrupted.knows_what_it_replaced and not interrupted.resumed_at:
        replaced = interrupted.replaced  # the target may be half made
    if request.is_way_back:
        return Definitions(backed_up, replaced, backed_up, is_as_then=True)
    # A copy that is made again must not keep the last one's columns, or their drops.
    kept = None if request.origin or request.without_columns else replaced
    if not point.route.stretches and not point.route.emptied_at:
        return Definitions(backed_up, replaced, kept or backed_up)
    present = replaced if request.in_place else live_source(request, live)
    if request.until == "latest" and present:
        return Definitions(backed_up, replaced, present)
    if then := _archived(request, point):
        return Definitions(backed_up, replaced, then, is_as_then=request.until != "latest")
    return Definitions(backed_up, replaced, kept or backed_up, is_guessed=True)


def live_source(request: Request, live: Catalog) -> Definition | None:
    """A table here that has the name of another cluster's has nothing to do with it."""
    return None if request.origin else live.definition(request.source)


def of_the_files(point: Point, found: Definitions) -> list[Definition]:
    """The backup's, and the last that its table had, which knows the columns dropped since."""
    ref = found.backed_up.table.ref
    later = [definition for definition in _passed_through(point) if definition.table.ref == ref]
    return [found.backed_up, *(later[-1:] if found.wanted.table.ref != ref else ())]


def _passed_through(point: Point) -> list[Definition]:
    """Those that the table had between the backup and the point."""
    versions = point.index.head.schemas
    return [
        version.definition
        for version in versions
        for stretch in point.route.stretches
        if version.definition
        and (version.since in stretch or version is schema_history.at(versions, stretch.first))
    ]


def _archived(request: Request, point: Point) -> Definition | None:
    version = schema_history.at(point.index.head.schemas, point.route.reached)
    if version is None or version.definition:
        return version.definition if version else None
    if request.until != "latest":
        raise MessinaError(
            f"{request.source} did not exist then: it was dropped by {clock.spell(version.since)}",
            "Give a time before the table was dropped, or `latest`.",
        )
    return next(reversed(_passed_through(point)), None)

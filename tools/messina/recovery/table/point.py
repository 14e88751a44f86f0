"""The instant that a table will reach, and the archived events that lead there."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

from messina.backup import timeline
from messina.backup.repository.catalog import CatalogTable, is_scratch
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, Head, Span
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import RestoreRecord, into
from messina.backup.timeline import LANDING_DOUBT, Route, Stretch
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName
from messina.recovery.replay.archive import EventSummary, read_events, summarise
from messina.recovery.table.request import Request

_CURRENT_SECONDS = 30


@dataclass(frozen=True)
class Point:
    index: EventIndex
    backup: Manifest
    route: Route
    later: list[Stretch]
    """The writes that the live table has, and the restored one will not."""
    unarchived_from: int | None = None
    """When some of those begin to be missing from the archive."""
    undone_before: frozenset[int] = frozenset()
    """The truncations that earlier restores undid."""
    _damage: list[str] = field(default_factory=list)

    @property
    def reached(self) -> datetime:
        return clock.as_datetime(self.route.reached)

    @cached_property
    def event_summary(self) -> EventSummary:
        """Reads, and so verifies, every file that the replay will."""
        started = clock.from_datetime(self.backup.started_at)
        return summarise(self.index, self.route.stretches, started)

    @property
    def undone_truncations(self) -> list[int]:
        return [at for at in self.event_summary.truncations if at not in self.undone_before]

    @cached_property
    def later_writes(self) -> int:
        events = read_events(self.index, self.later, self._damage)
        return sum(event["operation"] != "TRUNCATE" for _, event in events)

    def warnings(self, name: TableName, live: CatalogTable | None) -> list[str]:
        """Of the truncations on the way, and of later writes that cannot be exported."""
        return [
            *(
                f"{name} was emptied at {clock.spell(at)}. The restore does not repeat that"
                " TRUNCATE, so older rows return."
                for at in self.undone_truncations
            ),
            *(
                f"The archive lacks writes to {name} after {clock.spell(at)}. They are discarded,"
                " but not counted or exported: only the safety snapshot keeps them."
                for at in [self.unarchived_from]
                if at and live and live.cdc
            ),
            *(f"Some later writes cannot be exported: {cause}." for cause in self._damage[:1]),
        ]

    def races(self, name: TableName) -> list[str]:
        if (at := self.route.emptied_at) is None:
            return []
        near = read_events(
            self.index, [Stretch(at - LANDING_DOUBT, at + LANDING_DOUBT)], self._damage
        )
        if not (count := sum(event["operation"] != "TRUNCATE" for _, event in near)):
            return []
        return [
            f"{name} was emptied at {clock.spell(at)}. The {count:,} write(s) within two seconds"
            " of that are placed by their times, and the TRUNCATE may have kept or taken others."
        ]


def find_point(
    index: EventIndex,
    backup: Manifest,
    request: Request,
    restores: Sequence[RestoreRecord],
    expected_lag: timedelta | None = None,
) -> Point:
    """With `expected_lag`, an archive that is no further behind is taken to have caught up."""
    present = clock.now()
    head, route = _caught_up(index.head, expected_lag), timeline.no_replay(backup)
    index = replace(index, head=index.head.model_copy(update={"schemas": head.schemas}))
    undone: frozenset[int] = frozenset()
    if request.replays:
        until = request.until
        moment = clock.from_datetime(until) if isinstance(until, datetime) else present
        # Naming a backup from after an unfinished restore says that the table was fixed by hand.
        counted = [r for r in restores if not r.was_running_at(backup.started_at) or r.finished_at]
        stretches = timeline.after_backup(backup, timeline.lineage(counted, moment))
        if stretches is None:
            raise MessinaError(
                f"Backup {backup.id} holds writes to {request.source} that a restore undid",
                "Name another backup, or let Messina choose the backup, or give a time before that"
                " restore.",
            )
        undone = frozenset(at for stretch in stretches for at in stretch.undone)
        # `latest` is how a TRUNCATE is undone. A copy that is compared with the table must not be.
        repeats = isinstance(until, datetime) or is_scratch(request.target)
        route = timeline.after_truncations(
            backup,
            timeline.route(backup, stretches, head),
            {*head.truncations} - undone,
            repeats=repeats,
        )
    later = timeline.later_than(timeline.lineage(restores, present), route.reached)
    if not (request.in_place and later):
        return Point(index, backup, route, [], None, undone)
    archived = max(later[-1].first, timeline.archived_through(later[-1], head))
    is_behind = head.spans and archived < present - _CURRENT_SECONDS * clock.SECOND
    return Point(index, backup, route, later, archived if is_behind else None, undone)


def latest_point(repository: Repository, backup: Manifest, request: Request) -> Point:
    """As far as the archive leads from the backup by now."""
    table = request.source.dotted
    index, past = EventIndex.read(repository, table), into(repository, table)
    return find_point(index, backup, replace(request, until="latest"), past)


def shortfall(point: Point, request: Request, *, may_stop_short: bool) -> list[str]:
    """Refuse a time that the archive does not reach, or else say where the table stops."""
    name, head, reached = request.source, point.index.head, clock.spell(point.route.reached)
    if point.route.is_whole:
        return []
    has_gap = any(span.end - 1 > point.route.reached for span in head.spans)
    why = f"The archived events of {name} {'have a gap after' if has_gap else 'end at'} {reached}"
    if not head.spans:
        why = f"{name} has no archived events, so it stops at the backup, {reached}"
    elif (end := head.spans[-1].end) < point.route.reached:
        why = f"The archived events of {name} end at {clock.spell(end)}"
        why += f", before the backup of {reached}"
    if isinstance(request.until, datetime) and not (may_stop_short and not head.spans):
        raise MessinaError(
            why,
            "`messina backup list` shows the times that can be reached. Give one of them, or"
            " `latest` to stop there.",
        )
    is_current = (
        not has_gap and head.spans and now() - point.reached < timedelta(seconds=_CURRENT_SECONDS)
    )
    return [] if is_current else [f"{why}: later writes are not restored."]


def unaudited(point: Point, request: Request) -> list[str]:
    """Say where a write that landed late may be missing from the replay."""
    head, route = point.index.head, point.route
    if not route.stretches:
        return []
    # `latest` owes the writes from before it was asked for, and may get a few more.
    (recent, full), since, end = (
        head.audited,
        head.audited_from,
        min(route.reached, request.made_at),
    )
    if since is None or since > route.stretches[0].first + head.confidence_window:
        part = "are not audited" + (f" before {clock.spell(since)}" if since else "")
    elif recent < end:
        part = f"are not audited after {clock.spell(recent)}"
    elif full < end:
        part = f"are audited only for lateness of up to a minute after {clock.spell(full)}"
    else:
        return []
    return [
        f"The writes to {request.source} {part}: a write that landed late in that time may be"
        " missing."
    ]


def beyond_the_log(point: Point, request: Request) -> list[str]:
    """For a plan that takes the archive to catch up, of a table whose log is gone."""
    spans = point.index.head.spans
    if not (point.route.stretches and spans and spans[-1].end <= point.route.reached):
        return []
    return [
        f"{request.source} has lost its CDC log, so the restore ends where capture stopped, which"
        f" may be earlier. The archive has reached {clock.spell(spans[-1].end)} so far."
    ]


def _caught_up(head: Head, lag: timedelta | None) -> Head:
    if not (lag and head.spans and now() - clock.as_datetime(head.spans[-1].end) < lag):
        return head
    spans = (*head.spans[:-1], Span(start=head.spans[-1].start, end=clock.now() + 1))
    watched = (last.model_copy(update={"seen_until": clock.now()}) for last in head.schemas[-1:])
    return head.model_copy(update={"spans": spans, "schemas": (*head.schemas[:-1], *watched)})

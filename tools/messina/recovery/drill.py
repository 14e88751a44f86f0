"""Restore a copy of each table, compare every row with the live one, and record the verdict."""

import time
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, cast

from messina.backup import timeline
from messina.backup.cluster.connection import Cluster, quiet
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader, Tell
from messina.backup.cluster.lock import DisplacedError, LockLostError
from messina.backup.cluster.resuming_lock import ResumingLock, drill_turn
from messina.backup.repository import drills, restores
from messina.backup.repository.documents import new_id, now, spell_time
from messina.backup.repository.drills import Drill, TableDrill, Verdict
from messina.backup.repository.event_index import EventIndex
from messina.backup.verify import newest_backup
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawRow, RawSession
from messina.clients.scylla.rows import SourceRows
from messina.clients.scylla.schema import read_table
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.event import Event
from messina.model.names import TableName
from messina.model.nested import to_json
from messina.model.patterns import Choice, Patterns
from messina.model.row_keys import MAX_TOKEN, MIN_TOKEN
from messina.model.table import Table
from messina.recovery import rows
from messina.recovery.connection import connect
from messina.recovery.replay.archive import read_events
from messina.recovery.table import filling, preparation, scratch
from messina.recovery.table.archive_wait import await_events
from messina.recovery.table.choose import AUDIT_LOG
from messina.recovery.table.plan import Plan
from messina.recovery.table.point import latest_point

_PAGE_ABOVE_PERCENT = 0.01
_WORST_FIRST: tuple[Verdict, ...] = ("failed", "inconclusive", "passed")
_MOST_SUSPECTS = 500_000
_MOST_LISTED = 20
# Each login adds a row to the one, and an upgrade replaces the other.
_NOT_DRILLED = {AUDIT_LOG.dotted, "messina_provision.statements_v1"}


@dataclass(frozen=True)
class _Suspect:
    live: SourceRows
    key: RawRow
    is_present: bool
    written: dict[str, int | None]
    """When each column that differs was written in the live table, if that can be told."""


@dataclass
class _DrillComparison:
    checkpoint: Callable[[], None]
    rows_checked: int = 0
    excused: int = 0
    wrong: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)
    columns: tuple[str, ...] = ()
    is_complete: bool = True
    lacks_events: bool = False
    """Some rows differ, and the archive that should explain them stops short."""
    _suspects: dict[tuple[bytes, bool], _Suspect] = field(default_factory=dict)

    @property
    def has_suspects(self) -> bool:
        return bool(self._suspects)

    def scan(self, source: RawSession, live: Table, site: RawSession, copy: Table) -> None:
        self.columns = tuple(column.name for column in live.columns)
        for live_shape, copy_shape in zip(live.shapes, copy.shapes, strict=True):
            lives = SourceRows(source, live_shape, with_times=False)
            copies = SourceRows(site, copy_shape, with_times=False)
            keys = []
            for key in self._differing_keys(lives, copies):
                keys.append(key)
                if len(keys) >= _MOST_SUSPECTS:
                    self.is_complete = False
                    break
            self._read_again(SourceRows(source, live_shape, with_times=True), copies, keys)

    def excuse_changed(self, later: Iterable[Event]) -> None:
        """Call it with the events from the replay's end until after `scan` returned."""
        ordered = sorted(self._suspects)
        for event in later:
            start, end = event["row_key"], event["row_key_end"] or event["row_key"] + b"\0"
            for key in ordered[bisect_left(ordered, (start,)) : bisect_left(ordered, (end,))]:
                self.excused += self._suspects.pop(key, None) is not None

    def judge(self, unseen: Collection[str] | None, since: int) -> None:
        """Events do not show the changes to the `unseen` columns after `since`. None is all.

        A delete leaves no time to be read, so there it can only be excused.
        """
        for suspect in self._suspects.values():
            explained = [
                (unseen is None or name in unseen) and (written is None or written >= since)
                for name, written in suspect.written.items()
            ]
            if all(explained) and (unseen is None or (explained and suspect.is_present)):
                self.excused += 1
                continue
            self.wrong += 1
            if len(self.examples) < _MOST_LISTED:
                pairs = zip(suspect.live.shape.key, suspect.key, strict=True)
                key = " ".join(f"{c.name}={to_json(c.type, cell)}" for c, cell in pairs)
                self.examples.append({"key": key, "columns": list(suspect.written)})
        self._suspects.clear()

    def _differing_keys(self, live: SourceRows, copy: SourceRows) -> Iterator[RawRow]:
        """Both scans come in the order of the row keys."""
        lives, copies = (self._all_rows(side) for side in (live, copy))
        one, other, cut = next(lives, None), next(copies, None), len(live.shape.key)
        while one or other:
            self.rows_checked += 1
            if one and other and (one == other or live.row_key(one) == live.row_key(other)):
                if one != other:
                    yield one[:cut]
                one, other = next(lives, None), next(copies, None)
            elif one and (not other or live.row_key(one) < live.row_key(other)):
                yield one[:cut]
                one = next(lives, None)
            elif other:
                yield other[:cut]
                other = next(copies, None)

    def _read_again(self, live: SourceRows, copy: SourceRows, keys: list[RawRow]) -> None:
        """A cell may have expired between the two scans."""
        pairs = zip(keys, live.fetch_encoded(keys), copy.fetch_encoded(keys), strict=True)
        for key, one, other in pairs:
            if not rows.are_equal(live.shape, one, other):
                columns = rows.differing(live.shape, one, other)
                written = {column.name: rows.written_at(live, one, column) for column in columns}
                suspect = _Suspect(live, key, one is not None, written)
                self._suspects[live.row_key(key), live.shape.static] = suspect

    def _all_rows(self, side: SourceRows) -> Iterator[RawRow]:
        for page in side.scan(MIN_TOKEN, MAX_TOKEN):
            self.checkpoint()
            yield from page


def drill(settings: Settings, only: Choice | None = None, tell: Tell = quiet) -> Drill:
    with (
        connect(settings) as cluster,
        Cql(settings.drill) if settings.drill else nullcontext(cluster.cql) as site,
    ):
        return _Drill(cluster, site, only, tell).run()


class _Drill:
    """It takes the lock for each table, and begins a table again if a recovery came in between."""

    def __init__(self, cluster: Cluster, site: Cql, only: Choice | None, tell: Tell) -> None:
        self._cluster, self._site, self._only, self._tell = cluster, site, only, tell
        self._began = now()
        self._names: list[TableName] = []
        self._tables: list[TableDrill] = []

    def run(self) -> Drill:
        while True:
            if result := drill_turn(self._cluster.repository, self._next_table, self._tell):
                return result

    def _next_table(self, lock: ResumingLock) -> Drill | None:
        """After the last, return the whole drill."""
        leader = self._cluster.leader(lock, self._tell)
        if not self._names:
            preparation.require_every_node(leader, read_catalog(self._site))
            self._began, self._names = now(), self._choose_tables()
        name = self._names[len(self._tables)]
        self._tables.append(found := _drill_table(self._cluster, leader, lock, self._site, name))
        if len(self._tables) < len(self._names):
            lock.note(summary=(f"{found.table}: {found.verdict}.",))
            return None
        holder, nodes = lock.record.holder, read_catalog(self._site).nodes
        result = Drill(
            id=new_id(),
            started_at=self._began,
            verdict=min((table.verdict for table in self._tables), key=_WORST_FIRST.index),
            critical=any(map(_is_critical, self._tables)),
            tables=tuple(self._tables),
            ended_at=now(),
            operator=holder.user,
            host=holder.host,
            version=holder.version,
            cluster=self._cluster.settings.cluster_name,
            restored_on=tuple(sorted(node.address for node in nodes.values())),
        )
        drills.save(self._cluster.repository, result)
        lock.note(summary=tuple(as_lines(result)))
        return result

    def _choose_tables(self) -> list[TableName]:
        repository, only = self._cluster.repository, self._only
        table = only if isinstance(only, TableName) else None
        live = read_catalog(self._cluster.cql).without_scratch()
        wanted = repository.manifest(newest_backup(repository)).table_bytes().keys() - _NOT_DRILLED
        names = [table] if table else [t.ref.name for n, t in live.tables.items() if n in wanted]
        if isinstance(only, Patterns):
            names = only.select(names, "table of the newest backup")
        if not names or names[0].dotted not in live.tables:
            raise MessinaError(
                f"The cluster has no table {table or 'of the newest backup'} to compare with",
                "`messina backup list --json` shows the tables of each backup.",
            )
        return names


class _Fenced:
    """Stands for a `Cql`, and drops nothing without the lock: another run may have a copy too."""

    def __init__(self, cql: Cql, lock: ResumingLock) -> None:
        self._cql, self._lock = cql, lock

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cql, name)

    def execute(self, statement: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(statement, str) and statement.startswith("DROP "):
            self._lock.update()
        return self._cql.execute(statement, *arguments, **options)


def as_lines(result: Drill) -> list[str]:
    lines = [f"The drill {'is ' if result.verdict == 'inconclusive' else ''}{result.verdict}."]
    for table in result.tables:
        line = f"{table.table}: {table.verdict}."
        if table.recovery_seconds is not None:
            line += (
                f" Of {table.rows_checked:,} row(s), {table.wrong:,} wrong and {table.excused:,}"
                f" excused. Recovery took {table.recovery_seconds:.0f} s, and would have lost"
                f" {table.data_loss_seconds:.0f} s."
            )
        if table.point_reached:
            line += f" It went from backup {table.backup} to {spell_time(table.point_reached)}."
        lines.append(f"{line} {table.reason}".strip())
    who = f"{result.operator} on {result.host}, with Messina {result.version}"
    return [*lines, f"Drill {result.id} of {result.cluster}, by {who}."]


def _is_critical(table: TableDrill) -> bool:
    could_not_restore = table.verdict == "failed" and table.recovery_seconds is None
    return could_not_restore or table.wrong_percent > _PAGE_ABOVE_PERCENT


def _archive_end(cluster: Cluster, name: TableName) -> datetime:
    index = EventIndex.read(cluster.repository, name.dotted, or_empty=True)
    return index.archived_until or clock.as_datetime(0)


def _why_not_comparable(cluster: Cluster, name: TableName) -> str | None:
    """Days may have passed since the drill chose its tables."""
    if name.dotted not in read_catalog(cluster.cql).tables:
        return "It was dropped during the drill."
    if any(record.target == name.dotted for record in restores.unfinished(cluster.repository)):
        return "Its restore is unfinished: see `messina status`."
    return None


def _drill_table(
    cluster: Cluster, leader: Leader, lock: ResumingLock, site: Cql, name: TableName
) -> TableDrill:
    if why := _why_not_comparable(cluster, name):
        return TableDrill(table=str(name), verdict="inconclusive", reason=why)
    began, archive_end = now(), _archive_end(cluster, name)
    backups = set(cluster.repository.backup_ids())
    try:
        await_events(leader, cluster, [name])
        started = time.monotonic() - lock.paused_seconds
        with scratch.copy(
            leader,
            cast("Cql", _Fenced(site, lock)),
            name,
            None,
            "messina_scratch_drill",
            on_drill_hosts=site is not cluster.cql,
        ) as plan:
            filling.replay(leader, site, plan)
            seconds = time.monotonic() - lock.paused_seconds - started
            found = _compare(cluster, leader, site, plan)
    except LockLostError:
        raise
    except MessinaError as error:
        lock.update()  # a failure that another run caused is no verdict
        if lock.paused_seconds and backups - set(cluster.repository.backup_ids()):
            raise DisplacedError("A prune may have deleted what this drill was reading") from error
        return TableDrill(table=str(name), verdict="failed", reason=str(error))
    verdict, reason = _judge(found, cluster.backup.drill_max_excused)
    had = max(min(plan.point.reached, archive_end), plan.manifest.started_at)
    return TableDrill(
        table=str(name),
        verdict=verdict,
        reason=reason,
        backup=plan.manifest.id,
        point_reached=plan.point.reached,
        recovery_seconds=round(seconds, 1),
        data_loss_seconds=round(max((began - had).total_seconds(), 0), 1),
        rows_checked=found.rows_checked,
        excused=found.excused,
        wrong=found.wrong,
        examples=tuple(found.examples),
        columns=found.columns,
    )


def _compare(cluster: Cluster, leader: Leader, site: Cql, plan: Plan) -> _DrillComparison:
    name, found = plan.request.source, _DrillComparison(leader.lock.check)
    leader.tell(f"Comparing every row of {name}")
    copy = scratch.shaped_like(site, plan, read_table(cluster.cql, name))
    found.scan(RawSession(cluster.cql), replace(copy, name=name), RawSession(site), copy)

    scanned = clock.now()
    if found.has_suspects:
        await_events(leader, cluster, [name])
    present = latest_point(cluster.repository, plan.manifest, plan.request)
    later = timeline.later_than(present.route.stretches, plan.point.route.reached)
    found.excuse_changed(event for _, event in read_events(present.index, later))

    window = round(cluster.settings.capture.confidence_window * clock.SECOND)
    listed = cluster.settings.find_table(name)
    unseen = None
    if listed and present.route.reached >= scanned:
        unseen = [column.name for column in listed.column_filter.apply(copy).excluded]
    elif listed and listed.is_archived:
        found.lacks_events = found.has_suspects
    found.judge(unseen, clock.from_datetime(plan.manifest.started_at) - window)
    return found


def _judge(found: _DrillComparison, most_excused: float) -> tuple[Verdict, str]:
    if found.wrong:
        return (
            "failed",
            "`messina drill --json` lists some of the keys whose rows are wrong. Take a backup"
            " with `messina backup create`, and find the cause.",
        )
    if found.lacks_events:
        return (
            "inconclusive",
            "The table's archive is behind or has a gap: see `messina backup list`.",
        )
    if not found.is_complete or found.excused > most_excused * found.rows_checked:
        return (
            "inconclusive",
            "Too many rows have changed since the point that the drill restored. Run the drill"
            " just after a backup.",
        )
    return "passed", ""

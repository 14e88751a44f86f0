"""The chosen rows' timelines from a backup and the archive, for what the journal cannot tell."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.leader import Leader
from messina.backup.repository import restores
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.rows import SourceRows
from messina.core.errors import MessinaError
from messina.model import clock, exact, nested
from messina.model.event import Event
from messina.model.row_keys import PARTITION_BYTES, row_key_of
from messina.model.table import RowShape, Table
from messina.recovery.replay.apply import apply_events
from messina.recovery.replay.archive import Shape, read_events
from messina.recovery.replay.statements import fits
from messina.recovery.table import scratch
from messina.recovery.table.archive_wait import await_events
from messina.recovery.table.choose import choose_backup
from messina.recovery.table.plan import Plan
from messina.recovery.table.request import Request
from messina.recovery.undo import cells
from messina.recovery.undo.cells import MARKER, Timeline, Write
from messina.recovery.undo.choice import Choice

Author = Callable[[int, bytes], str | None]
"""The undo that wrote to a row at a time."""
_Key = tuple[bytes, ...]


@dataclass(frozen=True)
class _Logged:
    event: Event
    key: _Key
    write: Write


def chosen(
    cluster: Cluster, leader: Leader, choice: Choice, backup: str | None, author: Author
) -> tuple[list[Timeline], Plan]:
    """ScyllaDB itself works out how the rows began, in a scratch copy of the table."""
    name, moment = choice.table.name, clock.now()
    request = Request(name, name, backup, clock.as_datetime(choice.since - 1))
    past = restores.into(cluster.repository, name.dotted)
    _, manifest = choose_backup(cluster.repository, request, past)
    await_events(leader, cluster, [name])
    with scratch.copy(leader, cluster.cql, name, manifest.id, "messina_scratch_undone") as plan:
        if plan.point.route.reached < moment:
            raise MessinaError(
                f"The archived events of {name} reach only {plan.point.reached.isoformat()}, so a"
                " later good write could be lost",
                "`messina status` and `journalctl -u messina-archive` say why.",
            )
        copy = scratch.shaped_like(cluster.cql, plan, choice.table)
        rows = _Rows(plan, choice)
        apply_events(cluster.cql, copy, rows.earlier(), drop_times=rows.drop_times)
        return list(rows.timelines(RawSession(cluster.cql), copy, author)), plan


class _Rows:
    def __init__(self, plan: Plan, choice: Choice) -> None:
        self._point, self._choice, self._table = plan.point, choice, choice.table
        self.drop_times = plan.definitions.wanted.drop_times
        self._later: dict[bytes, list[_Logged]] = defaultdict(list)
        self._prefixes: dict[bytes, dict[bytes, _Key]] = defaultdict(dict)
        """By partition, the keys that a chosen write may have been under."""
        partitions = choice.prefixes and {prefix[:PARTITION_BYTES] for prefix in choice.prefixes}
        for shape, event in self._events(partitions):
            if choice.since <= event["commit_timestamp"] <= choice.until:
                logged = self._logged(shape, event)
                # Another part of the write may have the columns.
                if replace(choice, undo=None, columns=()).may_pick(logged.write):
                    prefix = row_key_of(self._table, logged.key)
                    self._prefixes[prefix[:PARTITION_BYTES]][prefix] = logged.key

    def earlier(self) -> Iterator[tuple[Shape, Event]]:
        """Yield the events that made those rows what they were, and keep the later ones."""
        count = 0
        for shape, event in self._events(self._prefixes.keys()):
            if event["commit_timestamp"] < self._choice.since:
                yield shape, event
            else:
                cells.require_few_enough(count := count + 1)
                self._later[event["row_key"][:PARTITION_BYTES]].append(self._logged(shape, event))

    def timelines(self, session: RawSession, copy: Table, author: Author) -> Iterator[Timeline]:
        for shape, copied in zip(self._table.shapes, copy.shapes, strict=True):
            source = SourceRows(session, copied, with_times=True)
            for partition, prefixes in self._prefixes.items():
                later = sorted(self._later[partition], key=_order)
                rows = _rows_of(shape, source, prefixes.values(), later)
                for logged in later:
                    for row in _reached_by(logged.event, shape, rows):
                        undo = author(logged.write.at, row.row_key)
                        cells.append(row.writes, replace(logged.write, undo=undo))
                yield from rows.values()

    def _events(self, partitions: Iterable[bytes] | None) -> Iterator[tuple[Shape, Event]]:
        wanted = None if partitions is None else set(partitions)
        for shape, event in read_events(self._point.index, self._point.route.stretches):
            is_wanted = wanted is None or event["row_key"][:PARTITION_BYTES] in wanted
            if is_wanted and event["operation"] != "TRUNCATE":
                yield shape, event

    def _logged(self, shape: Shape, event: Event) -> _Logged:
        table, at = self._table, event["commit_timestamp"]
        length = len(table.primary_key if event["scope"] == "ROW" else table.partition_key)
        key = tuple(exact.written_cell(column, event) or b"" for column in shape.key[:length])
        ttl = event["ttl"]
        expiry = clock.expiry(event.get("arrived_at") or at, ttl) if ttl else None
        changes = {MARKER: cells.whole(b"", expiry)} if event["operation"] == "INSERT" else {}
        elements, present = nested.load(event["elements"] or "{}"), {c.name: c for c in table.cells}
        for column in shape.cells:
            is_kept = at > self.drop_times.get(column.name, 0) and fits(column, table.cells)
            if is_kept and column.field in elements:
                bytes_of = exact.read(event).get(column.field, {})
                changes[present[column.name]] = cells.of_elements(
                    column, elements[column.field], bytes_of
                )
            elif is_kept and column.field in event["touched"]:
                changes[present[column.name]] = cells.whole(
                    exact.written_cell(column, event), expiry
                )
        deletes = event["operation"] == "DELETE"
        return _Logged(event, key, Write(at, event["correlation_id"], changes, deletes))


def _order(logged: _Logged) -> tuple[int, bool]:
    """Of two with one timestamp, a delete wins."""
    return logged.write.at, logged.write.deletes


def _rows_of(
    shape: RowShape, source: SourceRows, prefixes: Iterable[_Key], later: Sequence[_Logged]
) -> dict[bytes, Timeline]:
    """Those under the prefixes, whether they were there before or were written later."""
    rows, under = {}, {key for key in prefixes if len(key) <= len(shape.key)}
    for prefix in under:
        for found in source.under(prefix):
            key = tuple(cell or b"" for cell in found[: len(shape.key)])
            start = cells.selected(source, found, clock.now())
            rows[source.row_key(found)] = Timeline(shape, source.row_key(found), key, start)
    for logged in later:
        is_own = logged.event["scope"] == ("STATIC" if shape.static else "ROW")
        if is_own and {logged.key, logged.key[: len(shape.table.partition_key)]} & under:
            row_key = logged.event["row_key"]
            rows.setdefault(row_key, Timeline(shape, row_key, logged.key))
    return rows


def _reached_by(event: Event, shape: RowShape, rows: Mapping[bytes, Timeline]) -> list[Timeline]:
    start, end = event["row_key"], event["row_key_end"]
    if end is not None:
        return [row for row_key, row in rows.items() if start <= row_key < end]
    is_own = event["scope"] == ("STATIC" if shape.static else "ROW")
    return [rows[start]] if is_own and start in rows else []

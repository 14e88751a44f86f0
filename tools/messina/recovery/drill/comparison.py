"""Comparing every row of a restored copy with the live table, which has moved on."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from messina.clients.scylla.raw import RawRow, RawSession
from messina.clients.scylla.rows import SourceRows
from messina.model.event import Event
from messina.model.nested import to_json
from messina.model.row_keys import MAX_TOKEN, MIN_TOKEN
from messina.model.table import Table
from messina.recovery import rows

_MOST_SUSPECTS = 500_000
_MOST_LISTED = 20


@dataclass(frozen=True)
class _Suspect:
    live: SourceRows
    key: RawRow
    is_present: bool
    written: dict[str, int | None]
    """When each column that differs was written in the live table, if that can be told."""


@dataclass
class Comparison:
    rows_checked: int = 0
    excused: int = 0
    wrong: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)
    is_complete: bool = True
    lacks_events: bool = False
    """Some rows differ, and the archive that should explain them stops short."""
    _suspects: dict[tuple[bytes, bool], _Suspect] = field(default_factory=dict)

    @property
    def has_suspects(self) -> bool:
        return bool(self._suspects)

    def scan(self, source: RawSession, live: Table, site: RawSession, copy: Table) -> None:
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
        lives, copies = (_all_rows(side) for side in (live, copy))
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


def _all_rows(side: SourceRows) -> Iterator[RawRow]:
    return (row for page in side.scan(MIN_TOKEN, MAX_TOKEN) for row in page)

"""Which writes are the mistake."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from messina.core.errors import MessinaError
from messina.model import clock, key_text
from messina.model.key_text import Key
from messina.model.ordering import sort_key
from messina.model.row_keys import row_key_of
from messina.model.table import Column, Table
from messina.recovery.undo.cells import WHOLE, Timeline, Write
from messina.recovery.undo.request import UndoRequest

_Sorted = tuple[bytes, ...]


@dataclass(frozen=True)
class Choice:
    """Its times are the writes' timestamps, as history shows them. Both ends count."""

    table: Table
    since: int
    until: int
    keys: Sequence[Key] = ()
    where: Key = field(default_factory=dict)
    columns: Sequence[Column] = ()
    undo: str | None = None
    only_deletes: bool = False
    first_deletes: dict[_Sorted, int] | None = None

    @classmethod
    def parse(cls, table: Table, request: UndoRequest, since: int, now: int) -> "Choice":
        until = clock.from_datetime(request.until) if request.until else now
        if since > now:
            raise MessinaError("--since has not come yet", "Check its time zone.")
        keys = [_parse_key(table, words) for words in request.keys]
        for key in keys if request.first_deletes else ():
            key_text.row_key_prefix(table, key)
        return cls(
            table,
            since,
            until,
            keys,
            key_text.parse_values(table, request.where),
            [key_text.cell_named(table, name) for name in request.columns],
            request.revert,
            request.first_deletes,
        )

    @cached_property
    def prefixes(self) -> list[bytes] | None:
        """What the chosen rows' keys begin with. None if they can be anywhere."""
        leading = [key_text.leading(self.table, {**key, **self.where}) for key in self.keys or [{}]]
        if any(len(values) < len(self.table.partition_key) for values in leading):
            return None
        return sorted({row_key_of(self.table, values) for values in leading})

    def picks(self, row: Timeline, write: Write) -> bool:
        if (key := self._key_of(row)) is None or not self.may_pick(write):
            return False
        return self.first_deletes is None or self.first_deletes.get(key) == write.at

    def may_pick(self, write: Write) -> bool:
        """Whatever its row."""
        return (
            self.since <= write.at <= self.until
            and not write.is_observed
            and self.undo in (None, write.undo)
            and (write.deletes or not self.only_deletes)
            and (not self.columns or any(column in write.changes for column in self.columns))
            and all(_sets(write, c, value) for c, value in self.where.items() if not c.is_key)
        )

    def narrowed(self, rows: Iterable[Timeline]) -> "Choice":
        """To each key's first delete, if that is what was asked for."""
        if not self.only_deletes:
            return self
        first: dict[_Sorted, int] = {}
        for row in rows:
            for write in row.writes:
                if self.picks(row, write) and (key := self._key_of(row)) is not None:
                    first[key] = min(first.get(key, write.at), write.at)
        return replace(self, first_deletes=first)

    def keys_without(self, rows: Iterable[Timeline]) -> list[int]:
        """The places, from 1, of the given keys that none of the rows is under."""
        found = {key for row in rows for key in self._keys_of(row)}
        return [n for n, key in enumerate(self.keys, 1) if _sorted(key, key) not in found]

    @cached_property
    def _by_columns(self) -> dict[tuple[Column, ...], set[_Sorted]]:
        """The shortest keys first."""
        found = defaultdict(set)
        for key in sorted(self.keys or [{}], key=len):
            found[tuple(key)].add(_sorted(key, key))
        return found

    def _key_of(self, row: Timeline) -> _Sorted | None:
        return next(self._keys_of(row), None)

    def _keys_of(self, row: Timeline) -> Iterator[_Sorted]:
        """The given keys that the row is under."""
        own = dict(zip(row.shape.key, row.key, strict=True))
        asked = [column for column in self.where if column.is_key]
        if own.keys() >= {*asked} and _sorted(own, asked) == _sorted(self.where, asked):
            for columns, keys in self._by_columns.items():
                if own.keys() >= {*columns} and (key := _sorted(own, columns)) in keys:
                    yield key


def _parse_key(table: Table, words: Sequence[str]) -> Key:
    try:
        return key_text.parse(table, words)
    except MessinaError as error:
        raise MessinaError(f"{error.cause}, in the key {' '.join(words)!r}", error.hint) from None


def _sorted(values: Key, columns: Iterable[Column]) -> _Sorted:
    """Equal where CQL holds the values equal, as with 1.0 and 1.00."""
    return tuple(sort_key(column.type, values[column]) for column in columns)


def _sets(write: Write, column: Column, value: bytes) -> bool:
    cell = change.put.get(WHOLE) if (change := write.changes.get(column)) else None
    return cell is not None and sort_key(column.type, cell.value) == sort_key(column.type, value)

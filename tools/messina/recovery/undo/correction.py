"""What undoing the chosen writes does to one row. It reads and changes nothing.

A cell goes back to what it held before the first of them changed it. If any other write has set
it since, that one may have carried the mistake on, and the whole row is left alone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from messina.model import elements
from messina.model.names import spell
from messina.model.table import Column
from messina.recovery.undo import cells
from messina.recovery.undo.cells import MARKER, WHOLE, Cells, Row, Timeline, Write
from messina.recovery.undo.choice import Choice


class Part(NamedTuple):
    """What is undone as one: a column, or an element of a set, a map or a user type."""

    column: Column
    id: str = WHOLE

    def of(self, row: Row) -> Cells:
        held = row.get(self.column, {})
        if self.id == WHOLE:
            return held
        return {self.id: held[self.id]} if self.id in held else {}

    def is_set_by(self, write: Write) -> bool:
        if (change := write.changes.get(self.column)) is None:
            return write.deletes
        return write.deletes or change.clears or self.id in (WHOLE, *change.put)


_MARKER = Part(MARKER)


@dataclass
class Correction:
    row: Timeline
    now: Row
    parts: dict[Part, Cells]
    """What each is to hold."""
    mistakes: set[str] = field(default_factory=set)
    conflict: str | None = None
    conflicting: list[Column] = field(default_factory=list)

    @property
    def after(self) -> Row:
        row = {column: dict(held) for column, held in self.now.items()}
        for part, held in self.parts.items():
            others = {} if part.id == WHOLE else row.get(part.column, {})
            others.pop(part.id, None)
            row[part.column] = others | held
        return row

    @property
    def removes_row(self) -> bool:
        return _MARKER in self.parts and not is_alive(self.after)

    def leave(self, why: str, parts: Iterable[Part] = ()) -> None:
        """`why` goes on from the names of those parts' columns."""
        if self.conflict is None:
            self.conflicting = list(dict.fromkeys(p.column for p in parts if p != _MARKER))
            names = ", ".join(spell(column.name) for column in self.conflicting)
            self.conflict = f"{names or 'The row'} {why}"


def is_alive(row: Row) -> bool:
    return any(row.values())


def differences(one: Row, other: Row) -> Iterator[Part]:
    for column in {**one, **other}:
        parts = [Part(column)]
        # SELECT hides the ids of a list's elements, so they are often not known.
        if column.type.multi_cell and column.type.kind != "list":
            parts = [Part(column, id_) for id_ in {**one.get(column, {}), **other.get(column, {})}]
        yield from (part for part in parts if not cells.are_same(part.of(one), part.of(other)))


def work_out(row: Timeline, choice: Choice, now: int) -> Correction | None:
    """None if no write to the row is chosen."""
    fold = _Fold(row.start, choice)
    for write in row.writes:
        fold.take(write, is_chosen=choice.picks(row, write))
    if not fold.mistakes:
        return None
    present = cells.unexpired(fold.row, now)
    parts = {part: cells.live(held, now) for part, held in fold.right.items()}
    parts = {p: held for p, held in parts.items() if not cells.are_same(p.of(present), held)}
    found = Correction(row, present, parts, fold.mistakes)
    # Another undo has put neither the right value there, nor the wrong one back.
    fold.rewritten += [
        part
        for part in parts
        if not cells.are_same(part.of(present), cells.live(fold.wrong[part], now))
    ]
    if fold.rewritten:
        found.leave("has been written again since", fold.rewritten)
    elif unknown := fold.unknown | {p for p in fold.right if p.column in fold.doubtful} - {*parts}:
        found.leave("is a list whose elements before the mistake are not known", unknown)
    elif parts.get(_MARKER) == {}:
        if fold.is_used and not fold.existed:
            found.leave("was made by the mistake, and has been written to since")
        elif not found.removes_row:
            del parts[_MARKER]  # only a DELETE of the whole row could remove it
    return found


class _Fold:
    def __init__(self, start: Row, choice: Choice) -> None:
        self._choice = choice
        self.doubtful: set[Column] = set()
        self.row = start
        self.mistakes: set[str] = set()
        self.right: dict[Part, Cells] = {}
        self.wrong: dict[Part, Cells] = {}
        self.rewritten: list[Part] = []
        self.unknown: set[Part] = set()
        self.existed = self.is_used = False
        """Before the first mistake; and by another write after it."""

    def take(self, write: Write, *, is_chosen: bool) -> None:
        before, self.row = cells.unexpired(self.row, write.at), cells.applied(self.row, write)
        if is_chosen:
            self._take_mistake(write, before)
        elif write.is_observed:
            self._take_observation(before)
        elif not write.undo:
            self._take_other(write, before)
        self._doubt_lists(write, before)

    def _take_mistake(self, write: Write, before: Row) -> None:
        if not self.right:
            self.existed, self.is_used = is_alive(before), False
        self.mistakes.add(write.id)
        unseen = (Part(column) for column in write.changes if _misses(write, before, column))
        for part in (*differences(before, self.row), *unseen):
            if not self._choice.columns or part.column in self._choice.columns:
                if part not in self.right and part.column in self.doubtful:
                    self.unknown.add(part)
                self.right.setdefault(part, part.of(before))
                self.wrong[part] = part.of(self.row)

    def _take_other(self, write: Write, before: Row) -> None:
        self.is_used = True
        for part in [part for part in self.right if part.is_set_by(write)]:
            was_right = cells.are_same(part.of(before), cells.live(self.right[part], write.at))
            if was_right or (part == _MARKER and self.existed and not write.deletes):
                del self.right[part]
            else:
                self.rewritten.append(part)

    def _take_observation(self, before: Row) -> None:
        """It differs from the log where something wrote past that, or where a list's ids failed."""
        if self.right and is_alive(self.row):  # having seen a row says nothing of its marker
            self.row[MARKER] = before.get(MARKER, {})
        for part in self.right.keys() & set(differences(before, self.row)):
            if part.column in self.doubtful:
                self.wrong[part] = part.of(self.row)
            else:
                self.rewritten.append(part)

    def _doubt_lists(self, write: Write, before: Row) -> None:
        for column, change in write.changes.items():
            if change.clears:
                self.doubtful.discard(column)
            elif _misses(write, before, column):
                self.doubtful.add(column)
        if write.deletes:
            self.doubtful.clear()


def _misses(write: Write, before: Row, column: Column) -> bool:
    """Whether it may change an element of a list that was read with a made-up id."""
    is_guessed = map(elements.is_guessed, before.get(column, {}))
    return not write.changes[column].clears and any(is_guessed)

"""What an undo would do or has done, for programs and in words."""

import csv
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import IO, Any

from messina.model.names import spell
from messina.model.nested import member_name
from messina.model.table import RowShape
from messina.recovery.undo import cells
from messina.recovery.undo.cells import Row
from messina.recovery.undo.correction import Correction, is_alive

Values = dict[str, str | None]


@dataclass(frozen=True)
class ShownRow:
    """Values are text, so that no reader of JSON rounds them. A row that is absent is None."""

    key: Values
    static: bool
    now: Values | None
    after: Values | None
    """For a conflict, what the undo would have made of it."""
    columns: list[str]
    """Those that change, or that are in conflict."""
    reason: str | None

    @classmethod
    def of(cls, correction: Correction) -> "ShownRow":
        shape = correction.row.shape
        key = zip(shape.key, correction.row.key, strict=True)
        now, after = _values(shape, correction.now), _values(shape, correction.after)
        undone = {part.column for part in correction.parts}
        return cls(
            {column.name: member_name(column.type, value) for column, value in key},
            shape.static,
            now,
            after,
            [
                c.name
                for c in correction.conflicting or shape.cells
                if c in undone or correction.conflicting
            ],
            correction.conflict,
        )

    def as_lines(self) -> Iterator[str]:
        key = " ".join(f"{spell(name)}={value}" for name, value in self.key.items())
        what = "comes back" if self.now is None else "goes" if self.after is None else "changes"
        told = f"is left alone: {self.reason}" if self.reason else what
        yield f"{key}{' (static)' if self.static else ''} {told}"
        for name, value in (self.now or self.after or {}).items():
            now, after = (_quoted((row or {}).get(name)) for row in (self.now, self.after))
            if self.reason or self.now is None or self.after is None:
                yield f"  {spell(name)}: {_quoted(value)}"
            elif name in self.columns:
                yield f"  {spell(name)}: {now} -> {after if now != after else 'its earlier TTL'}"


@dataclass(frozen=True)
class UndoResult:
    table: str
    id: str | None
    """None for a preview, and where nothing had to be written."""
    dry_run: bool
    since: str
    until: str
    mistakes: int
    """The chosen writes, but for those that are left in a conflict."""
    rows: list[ShownRow]
    conflicts: list[ShownRow]
    backup: str | None
    """The one that told how the rows began, if the journal could not."""
    way_back: str
    warnings: list[str]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"rows_written": 0 if self.dry_run else len(self.rows)}

    def as_lines(self) -> list[str]:
        changing = sorted(self.rows, key=lambda row: [*map(str, row.key.values())])
        shown = [*(changing if self.dry_run else ()), *self.conflicts]
        lines = [line for row in shown for line in row.as_lines()]
        verb = "Would undo" if self.dry_run else "Undid"
        lines.append(f"{verb} {self.mistakes:,} write(s), by writing {len(self.rows):,} row(s).")
        if self.conflicts:
            lines.append(
                f"{len(self.conflicts):,} row(s) of {self.table} are in conflict, and keep the"
                " mistake. Correct them by hand: `messina changes` shows each one's writes."
            )
        told = (self.way_back, *(f"Warning: {warning}" for warning in self.warnings))
        return [*lines, *filter(None, told)]

    def write_csv(self, file: IO[str]) -> None:
        """Whatever comes from a row is inside JSON, so no spreadsheet takes it for a formula."""
        out = csv.writer(file)
        out.writerow(["action", "static", "key", "columns", "now", "after"])
        for row in (*self.rows, *self.conflicts):
            parts = (row.static, row.key, row.columns, row.now, row.after)
            spelt = (json.dumps(part, ensure_ascii=False).replace(";", r"\u003b") for part in parts)
            out.writerow(["conflict" if row.reason else "undo", *spelt])


def _values(shape: RowShape, row: Row) -> Values | None:
    if not is_alive(row):
        return None
    held = {c: cells.value_of(c, row.get(c, {})) for c in shape.cells if not c.retired}
    return {c.name: None if v is None else member_name(c.type, v) for c, v in held.items()}


def _quoted(value: str | None) -> str:
    return json.dumps(value, ensure_ascii=False)

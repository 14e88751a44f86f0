"""A CQL column as some PostgreSQL column holds it: reading it, and spelling a value for it."""

import re
import struct
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from messina.clients.postgres.sql import identifier
from messina.model.nested import from_json, to_json
from messina.model.scalars import INTEGER_WIDTHS, SCALARS, escape_text, unescape_text
from messina.model.table import Column
from messina.pipeline.compare.cells import Cell, is_null
from messina.pipeline.compare.columns import INTEGERS, NUMBERS, PostgresColumn
from messina.pipeline.compare.pairing import Pairing
from messina.pipeline.compare.spellings import DAY, TEXTS, UNFIT, instant

_SAME_BYTES = {
    "blob": "bytea",
    "boolean": "bool",
    "uuid": "uuid",
    "timeuuid": "uuid",
    "float": "float4",
    "double": "float8",
}
_TIMES = {"timestamp": ("timestamptz", "timestamp"), "date": ("date",), "time": ("time",)}
_DAYS_TO_2000 = 10_957


class Form(IntEnum):
    """What PostgreSQL sends for the column. `native/compare.c` has the same numbers."""

    SAME = 0
    ESCAPED = 1
    INTEGER = 2
    TIMESTAMP = 3
    DATE = 4
    TIME = 5
    DECIMAL = 6
    VARINT = 7
    SPELT = 8


@dataclass(frozen=True)
class Stored:
    column: Column
    pairing: Pairing
    in_replica: bool
    """Messina wrote it, and so escaped its text."""

    @property
    def place(self) -> PostgresColumn:
        return self.pairing.place

    @property
    def _kind(self) -> str:
        return self.column.type.kind

    @cached_property
    def _is_our_json(self) -> bool:
        return self.in_replica and bool(self.column.type.parts) and self.place.base == "jsonb"

    @cached_property
    def form(self) -> Form:
        """Any but SPELT is a quicker way to what the pairing would read."""
        kind, base = self._kind, self.place.base
        if kind in TEXTS and base != "jsonb":
            return Form.ESCAPED if self.in_replica else Form.SAME
        if _SAME_BYTES.get(kind) == base:
            return Form.SAME
        if kind in INTEGER_WIDTHS and base in INTEGERS:
            return Form.INTEGER
        if base in _TIMES.get(kind, ()):
            return Form[kind.upper()]
        is_number = base in NUMBERS or (self.place.is_text and not self.column.is_key)
        return Form[kind.upper()] if kind in ("decimal", "varint") and is_number else Form.SPELT

    @cached_property
    def is_hashed_normal(self) -> bool:
        """Without that, nearly every row would be a suspect."""
        is_spelt = self.form is Form.SPELT and not (self.in_replica or self.column.is_key)
        return is_spelt and self.pairing.respells

    @cached_property
    def merges_keys(self) -> bool:
        """Whether PostgreSQL could hold two values equal that the source does not."""
        return self.pairing.may_alter or any(
            part.place.folds_text or part.place.base in ("citext", "float4", "float8")
            for part in self.pairing.tree()
        )

    def normal(self, cell: Cell) -> Cell:
        is_plain = self.in_replica or isinstance(cell, str)
        return cell if is_plain else self.pairing.normal(cell)  # type: ignore[arg-type]

    def selected(self, row: str) -> str:
        value = f"{row}.{identifier(self.place.name)}"
        return f"{value}::text" if self._kind in TEXTS or self.form >= Form.DECIMAL else value

    def read(self, sent: bytes) -> Cell:
        """From the binary form of what is `selected`."""
        if self.form is Form.SAME:
            return sent
        if self.form is Form.ESCAPED:
            return unescape_text(sent.decode()).encode()
        if self.form in (Form.DECIMAL, Form.VARINT, Form.SPELT):
            return self._parse(sent.decode())
        number = int.from_bytes(sent, "big", signed=True)
        if self.form is not Form.INTEGER:
            return self._read_time(number, len(sent))
        try:
            return number.to_bytes(INTEGER_WIDTHS[self._kind], "big", signed=True)
        except OverflowError:
            return str(number)

    def _parse(self, text: str) -> Cell:
        try:
            if self._is_our_json:
                return from_json(self.column.type, text)
            cell = self.pairing.read(text)
        except UNFIT:
            return text
        return None if self.column.type.multi_cell and is_null(self.column.type, cell) else cell

    def _read_time(self, since_2000: int, size: int) -> Cell:
        if self.form is Form.TIME:
            return struct.pack(">q", since_2000 * 1000)
        if abs(since_2000) >= 2 ** (8 * size - 1) - 1:
            return "infinity" if since_2000 > 0 else "-infinity"
        if self.form is Form.DATE:
            return SCALARS["date"].encode(since_2000 + _DAYS_TO_2000)
        microseconds = since_2000 + _DAYS_TO_2000 * DAY
        if microseconds % 1000:
            return instant(microseconds)
        return struct.pack(">q", microseconds // 1000)

    def spell(self, cell: Cell) -> str | None:
        """Text that a cast makes the column's nearest value of. None for a null."""
        if isinstance(cell, str):
            return cell
        if cell and self._is_our_json:
            return to_json(self.column.type, cell)
        text = self.pairing.spell(cell)
        if text is None or not self.in_replica:
            return text
        if self._kind in TEXTS:
            return escape_text(text)
        too_large = "E" in text and not (len(text) < 120_000 and re.search(r"E.\d{1,4}$", text))
        return "NaN" if too_large else text  # as cdc_metadata.to_numeric

"""A CQL column as some PostgreSQL column holds it: reading it, and spelling a value for it."""

import re
import struct
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from messina.clients.postgres.natural_types import FINITE_DAYS, FINITE_MILLISECONDS
from messina.clients.postgres.sql import identifier
from messina.model.nested import from_json, json_string, to_json
from messina.model.scalars import INTEGER_WIDTHS, SCALARS, escape_text, unescape_text
from messina.model.table import Column
from messina.model.types import CqlType
from messina.pipeline.compare.cells import Cell

_INTEGERS = ("int2", "int4", "int8")
_NUMBERS = (*_INTEGERS, "numeric", "float4", "float8")
_SAME_BYTES = {
    "blob": "bytea",
    "boolean": "bool",
    "uuid": "uuid",
    "timeuuid": "uuid",
    "float": "float4",
    "double": "float8",
}
_TIMES = {"timestamp": ("timestamptz", "timestamp"), "date": ("date",), "time": ("time",)}
_NUMERIC_KINDS = ("tinyint", "smallint", "int", "bigint", "varint", "decimal", "float", "double")
_ONE_SPELLING = ("ascii", "text", "uuid", "timeuuid", "date", *_NUMERIC_KINDS[:5])
_DAY = 86_400 * 10**6
_DAYS_TO_2000, _JULIAN_DAY_OF_1970 = 10_957, 2_440_588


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
class PostgresColumn:
    name: str
    sql_type: str
    """Without a length or precision, so that a cast to it cuts nothing off."""
    base: str
    """The `typname` under any domain."""
    category: str
    modifier: int = -1
    """Its `typmod`, which for a time is the digits of a second."""


@dataclass(frozen=True)
class Stored:
    column: Column
    place: PostgresColumn
    in_replica: bool
    """Messina wrote it, and so escaped its text."""

    @property
    def _kind(self) -> str:
        return self.column.type.kind

    @property
    def _is_text(self) -> bool:
        return self.place.category in "SE"

    @property
    def _is_structured(self) -> bool:
        return self.place.category in "AC" or self.place.base in ("json", "jsonb")

    @cached_property
    def form(self) -> Form | None:
        """None if the two types cannot be compared."""
        kind, base = self._kind, self.place.base
        if kind in ("ascii", "text"):
            if self._is_text or base in ("uuid", "json"):
                return Form.ESCAPED if self.in_replica else Form.SAME
            return None
        if _SAME_BYTES.get(kind) == base:
            return Form.SAME
        if kind in INTEGER_WIDTHS and base in _INTEGERS:
            return Form.INTEGER
        if base in _TIMES.get(kind, ()):
            return Form[kind.upper()]
        if kind in ("decimal", "varint") and (base in _NUMBERS or self._is_text):
            return Form[kind.upper()]
        return Form.SPELT if self._is_text or self._can_be_parsed() else None

    def _can_be_parsed(self) -> bool:
        kind, base = self._kind, self.place.base
        if self.column.type.parts:
            return self._is_structured
        if kind in _NUMERIC_KINDS:
            return base in _NUMBERS
        return (kind, base) in (("inet", "inet"), ("duration", "interval"), ("date", "int4"))

    @property
    def can_be_key(self) -> bool:
        """Rows are looked up by key, which needs PostgreSQL to know an equal value for one."""
        if self._is_text:
            return self._kind in _ONE_SPELLING
        return self.place.base != "json"

    @property
    def may_alter(self) -> bool:
        """Whether the column could take a value, and then hold another: rounded, say."""
        base, modifier = self.place.base, self.place.modifier
        if self._is_text:
            return base not in ("text", "varchar") and self.place.category != "E"
        if self.form is Form.TIMESTAMP:
            return 0 <= modifier < 3
        if base == "numeric" and self._kind in _NUMERIC_KINDS[:6]:
            return self._kind == "decimal" and modifier >= 0
        return _SAME_BYTES.get(self._kind) != base and self.form not in (Form.INTEGER, Form.DATE)

    def respells(self, source: Cell, held: Cell) -> bool:
        """Whether `held` is only PostgreSQL's way of writing the UUID in a text."""
        if (
            self.place.base != "uuid"
            or self._kind not in ("ascii", "text")
            or not (source and held)
        ):
            return False
        return len({re.sub("[-{}]", "", repr(cell)).lower() for cell in (source, held)}) == 1

    @property
    def spelt_as(self) -> str:
        """The type to read a spelling into. A text that goes to `json` is JSON already."""
        is_text = self._kind in ("ascii", "text") and self.place.base == "json"
        return "text" if is_text else self.place.sql_type

    def selected(self, row: str) -> str:
        value = f"{row}.{identifier(self.place.name)}"
        if self.place.base in ("inet", "interval"):
            function = "abbrev" if self.place.base == "inet" else "cdc_metadata.to_duration"
            return f"{function}({value})"
        if self.place.category in "AC":
            return f"to_jsonb({value})::text"
        as_text = self._kind in ("ascii", "text") or (self.form or 0) >= Form.DECIMAL
        return f"{value}::text" if as_text else value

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
        is_json = self.column.type.parts or (self._kind == "date" and not self._is_text)
        try:
            cell = from_json(self.column.type, text if is_json else json_string(text))
        except ValueError:
            return text
        if self._is_text and self.column.is_key and self.spell(cell) != json_string(text):
            return text  # no lookup of that key would find this row
        return cell

    def _read_time(self, since_2000: int, size: int) -> Cell:
        if self.form is Form.TIME:
            return struct.pack(">q", since_2000 * 1000)
        if abs(since_2000) >= 2 ** (8 * size - 1) - 1:
            return "infinity" if since_2000 > 0 else "-infinity"
        if self.form is Form.DATE:
            return SCALARS["date"].encode(since_2000 + _DAYS_TO_2000)
        microseconds = since_2000 + _DAYS_TO_2000 * _DAY
        if microseconds % 1000:
            return _instant(microseconds)
        return struct.pack(">q", microseconds // 1000)

    def spell(self, cell: Cell) -> str:
        """JSON from which `jsonb_to_record` makes the column's nearest value."""
        if isinstance(cell, str):
            return cell if self._is_structured else json_string(cell)
        if cell is None or (wire := self.column.codec.read(cell)) is None:
            return "null"
        if self._kind in ("ascii", "text"):
            return json_string(escape_text(cell.decode()) if self.in_replica else cell.decode())
        if self.column.type.parts:
            return str(wire) if self._is_structured else json_string(wire)
        if self.form in (Form.TIMESTAMP, Form.DATE, Form.TIME):
            return json_string(self._spell_time(wire))
        return json_string(self._spell_scalar(cell, wire))

    def _spell_time(self, count: int) -> str:
        if self.form is Form.TIME:
            return _clock(count // 1000)
        first, last = FINITE_DAYS if self.form is Form.DATE else FINITE_MILLISECONDS
        if not first <= count <= last:
            return "infinity" if count > 0 else "-infinity"
        if self.form is Form.DATE:
            return f"J{count + _JULIAN_DAY_OF_1970}"
        return _instant(count * 1000)

    def _spell_scalar(self, cell: bytes, wire: object) -> str:
        base = self.place.base
        if base == "bytea":
            return f"\\x{cell.hex()}"
        if base in _INTEGERS:
            return re.sub(r"\.0*$", "", str(wire))
        if base == "interval":
            sign, counts = ("-" if str(wire).startswith("-") else ""), re.findall(r"\d+", str(wire))
            months, days, nanoseconds = map(int, counts)
            return f"{sign}{months} mons {sign}{days} days {sign}{nanoseconds // 1000} us"
        text = to_json(self.column.type, cell).strip('"')
        too_large = "E" in text and not (len(text) < 120_000 and re.search(r"E.\d{1,4}$", text))
        return "NaN" if self.in_replica and too_large else text  # as cdc_metadata.to_numeric


def _clock(microseconds: int) -> str:
    seconds, fraction = divmod(microseconds, 10**6)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:06}"


def _instant(microseconds: int) -> str:
    """Beyond the years that Python knows, by its Julian day, which PostgreSQL reads too."""
    days, rest = divmod(microseconds, _DAY)
    day = to_json(CqlType("date"), SCALARS["date"].encode(days))
    day = day.strip('"') if day.startswith('"') else f"J{days + _JULIAN_DAY_OF_1970}"
    return f"{day} {_clock(rest)}+00"

"""The PostgreSQL type that each CQL type becomes, and the SQL that converts to it."""

from dataclasses import dataclass, replace

from messina.model.scalars import WireType
from messina.model.table import Column

WIRE_SQL: dict[WireType, str] = {
    "string": "text",
    "long": "bigint",
    "float": "real",
    "double": "double precision",
    "boolean": "boolean",
    "bytes": "bytea",
}
FINITE_MILLISECONDS = (-210_866_803_200_000, 9_200_000_000_000_000)
FINITE_DAYS = (-2_440_588, 2_145_042_905)
"""The first and last since 1970 that PostgreSQL holds. Any other is stored as an infinity."""


@dataclass(frozen=True)
class NaturalType:
    """In each template, `{0}` stands for the value."""

    name: str
    from_wire: str = "{0}"
    inexact: str | None = None
    """True of a wire value that the type can only come close to."""
    equals_another: str | None = None
    """True of a wire value that PostgreSQL takes for equal to a different one."""


def _cast(name: str) -> NaturalType:
    return NaturalType(name, f"{{0}}::{name}")


def _since_epoch(name: str, function: str, first: int, last: int) -> NaturalType:
    return NaturalType(
        name,
        f"CASE WHEN {{0}} < {first} THEN '-infinity' WHEN {{0}} > {last} THEN 'infinity'"
        f" ELSE {function} END",
        f"{{0}} NOT BETWEEN {first} AND {last}",
    )


_NUMERIC = NaturalType("numeric", "cdc_metadata.to_numeric({0})", inexact="strpos({0}, 'E') > 0")
_NEGATIVE_ZERO = "{0}::text = '-0'"
_JSON = _cast("jsonb")
# Without its null fields, a key stays the same when its UDT gains one.
_JSON_KEY = NaturalType("jsonb", "jsonb_strip_nulls({0}::jsonb)", equals_another="true")
_NATIVE = {
    "ascii": NaturalType("text"),
    "text": NaturalType("text"),
    "blob": NaturalType("bytea"),
    "boolean": NaturalType("boolean"),
    "inet": _cast("inet"),
    "uuid": _cast("uuid"),
    "timeuuid": _cast("uuid"),
    "tinyint": _cast("smallint"),
    "smallint": _cast("smallint"),
    "int": _cast("integer"),
    "bigint": NaturalType("bigint"),
    "counter": NaturalType("bigint"),
    "varint": _NUMERIC,
    "decimal": replace(_NUMERIC, equals_another="true"),  # 1.0 and 1.00 are two partitions
    "float": NaturalType("real", equals_another=_NEGATIVE_ZERO),
    "double": NaturalType("double precision", equals_another=_NEGATIVE_ZERO),
    "timestamp": _since_epoch(
        "timestamptz", "cdc_metadata.to_timestamptz({0} * 1000)", *FINITE_MILLISECONDS
    ),
    "date": _since_epoch("date", "date '1970-01-01' + {0}::integer", *FINITE_DAYS),
    "time": NaturalType(
        "time",
        "time '00:00' + {0} / 1000 * interval '1 microsecond'",
        inexact="{0} % 1000 <> 0",
    ),
    "duration": NaturalType(
        "interval",
        "cdc_metadata.to_interval({0})",
        inexact="{0} !~ '(000|d0)ns$'",
    ),
}


def natural_type(column: Column) -> NaturalType:
    if not column.type.parts:
        return _NATIVE[column.type.kind]
    return _JSON_KEY if column.is_key else _JSON


def wire_type(column: Column) -> str:
    return WIRE_SQL[column.codec.wire_type]

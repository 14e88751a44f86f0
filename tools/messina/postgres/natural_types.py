"""The PostgreSQL type that each CQL type becomes, and the SQL that converts to and from it."""

from dataclasses import dataclass, replace

from messina.model.scalars import WireType
from messina.model.table import Column, Kind

WIRE_SQL: dict[WireType, str] = {
    "string": "text",
    "long": "bigint",
    "float": "real",
    "double": "double precision",
    "boolean": "boolean",
    "bytes": "bytea",
}


@dataclass(frozen=True)
class NaturalType:
    """In each template, `{0}` stands for the value."""

    name: str
    from_wire: str = "{0}"
    to_wire: str = "{0}"
    inexact: str | None = None
    """True of a wire value that the type can only come close to."""
    equals_another: str | None = None
    """True of a wire value that PostgreSQL takes for equal to a different one."""


def _cast(name: str, to_wire: str = "{0}::text") -> NaturalType:
    return NaturalType(name, f"{{0}}::{name}", to_wire)


def _since_epoch(name: str, function: str, unit: str, first: int, last: int) -> NaturalType:
    return NaturalType(
        name,
        f"CASE WHEN {{0}} < {first} THEN '-infinity' WHEN {{0}} > {last} THEN 'infinity'"
        f" ELSE {function} END",
        f"CASE WHEN isfinite({{0}}) THEN (extract(epoch FROM {{0}}) {unit})::bigint"
        f" WHEN {{0}} IS NOT NULL THEN {first - 1} END",
        f"{{0}} NOT BETWEEN {first} AND {last}",
    )


_NUMERIC = NaturalType(
    "numeric", "cdc_metadata.to_numeric({0})", "{0}::text", inexact="strpos({0}, 'E') > 0"
)
_NEGATIVE_ZERO = "{0}::text = '-0'"
_JSON = _cast("jsonb")
# Without its null fields, a key stays the same when its UDT gains one.
_JSON_KEY = NaturalType(
    "jsonb", "jsonb_strip_nulls({0}::jsonb)", "{0}::text", equals_another="true"
)
_NATIVE = {
    "ascii": NaturalType("text"),
    "text": NaturalType("text"),
    "blob": NaturalType("bytea"),
    "boolean": NaturalType("boolean"),
    "inet": _cast("inet", "abbrev({0})"),
    "uuid": _cast("uuid"),
    "timeuuid": _cast("uuid"),
    "tinyint": _cast("smallint", "{0}::bigint"),
    "smallint": _cast("smallint", "{0}::bigint"),
    "int": _cast("integer", "{0}::bigint"),
    "bigint": NaturalType("bigint"),
    "varint": _NUMERIC,
    "decimal": replace(_NUMERIC, equals_another="true"),  # 1.0 and 1.00 are two partitions
    "float": NaturalType("real", equals_another=_NEGATIVE_ZERO),
    "double": NaturalType("double precision", equals_another=_NEGATIVE_ZERO),
    "timestamp": _since_epoch(
        "timestamptz",
        "cdc_metadata.to_timestamptz({0} * 1000)",
        "* 1000",
        first=-210_866_803_200_000,
        last=9_200_000_000_000_000,
    ),
    "date": _since_epoch(
        "date", "date '1970-01-01' + {0}::integer", "/ 86400", first=-2_440_588, last=2_145_042_905
    ),
    "time": NaturalType(
        "time",
        "time '00:00' + {0} / 1000 * interval '1 microsecond'",
        "(extract(epoch FROM {0}) * 1000000000)::bigint",
        inexact="{0} % 1000 <> 0",
    ),
    "duration": NaturalType(
        "interval",
        "cdc_metadata.to_interval({0})",
        "cdc_metadata.to_duration({0})",
        inexact="{0} !~ '(000|d0)ns$'",
    ),
}


def natural_type(column: Column) -> NaturalType:
    if not column.type.parts:
        return _NATIVE[column.type.kind]
    return _JSON_KEY if column.kind in (Kind.PARTITION_KEY, Kind.CLUSTERING) else _JSON


def wire_type(column: Column) -> str:
    return WIRE_SQL[column.codec.wire_type]

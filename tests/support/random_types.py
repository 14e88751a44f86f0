"""Random CQL types, and values of them: as literals, and as the docs say PostgreSQL has them."""

import struct
from dataclasses import dataclass
from datetime import datetime, timedelta

_TIMES = ["8e14e760-7fa8-11eb-bc66-000000000001", "00000000-7fa9-11eb-8080-808080808080"]
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - as the driver gives times
_EXACT = "coalesce(_exact ->> '{0}', %s::text)"


def _text(value):
    return value.replace("\ufdd0", "\ufdd0\ufdd0").replace("\0", "\ufdd00")


def _duration(value):
    return f"{value.months} {value.days} {int(value.nanoseconds / 1000)}"


@dataclass(frozen=True)
class Scalar:
    cql: str
    literals: tuple
    spelt: object = str
    """The driver's value as `sql` should give it."""
    sql: str = "{0}::text"
    in_json: object = None
    """The driver's value inside JSON. None keeps the type out of collections here."""

    def literal(self, rng, in_key=False):
        return str(rng.choice(self.literals))


def _integer(name, bits):
    return Scalar(name, (0, 1, -1, 7, 2 ** (bits - 1) - 1, -(2 ** (bits - 1))), in_json=int)


def _floating(name, layout, sender, *extremes):
    literals = ("0.0", "-0.0", "0.1", "-2.5", "NaN", "Infinity", *extremes)
    return Scalar(
        name, literals, lambda v: struct.pack(layout, v).hex(), f"encode({sender}({{0}}), 'hex')"
    )


INT = _integer("int", 32)
TEXT = Scalar(
    "text",
    ("''", "'a'", "'ab'", "'B'", "'é😀'", "'a\0'", "'a\ufdd00'", "'''\"\\'"),
    _text,
    in_json=_text,
)
UUID = Scalar("uuid", (*_TIMES, "123e4567-e89b-42d3-a456-426614174000"), in_json=str)
DURATION = Scalar(
    "duration",
    ("0s", "1y2mo3d4h", "-5d1001ns", "1ns"),
    _duration,
    "CASE WHEN {0} IS NOT NULL THEN concat_ws(' ', "
    "extract(year FROM {0}) * 12 + extract(month FROM {0}), extract(day FROM {0}),"
    " (extract(epoch FROM {0} - date_trunc('day', {0})) * 1e6)::bigint) END",
)
KEY_SCALARS = (
    *(INT, TEXT, UUID, _integer("tinyint", 8), _integer("smallint", 16), _integer("bigint", 64)),
    Scalar("ascii", ("'x'", "'x '", "'NULL'", "'%s'"), in_json=str),
    Scalar("varint", (0, -1, 255, 256, 2**70, -(10**40)), in_json=int),
    Scalar(
        "decimal",
        ("0.1", "-1.10", "25", "1E-8", "1E+3", "1234567890.123456789012345678901234567890"),
        lambda value: format(value, "f"),
    ),
    _floating("float", ">f", "float4send", "1.4E-45", "3.4028235E38"),
    _floating("double", ">d", "float8send", "4.9E-324", "-1.7976931348623157E308"),
    Scalar("boolean", ("true", "false"), lambda value: str(value).lower(), in_json=bool),
    Scalar(
        "blob",
        # ScyllaDB needs the cast for a key in descending order.
        tuple(f"(blob)0x{digits}" for digits in ("00", "0000", "00ff", "ff")),
        bytes.hex,
        "encode({0}, 'hex')",
        lambda v: f"0x{v.hex()}",
    ),
    Scalar("inet", ("'0.0.0.0'", "'10.0.0.1'", "'2001:db8::1'"), sql="host({0})", in_json=str),
    Scalar("timeuuid", tuple(_TIMES), in_json=str),
    Scalar(
        "timestamp",
        (0, -1, 1_700_000_000_123, -62_135_596_800_000, 253_402_300_799_999),
        lambda value: str((value - _EPOCH) // timedelta(milliseconds=1)),
        "(extract(epoch FROM {0}) * 1000)::bigint::text",
    ),
    Scalar(
        "date",
        ("'1969-07-20'", "'2020-02-29'", 0, 1, 2**32 - 1),
        lambda value: str(value.days_from_epoch),
        _EXACT % "({0} - date '1970-01-01')",
    ),
    Scalar(
        "time",
        ("'00:00:00'", "'00:00:00.000000001'", "'12:00:00.5'", "'23:59:59.999999999'"),
        lambda value: str(value.nanosecond_time),
        _EXACT % "(extract(epoch FROM {0}) * 1e9)::bigint",
    ),
)
_NESTABLE = [scalar for scalar in KEY_SCALARS if scalar.in_json]


@dataclass(frozen=True)
class Nested:
    kind: str
    parts: tuple
    name: str = ""
    """A UDT's. Its fields are f0, f1 and so on."""
    frozen: bool = True

    @property
    def cql(self):
        if self.kind == "vector":
            return "vector<int, 2>"
        bare = self.name or f"{self.kind}<{', '.join(part.cql for part in self.parts)}>"
        return f"frozen<{bare}>" if self.frozen else bare

    def literal(self, rng, in_key=False):
        first, count = self.parts[0], rng.randint(1, 2) if in_key else rng.choice([0, 1, 1, 2, 3])
        if self.kind in ("tuple", "udt"):
            values = [
                p.literal(rng, in_key) if in_key or rng.random() < 0.8 else "null"
                for p in self.parts
            ]
            if self.kind == "tuple":
                return f"({', '.join(values)})"
            return "{" + ", ".join(f"f{i}: {value}" for i, value in enumerate(values)) + "}"
        if self.kind == "map":
            pairs = {first.literal(rng): self.parts[1].literal(rng, in_key) for _ in range(count)}
            return "{" + ", ".join(f"{key}: {value}" for key, value in pairs.items()) + "}"
        items = ", ".join(
            first.literal(rng, in_key) for _ in range(2 if self.kind == "vector" else count)
        )
        return f"{{{items}}}" if self.kind == "set" else f"[{items}]"

    def in_json(self, value):
        if self.kind == "map":
            key, part = self.parts
            return {str(key.in_json(k)): part.in_json(v) for k, v in value.items()}
        if self.kind in ("list", "set", "vector"):
            return [self.parts[0].in_json(item) for item in value]
        items = [v if v is None else p.in_json(v) for p, v in zip(self.parts, value, strict=True)]
        return items if self.kind == "tuple" else {f"f{i}": item for i, item in enumerate(items)}


def nested(rng, user_types, depth, frozen=True):
    """Adds the UDTs that it makes up to `user_types`, each after those that it uses."""

    def part():
        return (
            nested(rng, user_types, depth - 1)
            if depth and rng.random() < 0.4
            else rng.choice(_NESTABLE)
        )

    kind = rng.choice(["list", "set", "map", "udt", *(["tuple"] if frozen else [])])
    if kind == "map":
        return Nested(kind, (rng.choice([INT, TEXT, UUID]), part()), frozen=frozen)
    if kind == "set":  # of scalars, since the driver sorts others in its own way
        return Nested(kind, (rng.choice([INT, TEXT]),), frozen=frozen)
    parts = tuple(part() for _ in range(1 if kind == "list" else rng.randint(2, 3)))
    name = f"made_up_{rng.getrandbits(40):x}" if kind == "udt" else ""
    if name:
        user_types[name] = f"({', '.join(f'f{i} {p.cql}' for i, p in enumerate(parts))})"
    return Nested(kind, parts, name, frozen)

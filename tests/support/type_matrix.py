"""CQL types against the PostgreSQL types that tools give them, each with a value on both sides.

The source's bytes come from the driver, and PostgreSQL's values from SQL that is written here.
"""

import struct
from datetime import date
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from cassandra import cqltypes
from cassandra.util import Date, Duration, Time


class Case(NamedTuple):
    cql: str
    value: object
    sql: str
    """The column's type."""
    equal: str | None
    """PostgreSQL's text of the same value, as the tool would write it."""
    other: str | None


_DRIVER = {"text": "varchar"}
REF = UUID("0abcdef0-1234-1abc-8def-0123456789ab")
OTHER_REF = str(UUID(int=7))
AT = 1_700_000_000_120
AT_TEXT = "2023-11-14 22:13:20.12"
DAY = Date(date(2020, 2, 29))
CLOCK = Time("12:00:01.5")
SPAN = Duration(14, 3, 5_400_000_001_000)
AWKWARD = 'a "b", {c}\\ (NULL)=> é\ufdd0\n'


def encode(cql_type, value):
    """A set's elements and a map's keys must be given in the source's order."""
    if value is None:
        return None
    kind, parts = cql_type.kind, cql_type.parts
    if not parts:
        return cqltypes._cqltypes[_DRIVER.get(kind, kind)].serialize(value, 4)
    items = [item for pair in value.items() for item in pair] if kind == "map" else value
    cells = [encode(parts[n % len(parts)], item) for n, item in enumerate(items)]
    if kind == "vector":
        return b"".join(cells)
    body = b"".join(b"\xff" * 4 if c is None else struct.pack(">i", len(c)) + c for c in cells)
    return body if kind in ("tuple", "udt") else struct.pack(">i", len(value)) + body


def _cases(*rows):
    return [Case(*row) for row in rows]


SCALARS = _cases(
    ("text", AWKWARD, "text", AWKWARD, "a"),
    ("text", "", "varchar(9)", "", "NULL"),
    ("text", "NULL", "text", "NULL", None),
    ("ascii", "ab", "char(5)", "ab   ", " ab"),
    ("text", "Ann", "citext", "Ann", "ann"),
    ("text", "glad", "mood", "glad", "sad"),
    ("text", str(REF).upper(), "uuid", str(REF), OTHER_REF),
    ("text", '{"b": 1.0,"a":[1e2, "\\u00e9"]}', "jsonb", '{"a": [100, "é"], "b": 1}', '{"b": 1}'),
    ("text", "null", "jsonb", "null", None),
    ("text", '{"a":  1}', "json", '{"a": 1}', '{"a": "1"}'),
    ("tinyint", -5, "smallint", "-5", "251"),
    ("int", 7, "numeric(38, 9)", "7", "7.000000001"),
    ("bigint", 2**63 - 1, "bigint", str(2**63 - 1), str(2**63 - 2)),
    ("bigint", 2**53 + 1, "text", str(2**53 + 1), str(2**53)),
    ("counter", -5, "numeric", "-5", "-5.5"),
    ("varint", 2**70, "numeric(38, 0)", str(2**70), str(2**70 + 1)),
    ("decimal", Decimal("1.10"), "numeric(38, 18)", "1.1", "1.100000000000000001"),
    ("decimal", Decimal("1E+2"), "bigint", "100", "101"),
    ("decimal", Decimal("1E-9"), "text", "1E-9", "NaN"),
    ("float", 0.1, "real", "0.1", "0.10000001"),
    ("float", 0.1, "double precision", "0.10000000149011612", "0.1000001"),
    ("float", float("nan"), "numeric", "NaN", "0"),
    ("double", -0.0, "double precision", "-0", "0"),
    ("double", float("-inf"), "double precision", "-Infinity", "Infinity"),
    ("double", 0.1, "numeric(38, 9)", "0.1", "0.100000001"),
    ("boolean", True, "boolean", "yes", "no"),
    ("boolean", False, "smallint", "0", "2"),
    ("boolean", True, "text", "TRUE", "false"),
    ("blob", b'\0\xff"', "bytea", "\\x00ff22", "\\x00ff"),
    ("blob", b"", "bytea", "", None),
    ("blob", b"\0\xff", "text", "AP8=", "AP4="),
    ("blob", b"\0\xff", "text", "0x00FF", "0x00"),
    ("uuid", REF, "uuid", str(REF), OTHER_REF),
    ("timeuuid", REF, "varchar(36)", str(REF).upper(), "none"),
    ("inet", "2001:db8::1", "inet", "2001:0db8:0::1", "2001:db8::1/32"),
    ("inet", "192.0.2.1", "inet", "192.0.2.1", "192.0.2.1/24"),
    ("inet", "2001:db8::1", "text", "2001:db8:0:0:0:0:0:1", "::1"),
    ("timestamp", AT, "timestamp", AT_TEXT, f"{AT_TEXT}0001"),
    ("timestamp", AT, "timestamptz(3)", "2023-11-15 07:13:20.12+09", "infinity"),
    ("timestamp", -62_198_755_200_000, "timestamptz", "0002-01-01 00:00Z BC", "0002-01-01 00:00Z"),
    ("timestamp", 253_402_300_800_000, "timestamp", "10000-01-01", "9999-12-31"),
    ("timestamp", AT, "bigint", str(AT), str(AT // 1000)),
    ("timestamp", AT, "text", "2023-11-14T22:13:20.120000", "2023-11-14T22:13:20.1200001Z"),
    ("timestamp", AT, "text", "2023-11-14T23:13:20.12+01:00", "2023-11-14T22:13:20.12+01:00"),
    ("date", DAY, "date", "2020-02-29", "-infinity"),
    ("date", Date(-719_469), "date", "0001-02-29 BC", "0001-03-01 BC"),
    ("date", DAY, "integer", "18321", "18322"),
    ("date", DAY, "text", "2020-02-29", "2020-02-30"),
    ("time", CLOCK, "time", "12:00:01.5", "24:00:00"),
    ("time", Time(43_201_000_000_001), "bigint", "43201000000001", "43201000000000"),
    ("time", CLOCK, "text", "12:00:01.500", "12:00:01"),
    ("duration", SPAN, "interval", "1 year 2 mons 3 days 01:30:00.000001", "14 mons 3 days"),
    ("duration", Duration(-1, -2, 0), "interval", "-1 mons -2 days", "1 mon -2 days"),
    ("duration", Duration(0, 0, -90 * 10**12), "interval", "-25:00:00", "-1 day -01:00:00"),
    ("duration", SPAN, "text", "1y2mo3d1h30m1us", "1y2mo3d1h30m"),
)

TYPES = """
    CREATE EXTENSION hstore;
    CREATE EXTENSION citext;
    CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TYPE mood AS ENUM ('sad', 'glad');
    CREATE DOMAIN cents AS numeric(12, 2) CHECK (VALUE >= 0);
    CREATE TYPE payment AS (at timestamp, "Amount" cents, tags text[]);
    CREATE TYPE stamped AS (key integer, value timestamptz);
    CREATE DOMAIN numbers AS integer[];
"""
PAYMENT = "udt<amount decimal, at timestamp, tags frozen<set<text>>>"
PAID = (Decimal("2.5"), AT, ["a", "b"])

# Both JDBC sinks, behind the vendor's source connector, which sends many types as strings.
_CONNECT = _cases(
    ("tinyint", 1, "smallint", "1", "2"),
    ("int", 1, "integer", "1", None),
    ("float", 1.5, "real", "1.5", "2"),
    ("boolean", False, "boolean", "false", None),
    ("blob", b"\1", "bytea", "\\x01", "\\x"),
    ("decimal", Decimal("1.50"), "text", "1.50", "1.51"),
    ("varint", -(10**30), "text", str(-(10**30)), "0"),
    ("uuid", REF, "text", str(REF), OTHER_REF),
    ("inet", "192.0.2.1", "text", "192.0.2.1", "192.0.2.2"),
    ("duration", SPAN, "text", "14mo3d5400000001000ns", "14mo3d0ns"),
    ("timestamp", AT, "timestamp(6)", AT_TEXT, "2023-11-14 22:13:20"),
    ("date", DAY, "date", "2020-02-29", "2020-03-01"),
    ("time", CLOCK, "bigint", "43201500000000", "43201500"),
    ("list<int>", [2, 1, 2], "integer[]", "{2,1,2}", "{1,2,2}"),
    ("set<text>", ["a", "b"], "text[]", "{b,a}", "{a,b,b}"),
    ("set<uuid>", [REF], "text[]", f"{{{REF}}}", "{}"),
)
TOOLS = {
    "confluent": _CONNECT,
    "debezium": _CONNECT
    + _cases(
        ("text", '{"a":1}', "json", '{"a":1}', "{}"),
        ("uuid", REF, "uuid", str(REF), None),
        ("list<timestamp>", [AT], "timestamp[]", f'{{"{AT_TEXT}"}}', "{NULL}"),
        ("map<text, text>", {"": "NULL", "a": 'x"y'}, "hstore", 'a=>"x\\"y",""=>"NULL"', "a=>x"),
        ("map<int, bigint>", {-1: 5, 10: 6}, "hstore", "10=>6,-1=>5", "10=>6,-1=>NULL"),
        ("map<int, text>", {1: "a"}, "jsonb", '[{"key": 1, "value": "a"}]', '[{"key": 1}]'),
        ("map<int, blob>", {1: b"\0\xff"}, "text", '[[1, "AP8="]]', '[[1, "AP8="], [2, ""]]'),
        ("tuple<int, date>", (None, DAY), "jsonb", '{"tuple_member_1": 18321}', "[0, 18321]"),
        (PAYMENT, PAID, "jsonb", f'{{"amount": "2.50", "at": {AT}, "tags": ["b", "a"]}}', "{}"),
    ),
    "airbyte": _cases(
        ("smallint", 1, "bigint", "1", "65537"),
        ("double", 1e-7, "numeric(38, 9)", "0.0000001", "0"),
        ("float", 0.1, "numeric", "0.1", "0.2"),
        ("uuid", REF, "varchar", str(REF), ""),
        ("blob", b"hello", "varchar", "aGVsbG8=", "hello"),
        ("timestamp", AT, "timestamptz", f"{AT_TEXT}Z", f"{AT_TEXT}+01"),
        ("time", CLOCK, "time", "12:00:01.5", "12:00:01"),
        ("set<int>", [-1, 2], "jsonb", "[2, -1]", "[2, -1, null]"),
        ("list<text>", None, "jsonb", "[]", "[null]"),
        ("list<text>", ["1"], "jsonb", '["1"]', "[1]"),
        ("map<text, double>", {"a": 1.0}, "jsonb", '{"a": 1}', '{"A": 1}'),
        ("frozen<list<int>>", [], "jsonb", "[]", "null"),
    ),
    "dlt": _cases(
        ("int", 1, "bigint", "1", "-1"),
        ("float", 0.1, "double precision", "0.10000000149011612", "0.2"),
        ("decimal", Decimal("19.99"), "numeric(38, 9)", "19.99", "19.990000001"),
        ("timestamp", AT, "timestamptz", f"{AT_TEXT}Z", None),
        ("blob", b"\0", "bytea", "\\x00", "\\x0000"),
        ("text", '{"b":1,"a":2}', "jsonb", '{"a": 2, "b": 1}', '{"a": 2}'),
        ("list<timestamp>", [AT], "jsonb", '["2023-11-14T22:13:20.120000"]', '["2023-11-14"]'),
        ("list<decimal>", [Decimal("1.50")], "jsonb", '["1.50"]', '["1.5x"]'),
        ("map<text, blob>", {"a": b"\xff"}, "jsonb", '{"a": "/w=="}', '{"a": 255}'),
        (PAYMENT, (Decimal(1), None, None), "jsonb", '{"amount": "1"}', '{"amount": 1, "x": 2}'),
    ),
    "spark": _cases(
        ("tinyint", 1, "smallint", "1", "0"),
        ("varint", 10**30, "numeric(38, 0)", "1e30", "1e31"),
        ("decimal", Decimal("0.5"), "numeric(38, 18)", "0.5", "0.05"),
        ("timeuuid", REF, "text", str(REF), OTHER_REF),
        ("timestamp", AT, "timestamp", AT_TEXT, "2023-11-14 23:13:20.12"),
        ("time", CLOCK, "bigint", "43201500000000", "0"),
        ("list<decimal>", [Decimal("0.5")], "numeric(38, 18)[]", "{0.5}", "{0.5,0}"),
        ("list<timestamp>", [AT, 0], "timestamptz[]", f'{{"{AT_TEXT}Z",epoch}}', "{epoch}"),
        ("set<blob>", [b"", b"\1"], "bytea[]", '{"\\\\x01",""}', '{"\\\\x01"}'),
        ("list<frozen<list<int>>>", [[1, 2], [3, 4]], "integer[]", "{{1,2},{3,4}}", "{1,2,3,4}"),
        ("map<text, date>", {"a": DAY}, "text", '{"a":"2020-02-29"}', '{"a"'),
        ("set<text>", None, "text[]", "{}", '{""}'),
    ),
    "by_hand": _cases(
        (PAYMENT, PAID, "payment", f'("{AT_TEXT}",2.5,"{{b,a}}")', f'("{AT_TEXT}",2.5,)'),
        (PAYMENT, None, "payment", "(,,)", "(,0,)"),
        (f"frozen<{PAYMENT}>", (None, None, None), "payment", "(,,)", None),
        (
            f"list<frozen<{PAYMENT}>>",
            [(1, 0, [])],
            "payment[]",
            '{"(epoch,1,{})"}',
            '{"(epoch,1,)"}',
        ),
        ("udt<key int, value timestamp, later int>", (1, 0, None), "stamped", "(1,epoch)", "(1,)"),
        ("tuple<int, timestamp>", (1, 0), "stamped", "(1,epoch)", "(2,epoch)"),
        ("tuple<int, bigint>", (1, None), "bigint[]", "{1}", "{1,NULL,3}"),
        ("map<int, timestamp>", {1: 0, 2: 0}, "stamped[]", '{"(2,epoch)","(1,epoch)"}', "{NULL}"),
        ("map<text, frozen<list<int>>>", {"a": [1]}, "hstore", 'a=>"[1]"', "a=>1"),
        ("udt<a int, b date>", (1, None), "hstore", "a=>1", "a=>1,c=>2"),
        ("list<frozen<list<int>>>", [[1], [2, 3]], "numbers[]", '{"{1}","{2,3}"}', '{"{1,2,3}"}'),
        ("list<frozen<map<text, int>>>", [{"a": 1}], "hstore[]", '{"a=>1"}', '{""}'),
        ("list<frozen<set<int>>>", [[1], []], "jsonb[]", '{"[1]","[]"}', '{"[1]","null"}'),
        ("list<int>", [1, 2], "integer[]", "[0:1]={1,2}", "{{1,2}}"),
        ("vector<float, 2>", [0.1, -1.0], "real[]", "{0.1,-1}", "{0.1}"),
        ("decimal", Decimal("2.5"), "cents", "2.50", "2.51"),
        ("int", 5, "jsonb", "5", "[5]"),
    ),
}

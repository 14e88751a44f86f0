"""Each type arrives exactly and in its natural PostgreSQL type, by stream and by backfill."""

import pytest
from tests.support.comparing import findings

UUID = "123e4567-e89b-42d3-a456-426614174000"
TIMEUUID = "8e14e760-7fa8-11eb-bc66-000000000001"
LONG = "1234567890.123456789012345678901234567890"

# column: (CQL type, PostgreSQL type, [(CQL literal, what PostgreSQL prints), ...])
COLUMNS = {
    "a": ("ascii", "text", [("'it''s 100%'", "it's 100%"), ("''", "")]),
    "t": ("text", "text", [("'é😀\\n'", "é😀\\n"), ("blobAsText(0x610062)", "a\ufdd00b")]),
    "b": ("blob", "bytea", [("0x00ff", "\\x00ff"), ("0x", "\\x")]),
    "yes": ("boolean", "boolean", [("true", "true"), ("false", "false")]),
    "i1": ("tinyint", "smallint", [("-128", "-128"), ("127", "127")]),
    "i2": ("smallint", "smallint", [("-32768", "-32768")]),
    "i4": ("int", "integer", [("2147483647", "2147483647"), ("0", "0")]),
    "i8": ("bigint", "bigint", [("-9223372036854775808", "-9223372036854775808")]),
    "vi": ("varint", "numeric", [(str(2**70), str(2**70))]),
    "de": (
        "decimal",
        "numeric",
        [
            ("1.10", "1.10"),
            (LONG, LONG),
            ("1E-8", "0.00000001"),
            ("1E+3", "1000"),
            ("blobAsDecimal(0xfffcf2c001)", "NaN"),
        ],
    ),
    "f4": ("float", "real", [("0.1", "0.1"), ("-Infinity", "-Infinity"), ("1.4E-45", "1e-45")]),
    "f8": ("double", "double precision", [("NaN", "NaN"), ("-0.0", "-0"), ("1E308", "1e+308")]),
    "u": ("uuid", "uuid", [(UUID, UUID)]),
    "tu": ("timeuuid", "uuid", [(TIMEUUID, TIMEUUID)]),
    "ip": ("inet", "inet", [("'10.0.0.1'", "10.0.0.1/32"), ("'2001:db8::1'", "2001:db8::1/128")]),
    "ts": (
        "timestamp",
        "timestamp with time zone",
        [
            ("-1", "1969-12-31 23:59:59.999+00"),
            ("253402300800001", "10000-01-01 00:00:00.001+00"),
            (str(2**63 - 1), "infinity"),
        ],
    ),
    "da": ("date", "date", [("'1969-07-20'", "1969-07-20"), ("0", "-infinity")]),
    "ti": (
        "time",
        "time without time zone",
        [("'23:59:59.999999999'", "23:59:59.999999"), ("'00:00:01'", "00:00:01")],
    ),
    "du": (
        "duration",
        "interval",
        [("1y2mo3d4h", "1 year 2 mons 3 days 04:00:00"), ("-1001ns", "-00:00:00.000001")],
    ),
    "li": ("list<int>", "jsonb", [("[3, 1, 3]", "[3, 1, 3]"), ("[]", None)]),
    "se": ("set<text>", "jsonb", [("{'b', 'aa'}", '["aa", "b"]')]),
    "ma": ("map<text, decimal>", "jsonb", [("{'k': 1.10}", '{"k": 1.10}')]),
    "ud": ("point", "jsonb", [("{x: 1}", '{"x": 1, "tags": null}')]),
    "fr": (
        "frozen<map<int, frozen<point>>>",
        "jsonb",
        [("{7: {x: 1, tags: ['a']}}", '{"7": {"x": 1, "tags": ["a"]}}'), ("{}", "{}")],
    ),
    "tp": ("tuple<date, blob>", "jsonb", [("('2020-02-29', null)", '["2020-02-29", null]')]),
    "ve": ("vector<float, 2>", "jsonb", [("[0.1, 2]", "[0.1, 2.0]")]),
}
ROWS = range(max(len(samples) for _, _, samples in COLUMNS.values()))
BACKFILLED, STREAMED = 0, 100
ODD_KEYS = [("1.0", "0.0", "0"), ("1.00", "0.0", "0"), ("1.0", "-0.0", "0"), ("1.0", "0.0", "1")]
WIDE = [f"c{n}" for n in range(298)]
DEEP = "frozen<list<" * 32 + "int" + ">>" * 32

TYPES = {"point": "(x int, tags frozen<list<text>>)"}
TABLES = {
    "types": f"(id int PRIMARY KEY, {', '.join(f'{c} {t[0]}' for c, t in COLUMNS.items())})",
    "widest": f"(id int PRIMARY KEY, deep {DEEP}, {' text, '.join(WIDE)} text)",
    "odd_keys": "(de decimal, f8 double, da date, PRIMARY KEY ((de, f8), da))",
    '"UserEvents"': '("userId" int PRIMARY KEY, "order" text, "user" text, "100% ""odd""; --" int)',
}


def insert(cql, first_id):
    for row in ROWS:
        given = {name: s[row][0] for name, (_, _, s) in COLUMNS.items() if row < len(s)}
        names, values = ", ".join(given), ", ".join(given.values())
        cql.execute(f"INSERT INTO types (id, {names}) VALUES ({first_id + row}, {values})")


def before_replication(cql):
    insert(cql, BACKFILLED)


def test_columns_have_natural_types(replica):
    found = replica(
        "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute"
        " WHERE attrelid = 'types'::regclass AND attnum > 1 AND attname NOT LIKE '\\_%'"
    )
    assert dict(found) == {name: natural for name, (_, natural, _) in COLUMNS.items()}


@pytest.mark.parametrize("first_id", [BACKFILLED, STREAMED], ids=["backfill", "stream"])
def test_values_arrive_exactly(keyspace, source, replica, first_id):
    if first_id == STREAMED:
        insert(source, STREAMED)
        keyspace.wait("types")
    for name, (_, _, samples) in COLUMNS.items():
        found = replica(
            f"SELECT {name}::text FROM types WHERE id / 100 = {first_id // 100} ORDER BY id"
        )
        expected = [printed for _, printed in samples] + [None] * (len(ROWS) - len(samples))
        assert [value for (value,) in found] == expected, name
    assert replica(f"SELECT _exact FROM types WHERE id / 100 = {first_id // 100} ORDER BY id") == [
        ({"ti": "86399999999999"},),
        ({"da": "-2147483648", "du": "-0mo0d1001ns"},),
        ({"ts": str(2**63 - 1)},),
        ({"de": "1E+3"},),
        ({"de": "1E+200000"},),
    ]


def test_reconciliation_knows_every_type(keyspace, replica):
    assert keyspace.reconcile("types")[0] == 0
    replica("UPDATE types SET _exact = NULL WHERE id = 0")  # loses 999 ns
    status, report = keyspace.reconcile("types")
    assert (status, findings(report)) == (1, [("mismatch", {"id": "0"}, ["ti"])])
    replica("""UPDATE types SET _exact = '{"ti": "86399999999999"}' WHERE id = 0""")


def test_keys_that_postgresql_takes_for_equal_stay_apart(keyspace, source, replica):
    for key in ODD_KEYS:
        source.execute(f"INSERT INTO odd_keys (de, f8, da) VALUES ({', '.join(key)})")
    source.execute("DELETE FROM odd_keys WHERE de = 1.0 AND f8 = 0.0 AND da = 0")
    assert keyspace.reconcile("odd_keys")[0] == 0
    assert sorted(replica("SELECT de::text, f8::text, _exact ->> 'da' FROM odd_keys")) == [
        ("1.0", "-0", "-2147483648"),
        ("1.0", "0", "-2147483647"),
        ("1.00", "0", "-2147483648"),
    ]


def test_awkward_names_work_across_a_restart_of_the_sink(keyspace, source, replica, sink):
    columns = '"userId", "order", "user", "100% ""odd""; --"'
    source.execute(f"INSERT INTO \"UserEvents\" ({columns}) VALUES (1, 'a', 'b', 2)")
    assert keyspace.reconcile('"UserEvents"')[0] == 0
    sink('"UserEvents"', "POST", "restart?includeTasks=true").raise_for_status()
    source.execute("""UPDATE "UserEvents" SET "order" = 'c' WHERE "userId" = 1""")
    keyspace.wait('"UserEvents"')
    assert replica(f'SELECT {columns} FROM "UserEvents"') == [(1, "c", "b", 2)]


def test_a_table_at_the_stated_limits(keyspace, source, replica):
    """A text of 23 bytes is the longest that PostgreSQL cannot move out of its row."""
    deep, text = "[" * 32 + "1" + "]" * 32, "'" + "x" * 23 + "'"
    for key, names, ttl in ((1, WIDE, 0), (2, WIDE[:180], 9999)):
        values = f"{key}, {deep}, {', '.join([text] * len(names))}"
        source.execute(
            f"INSERT INTO widest (id, deep, {', '.join(names)}) VALUES ({values}) USING TTL {ttl}"
        )
    assert keyspace.run("resync", "widest")[0] == 0
    count = f"num_nonnulls(VARIADIC ARRAY[{', '.join(WIDE)}])"
    filled = f"SELECT deep::text, {count} FROM widest ORDER BY id"
    assert replica(filled) == [(deep, 298), (deep, 180)]

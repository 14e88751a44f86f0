"""Each kind of write reaches the replica and its history."""

import random
import time

TABLES = {
    "flat": "(id int PRIMARY KEY, a text, b text)",
    "growing": "(id int PRIMARY KEY, v text)",
    "unmarked": "(id int PRIMARY KEY, v text)",
    "mixed": "(p int, c1 int, c2 text, fixed int STATIC, a int, b text, s set<int>, l list<int>,"
    " m map<int, text>, PRIMARY KEY (p, c1, c2)) WITH CLUSTERING ORDER BY (c1 DESC, c2 ASC)",
}
SETTINGS = {"mixed": {"slices": 2}}
AN_HOUR_AGO = (int(time.time()) - 3600) * 10**6


def random_statement(rng):
    p, c1, c2, n = rng.randrange(12), rng.randrange(-2, 3), rng.choice("xy"), rng.randrange(5)
    row = f"WHERE p = {p} AND c1 = {c1} AND c2 = '{c2}'"
    ttl = rng.choice(["", "", "", "USING TTL 3"])
    key = f"{p}, {c1}, '{c2}'"
    collections = f"{{{n}}}, [{n}, 9], {{{n}: 'm'}}"
    comparison = rng.choice(["<", "<=", "=", ">", ">="])
    statements = {
        f"INSERT INTO mixed (p, c1, c2, a, b) VALUES ({key}, {n}, 'i{n}') {ttl}": 8,
        f"INSERT INTO mixed (p, c1, c2, s, l, m) VALUES ({key}, {collections})": 3,
        f"UPDATE mixed {ttl} SET a = {n} {row}": 6,
        f"UPDATE mixed SET a = null, b = {rng.choice(['null', repr('u')])} {row}": 5,
        f"UPDATE mixed SET b = 'lwt' {row} IF a = {n}": 1,
        f"UPDATE mixed SET s = s + {{{n}}}, m[{n}] = 'k{c1}' {row}": 3,
        f"UPDATE mixed SET s = s - {{{n}}}, m = m - {{{n}}} {row}": 3,
        f"UPDATE mixed SET l = l + [{n}] {row}": 2,
        f"UPDATE mixed SET l = [{n}] + l {row}": 1,
        f"UPDATE mixed SET l = l - [{n}] {row}": 2,
        f"DELETE s, l, m FROM mixed {row}": 2,
        f"UPDATE mixed SET fixed = {rng.choice([n, n, 'null'])} WHERE p = {p}": 2,
        f"DELETE FROM mixed {row}": 2,
        f"DELETE FROM mixed WHERE p = {p} AND c1 {comparison} {c1}": 0.5,
        f"DELETE FROM mixed WHERE p = {p} AND c1 = {c1} AND c2 > 'x'": 0.5,
        f"DELETE FROM mixed WHERE p = {p}": 0.2,
    }
    return rng.choices(list(statements), list(statements.values()))[0]


def before_replication(cql):
    cql.execute(
        f"INSERT INTO flat (id, a, b) VALUES (2, 'old', 'old') USING TIMESTAMP {AN_HOUR_AGO}"
    )
    cql.execute("INSERT INTO unmarked (id, v) VALUES (1, 'inserted')")
    cql.execute("UPDATE unmarked SET v = 'only updated' WHERE id = 2")
    rng = random.Random(1)
    for _ in range(600):
        cql.execute(random_statement(rng))


def test_untouched_is_not_null(keyspace, source, replica):
    source.execute("INSERT INTO flat (id, a, b) VALUES (1, 'x', 'y')")
    source.execute("UPDATE flat SET a = 'z' WHERE id = 1")
    source.execute("UPDATE flat SET a = 'z' WHERE id = 1")
    source.execute("UPDATE flat SET b = null WHERE id = 1")
    source.execute("DELETE FROM flat WHERE id = 1")
    keyspace.wait("flat")
    assert replica("SELECT * FROM flat WHERE id = 1") == []
    versions = replica(
        "SELECT a, b, _deleted, _valid_from, _valid_to"
        " FROM {ks}_history.flat WHERE id = 1 ORDER BY 4"
    )
    assert [version[:3] for version in versions] == [
        ("x", "y", False),
        ("z", "y", False),
        ("z", None, False),
        (None, None, True),
    ]
    assert [version[4] for version in versions] == [version[3] for version in versions[1:]] + [None]


def test_a_backfilled_rows_history_starts_at_its_newest_cell(keyspace, source, replica):
    source.execute("UPDATE flat SET b = 'new' WHERE id = 2")
    ((written,),) = source.execute("SELECT WRITETIME(b) FROM flat WHERE id = 2")
    keyspace.wait("flat")
    assert replica(
        "SELECT a, b, _origin, extract(epoch FROM _valid_from) * 1000000"
        " FROM {ks}_history.flat WHERE id = 2 ORDER BY 4"
    ) == [("old", "old", "backfill", AN_HOUR_AGO), ("old", "new", "stream", written)]


def test_the_source_is_asked_whether_an_emptied_row_lives(keyspace, source, replica):
    source.execute("UPDATE unmarked SET v = null WHERE id IN (1, 2)")
    keyspace.wait("unmarked")
    assert replica("SELECT id, v FROM unmarked") == [(1, None)]


def test_a_random_workload_converges_without_reconciliation(keyspace, source, replica):
    rng = random.Random(2)
    for _ in range(1500):
        source.execute(random_statement(rng))
    time.sleep(4)  # until the last TTL has passed
    keyspace.wait("mixed")
    found = list(source.execute("SELECT p, c1, c2, a, b, s, l, m, fixed FROM mixed"))
    rows = {
        (r.p, r.c1, r.c2): (
            r.a,
            r.b,
            r.s and list(r.s),
            r.l,
            r.m and {str(k): v for k, v in r.m.items()},
        )
        for r in found
        if r.c1 is not None
    }
    assert len(rows) > 40
    columns = "p, c1, c2, a, b, s, l, m"
    assert {r[:3]: r[3:] for r in replica(f"SELECT {columns} FROM mixed")} == rows
    current = f"SELECT {columns} FROM {{ks}}_history.mixed WHERE _valid_to IS NULL AND NOT _deleted"
    assert {r[:3]: r[3:] for r in replica(current)} == rows
    statics = {r.p: r.fixed for r in found if r.fixed is not None}
    assert dict(replica("SELECT p, fixed FROM mixed_static")) == statics
    assert keyspace.reconcile("mixed")[0] == 0


def test_columns_come_and_go_under_writes(keyspace, source, replica):
    for n in range(90):
        if n == 30:
            source.execute("ALTER TABLE growing ADD a_first int")
        if n == 60:
            keyspace.wait("growing")  # a DROP also takes the column out of unread log rows
            source.execute("ALTER TABLE growing DROP v")
        cells = (
            {"id": n} | ({"v": f"'{n}'"} if n < 60 else {}) | ({"a_first": -n} if n >= 30 else {})
        )
        names, values = ", ".join(cells), ", ".join(map(str, cells.values()))
        source.execute(f"INSERT INTO growing ({names}) VALUES ({values})")
    keyspace.wait("growing")
    assert replica("SELECT id, v, a_first FROM growing ORDER BY id") == [
        (n, str(n) if n < 60 else None, -n if n >= 30 else None) for n in range(90)
    ]

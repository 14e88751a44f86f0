"""Each kind of write reaches the replica and its history."""

import time

from tests.support.replication import unlogged

TABLES = {
    "flat": "(id int PRIMARY KEY, a text, b text)",
    "growing": "(id int PRIMARY KEY, v text)",
    "fleeting": "(id int PRIMARY KEY, v text, s set<int>)",
    "unmarked": "(id int PRIMARY KEY, v text)",
    "mixed": "(p int, c int, b blob, l list<int>, s set<int>, m map<text, int>, u house,"
    " PRIMARY KEY (p, c))",
}
TYPES = {"house": "(street text, number int)"}
LONG_AGO = 1_700_000_000_123_456


def before_replication(cql):
    cql.execute(f"INSERT INTO flat (id, a, b) VALUES (2, 'old', 'old') USING TIMESTAMP {LONG_AGO}")
    cql.execute("INSERT INTO unmarked (id, v) VALUES (1, 'inserted')")
    cql.execute("UPDATE unmarked SET v = 'only updated' WHERE id = 2")
    cql.execute("INSERT INTO mixed (p, c, l) VALUES (9, 0, [1])")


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
    ) == [("old", "old", "backfill", LONG_AGO), ("old", "new", "stream", written)]


def test_the_source_is_asked_whether_an_emptied_row_lives(keyspace, source, replica):
    source.execute("UPDATE unmarked SET v = null WHERE id IN (1, 2)")
    keyspace.wait("unmarked")
    assert replica("SELECT id, v FROM unmarked") == [(1, None)]


def test_rows_that_vanish_with_no_row_event(keyspace, source, replica):
    source.execute("INSERT INTO mixed (p, c) VALUES (2, 0) USING TTL 5")
    for c in range(10):
        source.execute(f"INSERT INTO mixed (p, c) VALUES (1, {c})")
    source.execute("DELETE FROM mixed WHERE p = 1 AND c > 2 AND c < 6")
    source.execute("DELETE FROM mixed WHERE p = 1")
    time.sleep(5)
    keyspace.wait("mixed")
    assert replica("SELECT * FROM mixed WHERE p IN (1, 2)") == []
    assert replica(
        "SELECT array_agg(c ORDER BY c), _origin FROM {ks}_history.mixed"
        " WHERE _deleted AND p IN (1, 2) GROUP BY _valid_from, _origin ORDER BY _valid_from"
    ) == [([3, 4, 5], "stream"), ([0, 1, 2, 6, 7, 8, 9], "stream"), ([0], "expiry")]


def test_collections_arrive_whole_and_null_beats_a_default(keyspace, source, replica):
    replica("ALTER TABLE mixed ALTER b SET DEFAULT '\\x00'")
    filled = "0xff, [1, 2, 3], {1}, {'k': 1}, {street: 'a', number: 1}"
    insert = "INSERT INTO mixed (p, c, b, l, s, m, u) VALUES (3, {}, {})"
    for c, values in enumerate([filled, "0x, [], {}, {}, {street: null}", ", ".join(["null"] * 5)]):
        source.execute(insert.format(c, filled))
        source.execute(insert.format(c, values))
    source.execute("UPDATE mixed SET s = s + {2}, u.number = 2 WHERE p = 3 AND c = 0")
    source.execute("DELETE l[1] FROM mixed WHERE p = 3 AND c = 0")
    keyspace.wait("mixed")
    assert replica("SELECT b, l, s, m, u FROM mixed WHERE p = 3 ORDER BY c") == [
        (b"\xff", [1, 3], [1, 2], {"k": 1}, {"street": "a", "number": 2}),
        (b"", None, None, None, None),
        (None, None, None, None, None),
    ]


def test_an_element_expires_from_a_list_that_was_read_again(keyspace, source, replica):
    source.execute("UPDATE mixed USING TTL 20 SET l = l + [2] WHERE p = 9 AND c = 0")
    time.sleep(20)
    keyspace.wait("mixed")
    lists = replica("SELECT l FROM {ks}_history.mixed WHERE p = 9 ORDER BY _valid_from")
    assert lists == [([1],), ([1, 2],), ([1],)]


def test_a_resync_distrusts_what_the_log_said_before(keyspace, source, replica):
    """After an unlogged DELETE the first INSERT is void, and the set's TTL is nowhere to read."""
    source.execute("INSERT INTO fleeting (id, v) VALUES (1, 'logged')")
    stamp = time.time_ns() // 1000
    keyspace.wait("fleeting")  # which takes capture past that timestamp
    with unlogged(source, "fleeting"):
        source.execute(f"DELETE FROM fleeting USING TIMESTAMP {stamp - 1} WHERE id = 1")
        using = f"USING TTL 16 AND TIMESTAMP {stamp}"
        source.execute(f"INSERT INTO fleeting (id, v) VALUES (1, 'a') {using}")
        source.execute(f"INSERT INTO fleeting (id, v, s) VALUES (2, 'b', {{1}}) {using}")
    expired = time.monotonic() + 18
    assert keyspace.run("resync", "fleeting")[0] == 0
    time.sleep(max(expired - time.monotonic(), 0))
    keyspace.wait("fleeting")
    read = "SELECT id, v FROM {ks}_history.fleeting WHERE _origin = 'repair' AND v IS NOT NULL"
    assert sorted(replica(read)) == [(1, "a"), (2, "b")]
    assert replica("SELECT id FROM fleeting") == []


def test_a_paused_sink_takes_its_backlog_in_one_batch(keyspace, source, replica, sink):
    sink("mixed", "PUT", "pause").raise_for_status()
    for c in range(50):
        source.execute(f"INSERT INTO mixed (p, c, b) VALUES (4, {c}, 0x00{c:02x})")
    source.execute("UPDATE mixed SET b = 0x01 WHERE p = 4 AND c = 0")
    source.execute("DELETE FROM mixed WHERE p = 4 AND c = 0")
    source.execute("INSERT INTO mixed (p, c, b) VALUES (4, 0, 0x0000)")
    assert keyspace.run("wait", "mixed", "--timeout", "8s")[0] == 3
    sink("mixed", "POST", "restart?includeTasks=true").raise_for_status()
    sink("mixed", "PUT", "resume").raise_for_status()
    keyspace.wait("mixed")
    found = replica("SELECT b FROM mixed WHERE p = 4 ORDER BY c")
    assert found == [(bytes([0, c]),) for c in range(50)]
    versions = "SELECT b FROM {ks}_history.mixed WHERE (p, c) = (4, 0) ORDER BY _valid_from"
    assert replica(versions) == [(b"\0\0",), (b"\1",), (None,), (b"\0\0",)]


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

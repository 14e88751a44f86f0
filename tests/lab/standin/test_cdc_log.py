"""What the log holds for writes that the vendor's recordings do not cover, by its manual."""

import pytest

CDC = "cdc = {'enabled': true}"
IMAGES = "cdc = {'enabled': true, 'preimage': 'full', 'postimage': true}"
ROWS = "(k int, c int, v int, w int, PRIMARY KEY (k, c)) WITH"
PRE, UPDATE, INSERT, ROW_DELETE, PARTITION_DELETE, POST = 0, 1, 2, 3, 4, 9
POSITION = {"cdc$stream_id", "cdc$time", "cdc$batch_seq_no", "cdc$end_of_batch", "cdc$operation"}


def micros(timeuuid):
    return (timeuuid.time - 0x01B21DD213814000) // 10


@pytest.fixture
def logged(run):
    """Run a statement on a one-partition table, and return the (operation, cells) that it logs."""

    def execute(table, statement):
        query = f"SELECT * FROM {table}_scylla_cdc_log"
        before = {row["cdc$time"] for row in run(query)}
        run(statement.replace("$T", table))
        rows = [row for row in run(query) if row["cdc$time"] not in before]
        assert [row["cdc$batch_seq_no"] for row in rows] == list(range(len(rows)))
        assert [row["cdc$end_of_batch"] for row in rows] == [None] * (len(rows) - 1) + [True]
        return [(row["cdc$operation"], cells(row)) for row in rows]

    def cells(row):
        return {k: v for k, v in row.items() if v is not None and k not in {*POSITION, "k"}}

    return execute


def test_live_and_nulled_cells_under_a_ttl_are_separate_deltas(make_table, logged):
    table = make_table(f"{ROWS} {CDC}")
    assert logged(table, "INSERT INTO $T (k, c, v, w) VALUES (1, 2, 3, null) USING TTL 500") == [
        (INSERT, {"c": 2, "v": 3, "cdc$ttl": 500}),
        (UPDATE, {"c": 2, "cdc$deleted_w": True}),
    ]


def test_range_bounds_follow_the_clustering_order(make_table, logged):
    table = make_table(
        "(k int, c int, d int, PRIMARY KEY (k, c, d))"
        f" WITH CLUSTERING ORDER BY (c DESC, d ASC) AND {CDC}"
    )
    delete = "DELETE FROM $T WHERE k = 1"
    assert logged(table, f"{delete} AND c >= 2 AND c < 5") == [(6, {"c": 5}), (7, {"c": 2})]
    assert logged(table, f"{delete} AND c > 2") == [(5, {}), (8, {"c": 2})]
    assert logged(table, f"{delete} AND c = 3") == [(5, {"c": 3}), (7, {"c": 3})]
    assert logged(table, delete) == [(PARTITION_DELETE, {})]


def test_images_surround_the_delta(make_table, logged):
    table = make_table(f"{ROWS} {IMAGES}")
    row = "WHERE k = 1 AND c = 2"
    assert logged(table, f"UPDATE $T SET v = 3 {row}") == [
        (UPDATE, {"c": 2, "v": 3}),
        (POST, {"c": 2, "v": 3}),
    ]
    assert logged(table, f"UPDATE $T SET w = 4 {row}") == [
        (PRE, {"c": 2, "v": 3, "cdc$deleted_w": True}),
        (UPDATE, {"c": 2, "w": 4}),
        (POST, {"c": 2, "v": 3, "w": 4}),
    ]
    assert logged(table, f"DELETE FROM $T {row}") == [
        (PRE, {"c": 2, "v": 3, "w": 4}),
        (ROW_DELETE, {"c": 2}),
    ]


@pytest.mark.needs_release(2026, 1)
def test_without_clustering_columns_a_delete_is_of_the_partition(make_table, logged):
    table = make_table(f"(k int PRIMARY KEY, v int) WITH {IMAGES}")
    logged(table, "INSERT INTO $T (k, v) VALUES (1, 2)")
    assert logged(table, "DELETE FROM $T WHERE k = 1") == [(PRE, {"v": 2}), (PARTITION_DELETE, {})]


def test_a_static_write_has_its_own_images(make_table, logged):
    table = make_table(f"(k int, c int, s int STATIC, v int, PRIMARY KEY (k, c)) WITH {IMAGES}")
    logged(table, "INSERT INTO $T (k, c, s, v) VALUES (1, 2, 3, 4)")
    assert logged(table, "UPDATE $T SET s = 5 WHERE k = 1") == [
        (PRE, {"s": 3}),
        (UPDATE, {"s": 5}),
        (POST, {"s": 5}),
    ]


def test_collection_deltas_hold_elements_and_images_the_whole(make_table, logged):
    table = make_table(f"(k int PRIMARY KEY, m map<int, text>, s set<int>) WITH {IMAGES}")
    assert logged(table, "INSERT INTO $T (k, m) VALUES (1, {1: 'a', 2: 'b'})")[0] == (
        INSERT,
        {"m": {1: "a", 2: "b"}, "cdc$deleted_m": True},
    )
    assert logged(table, "UPDATE $T SET m[3] = 'c', m[1] = null, s = s + {7} WHERE k = 1") == [
        (PRE, {"m": {1: "a", 2: "b"}, "cdc$deleted_s": True}),
        (UPDATE, {"m": {3: "c"}, "cdc$deleted_elements_m": {1}, "s": {7}}),
        (POST, {"m": {2: "b", 3: "c"}, "s": {7}}),
    ]


def test_list_elements_are_keyed_by_timeuuid(make_table, logged):
    table = make_table(f"(k int PRIMARY KEY, l list<text>) WITH {CDC}")
    [(_, appended)] = logged(table, "UPDATE $T SET l = l + ['a', 'b'] WHERE k = 1")
    assert list(appended["l"].values()) == ["a", "b"]
    assert logged(table, "UPDATE $T SET l = l - ['b'] WHERE k = 1") == [
        (UPDATE, {"cdc$deleted_elements_l": {list(appended["l"])[1]}})
    ]


def test_udt_fields_are_keyed_by_index(run, tablets, make_table, logged):
    run(f"CREATE TYPE {tablets}.pair (a int, b int)")
    table = make_table(f"(k int PRIMARY KEY, p pair) WITH {CDC}")
    assert logged(table, "UPDATE $T SET p.a = 1, p.b = null WHERE k = 1") == [
        (UPDATE, {"p": (1, None), "cdc$deleted_elements_p": {1}})
    ]


@pytest.mark.parametrize(
    ("statement", "offset"),
    [
        ("UPDATE {} USING TIMESTAMP {} SET s = {{1}} WHERE k = 1", 0),
        ("DELETE s FROM {} USING TIMESTAMP {} WHERE k = 1", 1),
    ],
)
def test_log_time_is_the_write_timestamp(run, make_table, statement, offset):
    table = make_table(f"(k int PRIMARY KEY, s set<int>) WITH {CDC}")
    timestamp = micros(run("SELECT now() AS now FROM system.local")[0]["now"]) + 123
    run(statement.format(table, timestamp))
    [row] = run(f"SELECT * FROM {table}_scylla_cdc_log")
    assert micros(row["cdc$time"]) == timestamp + offset


def test_a_conditional_write_is_logged_at_its_writetime(run, make_table):
    table = make_table(f"{ROWS} {CDC}")
    run(f"INSERT INTO {table} (k, c, v) VALUES (1, 2, 3) IF NOT EXISTS")
    [row] = run(f"SELECT * FROM {table}_scylla_cdc_log")
    assert run(f"SELECT WRITETIME(v) AS time FROM {table}") == [{"time": micros(row["cdc$time"])}]


def test_a_statement_prepared_before_cdc_is_logged_after_it(session, run, make_table):
    table = make_table("(k int PRIMARY KEY)")
    insert = session.prepare(f"INSERT INTO {table} (k) VALUES (?)")
    run(insert, [1])
    run(session.prepare(f"ALTER TABLE {table} WITH {CDC}"))
    run(insert, [2])
    assert run(f"SELECT k FROM {table}_scylla_cdc_log") == [{"k": 2}]


def test_truncate_leaves_the_log_and_drop_takes_it(run, tablets, make_table):
    table = make_table(f"{ROWS} cdc = {{'enabled': true, 'ttl': 1000}}")
    run(f"INSERT INTO {table} (k, c) VALUES (1, 2)")
    run(f"TRUNCATE {table}")
    [row] = run(f"SELECT TTL(k) AS remaining FROM {table}_scylla_cdc_log")
    assert 0 < row["remaining"] <= 1000

    run(f"DROP TABLE {table}")
    left = run("SELECT table_name FROM system_schema.tables WHERE keyspace_name = %s", [tablets])
    assert not [row for row in left if row["table_name"].startswith(table.split(".")[1])]

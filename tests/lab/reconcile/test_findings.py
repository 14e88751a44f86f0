"""What `reconcile` finds in a table that another tool fills, given nothing but two addresses."""

import json
import signal
from datetime import date, datetime, time, timezone
from decimal import Decimal
from uuid import UUID

import pytest
from tests.support.comparing import counts, findings, until

UTC = timezone.utc
AUDIT = "cdc_metadata.reconciliation"


def keys(report):
    return [(finding, *key.values()) for finding, key, _ in findings(report)]


def test_differences_that_would_cancel_in_a_checksum(tables):
    def at(minute):
        return datetime(2026, 1, 1, 11, minute, tzinfo=UTC)

    source = [(n, at(22), n) for n in range(1, 5)]
    pair = tables.pair(
        "(id int PRIMARY KEY, at timestamp, n int)",
        "(id int PRIMARY KEY, at timestamptz, n int)",
        "id, at, n",
        source,
        [(n, at(32), n) for n in range(1, 5)],
    )
    status, report = pair.reconcile()
    assert (status, counts(report), report["columns"]) == (1, [4, 0, 4, 0], {"at": 4})

    pair.sql("UPDATE {t} SET at = %s, n = CASE WHEN id < 3 THEN 3 - id ELSE id END", at(22))
    status, report = pair.reconcile()
    assert findings(report) == [("mismatch", {"id": id_}, ["n"]) for id_ in "12"]
    log = f"SELECT resolution_method, columns FROM {AUDIT}_log WHERE table_name = {{name}}"
    assert sorted(pair.sql(log), key=str) == [("healed", ["at"])] * 2 + [(None, ["n"])] * 2


@pytest.mark.parametrize("kernel", ["compiled", "python"])
def test_rows_that_a_careless_encoding_would_confuse(tables, kernel):
    source = [(1, "x0", "y"), (2, "a|b", "c"), (3, None, ""), (4, None, ""), (5, "same", None)]
    target = [(1, "x", "0y"), (2, "a", "b|c"), (3, "NULL", ""), (4, "", ""), (5, "same", None)]
    definition = "(id int PRIMARY KEY, a text, b text)"
    pair = tables.pair(definition, definition, "id, a, b", source, target)
    _, report = pair.reconcile(env={"MESSINA_KERNEL": kernel})
    assert [(key["id"], columns) for _, key, columns in findings(report)] == [
        ("1", ["a", "b"]),
        ("2", ["a", "b"]),
        ("3", ["a"]),
        ("4", ["a"]),
    ]


def test_a_linguistic_collation_invents_no_difference(tables):
    texts = ["a", "B", "é", "_x", "a "]
    pair = tables.pair(
        "(p text, c text, PRIMARY KEY (p, c)) WITH CLUSTERING ORDER BY (c DESC)",
        '(p text COLLATE "en-x-icu", c text COLLATE "en-x-icu", PRIMARY KEY (p, c))',
        "p, c",
        [(p, c) for p in texts[:2] for c in texts] + [(p, "a") for p in texts[2:]],
    )
    versions = pair.sql("SELECT xmin::text FROM {t}")
    status, report = pair.reconcile("--rate", "7", "--repair")  # pages of two rows
    assert (status, counts(report), report["in_flight"]) == (0, [13, 0, 0, 0], 0)
    assert pair.sql("SELECT xmin::text FROM {t}") == versions


def test_edge_rows_and_either_side_empty(numbered):
    pair = numbered(range(12), [1, *range(3, 12), 99])
    status, report = pair.reconcile()
    assert (status, counts(report)) == (1, [12, 2, 0, 1])
    assert keys(report) == [("extra", "99"), ("missing", "0"), ("missing", "2")]

    pair.sql("CREATE TABLE kept AS TABLE {t}; TRUNCATE {t}")
    _, report = pair.reconcile()
    assert (counts(report), report["warnings"]) == ([12, 12, 0, 0], [f"{pair.target} is empty."])

    pair.sql("INSERT INTO {t} TABLE kept; DROP TABLE kept")
    pair.cql("TRUNCATE {t}")
    status, report = pair.reconcile("--repair")
    assert (status, counts(report)) == (1, [0, 0, 0, 11])
    assert "The source is empty" in report["warnings"][0]
    assert "would delete 11 of the 11 rows" in report["repair"]["refused"]
    assert len(pair.rows()) == 11
    assert pair.run("repair", "--max-delete", "100%")[0] == 0
    assert pair.rows() == []


def test_values_are_compared_and_not_their_spellings(tables):
    uuid = UUID(int=5, version=4)
    columns = {  # CQL's type, PostgreSQL's, a value, its spelling there, and another value
        "price": ("decimal", "numeric(12, 4)", Decimal("1.10"), "1.1000", "1.1001"),
        "small": ("tinyint", "bigint", -5, "-5", "251"),
        "big": ("varint", "text", 2**70, str(2**70), "x"),
        "ratio": ("float", "real", 0.1, "0.1", "0.10000001"),
        "at": ("timestamp", "timestamp", 1000, "1970-01-01 00:00:01", "1970-01-01 00:00:01.0001"),
        "day": ("date", "date", date(2020, 2, 29), "2020-02-29", "infinity"),
        "clock": ("time", "time", time(12, 0, 1), "12:00:01", "12:00:02"),
        "ref": ("uuid", "varchar(40)", uuid, str(uuid).upper(), "none"),
        "ip": ("inet", "inet", "2001:db8::1", "2001:0db8:0::1", "2001:db8::1/64"),
        "tags": ("set<text>", "text[]", {"a", "b"}, "{b,a}", "{a}"),
        "attrs": ("map<text, int>", "json", {"a": 1, "b": 2}, '{"b":2, "a":1.0}', '{"a": 1}'),
        "steps": ("list<int>", "jsonb", [], "[]", "[0]"),
    }
    spelt = [spelling for *_, spelling, _ in columns.values()]
    target = [(-1, *spelt)] + [
        (n, *spelt[:n], other, *spelt[n + 1 :]) for n, (*_, other) in enumerate(columns.values())
    ]
    pair = tables.pair(
        f"(id int PRIMARY KEY, {', '.join(f'{name} {c[0]}' for name, c in columns.items())})",
        f"(id bigint PRIMARY KEY, {', '.join(f'{name} {c[1]}' for name, c in columns.items())})",
        ", ".join(["id", *columns]),
        [(row[0], *(c[2] for c in columns.values())) for row in target],
        target,
    )
    _, report = pair.reconcile("--repair")
    found = {int(key["id"]): differing for _, key, differing in findings(report)}
    assert found == {n: [name] for n, name in enumerate(columns)}
    assert (report["repair"]["updated"], pair.reconcile()[0]) == (len(columns), 0)


def test_a_column_map_and_a_table_without_a_key(tables):
    pair = tables.pair(
        '("userId" int, c int, owner text STATIC, note text, v int, PRIMARY KEY ("userId", c))',
        "(userid int, c int, owner text, amount int, loaded_at date)",
        '"userId", c, owner, v',
        [(1, c, "ops", c) for c in range(30)],
        [(1, c, "ops", c, None) for c in [*range(30), 7]] + [(None, 1, "ops", 0, None)],
    )
    pair.cql("""UPDATE {t} SET owner = 'no rows' WHERE "userId" = 2""")
    status, refusal = pair.reconcile("--map", "v=amount")
    assert (status, refusal["error"]) == (2, f"{pair.target} has no column note")
    _, report = pair.reconcile("--map", "v=amount", "--ignore", "note")
    assert counts(report) == [30, 0, 0, 2]
    assert {(e["key"]["userId"], e["key"]["c"]) for e in report["examples"]} == {
        ("1", "7"),
        (None, "1"),
    }
    assert pair.run("repair")[0] == 0  # it remembers the map
    assert pair.sql("SELECT c FROM {t} ORDER BY c") == [(c,) for c in range(30)]


def test_a_run_that_is_killed_inside_a_wide_partition_goes_on_there(tables):
    rows = [(1, b, 2) for b in range(1000)]
    pair = tables.pair(
        "(a int, b int, c int, PRIMARY KEY ((c, a), b))",
        "(a int, b int, c int, PRIMARY KEY (a, b, c))",
        "a, b, c",
        rows,
        [row for row in rows if row[1] not in (10, 990)] + [(1, 1000, 2)],
    )
    _, unbroken = pair.reconcile()
    assert counts(unbroken) == [1000, 2, 0, 1]
    place = f"""SELECT total_rows_checked, last_reconciled_key FROM {AUDIT}_checkpoints
        WHERE source_table = {{name}} AND status = 'running' AND total_rows_checked > 100"""
    with pair.start("reconcile", "--rate", "120") as first:
        until(lambda: pair.sql(place))
        first.send_signal(signal.SIGSTOP)
        status, refusal = pair.reconcile()
        assert status == 2
        assert f"is running, in process {first.pid}" in refusal["error"]
    ((checked, key),) = pair.sql(place)
    assert checked < 990
    assert json.loads(key) == {"c": 2, "a": 1, "b": checked - 1}

    pair.sql("DELETE FROM {t} WHERE b = 50")  # only a run that started over would see this
    assert pair.reconcile("c=2", "a=1", "b=10")[1]["missing"] == 1
    _, resumed = pair.reconcile()
    assert resumed["resumed"]
    assert (counts(resumed), findings(resumed)) == (counts(unbroken), findings(unbroken))


def test_a_resumed_run_keeps_what_another_logged_meanwhile(numbered):
    pair = numbered(range(50), range(1, 50))
    scanned = f"SELECT 1 FROM {AUDIT}_checkpoints WHERE source_table = {{name}}"
    assert pair.reconcile()[0] == 1
    with pair.start("reconcile", "--settle", "1m"):
        until(lambda: pair.sql(f"{scanned} AND status = 'running' AND total_rows_checked = 50"))
        assert "is running" in pair.reconcile("--shard", "1/2")[1]["error"]
    pair.sql("DELETE FROM {t} WHERE id = 3")
    assert pair.reconcile("id=3")[0] == 1
    _, report = pair.reconcile()
    assert (report["resumed"], keys(report)) == (True, [("missing", "0"), ("missing", "3")])


@pytest.mark.parametrize(
    ("reached", "option"),
    [("> 0", ("--rate", "200")), ("= 600", ("--settle", "4s"))],
    ids=["scanning", "confirming"],
)
def test_a_run_starts_over_if_a_column_is_dropped(tables, reached, option):
    definition = "(id int PRIMARY KEY, v int, gone int)"
    rows = [(n, n, n) for n in range(600)]
    pair = tables.pair(definition, definition, "id, v, gone", rows, [(1, 1, -1), *rows[2:]])
    scanned = f"SELECT 1 FROM {AUDIT}_checkpoints WHERE source_table = {{name}}"
    assert counts(pair.reconcile()[1]) == [600, 1, 1, 0]
    with pair.start("reconcile", *option) as run:
        until(
            lambda: pair.sql(f"{scanned} AND status = 'running' AND total_rows_checked {reached}")
        )
        run.send_signal(signal.SIGSTOP)
        pair.cql("ALTER TABLE {t} DROP gone")
        run.send_signal(signal.SIGCONT)
        report = json.loads(run.communicate(timeout=60)[0])
    assert counts(report) == [600, 1, 0, 0]


def test_parts_of_a_table(numbered):
    pair = numbered(range(600), range(100, 650))
    tokens = dict(pair.cql("SELECT id, token(id) FROM {t}"))
    with (
        pair.start("reconcile", "--shard", "1/2", "--settle", "2s", "--consistency", "one") as low,
        pair.start("reconcile", "--shard", "2/2", "--settle", "2s", "--workers", "1") as high,
    ):
        halves = [counts(json.loads(shard.communicate(timeout=60)[0])) for shard in (low, high)]
    assert [sum(both) for both in zip(*halves, strict=True)] == [600, 100, 0, 50]
    assert halves[0][0] == sum(token < 0 for token in tokens.values())

    assert counts(pair.reconcile("--token-range", f"{tokens[3]}:{tokens[3]}")[1]) == [1, 1, 0, 0]
    assert 10 < pair.reconcile("--sample", "10%")[1]["rows_checked"] < 150
    pair.sql("INSERT INTO {t} VALUES (1, '1'), (2, '2')")
    _, report = pair.reconcile("id=1", "id=5", "id=200", "id=620", "id=999")
    assert (counts(report), report["healed"]) == ([3, 1, 0, 1], 1)
    still_open = f"SELECT count(*) FROM {AUDIT}_log WHERE table_name = {{name}} AND NOT resolved"
    assert pair.sql(still_open) == [(149,)]


def test_lag_is_no_difference_and_a_busy_row_hides_none(tables):
    definition = "(id int PRIMARY KEY, hot int, cold int)"
    target = [(2, 0, 0), (3, 0, 9), (4, 0, 0)]
    source = [(1, 1, 0), (2, 1, 0), (3, 1, 0), (4, 1, 0)]
    pair = tables.pair(definition, definition, "id, hot, cold", source, target)
    suspects = f"SELECT 1 FROM {AUDIT}_suspects WHERE table_name = {{name}}"
    looked = "SELECT 1 FROM pg_stat_activity WHERE query = 'COMMIT' AND state = 'idle'"
    waits = f"{looked} AND now() - state_change > '0.7s' AND datname = current_database()"
    with pair.start("reconcile", "--settle", "3s") as run:
        until(lambda: pair.sql(suspects) and pair.sql(waits))
        pair.sql("INSERT INTO {t} VALUES (1, 1, 0)")
        pair.cql("UPDATE {t} SET hot = 2 WHERE id IN (2, 3)")
        pair.cql("UPDATE {t} SET hot = 1 WHERE id = 4")  # the same value, written anew
        report = json.loads(run.communicate(timeout=60)[0])
    assert (findings(report), report["in_flight"]) == ([("mismatch", {"id": "3"}, ["cold"])], 2)

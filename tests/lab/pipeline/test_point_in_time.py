"""Restores to an instant, held to the writes that the test saw acknowledged."""

import itertools
import json
import time
from contextlib import contextmanager

import pytest
from tests.support.archive import back_up_under_the_archive, instant
from tests.support.background import repeating
from tests.support.manual import follow_runbook
from tests.support.replication import unlogged

pytestmark = pytest.mark.lane("backups")

ENTRIES = "(account int, seq bigint, amount int, PRIMARY KEY (account, seq))"
TYPES = {"town": "(city text)"}
TABLES = {
    "rolled_back": ENTRIES,
    "by_key": ENTRIES,
    "drilled": ENTRIES,
    "limited": ENTRIES,
    "widened": "(id int, n int, v text, home frozen<town>, PRIMARY KEY (id, n))",
}
SETTINGS = {"rolled_back": {"sequence_column": "seq"}}
ACCOUNTS = 4
_numbers = itertools.count()


@contextmanager
def entries(cql, table, kept):
    """Appends to each account in turn, and notes in `kept` what was acknowledged."""

    def write():
        seq, account = divmod(n := next(_numbers), ACCOUNTS)
        cql.execute(f"INSERT INTO {table} (account, seq, amount) VALUES ({account}, {seq}, {n})")
        kept[account, seq] = n

    # More nodes on the same cores make a drill longer, and too many changes leave it inconclusive.
    with repeating(write, 0.02 * len(cql.hosts)):
        yield


def as_dict(rows):
    return {(account, seq): amount for account, seq, amount in rows}


def rows_of(cql, table):
    return as_dict(cql.execute(f"SELECT account, seq, amount FROM {table}"))


def test_a_mistaken_delete_is_rolled_back_and_stays_undone(lab, keyspace, source, replica):
    name, kept, later = keyspace.qualified("rolled_back"), {}, {}
    with entries(source, "rolled_back", kept):
        backup = back_up_under_the_archive(lab, name)
        time.sleep(2)
    hole = sorted(kept)[3]
    source.execute("DELETE FROM rolled_back WHERE account = %s AND seq = %s", hole)
    del kept[hole]
    before = instant()
    source.execute("DELETE FROM rolled_back WHERE account = 1")
    with entries(source, "rolled_back", later):
        time.sleep(1)

    heading, values = "A table is wrong", {"TABLE": name, "UNTIL": before}
    follow_runbook(lab, heading, step=0, **values)
    output = follow_runbook(lab, heading, step=1, **values)
    assert rows_of(source, "rolled_back") == kept
    assert as_dict(replica("SELECT account, seq, amount FROM rolled_back")) == kept
    assert f"Point reached: {before}" in output
    assert f"account={hole[0]} lacks {hole[1]} " in output
    undone = lab.messina("recover", "discarded", name).stdout.splitlines()
    deletes, inserts = (
        [w for w in map(json.loads, undone) if w["operation"] == kind]
        for kind in ("DELETE", "INSERT")
    )
    assert [(w["scope"], w["key"]) for w in deletes] == [("PARTITION", {"account": 1})]
    assert as_dict((*w["key"].values(), w["values"]["amount"]) for w in inserts) == later
    history = "SELECT count(*) FROM {ks}_history.rolled_back WHERE amount = ANY (%s)"
    assert replica(history, list(later.values())) == [(len(later),)]

    with entries(source, "rolled_back", kept):
        time.sleep(1)
    for chosen in ([f"--backup={backup['id']}"], []):  # and then from the fresh one
        source.execute("TRUNCATE rolled_back")
        status, again = keyspace.run(
            "restore", "rolled_back", "--until=latest", "--confirm=lab", *chosen
        )
        assert status == 0, again
        assert rows_of(source, "rolled_back") == kept
        [warning] = [w for w in again["warnings"] if "gap(s) in seq" not in w]
        assert "does not repeat that TRUNCATE" in warning


@pytest.mark.long
def test_keys_are_put_back_from_a_backup_while_their_writers_carry_on(
    lab, keyspace, source, replica
):
    name, kept = keyspace.qualified("by_key"), {}
    with entries(source, "by_key", kept):
        backup = back_up_under_the_archive(lab, name)
        time.sleep(1)
        before = instant()
        time.sleep(0.5)  # good writes come between that time and the mistake, too
        source.execute("DELETE FROM by_key WHERE account = 1")
        source.execute("DELETE FROM by_key WHERE account = 2 AND seq >= 0")
        rewritten, removed = [key for key in list(kept) if key[0] == 1][:2]
        source.execute(
            "UPDATE by_key SET amount = -1 WHERE account = 1 AND seq = %s", rewritten[1:]
        )
        source.execute("DELETE FROM by_key WHERE account = 1 AND seq = %s", removed[1:])
        kept[rewritten] = -1
        del kept[removed]
        asked = (f"--until={before}", f"--backup={backup['id']}", "--confirm=lab")
        status, result = keyspace.run(
            "restore", "by_key", *asked, "--key=account=1", "--key=account=2"
        )
    conflicts = {tuple(map(int, row["key"].values())) for row in result["conflicts"]}
    assert (status, conflicts, result["backup"]) == (1, {rewritten, removed}, backup["id"])
    assert rows_of(source, "by_key") == kept
    keyspace.wait("by_key")
    assert as_dict(replica("SELECT account, seq, amount FROM by_key")) == kept
    assert "messina_scratch" not in source.cluster.metadata.keyspaces
    assert lab.exec("scylla1", "sh", "-c", SCRATCH_FILES).stdout == ""


SCRATCH_FILES = (
    "find /var/lib/scylla -path '*messina_scratch*' -name '*Data.db' -o -name '*.object'"
)


def test_a_dropped_table_gets_its_newer_columns_timestamps_and_ttls(lab, keyspace, source):
    source.execute("INSERT INTO widened (id, n, v) VALUES (1, 1, 'old')")
    source.execute("INSERT INTO widened (id, n, v) VALUES (1, 2, 'old')")
    back_up_under_the_archive(lab, keyspace.qualified("widened"))
    source.execute('ALTER TABLE widened ADD ("Later" map<text, frozen<town>>, s int STATIC)')
    source.execute(
        "UPDATE widened USING TTL 9000 SET \"Later\"['x'] = {city: 'y'}, v = 'new', s = 7"
        " WHERE id = 1 AND n = 1"
    )
    source.execute("UPDATE widened USING TTL 1 SET v = 'expires' WHERE id = 1 AND n = 2")
    query = 'SELECT n, v, "Later", s, WRITETIME(v), TTL(v) FROM widened'
    written = source.execute(query).one()[-2]
    keyspace.wait("widened")
    source.execute("DROP TABLE widened")
    status, result = keyspace.run("restore", "widened", "--until=latest", "--confirm=lab")
    assert status == 0, result
    assert any("audited" in warning for warning in result["warnings"])  # the log has gone
    one, two = source.execute(query)
    assert one[:-1] == (1, "new", {"x": ("y",)}, 7, written)
    assert abs(one[-1] - (9000 - (time.time() - written / 1e6))) < 4
    assert two == (2, None, None, 7, None, None)


def test_a_rate_limit_is_lifted_for_the_replay_and_put_back(lab, keyspace, source):
    query = (
        "SELECT extensions FROM system_schema.tables WHERE keyspace_name = %s AND table_name = %s"
    )

    def limit():
        return source.execute(query, [keyspace.name, "limited"]).one()[0][
            "per_partition_rate_limit"
        ]

    source.execute("INSERT INTO limited (account, seq, amount) VALUES (1, 0, 0)")
    back_up_under_the_archive(lab, keyspace.qualified("limited"))
    for first in range(0, 3000, 200):
        insert = "INSERT INTO limited (account, seq, amount) VALUES (1, {0}, {0});"
        source.execute(
            f"BEGIN BATCH {''.join(map(insert.format, range(first, first + 200)))} APPLY BATCH"
        )
    source.execute(
        "ALTER TABLE limited WITH per_partition_rate_limit = {'max_writes_per_second': 1}"
    )
    before = limit()
    status, result = keyspace.run("restore", "limited", "--until=latest", "--confirm=lab")
    assert status == 0, result
    assert (rows_of(source, "limited"), limit()) == ({(1, n): n for n in range(3000)}, before)


@pytest.mark.long
@pytest.mark.lane("alone")
def test_the_drill_excuses_only_what_changed_after_its_replay(lab, keyspace, source, replica):
    name, kept = keyspace.qualified("drilled"), {}
    for account in range(100, 200):
        rows = (f"INSERT INTO drilled (account, seq) VALUES ({account}, {n})" for n in range(200))
        source.execute(f"BEGIN UNLOGGED BATCH {'; '.join(rows)} APPLY BATCH")
    with entries(source, "drilled", kept):
        back_up_under_the_archive(lab, name)
        status, passed = keyspace.run("drill", "drilled")
    [table] = passed["tables"]
    assert (status, table["wrong"], table["excused"] > 0) == (0, 0, True), passed
    assert table["rows_checked"] > 20_000
    keyspace.wait("drilled")
    assert replica("SELECT count(*) FROM {ks}_history.drilled") == [(20_000 + len(kept),)]

    stamp = int((time.time() - 10) * 1e6)
    with unlogged(source, "drilled"):
        source.execute(
            f"DELETE FROM drilled USING TIMESTAMP {stamp} WHERE account = 100 AND seq < 3"
        )
    status, failed = keyspace.run("drill", "drilled")
    assert (status, failed["tables"][0]["wrong"], failed["critical"]) == (1, 3, True)

"""Undoing a bad deploy on a table of balances, as the runbook says."""

import csv
import itertools
import json
import shlex

from tests.support.archive import instant
from tests.support.background import repeating
from tests.support.manual import follow_runbook

BALANCES = "(account int PRIMARY KEY, balance decimal, frozen_ boolean, updated_by text)"
TABLES = {"balances": BALANCES, "paid_into": BALANCES}


def before_replication(cql):
    for table, account in itertools.product(TABLES, range(300)):
        cql.execute(
            f"INSERT INTO {table} (account, balance, frozen_, updated_by)"
            f" VALUES ({account}, 10.50, false, 'v1')"
        )


def pay(cql, table, account, balance, by):
    cql.execute(
        f"UPDATE {table} SET balance = {balance}, updated_by = '{by}' WHERE account = {account}"
    )


def rows_of(rows):
    return {account: (str(balance), frozen) for account, balance, frozen in rows}


def test_a_bad_deploy_is_undone_and_good_writes_stand(lab, keyspace, source, replica, tmp_path):
    name, query = keyspace.qualified("balances"), "SELECT account, balance, frozen_ FROM balances"
    began, right = instant(), dict.fromkeys(range(300), ("10.50", False))
    pay(source, "balances", 4, "11.50", "v1")  # before the mistake reaches it
    for account in range(10):
        pay(source, "balances", account, "1050.00", "v2")
    pay(source, "balances", 20, "7.25", "v1")
    pay(source, "balances", 3, "1049.00", "v1")  # which carries the mistake on
    source.execute("UPDATE balances SET frozen_ = true WHERE account = 5")
    source.execute("INSERT INTO balances (account, balance, updated_by) VALUES (999, 1, 'v2')")
    right |= {3: ("1049.00", False), 4: ("11.50", False), 5: ("10.50", True), 20: ("7.25", False)}
    wrong = rows_of(source.execute(query))
    keyspace.wait("balances")

    asked = (f"--since={began}", "--where=updated_by=v2")
    _, summary = keyspace.run("changes", "balances", *asked, "--summary")
    assert (summary["changes"], summary["rows"], summary["columns"]["balance"]) == (11, 11, 10)
    preview = lab.run(*shlex.split(summary["undo_command"]), f"--csv={tmp_path}/rows", check=False)
    assert (preview.returncode, rows_of(source.execute(query))) == (1, wrong)
    assert 'account=4 changes\n  balance: "1050.00" -> "11.50"\n  updated_by: ' in preview.stdout
    assert "account=999 goes" in preview.stdout
    listed = list(csv.DictReader((tmp_path / "rows").open()))
    assert [json.loads(row["key"]) for row in listed if row["action"] == "conflict"] == [
        {"account": "3"}
    ]
    assert len(listed) == 11

    for sliding in (["--since=1h", asked[1]], [asked[0]]):
        assert keyspace.run("undo", "balances", *sliding, "--confirm=lab")[0] == 2
    done = lab.run(*shlex.split(preview.stdout.split("To do that: ")[1]), "--json", check=False)
    status, result = done.returncode, json.loads(done.stdout)
    [conflict] = result["conflicts"]
    assert (status, conflict["key"], conflict["now"]["balance"]) == (1, {"account": "3"}, "1049.00")
    assert rows_of(source.execute(query)) == rows_of(replica(query)) == right
    marked = "SELECT account FROM {ks}_history.balances WHERE _origin = 'undo' ORDER BY 1"
    assert replica(marked) == [(n,) for n in (0, 1, 2, 4, 5, 6, 7, 8, 9, 999)]
    record = "SELECT operator <> '', rows_written, conflicts FROM cdc_metadata.undos WHERE id = %s"
    assert replica(record, result["id"]) == [(True, 10, 1)]
    runs = json.loads(lab.messina("backup", "log", "--json").stdout)["runs"]
    assert [name in run["what"] for run in runs if run["id"] == result["id"]] == [True]

    pay(source, "balances", 1, "9.00", "v1")
    (tmp_path / "keys").write_bytes(b"\xef\xbb\xbfaccount\r\n0\r\n1\r\n")
    again = keyspace.run("undo", "balances", *asked, f"--keys={tmp_path}/keys", "--confirm=lab")
    assert (again[0], again[1]["rows"]) == (0, [])

    before = instant()
    pay(source, "balances", 40, "0.00", "v3")
    values = {"TABLE": name, "SINCE": before, "WHERE": "updated_by=v3"}
    for step in (0, 1):
        follow_runbook(lab, "Some rows are wrong", "messina", step, **values)
    source.execute("DELETE FROM balances WHERE account IN (30, 31)")
    values = {"TABLE": name, "UNTIL": before, "KEYS": json.dumps([{"account": 30}])}
    follow_runbook(lab, "Some rows are gone", **values)
    del right[31]
    assert rows_of(source.execute(query)) == right | {1: ("9.00", False)}


def test_a_write_that_races_an_undo_wins(keyspace, source):
    began, last, numbers = instant(), {}, itertools.count(2000)
    for account in range(300):
        pay(source, "paid_into", account, 1050, "v2")

    def keep_paying():
        """Some are stamped two seconds before they land, as if they had stalled."""
        account = (number := next(numbers)) * 7 % 300
        stamp = source.cluster.timestamp_generator() - number % 2 * 2_000_000
        source.execute(
            f"UPDATE paid_into USING TIMESTAMP {stamp} SET balance = {number}"
            f" WHERE account = {account}"
        )
        last[account] = number

    keyspace.wait("paid_into")
    with repeating(keep_paying, 0.1):
        status, result = keyspace.run(
            "undo", "paid_into", f"--since={began}", "--where=updated_by=v2", "--confirm=lab"
        )
        paid = dict(last)
    rows = {
        a: (float(b), by)
        for a, b, by in source.execute("SELECT account, balance, updated_by FROM paid_into")
    }
    assert {account: balance for account, (balance, _) in rows.items()} == (
        dict.fromkeys(range(300), 10.5) | last
    )
    conflicts = {int(row["key"]["account"]) for row in result["conflicts"]}
    assert (status, conflicts <= paid.keys()) == (1, True)
    assert {account for account, (_, by) in rows.items() if by == "v2"} == conflicts

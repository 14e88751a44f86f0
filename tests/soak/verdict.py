"""Holding the source, the replica, history and restores to the record."""

import json
from collections import defaultdict

import psycopg

from messina.core.waiting import attempts
from messina.model import clock


def assert_source_agrees(cql, table, record, until=None):
    """A restored table lacks the columns that nothing had been written to by then."""
    found = {
        (row.account, row.seq): tuple(getattr(row, column, None) for column in record.columns)
        for row in cql.execute(f"SELECT * FROM {table}")
    }
    _assert_same(table, found, record.rows(until))


def assert_replica_agrees(lab, table, record):
    rows = _query(lab, f"SELECT account, seq, {', '.join(record.columns)} FROM {table}")
    _assert_same("The replica", {row[:2]: row[2:] for row in rows}, record.rows())


def assert_history_agrees(lab, table, record):
    """Each write is one version, dated by one of its attempts, that ends where the next begins."""
    query = f"""SELECT account, seq, _valid_from, _valid_to, _deleted, {", ".join(record.columns)}
        FROM {table.replace(".", "_history.")} ORDER BY _valid_from"""
    found, spans, expected = defaultdict(list), defaultdict(list), record.versions()
    for account, seq, start, end, deleted, *values in _query(lab, query):
        found[account, seq].append(None if deleted else tuple(values))
        spans[account, seq].append((start, end))
    _assert_same("History", found, {k: [state for _, state in had] for k, had in expected.items()})
    for key, had in expected.items():
        starts, ends = zip(*spans[key], strict=True)
        assert ends == (*starts[1:], None), key
        for (write, _), start in zip(had, starts, strict=True):
            assert clock.from_datetime(start) in write.stamps, (key, start, write)


def assert_restores_agree(lab, cql, table, record, starts):
    """Each start is a backup, and the number of writes to which it is brought forward."""
    for number, (backup, writes) in enumerate(starts):
        instant = record.writes[writes - 1].stamps[-1]
        until, into = clock.as_datetime(instant).isoformat(), f"{table}_restored_{number}"
        lab.messina("restore", table, "--into", into, "--until", until, "--backup", backup)
        assert_source_agrees(cql, into, record, instant)


def assert_backups_are_whole(lab, config):
    # A killed run keeps the lock for 30 seconds.
    assert any(not lab.messina("backup", "create", check=False).returncode for _ in attempts(90, 3))
    lab.messina("backup", "prune", "--config", config)
    listed = json.loads(lab.messina("backup", "list", "--json").stdout)["backups"]
    complete = [backup["id"] for backup in listed if backup["status"] == "complete"]
    assert len(complete) > 1
    for backup in complete:
        lab.messina("backup", "verify", backup, "--deep")


def _query(lab, statement):
    with psycopg.connect(lab.info["postgres"]["dsn"], connect_timeout=30) as db:
        return db.execute(statement).fetchall()


def _assert_same(name, found, expected):
    assert expected
    wrong = sorted(key for key in {*found, *expected} if found.get(key) != expected.get(key))
    shown = (f"{key}: {found.get(key)}, not {expected.get(key)}" for key in wrong[:5])
    assert not wrong, f"{name} differs in {len(wrong)} of {len(expected)} keys\n" + "\n".join(shown)

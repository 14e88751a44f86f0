"""Holding the source, the replica, history and restores to the record."""

import json
from collections import Counter, defaultdict

import psycopg
from cassandra import ConsistencyLevel
from cassandra.query import SimpleStatement
from tests.support.consumer import committed_events

from messina.core.waiting import attempts
from messina.model import clock


def assert_source_agrees(cql, table, record, count=None):
    """A restored table lacks the columns that nothing had been written to by then."""
    found = {
        (row.account, row.seq): tuple(getattr(row, column, None) for column in record.columns)
        for row in cql.execute(
            SimpleStatement(f"SELECT * FROM {table}", consistency_level=ConsistencyLevel.ALL)
        )
    }
    _assert_same(table, found, record.rows(count))


def assert_replica_agrees(lab, table, record):
    rows = _query(lab, f"SELECT account, seq, {', '.join(record.columns)} FROM {table}")
    _assert_same("The replica", {row[:2]: row[2:] for row in rows}, record.rows())


def assert_topic_agrees(lab, table, record):
    """Every write, no other, and no event twice. A write that was sent twice may have two."""

    def of_write(write):
        if write.account is None:
            return [None]
        if write.values:
            return [str(write.values["amount"])]
        return [(write.account, stamp) for stamp in write.stamps]

    def of_event(event):
        if event["operation"] == "DELETE":
            return event["primary_key"]["account"], event["commit_timestamp"]
        return event["after"] and event["after"]["amount"]

    events = committed_events(lab, table)
    assert Counter(event["correlation_id"] for event in events).most_common(1)[0][1] == 1
    found = Counter(map(of_event, events))
    assert [w for w in record.writes if not any(found[name] for name in of_write(w))] == []
    assert found.keys() - {name for write in record.writes for name in of_write(write)} == set()
    assert found[None] == len(record.truncations)


def assert_history_agrees(lab, table, record):
    """Each write is one version, dated by one of its attempts, that ends where the next begins.

    Where timestamps alone would have given a wrong row, history has the source's correction too.
    Return how many such keys there are.
    """
    found, spans, corrected = _read_history(lab, table, record)
    expected = record.versions()
    for write in record.writes:
        if write.account is not None and any(map(write.straddles, record.truncations)):
            corrected.update(
                key for key in found if key[0] == write.account and key[1] in write.seqs
            )
    assert len(corrected) < len(expected) / 4
    current = {key: states[-1] for key, states in found.items() if states[-1]}
    _assert_same("History's present", current, record.rows())
    expected = {key: had for key, had in expected.items() if key not in corrected}
    _assert_same(
        "History",
        {key: states for key, states in found.items() if key not in corrected},
        {key: [state for _, state in had] for key, had in expected.items()},
    )
    for key, had in expected.items():
        starts, ends = zip(*spans[key], strict=True)
        assert ends == (*starts[1:], None), key
        for (write, _), start in zip(had, starts, strict=True):
            assert write.may_be_dated(clock.from_datetime(start)), (key, start, write)
    return len(corrected)


def _read_history(lab, table, record):
    """Each key's states and their spans, and the keys that have a reading of the source.

    A DROP takes the column out of the CDC log too. Of two attempts at one write, the one that
    was read after the DROP lacks that value, so they make two versions, which count as one.
    """
    query = f"""SELECT account, seq, _valid_from, _valid_to, _deleted, _origin,
        to_jsonb(version), {", ".join(record.columns)}
        FROM {table.replace(".", "_history.")} AS version ORDER BY _valid_from"""
    found, spans, corrected, last_dropped = defaultdict(list), defaultdict(list), set(), {}
    for account, seq, start, end, deleted, origin, whole, *values in _query(lab, query):
        key, state = (account, seq), None if deleted else tuple(values)
        dropped = list(map(whole.get, record.dropped))  # one may have gone before any was read
        if state and found[key][-1:] == [state] and last_dropped[key] != dropped:
            earlier_start, earlier_end = spans[key][-1]
            assert earlier_end == start, key
            spans[key][-1] = earlier_start, end
        else:
            found[key].append(state)
            spans[key].append((start, end))
        last_dropped[key] = dropped
        if origin != "stream":
            corrected.add(key)
    return found, spans, corrected


def assert_restores_agree(lab, cql, table, record, starts):
    """Each start is a backup, and the mark to which it is brought forward."""
    for number, (backup, (instant, writes)) in enumerate(starts):
        until, into = clock.as_datetime(instant).isoformat(), f"{table}_restored_{number}"
        lab.messina("restore", table, "--into", into, "--until", until, "--backup", backup)
        assert_source_agrees(cql, into, record, writes)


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

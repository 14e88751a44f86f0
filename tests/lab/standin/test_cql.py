"""ScyllaDB's additions to CQL, and what it refuses that Cassandra would take."""

import struct
import uuid

import pytest
from cassandra import InvalidRequest, Unauthorized
from cassandra.protocol import ConfigurationException, SyntaxException

REFUSALS = [
    ("SELECT WRITETIME(s) FROM {t}", InvalidRequest, "non-frozen collection"),
    ("SELECT k, TTL(s) AS x FROM {t}", InvalidRequest, "non-frozen collection"),
    ("SELECT MAXWRITETIME(v) FROM {t}", InvalidRequest, "Unknown function"),
    ("SELECT * FROM {t} USING TIMEOUT 1s BYPASS CACHE", SyntaxException, "USING"),
    ("SELECT * FROM {t} USING TIMEOUT 5", InvalidRequest, "duration"),
    ("ALTER TABLE {t} WITH cdc = true", SyntaxException, "should be a map"),
    ("ALTER TABLE {t} WITH cdc = {{'ttl': 5}}", InvalidRequest, "requires specifying"),
    ("ALTER TABLE {t} WITH cdc = {{'enable': true}}", ConfigurationException, "Invalid CDC"),
    ("ALTER TABLE {t} WITH read_repair = 'NONE'", SyntaxException, "Unknown property"),
    ("ALTER TABLE {t} WITH tombstone_gc = {{'mode': 'off'}}", ConfigurationException, "mode"),
    ("ALTER TABLE {t} WITH tombstone_gc = {{'mode': 'repair'}}", ConfigurationException, "RF one"),
    ("ALTER TABLE {log} ADD x int", InvalidRequest, "CDC log"),
    ("ALTER TABLE {log} DROP v", InvalidRequest, "CDC log"),
    ("ALTER TABLE {log} WITH cdc = {{'enabled': true}}", InvalidRequest, "nested"),
    ("DROP TABLE {log}", Unauthorized, "CDC log"),
    ("ALTER KEYSPACE {ks} WITH tablets = {{'enabled': false}}", InvalidRequest, "flavor"),
]


@pytest.fixture(scope="module")
def table(session, tablets):
    definition = "(k int PRIMARY KEY, v text, s set<int>) WITH cdc = {'enabled': true}"
    session.execute(f"CREATE TABLE {tablets}.t {definition}")
    return f"{tablets}.t"


@pytest.fixture(params=["simple", "prepared"])
def execute(request, session, run):
    return lambda text: run(session.prepare(text) if request.param == "prepared" else text)


@pytest.mark.needs_standin
@pytest.mark.parametrize(("statement", "error", "message"), REFUSALS)
def test_refuses(execute, tablets, table, statement, error, message):
    """Prepared or not. test_recordings.py holds a real server to these."""
    with pytest.raises(error, match=message):
        execute(statement.format(ks=tablets, t=table, log=f"{table}_scylla_cdc_log"))


def test_takes_scan_hints_and_timeouts_but_leaves_text_alone(execute, table):
    text = "it''s USING TIMEOUT 1s; -- cdc = {} FROM system.versions BYPASS CACHE"
    execute(f"INSERT INTO {table} (k, v) VALUES (1, '{text}') USING TIMEOUT 2s AND TTL 900")
    execute(f"UPDATE {table} USING TTL 900 AND TIMEOUT 1m30s SET v = $${text}$$ WHERE k = 2")
    rows = execute(
        f"SELECT v, TTL(v) AS ttl /* MAXWRITETIME(v) ' */ FROM {table} WHERE k IN (1, 2)"
        " BYPASS CACHE USING TIMEOUT 5m; -- done\n"
    )
    assert [row["v"] for row in rows] == [text.replace("''", "'"), text]
    assert all(0 < row["ttl"] <= 900 for row in rows)


def test_options_are_stored_in_the_vendors_encoding(run, table):
    def encode(entries):
        strings = [string.encode() for entry in sorted(entries.items()) for string in entry]
        sized = (struct.pack("<i", len(string)) + string for string in strings)
        return struct.pack("<i", len(entries)) + b"".join(sized)

    query = "SELECT * FROM system_schema.tables WHERE keyspace_name = %s AND table_name = %s"
    cdc = {"delta": "full", "preimage": "false", "postimage": "false", "ttl": "86400"}
    assert run(query, table.split("."))[0]["extensions"] == {
        "cdc": encode(cdc | {"enabled": "true"}),
        "tombstone_gc": encode({"mode": "timeout", "propagation_delay_in_seconds": "3600"}),
    }


@pytest.mark.needs_release(2025, 4)
def test_a_dropped_column_cannot_come_back_at_once(run, make_table):
    table = make_table("(k int PRIMARY KEY, v int) WITH cdc = {'enabled': true}")
    run(f"ALTER TABLE {table} DROP v")
    with pytest.raises(InvalidRequest, match="dropped too recently"):
        run(f"ALTER TABLE {table} ADD v int")


@pytest.mark.needs_release(2025, 4)
def test_select_on_a_table_covers_its_log_but_not_the_streams(lab, run, table):
    role, password = f"standin_{uuid.uuid4().hex[:8]}", uuid.uuid4().hex
    run(f"CREATE ROLE {role} WITH PASSWORD = '{password}' AND LOGIN = true")
    try:
        run(f"GRANT SELECT ON {table} TO {role}")
        run(f"GRANT SELECT ON system.cdc_timestamps TO {role}")
        with lab.cql_cluster(role, password) as cluster:
            reader = cluster.connect()
            reader.execute(f"SELECT * FROM {table}_scylla_cdc_log")
            assert reader.execute("SELECT * FROM system.cdc_timestamps").all()
            for query in ("SELECT * FROM system.cdc_streams", "SELECT * FROM system.roles"):
                with pytest.raises(Unauthorized):
                    reader.execute(query)
            with pytest.raises(Unauthorized):
                reader.execute("DESCRIBE SCHEMA WITH INTERNALS AND PASSWORDS")
    finally:
        run(f"DROP ROLE {role}")

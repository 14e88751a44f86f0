import uuid

import pytest
from cassandra.cluster import NoHostAvailable

SCHEMA = [
    "CREATE TYPE {}.zone (name text)",
    "CREATE TYPE {}.address (zone frozen<zone>)",
    'CREATE TABLE {}."Ledger" (a int, b int, "Seq" int, s text STATIC, home address, v int,'
    " PRIMARY KEY ((a, b), \"Seq\")) WITH CLUSTERING ORDER BY (\"Seq\" DESC) AND comment = 'it''s'"
    " AND cdc = {{'enabled': true, 'postimage': true}} AND tombstone_gc = {{'mode': 'disabled'}}",
    "CREATE TABLE {}.plain (k int PRIMARY KEY, gone text, v int, w int)",
    "ALTER TABLE {}.plain DROP gone",
    "CREATE INDEX by_w ON {}.plain (w)",
    "CREATE MATERIALIZED VIEW {0}.by_v AS SELECT k, v FROM {0}.plain"
    " WHERE v IS NOT NULL AND k IS NOT NULL PRIMARY KEY (v, k)",
]


@pytest.mark.needs_release(2025, 4)
def test_a_keyspace_is_described_as_scylladb_does_and_replays(run, make_keyspace):
    keyspace = make_keyspace("AND tablets = {'initial': 4}")
    for statement in SCHEMA:
        run(statement.format(keyspace))
    described = run(f"DESCRIBE KEYSPACE {keyspace} WITH INTERNALS")

    # Most releases name an index's row after its view.
    assert [(row["type"], row["name"].removesuffix("_index")) for row in described] == [
        ("keyspace", keyspace),
        ("type", "zone"),
        ("type", "address"),
        ("table", "Ledger"),
        ("table", "Ledger_scylla_cdc_log"),
        ("table", "plain"),
        ("index", "by_w"),
        ("view", "by_v"),
    ]
    text = {row["name"]: row["create_statement"] for row in described}
    assert text[keyspace].endswith("AND tablets = {'enabled': true, 'initial': 4};")
    assert "'postimage': 'true'" in text["Ledger"]
    assert "tombstone_gc = {'mode': 'disabled'" in text["Ledger"]
    assert text["Ledger_scylla_cdc_log"].startswith("ALTER TABLE")
    assert "DROP gone USING TIMESTAMP" in text["plain"]
    for leak in ("TRIGGER", "read_repair", "additional_write_policy", "extensions", "cdc = false"):
        assert leak not in "".join(text.values())

    query = f"SELECT * FROM system_schema.columns WHERE keyspace_name = '{keyspace}'"
    columns = run(query)
    run(f"DROP KEYSPACE {keyspace}")
    for statement in ";".join(text.values()).split(";"):
        if statement.strip():
            run(statement)
    assert run(query) == columns
    assert run(f"DESCRIBE KEYSPACE {keyspace} WITH INTERNALS") == described


@pytest.mark.needs_release(2025, 1)
def test_a_role_replays_with_its_password(lab, run):
    role, password = f"standin_{uuid.uuid4().hex[:8]}", uuid.uuid4().hex

    def statements(suffix):
        rows = run(f"DESCRIBE SCHEMA WITH INTERNALS {suffix}")
        return [row["create_statement"] for row in rows if row["name"] == role]

    run(f"CREATE ROLE {role} WITH PASSWORD = '{password}' AND LOGIN = true")
    try:
        run(f"GRANT SELECT ON ALL KEYSPACES TO {role}")
        assert statements("") == [
            f"CREATE ROLE {role} WITH LOGIN = true AND SUPERUSER = false;",
            f"GRANT SELECT ON ALL KEYSPACES TO {role};",
        ]
        saved = statements("AND PASSWORDS")
        assert "HASHED PASSWORD = '$6$" in saved[0]
        run(f"DROP ROLE {role}")
        for statement in saved:
            run(statement)

        with lab.cql_cluster(role, password) as cluster:
            assert cluster.connect().execute("SELECT key FROM system.versions").one() == ("local",)
        with pytest.raises(NoHostAvailable, match="incorrect"):
            lab.cql_cluster(role, "wrong").connect()
    finally:
        run(f"DROP ROLE IF EXISTS {role}")

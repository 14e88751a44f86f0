"""What docs/reading.md offers, held to the source's own answers."""

import random
import secrets

import psycopg
import pytest
from cassandra.util import uuid_from_time

from messina_lab import state

TABLES = {
    "messages": "(room int, id timeuuid, topic text STATIC, body text, PRIMARY KEY (room, id))",
    "whispers": "(id int PRIMARY KEY)",
}


def before_replication(cql):
    rng = random.Random(1)
    insert = cql.prepare("INSERT INTO messages (room, id, body) VALUES (?, ?, 'hello')")
    for _ in range(100):
        at = 1_700_000_000 + rng.randrange(8) * 1000.25
        cql.execute(insert, [rng.randrange(2), uuid_from_time(at, rng.getrandbits(48), 1)])
    for room in (1, 2):
        cql.execute(f"UPDATE messages SET topic = 'topic {room}' WHERE room = {room}")


@pytest.mark.parametrize("room", range(3))
def test_the_view_in_the_order_of_timeuuids_is_what_cql_selects(source, replica, room):
    columns = "room, id, topic, body"
    shown = replica(
        f"""SELECT {columns}, date_trunc('ms', cdc_metadata.timeuuid_time(id))::timestamp
        FROM messages_with_static WHERE room = {room} ORDER BY cdc_metadata.timeuuid_order(id)"""
    )
    selected = source.execute(
        f"SELECT {columns}, toTimestamp(id) FROM messages WHERE room = {room}"
    )
    assert shown
    assert shown == list(map(tuple, selected))


@pytest.mark.long
@pytest.mark.lane("alone")
def test_a_declared_reader_comes_and_goes(lab, keyspace, postgres):
    name, password = f"reader_{secrets.token_hex(3)}", secrets.token_hex()
    reader = {
        "name": name,
        "password": password,
        "clients": [state.load(lab.name).machine_address],
        "tables": [
            f"{keyspace.name}.mess*",
            f"{keyspace.name}.whis*",
            f"!{keyspace.name}.whispers",
        ],
    }

    def declare(*readers):
        variables = {"messina_readers": readers}
        server = lab.playbook("molecule/postgres/converge.yml", "--diff", "-v", variables=variables)
        tables = lab.playbook("site.yml", "--tags", "tables", "--diff", "-v", variables=variables)
        assert password not in server.output + tables.output

    def log_in(**more):
        dsn = lab.info["postgres"]["dsn"]
        return psycopg.connect(dsn, user=name, password=password, autocommit=True, **more)

    try:
        declare(reader)
        with log_in() as db:
            fresh = db.execute("SELECT table_name, state FROM cdc_metadata.freshness").fetchall()
            assert fresh == [(keyspace.topic("messages"), "following")]
            assert db.execute(f"TABLE {keyspace.name}.messages_with_static").rowcount == 101
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                db.execute(f"TABLE {keyspace.name}.whispers")
        with pytest.raises(psycopg.OperationalError, match=r"pg_hba\.conf rejects"):
            log_in(dbname="postgres")
        (host,) = [host.name for host in state.load(lab.name).hosts if "postgres" in host.groups]
        nearby = lab.exec(host, "psql", "-w", "-h127.0.0.1", f"-U{name}", "messina", check=False)
        assert "pg_hba.conf rejects" in nearby.stderr
    finally:
        declare()
    with pytest.raises(psycopg.OperationalError):
        log_in()
    postgres.execute(f"DROP ROLE {name}")  # which any grant that was left would prevent

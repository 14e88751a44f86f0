import re

import psycopg
import pytest
from cassandra import Unauthorized
from tests.support.lab import hosts_of
from tests.support.replication import new_keyspace
from tests.support.services import assert_hidden, assert_supervised

testinfra_hosts = hosts_of("pipeline")


@pytest.mark.parametrize("unit", ["messina-capture", "messina-promote", "messina-scan"])
def test_each_service_is_supervised_and_keeps_its_passwords(host, lab, unit):
    assert_supervised(host, unit, "messina")
    logins = ("scylla_pipeline", "postgres_pipeline", "kafka_pipeline", "registry", "connect")
    assert_hidden(host, unit, *(lab.secret(f"messina_{login}_password") for login in logins))


def test_only_the_archive_can_read_the_key_to_the_bucket(host):
    assert_supervised(host, "messina-archive", "messina-archive")
    read = "runuser -u %s cat /etc/messina/secrets/backup_secret_key"
    assert [host.run(read, user).rc for user in ("messina-archive", "messina")] == [0, 1]


def test_a_table_is_refused_then_predicted_then_replicated_and_checked(host, lab, cql, postgres):
    def logs():
        tables = "SELECT table_name FROM system_schema.tables WHERE keyspace_name = %s"
        return [name for (name,) in cql.execute(tables, [ks.name]) if name.endswith("_log")]

    with new_keyspace(lab) as ks:
        cql.execute(f"CREATE TABLE {ks.name}.t (id int PRIMARY KEY, v text)")
        cql.execute(f"CREATE TABLE {ks.name}.hits (id int PRIMARY KEY, n counter)")
        cql.execute(f"INSERT INTO {ks.name}.t (id, v) VALUES (1, 'before')")

        refused = ks.replicate("t", "hits", check=False)
        assert refused.returncode != 0
        assert "it has a counter" in " ".join(refused.output.split())
        assert logs() == []

        ks.declare("t")
        predicted = lab.playbook("site.yml", "--tags", "tables", "--check", "--diff")
        assert re.search(rf"^\+\W*messina-sink-{ks.name}\.t", predicted.output, re.M)
        assert logs() == []

        cql.execute("GRANT SELECT ON ALL KEYSPACES TO messina_pipeline")  # as an older release did
        ks.replicate("t")
        cql.execute(f"INSERT INTO {ks.name}.t (id, v) VALUES (2, 'after')")
        ks.wait("t")
        rows = postgres.execute(f"SELECT id, v FROM {ks.name}.t ORDER BY id").fetchall()
        assert rows == [(1, "before"), (2, "after")]

        password = lab.secret("messina_scylla_pipeline_password")
        with lab.cql_cluster("messina_pipeline", password) as cluster:
            pipeline = cluster.connect()
            for statement in (
                f"SELECT * FROM {ks.name}.hits",
                "SELECT salted_hash FROM system.roles",
                f"DELETE FROM {ks.name}.t WHERE id = 1",
            ):
                with pytest.raises(Unauthorized):
                    pipeline.execute(statement)

        assert host.service("messina-reconcile.timer").is_running
        postgres.execute(f"UPDATE {ks.name}.t SET v = 'a secret' WHERE id = 1")
        assert host.run("systemctl start messina-reconcile").succeeded
        assert postgres.execute(f"SELECT v FROM {ks.name}.t WHERE id = 1").fetchone() == ("before",)
        journal = host.check_output("journalctl --unit=messina-reconcile --since=-2min")
        assert "Mismatches by column: v 1." in journal
        assert "a secret" not in journal

        postgres.execute("SET ROLE messina_sink")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            postgres.execute(f"SELECT FROM {ks.name}.t")

"""A table's end, and its return, as docs/removing.md tells them."""

import json

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions
from confluent_kafka.admin import AdminClient
from tests.support.comparing import until
from tests.support.manual import Page
from tests.support.replication import new_keyspace

from messina.clients.kafka import records
from messina.config.settings import load
from messina.provision.kafka import acls

pytestmark = [pytest.mark.long, pytest.mark.timeout(1200)]
PLAYBOOK = "playbooks/remove_table.yml"


class Estate:
    """What each system has of a table, asked of the system itself."""

    def __init__(self, lab, keyspace, cql, postgres):
        self.lab, self.keyspace, self.cql, self.postgres = lab, keyspace, cql, postgres
        self.admin = AdminClient(lab.info["kafka"])

    def remove(self, table, *options, **variables):
        variables["remove_table"] = self.keyspace.qualified(table)
        return self.lab.playbook(PLAYBOOK, *options, variables=variables, check=False)

    def stopped(self):
        found = json.loads(self.lab.messina("status", "--tables-only", "--json").stdout)["stopped"]
        ours = (t["table"].partition(f"{self.keyspace.name}.")[2] for t in found)
        return list(filter(None, ours))

    def traces(self, table):
        name, keyspace = self.keyspace.topic(table), self.keyspace.name
        group = ConsumerGroupTopicPartitions(f"connect-messina-sink-{name}")
        [offsets] = self.admin.list_consumer_group_offsets([group], request_timeout=30).values()
        tables = "SELECT table_name FROM system_schema.tables WHERE keyspace_name = %s"
        grants = self.cql.execute("LIST ALL PERMISSIONS OF messina_pipeline")
        relations = (
            "SELECT FROM pg_class WHERE relnamespace::regnamespace::text ~ %s AND relname ~ %s"
        )
        entry = "SELECT FROM cdc_metadata.table_list WHERE table_name = %s"
        with self.lab.rest("connect") as connect, self.lab.rest("registry") as registry:
            found = {
                "log": (f"{table}_scylla_cdc_log",) in list(self.cql.execute(tables, [keyspace])),
                "grant": any(name in row.resource for row in grants),
                "connector": f"messina-sink-{name}" in connect.get("/connectors").json(),
                "offsets": offsets.result().topic_partitions,
                "topic": name in self.admin.list_topics(timeout=30).topics,
                "acl": any(grant.name.startswith(name) for grant in acls.read_grants(self.admin)),
                "checkpoint": self._has_key("messina-checkpoints", f"{name}/"),
                "subject": f"{name}-value" in registry.get("/subjects?deleted=true").json(),
                "schema's copy": self._has_key("messina-schemas", f"{name}-value/"),
                "tables": self.postgres.execute(relations, [keyspace, f"^{table}"]).rowcount,
                "bookkeeping": self.postgres.execute(entry, [name]).rowcount,
            }
        return {what for what, is_there in found.items() if is_there}

    def _has_key(self, topic, stem):
        read = records.read(load(self.lab.config).kafka, topic, {0: 0})
        latest = {record.key().decode(): record.value() for record in read}
        return any(key.startswith(stem) and value for key, value in latest.items())


def test_a_table_is_stopped_removed_and_added_again(lab, cql, postgres):
    with new_keyspace(lab) as keyspace:
        estate, ks = Estate(lab, keyspace, cql, postgres), keyspace.name
        confirmed = {"remove_confirm": lab.info["cluster_name"]}
        columns = "(p int, c timeuuid, s int STATIC, v int, PRIMARY KEY (p, c))"
        cql.execute(f"CREATE TABLE {ks}.ours {columns}")
        cql.execute(f"CREATE TABLE {ks}.theirs {columns} WITH cdc = {{'enabled': true}}")
        cql.execute(f"CREATE TABLE {ks}.stays {columns}")

        def write(table, *keys):
            for key in keys:
                cql.execute(f"INSERT INTO {ks}.{table} (p, c, v) VALUES ({key}, now(), 0)")

        def replica(table):
            keyspace.wait(table)
            return [p for (p,) in postgres.execute(f"SELECT p FROM {ks}.{table} ORDER BY p")]

        keyspace.replicate("ours", "theirs", "stays")
        write("ours", 1, 2)
        assert replica("ours") == [1, 2]
        until(lambda: "offsets" in estate.traces("ours"), 120)
        assert len(estate.traces("ours")) == 11
        assert "is still in messina_tables" in estate.remove("ours", **confirmed).output
        keyspace.declare("stays")
        assert "still replicates" in estate.remove("ours", **confirmed).output

        keyspace.replicate("stays")
        assert estate.stopped() == ["ours", "theirs"]
        lab.messina("erase", f"{ks}.ours", "p=1", "--source", "--confirm", *confirmed.values())
        acls.add_grants(estate.admin, [acls.Grant("billing", "READ", "TOPIC", f"{ks}.ours")])
        left = estate.traces("ours")
        page = Page(lab, "docs/removing.md", ks)
        page.names |= {r"\bshop": ks, r"\bcarts": "ours"}
        page.follow("messina status")
        page.follow("ansible-playbook", typed={"INVENTORY": lab.info["inventory"]})
        unconfirmed = estate.remove("ours")
        assert (unconfirmed.returncode, estate.traces("ours")) == (2, left)
        assert f"the topic {ks}.ours" in unconfirmed.output
        assert "Messina has nothing of" in estate.remove("our", **confirmed).output

        # Its last step fails, after every other system has let go of the table.
        postgres.execute(
            f"""CREATE FUNCTION {ks}.refuse() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN RAISE ''cut short''; END';
            CREATE TRIGGER {ks} BEFORE DELETE ON cdc_metadata.tables
                EXECUTE FUNCTION {ks}.refuse()"""
        )
        interrupted = estate.remove("ours", **confirmed)
        postgres.execute(f"DROP FUNCTION {ks}.refuse CASCADE")
        assert "cut short" in interrupted.output
        assert estate.traces("ours") == {"tables", "bookkeeping"}
        assert estate.remove("ours", **confirmed).returncode == 0
        assert estate.traces("ours") == set()
        again = estate.remove("ours", **confirmed)
        assert (again.returncode, again.changed) == (0, 0)

        assert estate.remove("theirs", **confirmed).returncode == 0
        assert estate.traces("theirs") == {"log"}
        assert estate.remove("theirs", remove_cdc=True, **confirmed).returncode == 0
        assert (estate.traces("theirs"), estate.stopped()) == (set(), [])

        write("ours", 3)
        keyspace.replicate("stays", "ours")
        write("ours", 4)
        write("stays", 5)
        assert (replica("ours"), replica("stays")) == ([2, 3, 4], [5])
        assert keyspace.run("doctor", "ours", "--deep")[0] == 0
        assert f"{ks}.ours" in lab.messina("erasures").stdout

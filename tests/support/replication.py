"""Replicating a test's own tables, as a user does: by listing them and running site.yml."""

import json
import re
import secrets
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import yaml
from cassandra import InvalidRequest
from psycopg import sql
from tests.support.lab import Lab

from messina.core.waiting import attempts
from messina.model.names import TableName
from messina_lab import state


def replication(replicas=1):
    return f"{{'class': 'NetworkTopologyStrategy', 'replication_factor': {replicas}}}"


@dataclass
class Keyspace:
    lab: Lab
    name: str
    declared: tuple = ()

    @property
    def with_tablets(self):
        """A second keyspace, whose tables are named here as `tablets.NAME`.

        On a release without CDC on tablets it has vnodes too.
        """
        return f"{self.name}_tablets"

    def fill_in(self, entry):
        """`{ks}` in a setting stands for the keyspace."""
        return json.loads(json.dumps(entry).replace("{ks}", self.name))

    def qualified(self, table):
        return f"{self.name}{'_' if table.startswith('tablets.') else '.'}{table}"

    @property
    def _variables(self):
        # Ansible reads the files in order of their names, so this one has the last word.
        return Path(self.lab.info["inventory"], "group_vars/all/zz_tests.yml")

    def declare(self, *tables):
        """Each table is a name, or an entry of messina_tables, without the keyspace."""
        entries = [table if isinstance(table, dict) else {"name": table} for table in tables]
        self.declared = tuple(entries)
        entries = [
            self.fill_in(entry) | {"name": self.qualified(entry["name"])} for entry in entries
        ]
        self._variables.write_text(yaml.safe_dump({"messina_tables": entries}))

    def replicate(self, *tables, **options):
        self.declare(*tables)
        return self.lab.playbook("site.yml", "--tags", "tables", **options)

    def pause_all_but(self, tables, *, resumed):
        """The rest of `tables` stay as they are."""
        with psycopg.connect(self.lab.info["postgres"]["dsn"], connect_timeout=30) as db:
            db.execute(
                """UPDATE cdc_metadata.tables
                SET paused_at = CASE WHEN table_name <> ALL (%(kept)s) THEN now() END
                WHERE starts_with(table_name, %(keyspace)s) AND CASE WHEN paused_at IS NULL
                    THEN table_name <> ALL (%(kept)s) ELSE table_name = ANY (%(resumed)s) END""",
                {
                    "keyspace": self.name,
                    "kept": list(map(self.topic, tables)),
                    "resumed": list(map(self.topic, resumed)),
                },
            )

    def wait(self, table, timeout="3m"):
        self.lab.messina("wait", self.qualified(table), "--timeout", timeout)

    def run(self, command, table, *options):
        """The exit status of a `messina` command about one table, and its JSON."""
        words = [*command.split(), self.qualified(table), "--json", *options]
        done = self.lab.messina(*words, check=False)
        return done.returncode, json.loads(done.stdout)

    def status(self, table):
        return self.run("status", table)[1]["tables"][0]

    def dead_letters(self, table):
        return self.run("dlq list", table)[1]["dead_letters"]

    def await_problem(self, table, pattern, seconds=90):
        for _ in attempts(seconds, interval=1):
            status, found = self.run("status", table)
            if any(re.search(pattern, p) for p in found["tables"][0]["problems"]):
                return status
        raise AssertionError(f"No problem like {pattern} was reported: {found}")

    def reconcile(self, table, *options):
        """The exit status, and the report."""
        return self.run("reconcile", table, *options)

    def topic(self, table):
        return TableName.parse(self.qualified(table)).dotted

    def _remove(self, applied_before):
        self._variables.unlink(missing_ok=True)
        applied_before.put_back()
        with self.lab.rest("connect") as client:
            for name in client.get("/connectors").json():
                if name.startswith(f"messina-sink-{self.name}"):
                    client.delete(f"/connectors/{name}")
        with (
            psycopg.connect(self.lab.info["postgres"]["dsn"], connect_timeout=30) as db,
            self.lab.cql_cluster() as cluster,
        ):
            cql = cluster.connect()
            for name in (self.name, self.with_tablets):
                for suffix in ("", "_history", "_stage", "_elsewhere"):
                    schema = sql.Identifier(name + suffix)
                    db.execute(sql.SQL("DROP SCHEMA IF EXISTS {} CASCADE").format(schema))
                cql.execute(f"DROP KEYSPACE {name}")
            db.execute(
                "DELETE FROM cdc_metadata.tables WHERE starts_with(table_name, %s)", [self.name]
            )


class _AppliedList:
    """The files that hold the list of tables. Putting them back is far quicker than site.yml."""

    def __init__(self, lab):
        self._lab, self._controller = lab, lab.config.read_text()
        save = "tar -cP /etc/messina/messina.yml /var/lib/messina-started/messina-*"
        self._hosts = {
            host.name: lab.exec(host.name, "sh", "-c", save, text=False, input=b"").stdout
            for host in state.load(lab.name).hosts
            if {"scylla", "pipeline"} & set(host.groups)
        }

    def put_back(self):
        self._lab.config.write_text(self._controller)
        # After a restart, Prometheus would keep these tables' last readings for five minutes.
        units = "$(ls -d messina-* | grep -v prometheus)"
        apply = f"tar -xP && cd /var/lib/messina-started && systemctl restart {units}"
        for host, files in self._hosts.items():
            self._lab.exec(host, "sh", "-c", apply, text=False, input=files)


@contextmanager
def new_keyspace(lab, *, keep_on_failure=False):
    keyspace = Keyspace(lab, f"test_{secrets.token_hex(3)}")
    if keyspace._variables.exists():  # an earlier run was killed, or kept its tables
        keyspace._variables.unlink()
        lab.playbook("site.yml", "--tags", "tables")
    applied = _AppliedList(lab)
    replicas = min(3, len(lab.info["cql"]["hosts"]))
    with lab.cql_cluster() as cluster:
        cql = cluster.connect()
        for name, tablets in (
            (keyspace.name, False),
            (keyspace.with_tablets, lab.server.has_tablets),
        ):
            cql.execute(
                f"CREATE KEYSPACE {name} WITH replication = {replication(replicas)}"
                f" AND tablets = {{'enabled': {json.dumps(tablets)}}}"
            )
    try:
        yield keyspace
    except BaseException:
        if not keep_on_failure:
            keyspace._remove(applied)
        raise
    keyspace._remove(applied)


def add_again(source, table, column):
    """ScyllaDB refuses a dropped column's name for five seconds."""
    for _ in attempts(30, interval=0.5):
        try:
            return source.execute(f"ALTER TABLE {table} ADD {column}")
        except InvalidRequest as error:
            if "dropped too recently" not in str(error):
                raise
    raise AssertionError(f"{table} still refuses {column}")


@contextmanager
def unlogged(source, table):
    """For writes that are stamped behind capture: this hides them from the audit too."""
    yield
    source.execute(f"TRUNCATE {table}_scylla_cdc_log")

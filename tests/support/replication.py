"""Replicating a test's own tables, as a user does: by listing them and running site.yml."""

import json
import secrets
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psycopg
import yaml
from psycopg import sql
from tests.support.lab import Lab

from messina.model.names import TableName

REPLICATION = "{'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"


@dataclass
class Keyspace:
    lab: Lab
    name: str

    @property
    def _variables(self):
        # Ansible reads the files in order of their names, so this one has the last word.
        return Path(self.lab.info["inventory"], "group_vars/all/zz_tests.yml")

    def declare(self, *tables):
        """Each table is a name, or an entry of messina_tables, without the keyspace."""
        entries = [table if isinstance(table, dict) else {"name": table} for table in tables]
        entries = [entry | {"name": f"{self.name}.{entry['name']}"} for entry in entries]
        self._variables.write_text(yaml.safe_dump({"messina_tables": entries}))

    def replicate(self, *tables, **options):
        self.declare(*tables)
        return self.lab.playbook("site.yml", "--tags", "tables", **options)

    def wait(self, table, timeout="3m"):
        self.lab.messina("wait", f"{self.name}.{table}", "--timeout", timeout)

    def reconcile(self, table, *options):
        """The exit status, and the report."""
        done = self.lab.messina(
            "reconcile", f"{self.name}.{table}", "--json", *options, check=False
        )
        return done.returncode, json.loads(done.stdout)

    def topic(self, table):
        return TableName.parse(f"{self.name}.{table}").dotted

    def _remove(self):
        self._variables.unlink(missing_ok=True)
        self.lab.playbook("site.yml", "--tags", "tables")
        connect = yaml.safe_load(Path(self.lab.info["config"]).read_text())["connect"]
        login = (connect["user"], connect["password"])
        with httpx.Client(base_url=connect["url"], auth=login, timeout=60) as client:
            for name in client.get("/connectors").json():
                if name.startswith(f"messina-sink-{self.name}."):
                    client.delete(f"/connectors/{name}")
        with psycopg.connect(self.lab.info["postgres"]["dsn"], connect_timeout=30) as db:
            for suffix in ("", "_history", "_stage"):
                schema = sql.Identifier(self.name + suffix)
                db.execute(sql.SQL("DROP SCHEMA IF EXISTS {} CASCADE").format(schema))
        with self.lab.cql_cluster() as cluster:
            cluster.connect().execute(f"DROP KEYSPACE {self.name}")


@contextmanager
def new_keyspace(lab, *, tablets):
    keyspace = Keyspace(lab, f"test_{secrets.token_hex(3)}")
    with lab.cql_cluster() as cluster:
        cluster.connect().execute(
            f"CREATE KEYSPACE {keyspace.name} WITH replication = {REPLICATION}"
            f" AND tablets = {{'enabled': {str(tablets).lower()}}}"
        )
    try:
        yield keyspace
    finally:
        keyspace._remove()

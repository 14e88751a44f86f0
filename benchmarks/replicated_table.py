"""A table that the lab replicates for the length of one benchmark."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import yaml

from benchmarks.source_ledger import create_keyspace
from messina.config.settings import Settings, load, need
from messina.model.names import TableName
from messina.operations import replica
from messina.postgres.connection import Connection
from messina.scylla.cql import Cql
from messina.stage import migrate
from messina_lab import hosts
from messina_lab.demo.commands import Commands, Console
from messina_lab.programs import run
from messina_lab.state import Lab

NAME = TableName("bench", "flow")
_WAIT_SECONDS = 1200


@dataclass(frozen=True)
class Flow:
    lab: Lab
    settings: Settings
    cql: Cql
    db: Connection
    name: TableName

    def wait(self) -> None:
        replica.wait(self.settings, [self.name], _WAIT_SECONDS)

    def on(self, host: str, *command: str) -> str:
        return run(*hosts.entry_command(self.lab, self.lab.host(host)), *command)

    def process_file(self, host: str, unit: str, name: str) -> str:
        """A file under /proc of the unit's main process."""
        pid = self.on(host, "systemctl", "show", "--property=MainPID", "--value", unit).strip()
        return self.on(host, "cat", f"/proc/{pid}/{name}")


@contextmanager
def replicated(lab: Lab, name: TableName = NAME) -> Iterator[Flow]:
    """The lab's other tables rest meanwhile, and catch up afterwards."""
    commands = Commands(lab, Console())
    variables = lab.inventory / "group_vars/all/zz_bench.yml"
    with Cql(need(load(lab.config).scylla, "scylla")) as cql:
        create_keyspace(cql)
        cql.execute(f"CREATE TABLE IF NOT EXISTS {name} (id bigint PRIMARY KEY, v blob)")
        variables.write_text(yaml.safe_dump({"messina_tables": [{"name": str(name)}]}))
        try:
            commands.playbook("site", "--tags", "tables")
            settings = load(lab.config)
            with migrate.database(settings) as db:
                flow = Flow(lab, settings, cql, db, name)
                replica.set_paused(settings, name, paused=False)  # a run may have ended paused
                flow.wait()
                yield flow
        finally:
            variables.unlink()
            commands.playbook("site", "--tags", "tables")

"""Tables that the lab replicates for one benchmark."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import yaml

from benchmarks.labs import converge
from benchmarks.scratch_database import administrator
from benchmarks.services import Service
from benchmarks.source_ledger import create_keyspace
from messina.clients.kafka import names
from messina.clients.postgres.connection import Connection
from messina.clients.scylla.cql import Cql
from messina.config.settings import Settings, load, need
from messina.model.names import TableName
from messina.pipeline import commands
from messina_lab.state import Lab

BLOBS = "(id bigint PRIMARY KEY, v blob)"
WAIT_SECONDS = 1800


@dataclass(frozen=True)
class Flow:
    lab: Lab
    settings: Settings
    cql: Cql
    db: Connection
    tables: Sequence[TableName]

    @property
    def name(self) -> TableName:
        return self.tables[0]

    @property
    def topic(self) -> str:
        return names.of(self.settings.kafka).topic(self.name, 1)

    def wait(self) -> None:
        commands.wait(self.settings, list(self.tables), WAIT_SECONDS)

    def set_paused(self, *, paused: bool) -> None:
        commands.set_paused(self.settings, self.name, paused=paused)

    def service(self, job: str) -> Service:
        return Service(self.lab, f"messina-{job}")


def new_table(lab: Lab, columns: str, count: int = 1) -> list[TableName]:
    """Under a new name, so that no earlier run's topic or history takes part."""
    stem = f"t{secrets.token_hex(3)}"
    tables = [TableName("bench", f"{stem}_{index}") for index in range(count)]
    with Cql(need(load(lab.config).scylla, "scylla")) as cql:
        create_keyspace(cql)
        for name in tables:
            cql.execute(f"CREATE TABLE {name} {columns}")
    return tables


@contextmanager
def replicated(
    lab: Lab, tables: Sequence[TableName], entry: Mapping[str, str] = {}
) -> Iterator[Flow]:
    """They take the place of the lab's tables. `entry` has their settings."""
    variables = {
        "messina_tables": [{"name": str(name), **entry} for name in tables],
        "messina_backfill_settings": {"max_rows_per_second": 10**9},
    }
    (lab.inventory / "group_vars/all/zz_bench.yml").write_text(yaml.safe_dump(variables))
    converge(lab, "--tags", "tables")
    settings = load(lab.config)
    with Cql(need(settings.scylla, "scylla")) as cql, administrator(lab) as db:
        flow = Flow(lab, settings, cql, db, tables)
        flow.wait()
        yield flow

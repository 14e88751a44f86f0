"""A drill of another cluster's backups on this one. No live table is here to compare with."""

import time
from dataclasses import dataclass
from functools import partial

from messina.backup.cluster.connection import quiet
from messina.backup.cluster.leader import Leader, Tell
from messina.backup.cluster.lock import LockLostError
from messina.backup.cluster.resuming_lock import ResumingLock, drill_turn
from messina.backup.repository.documents import spell_time
from messina.backup.repository.repository import Repository
from messina.clients.scylla.cql import Cql
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.patterns import Choice, Patterns
from messina.recovery.connection import connect
from messina.recovery.origin import open_origin
from messina.recovery.table import filling, scratch
from messina.recovery.table.choose import tables_asked_for
from messina.recovery.table.request import Request


@dataclass(frozen=True)
class TableTrial:
    table: str
    is_restored: bool
    detail: str

    def __str__(self) -> str:
        return f"{self.table}: {'restored' if self.is_restored else 'failed'}. {self.detail}"


def drill_elsewhere(
    settings: Settings, cluster_name: str, only: Choice | None = None, tell: Tell = quiet
) -> list[TableTrial]:
    """It is logged as a run, and never counts as a drill of this cluster's own backups."""
    origin = open_origin(settings.backup_source, cluster_name)
    names, trials = [only] if isinstance(only, TableName) else [], []
    if not names:
        names, lacking, _ = tables_asked_for(origin, Request.parse("*.*", origin=cluster_name))
        if isinstance(only, Patterns):
            chosen = only.select([*names, *map(TableName.parse, lacking)], "table of that backup")
            names = [name for name in names if name in chosen]
            lacking = {name: why for name, why in lacking.items() if name in map(str, chosen)}
        trials = [TableTrial(name, False, why) for name, why in lacking.items()]

    def try_table(name: TableName, lock: ResumingLock) -> TableTrial:
        trial = _try(cluster.leader(lock, tell), cluster.cql, origin, name)
        lock.note(summary=(f"From {cluster_name}, {trial}",))
        return trial

    with connect(settings) as cluster:
        return trials + [drill_turn(cluster.repository, partial(try_table, n), tell) for n in names]


def _try(leader: Leader, cql: Cql, origin: Repository, name: TableName) -> TableTrial:
    began = time.monotonic()
    try:
        with scratch.copy(leader, cql, name, None, "messina_scratch_drill", origin=origin) as plan:
            filling.replay(leader, cql, plan)
            seconds = time.monotonic() - began
    except LockLostError:
        raise
    except MessinaError as error:
        return TableTrial(str(name), False, str(error))
    route = f"from backup {plan.manifest.id} to {spell_time(plan.point.reached)}"
    return TableTrial(str(name), True, f"It went {route} in {seconds:.0f} s.")

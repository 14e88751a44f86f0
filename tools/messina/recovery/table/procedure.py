"""Carry out one table's plan. Run again after an interruption, it starts from the staged files."""

from collections.abc import Callable
from dataclasses import dataclass, field

from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader
from messina.backup.cluster.orders import AwaitViews, TakeSnapshot
from messina.backup.repository import restores
from messina.backup.repository.catalog import CatalogTable
from messina.backup.repository.documents import new_id, now, spell_time
from messina.backup.repository.restores import RestoreRecord
from messina.clients.scylla.cql import Cql
from messina.core.errors import MessinaError
from messina.recovery.replay import discarded
from messina.recovery.table import automatic_snapshots, filling, table_state
from messina.recovery.table.plan import Plan


@dataclass
class Procedure:
    """Once its files are staged, call `begin`, `replace` and `finish` in that order."""

    leader: Leader
    cql: Cql
    plan: Plan
    warnings: list[str] = field(default_factory=list)
    partitions_checked: int = 0
    record: RestoreRecord = field(init=False)

    def begin(self) -> None:
        """Keep the way back, and write down what will be owed, before anything is changed."""
        plan, earlier, repository = self.plan, self.plan.interrupted, self.leader.lock.repository
        target = plan.request.target
        if read_catalog(self.cql).tables.get(target.dotted) != plan.existing:
            raise MessinaError(f"{target} was altered during the download", "Run this again.")
        # An attempt that gave the table back to its writers is part of the table's past.
        same = earlier if earlier and earlier.resumed_at is None else None
        restore_id = same.id if same else new_id()
        files, count = discarded.export(
            plan.point.index,
            plan.point.later,
            restores.discarded_objects(repository, target.dotted, restore_id),
            new_id(),
        )
        tags = self._take_safety_snapshot(plan.existing) if plan.existing else {}
        self.record = RestoreRecord(
            id=restore_id,
            backup=plan.manifest.id,
            source=plan.request.source.dotted,
            target=target.dotted,
            reached=plan.point.reached,
            started_at=same.started_at if same else now(),
            put_back=plan.put_back,
            discarded=files,
            discarded_writes=count,
            # Only the first attempt saw the table as it was, unless someone has mended it since.
            safety_snapshots=earlier.safety_snapshots if earlier else tags,
            retry_snapshots=tags if earlier else {},
        )
        self._save()
        if earlier and not same:
            restores.save(
                repository, earlier.model_copy(update={"finished_at": earlier.resumed_at})
            )
        if advice := way_back(self.record):
            self.leader.tell(advice)

    def replace(self, created: set[str], on_emptied: Callable[[], None]) -> None:
        """`created` has the statements that the keyspace's other tables have run already."""
        plan, target = self.plan, self.plan.request.target
        try:
            for statement in plan.create:
                if statement not in created:
                    self.cql.execute(statement)
            created.update(plan.create)
            table = read_catalog(self.cql).tables[target.dotted]
            self.leader.tell(f"Emptying {target} and loading the backup")
            self._empty(table, on_emptied)
            self.partitions_checked = filling.load(self.leader, self.cql, plan, table)
            self.warnings += filling.replay(self.leader, self.cql, plan)
            self._save(resumed_at=now())
            self.warnings += table_state.put_back(self.cql, target, self.record.put_back)
            self._await_views()
            if not self.cql.execute(f"SELECT * FROM {target.cql} LIMIT 1"):
                self.warnings.append(f"{target} is empty: no row was alive at that point.")
        except MessinaError as error:
            hint = f"{error.hint} {target} is partly restored: run the same restore again."
            raise type(error)(error.cause, f"{hint} {way_back(self.record)}".strip()) from error

    def finish(self) -> None:
        self._save(finished_at=now())

    def _save(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)
        restores.save(self.leader.lock.repository, self.record)

    def _empty(self, table: CatalogTable, on_emptied: Callable[[], None]) -> None:
        name = table.ref.name
        if table.rate_limit:  # a backup may have it in the table's definition alone
            owed = self.record.put_back.model_copy(update={"rate_limit": table.rate_limit})
            self._save(put_back=owed)
        views = table_state.view_names(self.cql, name)
        with automatic_snapshots.adopted(self.leader, self.plan.live.nodes, name, views):
            table_state.strip(self.cql, table)
            on_emptied()

    def _take_safety_snapshot(self, table: CatalogTable) -> dict[str, str]:
        order = TakeSnapshot(
            # A node takes one snapshot for each owner, and a run may restore several tables.
            owner=f"{self.leader.lock.record.id} {table.ref.name.dotted}",
            tag=f"before_restore_{now():%Y%m%dT%H%M%SZ}",
            tables=(table.ref,),
            views=table.views,
            check_files=False,
        )
        nodes = self.plan.live.nodes
        taken = self.leader.ask(dict.fromkeys(nodes, order)).from_all()
        return {nodes[host].address: snapshot["tag"] for host, snapshot in taken.items()}

    def _await_views(self) -> None:
        target = self.plan.request.target
        if views := table_state.view_names(self.cql, target):
            self.leader.tell(f"Building {', '.join(views)}")
            order = AwaitViews(keyspace=target.keyspace, views=views)
            self.leader.ask({min(self.plan.live.nodes): order}).from_all()


def way_back(record: RestoreRecord) -> str:
    attempts = {
        f"as it was at {spell_time(record.started_at)}": record.safety_snapshots,
        "as this attempt found it": record.retry_snapshots,
    }
    kept = [
        f"{when} in snapshots/{' or '.join(sorted(set(tags.values())))}"
        for when, tags in attempts.items()
        if tags
    ]
    if not kept:
        return ""
    keyspace, table = record.target.split(".")
    return (
        f"The way back: each node's directory for the table keeps it {', and '.join(kept)}. "
        "See that those files are still there, TRUNCATE the table, copy them to upload/ as the "
        f"scylla user, and run `nodetool refresh {keyspace} {table} --load-and-stream` on each "
        "node. If the table is replicated, then run `messina resync`."
    )

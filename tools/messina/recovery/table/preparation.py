"""Prove, without touching live data, that the backup is whole and the cluster fit and quiet."""

import time
from collections.abc import Collection, Sequence

from messina.backup.cluster.leader import Leader, combine
from messina.backup.cluster.orders import Health
from messina.backup.repository.catalog import Catalog, TableRef
from messina.clients.scylla.release import Release
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.recovery.table import suitability
from messina.recovery.table.orders import (
    CountWrites,
    DiscardStaged,
    Staged,
    StagedTable,
    StageFiles,
    WriteCounts,
)
from messina.recovery.table.plan import Plan

_REPAIR_SECONDS, _REPAIR_POLL_SECONDS = 600, 5
_SHORTEST_WATCH_SECONDS = 2.0


class WriterWatch:
    """Watches from its making on, by each node's count of the writes that it has applied."""

    def __init__(self, leader: Leader, nodes: Collection[str], tables: Sequence[TableRef]) -> None:
        self._leader = leader
        self._orders = dict.fromkeys(nodes if tables else (), CountWrites(tables=tuple(tables)))
        self.warnings: list[str] = []
        self._first = self._counts()
        self._since = time.monotonic()

    def check(self) -> None:
        if not self._first:
            return
        time.sleep(max(self._since + _SHORTEST_WATCH_SECONDS - time.monotonic(), 0))
        counts = self._counts()
        busy = {
            table for (host, table), n in counts.items() if n > self._first.get((host, table), n)
        }
        if busy:
            raise MessinaError(
                f"Something is still writing to {', '.join(sorted(busy))}. Nothing was changed",
                "Stop the writers, and run this again. To leave them running, put back only some"
                " keys with recovery_keys (--key), or use `messina undo`. If the writes are hints"
                " or a repair, or may be lost, set recovery_ignore_writers (--ignore-writers).",
            )

    def _counts(self) -> dict[tuple[str, str], int]:
        answers = self._leader.ask(self._orders)
        if answers.failures and not self.warnings:
            error = next(iter(answers.failures.values()))
            self.warnings.append(f"Writers could go unnoticed. {error.cause}")
        return {
            (host, table): count
            for host, result in answers.results.items()
            for table, count in WriteCounts.model_validate(result).by_table.items()
        }


def require_every_node(leader: Leader, live: Catalog) -> dict[str, Health]:
    nodes, failures = leader.survey(live)
    if failures:
        raise combine(failures, "This needs every node. ")
    if down := sorted({address for health in nodes.values() for address in health.down}):
        raise UnavailableError(
            f"This needs every node, and {', '.join(down)} is seen as down",
            "Check `nodetool status`.",
        )
    return nodes


def await_repairs(leader: Leader, live: Catalog, tables: Collection[str]) -> None:
    """Also requires every node. No repair begins while the leader has the lock."""
    for earlier, _ in enumerate(attempts(_REPAIR_SECONDS, _REPAIR_POLL_SECONDS)):
        nodes = require_every_node(leader, live)
        if not (busy := [host for host in nodes if nodes[host].repairing in tables]):
            return
        repair = f"the repair of {nodes[busy[0]].repairing} on {live.nodes[busy[0]].address}"
        if not earlier:
            leader.tell(f"Waiting for {repair}")
    raise UnavailableError(
        f"Nothing is changed yet, as {repair} could bring removed rows back",
        "Run this again when the repair has ended. Or stop messina-node-repair on that node, and"
        " abort its task with `nodetool tasks abort`.",
    )


def verifies(plan: Plan, plans: Sequence[Plan]) -> bool:
    """Whether its files are read before anything changes. A new table is just loaded."""
    # A new cluster has a table or two of its own, which must not double the work for all.
    among = [plan] if plan.request.is_cluster else plans
    return bool(plan.resumes) or any(p.existing and not (p.filled or p.resumes) for p in among)


def stage(leader: Leader, plans: Sequence[Plan]) -> dict[str, Staged]:
    """The plans share their cluster, and the repository or archive that they read."""
    # A plan knows one node's release, and during an upgrade the others may have an older one.
    nodes = require_every_node(leader, plans[0].live).values()
    for release in sorted({Release.parse(health.scylla_version) for health in nodes}):
        for plan in plans:
            suitability.check_release(release, plan.request, plan.manifest, plan.saved, plan.live)
    size = sum(plan.size for plan in plans if verifies(plan, plans))
    leader.tell(f"Downloading and verifying {size:,} bytes" if size else "Checking free space")
    growths = [plan.growth() for plan in plans]
    orders = {
        host: StageFiles(
            archive=plans[0].holder.month,
            origin=plans[0].request.origin,
            tables=tuple(
                StagedTable(
                    source=plan.request.source.dotted,
                    file_lists=plan.file_lists()[host],
                    snapshot=plan.safety_files.get(host),
                    target=plan.existing.ref if plan.existing else None,
                    load=plan.resumes.id if plan.resumes else None,
                    verifies=verifies(plan, plans),
                    share=plan.size // len(plan.live.nodes),
                    growth=growth[host],
                )
                for plan, growth in zip(plans, growths, strict=True)
            ),
        )
        for host in plans[0].live.nodes
    }
    if (answers := leader.ask(orders)).failures:
        raise combine(answers.failures, "The restore stopped before changing anything. ")
    return {host: Staged.model_validate(answer) for host, answer in answers.results.items()}


def discard_downloads(leader: Leader, live: Catalog) -> list[str]:
    failures = leader.ask(dict.fromkeys(live.nodes, DiscardStaged())).failures
    return [f"Downloaded files were left. {error}" for error in failures.values()]

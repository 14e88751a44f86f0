"""Restore tables: observe, list the steps, and then print them or take them."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, partial

from messina.backup.cluster import following
from messina.backup.cluster.connection import Cluster, quiet
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader, Tell
from messina.backup.create.run import back_up
from messina.backup.repository.repository import Repository
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model import clock
from messina.recovery.connection import connect
from messina.recovery.origin import explaining_a_prune, open_origin
from messina.recovery.result import JoinedRestore, RestoredKeys, RestoreResult
from messina.recovery.steps import Step, thaws
from messina.recovery.table import cluster_schema, preparation, resuming
from messina.recovery.table.archive_wait import await_events, usual_lag
from messina.recovery.table.cluster_schema import ROLES, SCHEMA, THE_REST
from messina.recovery.table.plan import Plan, make_plans, newest_catalog
from messina.recovery.table.preparation import WriterWatch
from messina.recovery.table.procedure import Procedure
from messina.recovery.table.request import CONSENT_HINT, Request
from messina.recovery.undo.request import UndoRequest
from messina.recovery.undo.run import undo


def restore(
    settings: Settings, request: Request, *, dry_run: bool = False, tell: Tell = quiet
) -> RestoreResult | JoinedRestore | RestoredKeys:
    if request.keys:
        undone = undo(settings, UndoRequest.of_restore(request), dry_run=dry_run, tell=tell)
        return RestoredKeys(undone, len(request.keys))
    origin = open_origin(settings.backup_source, request.origin) if request.origin else None
    with connect(settings) as cluster:
        repository = cluster.repository
        if not dry_run and (run := following.join(repository, str(request), tell)):
            return JoinedRestore(str(run), run.summary)
        # A request that will be refused should not wait for the lock first.
        live, lag = read_catalog(cluster.cql), None if origin else usual_lag(settings)
        plans = make_plans(
            repository, live, request, dry_run=dry_run, expected_lag=lag, origin=origin
        )
        if dry_run:
            return _Restore(cluster, request, plans).describe()
        for thaw in thaws(plans):
            thaw.run(cluster.backup.time_limit, tell)
        with cluster.leading(str(request), tell) as leader:
            preparation.require_every_node(leader, live)
            result = _plan_again_and_run(cluster, leader, request, plans, origin)
            # The repository's log outlasts an erasure.
            leader.lock.note(summary=tuple(result.as_lines(with_keys=False)))
            return result


def _plan_again_and_run(
    cluster: Cluster,
    leader: Leader,
    request: Request,
    foreseen: Sequence[Plan],
    origin: Repository | None,
) -> RestoreResult:
    """Once the lock is ours and the archive has the last events, the plan stays true."""
    emptied = [plan.existing.ref for plan in foreseen if plan.existing and not plan.filled]
    writers = WriterWatch(leader, foreseen[0].live.nodes, [] if request.ignore_writers else emptied)
    if (request.replays or request.in_place) and not origin:
        # A copy as of an instant needs nothing that landed later.
        instant = None if request.in_place else request.until
        until = clock.from_datetime(instant) if isinstance(instant, datetime) else None
        await_events(leader, cluster, [plan.request.source for plan in foreseen], until)
    writers.check()
    live = read_catalog(cluster.cql)
    plans = make_plans(cluster.repository, live, request, dry_run=False, origin=origin)
    plans = [resuming.confirmed(leader, cluster.cql, plan) for plan in plans]
    if reasons := [why for plan in plans if plan.lacks_consent for why in plan.differences]:
        raise MessinaError(
            f"Nothing was changed, as the restore would not be exact. {' '.join(reasons)}",
            CONSENT_HINT,
        )
    with explaining_a_prune((plan.holder, plan.manifest.id) for plan in plans if origin):
        return _Restore(cluster, request, plans).run(leader, writers)


class _Restore:
    """Of whole tables."""

    _writers: WriterWatch
    _has_downloads: bool

    def __init__(self, cluster: Cluster, request: Request, plans: Sequence[Plan]) -> None:
        self._cluster, self._request, self._plans = cluster, request, plans
        self._live = plans[0].live
        self._warnings: list[str] = []
        self._fresh_backup: str | None = None
        created: set[str] = set()
        self._tables = [
            Procedure(cluster, plan, created, is_cut_off=request.is_cluster) for plan in plans
        ]

    def describe(self) -> RestoreResult:
        return RestoreResult.planned(self._plans, [*thaws(self._plans), *self._steps])

    def run(self, leader: Leader, writers: WriterWatch) -> RestoreResult:
        planned, self._writers = self.describe(), writers
        for step in self._steps:
            step.run(leader)
        of_tables = [warning for table in self._tables for warning in table.warnings]
        warnings = [*writers.warnings, *of_tables, *self._warnings]
        outcomes = [table.outcome() for table in self._tables]
        return planned.done(outcomes, warnings, self._fresh_backup)

    @cached_property
    def _steps(self) -> list[Step]:
        request, plans, nodes = self._request, self._plans, len(self._live.nodes)
        size = sum(plan.size for plan in plans)
        staging = f"Download and verify {size:,} bytes on {nodes} node(s)"
        if not any(preparation.verifies(plan, plans) for plan in plans):
            staging += ", batch by batch as they are loaded. First check that they fit"
        # Another cluster's logins are not for this one.
        if request.origin:
            roles, rest = [], self._completing("keyspaces, types and functions", SCHEMA)
        else:
            roles = self._completing("roles and service levels", ROLES)
            rest = self._completing("keyspaces, types, functions and grants", THE_REST)
        # Later restores of the table start from a fresh backup. A copy beside it has no later ones.
        backs_up = request.in_place or request.origin
        return [
            Step(staging, self._stage),
            *(step for table in self._tables for step in table.draining()),
            Step("Check that no repair is running, and nothing is writing", self._require_quiet),
            *roles,
            *(step for table in self._tables for step in table.replacing()),
            *rest,
            *(step for table in self._tables for step in table.checking()),
            *(step for table in self._tables for step in table.finishing()),
            Step("Delete the downloaded files", self._discard_downloads),
            *([Step("Take a fresh backup", self._back_up)] if backs_up else []),
        ]

    def _completing(self, what: str, kinds: Sequence[str]) -> list[Step]:
        step = Step(f"Create the {what} that the cluster lacks", partial(self._create, kinds))
        return [step] if self._request.is_cluster else []

    def _stage(self, leader: Leader) -> None:
        staged = preparation.stage(leader, self._plans)
        self._has_downloads = any(way.kept for way in staged.values())
        for table in self._tables:
            table.staged = staged

    def _require_quiet(self, leader: Leader) -> None:
        emptied = [plan.request.target.dotted for plan in self._plans if plan.existing]
        if emptied:
            preparation.await_repairs(leader, self._live, emptied)
        self._writers.check()

    def _create(self, kinds: Sequence[str], _: Leader) -> None:
        cql = self._cluster.cql
        rows = cluster_schema.missing(newest_catalog(self._plans), read_catalog(cql), kinds)
        self._warnings += cluster_schema.create(cql, rows)

    def _discard_downloads(self, leader: Leader) -> None:
        if self._has_downloads:  # a batch goes as soon as it is loaded
            self._warnings += preparation.discard_downloads(leader, self._live)

    def _back_up(self, leader: Leader) -> None:
        try:
            self._fresh_backup = back_up(self._cluster, leader).id
        except MessinaError as error:
            self._warnings.append(f"The restore is done, but the fresh backup failed. {error}")

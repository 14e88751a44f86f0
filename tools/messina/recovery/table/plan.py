"""Observe the repository and the cluster, and say what a restore would do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from itertools import cycle

from messina.backup.repository import erasures, restores
from messina.backup.repository.catalog import Catalog, CatalogColumn, CatalogTable, is_scratch
from messina.backup.repository.documents import spell_time
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import Blob, FileList, Manifest
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import Loading, PutBack, RestoreRecord
from messina.core.errors import MessinaError
from messina.model.erasure import Register, WrongHashKeyError
from messina.model.names import TableName, spell
from messina.model.table import Column
from messina.recovery.table import (
    cluster_schema,
    definitions,
    exactness,
    left_out_columns,
    schema_plan,
    space,
    suitability,
    way_back,
)
from messina.recovery.table.choose import choose_backup, refuse_empty, tables_asked_for
from messina.recovery.table.definitions import Definitions
from messina.recovery.table.orders import Growth, SafetyFiles
from messina.recovery.table.point import Point, beyond_the_log, find_point, shortfall, unaudited
from messina.recovery.table.request import UNTIL_HINT, Request
from messina.recovery.table.schema_plan import SchemaChanges


@dataclass(frozen=True)
class Plan:
    request: Request
    holder: Repository
    """The repository or the archive that has the backup."""
    point: Point
    saved: Catalog
    live: Catalog
    definitions: Definitions
    schema: SchemaChanges
    put_back: PutBack
    interrupted: RestoreRecord | None
    warnings: list[str]
    safety_files: dict[str, SafetyFiles]
    """By host id, if a safety snapshot takes the place of the backup."""
    erasures: Sequence[Register]
    copies: float
    """How many times the files hold each row."""
    resumes: Loading | None = None
    """The interrupted load that it goes on with, in place of emptying the table again."""
    lacking: dict[str, str] = field(default_factory=dict)
    """In the first plan of several: why other tables that were asked for have none."""

    @property
    def manifest(self) -> Manifest:
        return self.point.backup

    @property
    def existing(self) -> CatalogTable | None:
        return self.live.tables.get(self.request.target.dotted)

    @property
    def guessed_columns(self) -> list[Column]:
        """Those to add or grow where only the events tell of them. A dropped one stays dropped."""
        table = self.definitions.wanted.table
        dropped = {*table.dropped_columns} - {*table.columns} | {*self.request.without_columns}
        told = self.point.event_summary.columns if self.definitions.is_guessed else []
        return [column for column in told if column.name not in dropped]

    @property
    def purged_columns(self) -> list[str]:
        """Those that come back empty, since they were dropped and then erased."""
        wanted = self.definitions.wanted
        has = {*wanted.table.columns, *(column.name for column in self.guessed_columns)}
        purged = (found.columns(wanted.drop_times, self.point.reached) for found in self.erasures)
        return sorted(set[str]().union(*purged) & has)

    @property
    def emptied_columns(self) -> dict[str, CatalogColumn]:
        """Those that were left out, and come back empty. ScyllaDB takes no counter back."""
        found = left_out_columns.among(self.definitions.wanted, self.request.without_columns)
        return {name: column for name, column in found.items() if column.type != "counter"}

    @property
    def shared_types(self) -> list[str]:
        """The user types that a scratch copy shares with live tables, and so must not alter."""
        target = self.request.target
        return self.live.type_names(target.keyspace) if is_scratch(target) else []

    @property
    def loads_files(self) -> bool:
        return self.point.route.emptied_at is None and not self.filled

    @property
    def filled(self) -> RestoreRecord | None:
        """An attempt that left the table whole, if this is the command that completes it.

        The writers may be back, so no row is touched again.
        """
        earlier, request = self.interrupted, self.request
        if not (earlier and earlier.resumed_at and self.existing):
            return None
        # A rerun of one table to `latest` keeps those writes anyway, and may be for new damage.
        is_anew = request.until == "latest" and not request.whole
        backup = request.backup or (None if is_anew else earlier.backup)
        asked = request.recorded_source, backup, request.until_text
        is_same = (earlier.source, earlier.backup, earlier.until) == asked
        return earlier if is_same and earlier.without_columns == request.without_columns else None

    @property
    def size(self) -> int:
        """Of the files to download."""
        sizes = self.manifest.table_bytes() if self.loads_files else {}
        return sizes.get(self.request.source.dotted, 0)

    @property
    def _replication(self) -> dict[str, str]:
        return (
            self.live.replication.get(self.request.target.keyspace)
            or self.saved.replication[self.request.source.keyspace]
        )

    def growth(self) -> dict[str, Growth]:
        held = space.parts_held(self.live, self._replication)
        return {host: space.growth(held, host, self.copies) for host in held}

    @property
    def needs_repair(self) -> bool:
        factors = [
            value for key, value in self._replication.items() if key != "class" and value != "0"
        ]
        return len(self.live.nodes) > 1 and factors != ["1"]

    def file_lists(self) -> dict[str, tuple[Blob, ...]]:
        """Each node loads its own files. Those of nodes that have gone are dealt out."""
        dealt: dict[str, tuple[Blob, ...]] = dict.fromkeys(self.live.nodes, ())
        heirs = cycle(sorted(dealt, key=lambda host: (host in self.manifest.shares, host)))
        for host, share in self.manifest.shares.items() if self.loads_files else ():
            dealt[host if host in dealt else next(heirs)] += (share.files,)
        return dealt

    def pieces(self) -> Iterator[Blob]:
        for share in self.manifest.shares.values() if self.loads_files else ():
            listed = self.holder.objects.read_document(FileList, share.files)
            for pieces in listed.tables.get(self.request.source.dotted, {}).values():
                yield from pieces

    @cached_property
    def differences(self) -> list[str]:
        """Why it is not exact. Reads the events, which takes a while."""
        if self.filled:
            return []
        return [
            *exactness.differences(self.request, self.point, self.definitions, self.live),
            *self.schema.differences,
            *schema_plan.taken_names(self.request, self.put_back, self.live),
        ]

    def all_warnings(self) -> list[str]:
        source = self.request.source
        if self.filled:
            return [
                "The rows were restored already, so they and any later writes stay as they are."
            ]
        return [
            *(f"Not exact: {difference}" for difference in self.differences),
            *self.warnings,
            *self.point.warnings(source, self.existing if self.request.in_place else None),
        ]

    @property
    def lacks_consent(self) -> bool:
        """Only rows that it destroys need any. An interrupted restore has destroyed them."""
        is_emptied = self.interrupted and not self.interrupted.resumed_at
        destroys = self.existing and not is_emptied
        return bool(destroys and self.differences and not self.request.accept_inexact)


def make_plans(
    repository: Repository,
    live: Catalog,
    request: Request,
    *,
    dry_run: bool,
    expected_lag: timedelta | None = None,
    origin: Repository | None = None,
) -> list[Plan]:
    """One for each table. `find_point` explains `expected_lag`. `origin` is the request's."""
    backups = origin or repository
    if is_scratch(request.target):
        raise MessinaError(
            f"{request.target} is a name that Messina keeps for its own copies, and drops",
            "Choose another name for recovery_into (--into).",
        )
    requests, lacking, left_out = [request], dict[str, str](), list[TableName]()
    if request.is_keyspace:
        held, lacking, left_out = tables_asked_for(backups, request)
        requests = list(map(request.for_table, held))
    plans = []
    for one in requests:
        plan = make_plan(
            repository, live, one, dry_run=dry_run, expected_lag=expected_lag, origin=origin
        )
        # One table that is empty, or not archived, must not keep the others from their restore.
        plan.warnings.extend(shortfall(plan.point, one, may_stop_short=request.is_keyspace))
        # While the log exists, the restore that this foresees brings the audit up to date.
        source = live.tables.get(one.source.dotted)
        if not (expected_lag and source and source.cdc):
            plan.warnings.extend(beyond_the_log(plan.point, one) + unaudited(plan.point, one))
        if not request.is_keyspace:
            refuse_empty(backups, plan.manifest, one)
        elif plan.loads_files and not plan.size:
            plan.warnings.append(f"{one.source} is empty in backup {plan.manifest.id}.")
        plans.append(plan)
    if request.in_place and not request.is_way_back:
        plans[0].warnings.extend(_left_alone(plans, is_keyspace=request.is_keyspace))
    _require_the_columns(request, plans)
    plans[0].lacking.update(lacking)
    if names := ", ".join(map(str, left_out)):
        plans[0].warnings.append(f"Not restored, as the backups are set to leave out: {names}.")
    if request.is_cluster and not origin:
        plans[0].warnings.extend(suitability.password_warnings(newest_catalog(plans), live))
    return _noting_older_backups(plans)


def _noting_older_backups(plans: list[Plan]) -> list[Plan]:
    newest = max(plan.manifest.id for plan in plans)
    if not (behind := [plan for plan in plans if plan.manifest.id < newest]):
        return plans
    names = ", ".join(f"{plan.request.source} ({plan.manifest.id})" for plan in behind)
    plans[0].warnings.append(f"These tables come from an older backup than the others: {names}.")
    return [replace(plan, request=replace(plan.request, from_several=True)) for plan in plans]


def make_plan(
    repository: Repository,
    live: Catalog,
    request: Request,
    *,
    dry_run: bool,
    expected_lag: timedelta | None = None,
    origin: Repository | None = None,
) -> Plan:
    backups = origin or repository
    source, target = request.source.dotted, request.target.dotted
    overwrites = request.in_place or target in live.tables
    warnings = _check_consent(request, repository.cluster, overwrites=overwrites, dry_run=dry_run)
    past = restores.into(backups, source)
    if request.is_way_back:
        holder, (manifest, saved, files) = repository, way_back.find(request, past, live)
    else:
        (holder, manifest), files = choose_backup(backups, request, past), {}
        saved = holder.objects.read_document(Catalog, manifest.catalog)
    replication = saved.replication.get(request.source.keyspace, {})
    copies = space.copies_in(manifest, saved, request.source)
    if origin:
        saved = cluster_schema.relocated(saved, live)
    if origin and holder.month:
        warnings.append(f"Only {origin.cluster} can thaw its archive of {holder.month}.")
    if why := manifest.failed.get(source):
        warnings.append(f"The backup lacks a part of {request.source}, but has a quorum. {why}")
    if manifest.missing:
        warnings.append(
            f"The backup lacks {len(manifest.missing)} node(s). It holds every write that was"
            " acknowledged at a quorum."
        )
    earlier = (past if request.in_place else restores.into(repository, target))[-1:]
    interrupted = next((record for record in earlier if record.finished_at is None), None)
    if interrupted:
        warnings.append(f"This completes a restore begun at {spell_time(interrupted.started_at)}.")
    suitability.check_release(live.release, request, manifest, saved, live)
    suitability.check_keyspace(request, saved)
    if names := ", ".join(manifest.left_out_datacenters):
        warnings.append(
            f"The backup leaves out {names}, and so lacks any write that reached only those"
            " datacenters."
        )
    warnings += suitability.encryption_warnings(request.source, manifest)
    if request.target.keyspace not in live.replication:
        keyspace = request.source.keyspace
        warnings += cluster_schema.replication_warnings(keyspace, replication, saved, live)
    # A damaged archive must not stand in the way of a backup that needs none of it.
    index = EventIndex.read(backups, source, or_empty=not request.replays)
    point = find_point(index, manifest, request, past, expected_lag)
    found = definitions.choose(request, point, saved, live, interrupted)
    if point.route.emptied_at is None:
        schema_plan.check_fit(definitions.of_the_files(point, found), found.wanted)
    loaded = left_out_columns.dropped_from(
        found.wanted, request.without_columns, manifest, live.definition(request.target)
    )
    schema = schema_plan.changes(request, replace(found, wanted=loaded), saved, live)
    owed = interrupted.put_back if interrupted else None
    plan = Plan(
        request=request,
        holder=holder,
        point=point,
        saved=saved,
        live=live,
        definitions=found,
        schema=schema,
        put_back=schema_plan.put_back(
            request, found, saved, live, owed, dropped=schema.drops_table
        ),
        interrupted=interrupted,
        warnings=warnings,
        safety_files=files,
        erasures=read_erasures(repository, backups, request),
        copies=copies,
    )
    return replace(plan, resumes=_resumable(plan))


def newest_catalog(plans: Sequence[Plan]) -> Catalog:
    """A table may come from an older backup, whose roles and grants must not come with it."""
    return max(plans, key=lambda plan: plan.manifest.id).saved


def read_erasures(own: Repository, backups: Repository, request: Request) -> list[Register]:
    """Another cluster's have their own hash key."""
    source, target = request.source.dotted, request.target.dotted
    if not request.origin:
        return [erasures.register(own, source, target)]
    try:
        theirs = erasures.register(backups, source)
    except WrongHashKeyError as error:
        hint = (
            f"Give the messina_hash_key of {request.origin} as hash_key in messina_backup_source."
        )
        raise MessinaError(error.cause, hint) from error
    return [theirs, erasures.register(own, source, target)]


def _resumable(plan: Plan) -> Loading | None:
    """As far as the record and the schema tell. `resuming` asks the nodes."""
    earlier, table, request = plan.interrupted, plan.existing, plan.request
    if not (earlier and table and plan.loads_files and (loading := earlier.loading)):
        return None
    asked = request.recorded_source, plan.manifest.id, request.until_text
    is_stripped = (table.tombstone_gc or {}).get("mode") == "disabled" and not table.derived
    is_same = (
        (earlier.source, earlier.backup, earlier.until) == asked
        and (loading.table, {*loading.writes}) == (table.ref, {*plan.live.nodes})
        and not (earlier.resumed_at or plan.schema.create or table.cdc)
    )
    return loading if is_same and is_stripped else None


def _require_the_columns(request: Request, plans: Sequence[Plan]) -> None:
    """A misspelt name would let the values through."""
    known = set[str]()
    for plan in plans if request.without_columns else ():
        known.update(
            plan.definitions.wanted.table.columns, plan.definitions.backed_up.table.columns
        )
        known.update(column.name for column in plan.point.event_summary.columns)
    if unknown := [spell(name) for name in request.without_columns if name not in known]:
        raise MessinaError(
            f"No table of this restore has the column {', '.join(unknown)}",
            "Check recovery_without_columns (--without-column). Quote a mixed-case name.",
        )


def _check_consent(request: Request, cluster: str, *, overwrites: bool, dry_run: bool) -> list[str]:
    if request.confirm not in (None, cluster):
        raise MessinaError(
            f"The confirmation says {request.confirm!r}, but this cluster is {cluster!r}",
            "Check that this is the inventory or configuration that you meant.",
        )
    if overwrites and request.until is None:
        raise MessinaError(f"No point was given to take {request.target} back to", UNTIL_HINT)
    if not overwrites or request.confirm:
        return []
    refusal = MessinaError(
        f"This replaces every row of {request.target}",
        f"Stop the table's writers, then set recovery_confirm (--confirm) to {cluster}.",
    )
    if dry_run:
        return [str(refusal)]
    raise refusal


def _left_alone(plans: Sequence[Plan], *, is_keyspace: bool) -> list[str]:
    plan, restored = plans[0], {plan.request.source.dotted for plan in plans}
    has, lacks, where = plan.saved, plan.live, "in the backup and not in the cluster"
    if is_keyspace:
        has, lacks, where = (
            plan.live,
            plan.saved,
            "in the cluster, not in the backup, and left alone",
        )
    others = [
        str(table.ref.name)
        for name, table in has.tables.items()
        if name not in {*lacks.tables, *restored}
        and table.ref.keyspace == plan.request.source.keyspace
    ]
    return [f"Also {where}: {', '.join(others)}."] if others else []

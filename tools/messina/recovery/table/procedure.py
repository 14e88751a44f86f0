"""One table's steps in a restore. Run again after an interruption, they do no harm."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader
from messina.backup.create.orders import TakeSnapshot
from messina.backup.repository import restores
from messina.backup.repository.catalog import CatalogTable
from messina.backup.repository.documents import new_id, now
from messina.backup.repository.manifest import Blob
from messina.backup.repository.restores import RestoreRecord
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.schema import read_table
from messina.core.errors import DataError, MessinaError
from messina.model.names import TableName, spell
from messina.model.table import Column
from messina.recovery.erasure import source as erasure
from messina.recovery.replay import columns, discarded
from messina.recovery.result import TableOutcome
from messina.recovery.steps import Step
from messina.recovery.table import (
    automatic_snapshots,
    filling,
    left_out_columns,
    resuming,
    sequences,
    table_state,
    way_back,
)
from messina.recovery.table.orders import AwaitViews, Staged
from messina.recovery.table.plan import Plan, read_erasures
from messina.recovery.table.replica import RestoredReplica
from messina.recovery.table.sequences import SequenceGaps

_Action = Callable[[Leader], None]


class Procedure:
    """Its steps come in four groups, and every table's group runs before any table's next."""

    _record: RestoreRecord
    _emptied: CatalogTable
    staged: Mapping[str, Staged]
    """How each node means to load. It is known before `replacing` runs."""

    def __init__(
        self, cluster: Cluster, plan: Plan, created: set[str], *, is_cut_off: bool
    ) -> None:
        """`created` gathers the statements that any of the restore's tables has run.

        The pipeline `is_cut_off` from a new cluster, whose addresses it learns only afterwards.
        """
        self._cluster, self._cql, self._plan = cluster, cluster.cql, plan
        self._target, self._created = plan.request.target, created
        self.warnings: list[str] = []
        self._replica = RestoredReplica(cluster, plan, self.warnings, is_cut_off=is_cut_off)
        # An attempt that gave the table back to its writers is part of the table's past.
        earlier = plan.interrupted
        self._continued = earlier if earlier and earlier.resumed_at is None else None
        self._id = self._continued.id if self._continued else new_id()
        self._discarded: tuple[tuple[Blob, ...], int] = (), 0
        self._safety_tags: dict[str, str] = {}
        if plan.resumes and plan.existing:
            self._emptied = plan.existing
        self._partitions_checked = 0
        self._gaps: SequenceGaps | None = None

    def draining(self) -> Iterator[Step]:
        if self._replica.has_log and not self._plan.filled:
            text = f"Wait for the pipeline to take the last changes of {self._target}"
            yield self._step(text, self._replica.drain)

    def replacing(self) -> Iterator[Step]:
        """First keep the way back, and write down what will be owed. Only then change anything."""
        plan, target = self._plan, self._target
        if plan.filled:
            self._record = plan.filled
            owed = table_state.describe_put_back(self._record.put_back)
            yield self._step(_as_sentence(owed), self._put_back)
            return
        yield self._step(
            f"Check that {target} has not been altered since this plan was made", self._check
        )
        if later := plan.point.later_writes:
            text = f"Export the {later:,} later write(s) that this discards"
            yield self._step(text, self._export)
        if plan.existing and not plan.resumes:
            snapshot = partial(self._take_safety_snapshot, plan.existing)
            yield self._step(f"Take a safety snapshot of {target}", snapshot)
        yield self._step("Record in the repository that the restore has begun", self._begin)
        for text, change in self._changes():
            yield self._step(text, partial(self._explaining_failure, change))

    def checking(self) -> Iterator[Step]:
        listed = self._cluster.settings.find_table(self._plan.request.source)
        if listed and (column := listed.sequence_column):
            yield self._step(f"Check {column} for gaps", partial(self._find_gaps, column))

    def finishing(self) -> Iterator[Step]:
        if self._replica.exists:
            yield self._step(f"Bring the replica of {self._target} in line", self._replica.realign)
        yield self._step("Record that it has finished", lambda _: self._save(finished_at=now()))

    def outcome(self) -> TableOutcome:
        return TableOutcome(
            later_writes=self._record.discarded_writes,
            partitions_checked=self._partitions_checked,
            safety_snapshots=self._record.safety_snapshots,
            way_back=self._way_back,
            sequence_gaps=self._gaps,
            undone=self._record.undone(),
        )

    @property
    def _way_back(self) -> str:
        return way_back.advice(self._record, self._cluster.repository.cluster)

    def _step(self, text: str, action: _Action) -> Step:
        return Step(text, action, self._target)

    def _emptying(self) -> Iterator[tuple[str, _Action]]:
        plan, target = self._plan, self._target
        kept = None if plan.schema.drops_table else plan.existing
        if plan.existing and not kept:
            text = _as_sentence(_describe_drop(plan, plan.existing))
            yield text, partial(self._drop, plan.existing)
        for name in plan.schema.dropped_types:
            yield f"Drop the type {spell(name)}, which has changed", partial(self._drop_type, name)
        if plan.schema.create:
            is_whole = target.keyspace not in plan.live.replication
            yield f"Create {target}{' and its keyspace' if is_whole else ''}", self._create
        if plan.existing or plan.request.in_place or self._replica.exists:
            yield _as_sentence(table_state.describe_strip(target, kept)), self._empty
        else:  # it is new, and nobody needs to hear that it was emptied
            yield "Switch tombstone collection off", self._open

    def _changes(self) -> Iterator[tuple[str, _Action]]:
        plan = self._plan
        if not plan.resumes:
            yield from self._emptying()
        if plan.loads_files:
            which = " that the last attempt did not" if plan.resumes else ""
            yield f"Load the files{which}{', and repair' if plan.needs_repair else ''}", self._load
            yield "Read rows back", self._read_back
        if events := plan.point.event_summary.events:
            for column in plan.guessed_columns:
                if column.name not in plan.definitions.wanted.table.columns:
                    yield f"Add the column {column.name}", partial(self._add_column, column)
            yield f"Replay {events:,} archived write(s)", self._replay
        erased = sum(map(len, plan.erasures))
        yield f"Delete what has been erased: {erased:,} key(s)", self._erase
        for name in plan.purged_columns:
            yield f"Empty the erased column {spell(name)}", partial(self._empty_column, name)
        if names := ", ".join(map(spell, plan.emptied_columns)):
            yield f"Add the column(s) that were left out, empty: {names}", self._add_left_out
        yield _as_sentence(table_state.describe_put_back(plan.put_back)), self._put_back

    def _explaining_failure(self, change: _Action, leader: Leader) -> None:
        try:
            change(leader)
        except MessinaError as error:
            rerun = self._record.completing_command(self._cluster.repository.cluster)
            hint = (
                f"{error.hint} {self._target} is partly restored, and `{rerun}` completes the"
                " restore."
            )
            raise type(error)(error.cause, f"{hint} {self._way_back}".strip()) from error

    def _check(self, _: Leader) -> None:
        if read_catalog(self._cql).tables.get(self._target.dotted) != self._plan.existing:
            raise MessinaError(f"{self._target} was altered during the download", "Run this again.")

    def _export(self, _: Leader) -> None:
        point = self._plan.point
        place = restores.discarded_objects(self._cluster.repository, self._target.dotted, self._id)
        self._discarded = discarded.export(point.index, point.later, place, new_id())

    def _take_safety_snapshot(self, table: CatalogTable, leader: Leader) -> None:
        order = TakeSnapshot(
            # A node takes one snapshot for each owner, and a run may restore several tables.
            owner=f"{leader.lock.record.id} {table.ref.name.dotted}",
            tag=f"before_restore_{now():%Y%m%dT%H%M%SZ}",
            tables=(table.ref,),
            views=table.views,
            check_files=False,
        )
        nodes = self._plan.live.nodes
        taken = leader.ask(dict.fromkeys(nodes, order)).from_all()
        self._safety_tags = {nodes[host].address: found["tag"] for host, found in taken.items()}

    def _begin(self, leader: Leader) -> None:
        plan, earlier = self._plan, self._plan.interrupted
        files, count = self._discarded
        first = self._continued
        self._record = RestoreRecord(
            id=self._id,
            backup=plan.manifest.id,
            source=plan.request.recorded_source,
            target=self._target.dotted,
            until=plan.request.until_text,
            arguments=plan.request.rerun(plan.manifest.id),
            reached=plan.point.reached,
            started_at=first.started_at if first else now(),
            put_back=plan.put_back,
            undone_truncations=(
                *(first.undone_truncations if first else ()),
                *(plan.point.undone_truncations if plan.request.in_place else ()),
            ),
            discarded=files,
            discarded_writes=count,
            # Only the first attempt saw the table as it was, unless someone has fixed it since.
            safety_snapshots=first.safety_snapshots if first else self._safety_tags,
            retry_snapshots=(self._safety_tags or first.retry_snapshots) if first else {},
            without_columns=plan.request.without_columns,
            loading=plan.resumes,
            replaced=first.replaced if first else plan.live.definition(self._target),
        )
        self._save()
        if earlier and not first:
            ended = earlier.model_copy(update={"finished_at": earlier.resumed_at})
            restores.save(self._cluster.repository, ended)
        if self._way_back:
            leader.tell(self._way_back)

    def _drop(self, table: CatalogTable, leader: Leader) -> None:
        views = table_state.view_names(self._cql, self._target)
        with automatic_snapshots.adopted(leader, self._plan.live.nodes, self._target, views):
            table_state.drop(self._cql, table)

    def _drop_type(self, name: str, _: Leader) -> None:
        if (
            statement := f"DROP TYPE {TableName(self._target.keyspace, name).cql}"
        ) not in self._created:
            self._cql.execute(statement)
            self._created.add(statement)

    def _create(self, _: Leader) -> None:
        for statement in self._plan.schema.create:
            if statement not in self._created:
                self._cql.execute(statement)
        self._created.update(self._plan.schema.create)

    def _read_table(self) -> CatalogTable:
        table = self._emptied = read_catalog(self._cql).tables[self._target.dotted]
        # A backup may have it in the table's definition alone.
        if table.rate_limit and self._plan.schema.create:
            owed = self._record.put_back.model_copy(update={"rate_limit": table.rate_limit})
            self._save(put_back=owed)
        return table

    def _open(self, _: Leader) -> None:
        table = self._read_table()
        table_state.open_for_loading(self._cql, table)
        self._save(loading=resuming.of_new(self._plan.live, table.ref))

    def _empty(self, leader: Leader) -> None:
        table = self._read_table()
        leader.tell(f"Emptying {self._target}")
        views = table_state.view_names(self._cql, self._target)
        with automatic_snapshots.adopted(leader, self._plan.live.nodes, self._target, views):
            table_state.strip(self._cql, table)
            self._replica.announce()
        # By the nodes' own clocks, which may put it outside the time that this restore undoes.
        found = resuming.observe(leader, self._cql, self._plan.live, table.ref)
        undone = (*self._record.undone_truncations, *found.truncations)
        self._save(undone_truncations=undone, loading=found)

    def _load(self, leader: Leader) -> None:
        assert self._record.loading
        filling.load(leader, self._plan, self._emptied, self.staged, self._record.loading.id)

    def _read_back(self, _: Leader) -> None:
        try:
            self._partitions_checked = filling.read_back(self._cql, self._plan, self._emptied)
        except DataError:
            self._save(loading=None)  # so that a rerun loads everything again
            raise

    def _add_column(self, column: Column, _: Leader) -> None:
        fixed = self._plan.shared_types
        self.warnings += columns.add_missing(self._cql, self._target, [column], fixed)

    def _replay(self, leader: Leader) -> None:
        self.warnings += filling.replay(leader, self._cql, self._plan)

    def _erase(self, _: Leader) -> None:
        """The register is read again, since a download and a load can take hours."""
        backups = self._plan.point.index.repository
        for register in read_erasures(self._cluster.repository, backups, self._plan.request):
            erasure.apply(self._cql, self._target, register)

    def _add_left_out(self, _: Leader) -> None:
        left_out_columns.add_again(self._cql, self._target, self._plan.emptied_columns)

    def _empty_column(self, column: str, _: Leader) -> None:
        erasure.empty_column(self._cql, self._target, column)

    def _put_back(self, leader: Leader) -> None:
        cql, target = self._cql, self._target
        self._save(resumed_at=self._record.resumed_at or now())
        made = [row.name for row in read_catalog(cql).tables[target.dotted].derived]
        self.warnings += table_state.put_back(cql, target, self._record.put_back, made)
        if views := table_state.view_names(cql, target):
            leader.tell(f"Building {', '.join(views)}")
            order = AwaitViews(keyspace=target.keyspace, views=views)
            leader.ask({min(self._plan.live.nodes): order}).from_all()
        if not cql.execute(f"SELECT * FROM {target.cql} LIMIT 1"):
            self.warnings.append(f"{target} is empty: no row was alive at that point.")

    def _find_gaps(self, column: str, leader: Leader) -> None:
        table = read_table(self._cql, self._target)
        if not sequences.can_have_gaps(table, column):
            self.warnings.append(
                f"{column} was not checked for gaps: its type is not a whole number."
            )
            return
        leader.tell(f"Checking {column} for gaps")
        self._gaps = sequences.find_gaps(RawSession(self._cql), table, column)
        if self._gaps.count:
            self.warnings.append(f"{table.name} has {self._gaps.count:,} gap(s) in {column}.")

    def _save(self, **changes: object) -> None:
        self._record = self._record.model_copy(update=changes)
        restores.save(self._cluster.repository, self._record)


def _as_sentence(clauses: Sequence[str]) -> str:
    text = f"{', '.join(clauses[:-1])}, and {clauses[-1]}" if clauses[1:] else clauses[0]
    return text[0].upper() + text[1:]


def _describe_drop(plan: Plan, table: CatalogTable) -> list[str]:
    wanted = plan.definitions.wanted.table.columns
    later = [spell(name) for name in table.columns if name not in wanted]
    return [
        *(f"drop the {row.type} {row.name}" for row in table.derived),
        f"drop {table.ref.name}, whose definition has changed since"
        + (f", with its later column(s) {', '.join(later)}" if later else ""),
    ]

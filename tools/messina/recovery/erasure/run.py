"""`messina erase`: check every key, delete at the source, and then erase and record each table."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

from messina.backup.cluster.run_record import Holder
from messina.backup.repository.documents import new_unique_id, now
from messina.clients.kafka.framing import partition_record_key
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.schema import NoSuchTableError, read_drop_times, read_table
from messina.config.settings import Settings, need
from messina.core.errors import SITE_TABLES, DataError, MessinaError
from messina.model import clock, key_text
from messina.model.erasure import ErasedKey, Erasure, Register, erased_key
from messina.model.key_text import Key
from messina.model.names import TableName, parse_identifier, spell
from messina.model.table import Table
from messina.pipeline import evolution
from messina.pipeline.history.erasure import Eraser, erasing
from messina.pipeline.state import catalog, erasures
from messina.pipeline.state.catalog import ReplicatedTable
from messina.recovery.erasure import copies, register, source
from messina.recovery.erasure.receipt import Receipt, describe
from messina.recovery.erasure.register import Registers
from messina.recovery.erasure.request import ErasureRequest, TypedKey

_MOST_NAMED = 5


@dataclass
class _Subject:
    """One table's part of the request."""

    table: Table
    entry: ReplicatedTable | None
    live: Table | None
    was_read: bool
    """ScyllaDB was asked, so with no `live` it has no such table."""
    keys: dict[source.Cells, str] = field(default_factory=dict)
    """Each with its place in the request."""
    at_source: set[source.Cells] = field(default_factory=set)

    def key(self, cells: source.Cells) -> Key:
        return dict(zip(self.table.primary_key, cells, strict=False))


def erase(settings: Settings, request: ErasureRequest, *, dry_run: bool) -> Receipt:
    if not dry_run and request.confirm != settings.cluster_name:
        raise MessinaError(
            "Erasing cannot be undone, and needs the cluster's name",
            f"See what would be erased with --dry-run, then add --confirm {settings.cluster_name}.",
        )
    if request.column and request.at_source:
        raise MessinaError(
            "--source deletes rows, not a column",
            "Drop the column in ScyllaDB with ALTER TABLE first, and leave out --source.",
        )
    holder, cluster = Holder.this_process(), settings.cluster_name
    receipt = Receipt(
        new_unique_id(), cluster, now(), holder.user, holder.host, request.reason, dry_run
    )
    with register.opened(settings) as registers, ExitStack() as stack:
        cql = None
        try:
            cql = stack.enter_context(Cql(need(settings.scylla, "scylla")))
        except MessinaError as error:
            if request.at_source or not registers.db:
                raise
            receipt.not_searched.append(f"ScyllaDB. {error.cause}")
        _Run(registers, cql, request, receipt).run()
    return receipt


class _Run:
    def __init__(
        self, registers: Registers, cql: Cql | None, request: ErasureRequest, receipt: Receipt
    ) -> None:
        self._registers, self._cql, self._request, self._receipt = registers, cql, request, receipt
        self._hash_key, self._known = registers.hash_key, registers.read()
        # Before the source is asked: what is written after that is new data.
        self._through = max(clock.now(), cql.clock.now() if cql else 0)

    def run(self) -> None:
        registers, receipt = self._registers, self._receipt
        subjects = [self._subject(name, keys) for name, keys in self._request.keys.items()]
        if self._cql:
            self._clear_the_source(self._cql, subjects)
        if not receipt.dry_run:
            registers.synchronise()
        for subject in subjects:
            self._erase(subject)
        try:
            if not receipt.dry_run:
                registers.update_second_copy()
        except MessinaError as error:
            receipt.warnings.append(
                f"The second copy lacks this erasure until you run `messina backup copy`. {error}"
            )
        entries = [subject.entry for subject in subjects if subject.entry]
        receipt.copies = copies.find(registers.settings, self._cql, [*self._request.keys], entries)

    def _subject(self, name: TableName, keys: Sequence[TypedKey]) -> _Subject:
        """By the catalog and the source, so the table need not be in the list any more."""
        db, live = self._registers.db, None
        entry = catalog.find(db, name) if db else None
        with suppress(NoSuchTableError):
            live = read_table(self._cql, name) if self._cql else None
        if not (table := entry.table if entry else live):
            raise MessinaError(
                f"Found no table {name} in ScyllaDB or in PostgreSQL",
                "Check the spelling. If only a backup has the table, create it again, empty, and"
                " run this again.",
            )
        # Under another hash key, this would add entries that no restore could use with the others.
        Register([e for e in self._known if e.table == name.dotted], self._hash_key)
        subject = _Subject(table, entry, live, was_read=bool(self._cql))
        if live and evolution.has_another_key(table, live):
            self._receipt.not_searched.append(f"{name} in ScyllaDB, which has another key")
            subject.live, subject.was_read = None, False
        for typed in keys:
            try:
                key = key_text.parse(table, typed.words)
                key_text.row_key_prefix(table, key)
            except MessinaError as error:
                raise MessinaError(f"{error.cause}, in {typed.place}", error.hint) from None
            subject.keys.setdefault(tuple(key.values()), typed.place)
        return subject

    def _clear_the_source(self, cql: Cql, subjects: list[_Subject]) -> None:
        session = RawSession(cql)

        def look() -> dict[int, set[source.Cells]]:
            lives = ((n, s.live, [*s.keys]) for n, s in enumerate(subjects) if s.live)
            return {n: source.present(session, live, keys) for n, live, keys in lives}

        left = look()
        hint = "Delete the rows in ScyllaDB first, or add --source. Nothing was erased."
        if self._request.at_source:
            for n, keys in left.items():
                subjects[n].at_source = keys
                self._receipt.deleted_at_source += len(keys)
            if self._receipt.dry_run:
                return
            for subject in subjects:
                if subject.live:
                    source.delete(
                        cql, subject.live, dict.fromkeys(subject.at_source, self._through)
                    )
            left = look()
            hint = (
                "The key was written again, or has a timestamp in the future. Stop its writers,"
                " and run this again."
            )
        if places := [p for n in left for key, p in subjects[n].keys.items() if key in left[n]]:
            more = f", and {len(places) - _MOST_NAMED:,} more" if places[_MOST_NAMED:] else ""
            raise DataError(f"ScyllaDB still has {', '.join(places[:_MOST_NAMED])}{more}", hint)

    def _erase(self, subject: _Subject) -> None:
        db, receipt = self._registers.db, self._receipt
        with ExitStack() as stack:
            if db:
                stack.enter_context(db.transaction(force_rollback=receipt.dry_run))
            eraser = None
            if db and subject.entry:
                eraser = stack.enter_context(erasing(db, subject.table.name))
            erasure = self._remove(subject, eraser)
            if eraser:
                eraser.record(erasure)
            elif db:
                erasures.record(db, erasure)
            # Before the commit: PostgreSQL is brought in line with the repository, if that fails.
            if not receipt.dry_run:
                self._registers.save(erasure)
        receipt.tables[str(subject.table.name)] = describe(erasure)
        if eraser:
            receipt.add_rows(eraser.removed)
            receipt.not_searched += [f"{t}, which has another key" for t in eraser.not_searched]
            if not receipt.dry_run:
                eraser.vacuum()

    def _remove(self, subject: _Subject, eraser: Eraser | None) -> Erasure:
        r, name = self._receipt, subject.table.name.dotted
        erasure = Erasure(name, r.id, r.erased_at, r.operator, r.host, r.reason, self._hash_key.id)
        if self._request.column:
            column, dropped_at = self._purge(subject, eraser, self._request.column)
            return replace(erasure, column=column, dropped_at=dropped_at)
        earlier = (key for known in self._known if known.table == name for key in known.keys)
        had = {key.digest for key in earlier if key.was_found}
        # A key that lies under another goes first, or it would seem that nothing had it.
        keys = sorted(subject.keys, key=len, reverse=True)
        return replace(erasure, keys=tuple(self._erase_key(subject, eraser, k, had) for k in keys))

    def _erase_key(
        self, subject: _Subject, eraser: Eraser | None, cells: source.Cells, had: set[str]
    ) -> ErasedKey:
        table, key = subject.table, subject.key(cells)
        prefix = key_text.row_key_prefix(table, key)
        newest = eraser.newest_write(key) if eraser else None
        signs = (
            eraser and eraser.erase_key(key),
            newest is not None,
            cells in subject.at_source,
            self._hash_key.hash(prefix) in had,
        )
        if not any(signs):
            self._receipt.not_found.append(subject.keys[cells])
        partition = [column.codec.read(key[column]) for column in table.partition_key]
        through = max(self._through, newest or 0)
        record_key = partition_record_key(partition)
        return erased_key(self._hash_key, prefix, record_key, through, was_found=any(signs))

    def _purge(
        self, subject: _Subject, eraser: Eraser | None, typed: str
    ) -> tuple[str, int | None]:
        """Return the column's name, and when the source dropped it."""
        name, live = subject.table.name, subject.live
        drops = read_drop_times(self._cql, name) if self._cql and live else {}
        at_source = {column.name for column in live.columns} if live else set()
        replicated = {column.name for column in eraser.entry.current_columns} if eraser else set()

        def is_known(column: str) -> bool:
            had = {*drops, *at_source, *replicated}
            return column in had or bool(eraser and eraser.has_column(column))

        if not is_known(column := typed if is_known(typed) else parse_identifier(typed)):
            raise MessinaError(f"{name} never had a column {typed}", "Correct --column.")
        is_gone = subject.was_read and column not in at_source
        is_excluded = eraser and eraser.has_column(column) and column not in replicated
        if not (is_gone or is_excluded):
            raise MessinaError(
                f"{name} still has the column {spell(column)}",
                f"Drop the column at the source, or exclude it and run {SITE_TABLES}.",
            )
        if eraser:
            eraser.purge_column(column)
        # A column that went with its table has no time of its own.
        return column, drops.get(column, self._through) if is_gone else None

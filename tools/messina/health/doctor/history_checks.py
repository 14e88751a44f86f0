"""The checks of one table's replica and history. They change nothing."""

from collections.abc import Callable, Iterator

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import commas, identifier
from messina.health.doctor.check import Check, judge
from messina.model.names import TableName
from messina.pipeline.history import seal_check
from messina.pipeline.history.mending import missing_supports, present_versions
from messina.pipeline.schema import column_list, equality, layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import catalog, history, seals

_EXAMPLES = 5
_IS_TABLE = "SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = to_regclass($1)"


def check(db: Connection, name: TableName, *, deep: bool, is_routine: bool = False) -> list[Check]:
    """Without `deep`, it reads no more than a row of each table.

    A routine check does not take it for damage that history is being filled.
    """
    tables = layout.shown_tables(catalog.read(db, name).table)
    present = [table for table in tables if value(db, _IS_TABLE, table)]
    with db.transaction():
        # Promote commits replica, history and their count together, so it need not stop.
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        db.execute("SET LOCAL statement_timeout = '12h'")
        db.execute("SET LOCAL search_path = pg_catalog")  # so that no function is a stand-in
        if present:  # in a migration's order, and before the snapshot, which a rewrite would empty
            db.execute(f"LOCK {commas(present)} IN ACCESS SHARE MODE")
        return list(_Inspection(db, name).checks(deep=deep, is_routine=is_routine))


class _Inspection:
    def __init__(self, db: Connection, name: TableName) -> None:
        self._db = db
        self._name = name
        self._entry = catalog.read(db, name)
        self._targets = layout.targets(self._entry.table)

    def checks(self, *, deep: bool, is_routine: bool) -> Iterator[Check]:
        mend = f"`messina mend {self._name}`"
        restore = f"Put the table back from a backup of PostgreSQL, or accept the loss with {mend}."
        for name, look, fix in (
            ("tables exist", self._missing_tables, restore),
            ("columns", self._drift, "Undo that change to the columns by hand, in PostgreSQL."),
        ):
            yield (found := self._check(name, look, fix))
            if not found.ok:
                return  # the rest would fail on it
        yield self._check("seal", self._edits if deep else self._forgery, restore)
        if not self._entry.keeps_history:
            return
        yield self._check("history's structure", self._missing_supports, f"Run {mend}.")
        yield self._check("versions kept", self._count if deep else self._emptied, restore)
        if deep:
            fix = f"Put back any versions that were deleted, and then run {mend}."
            yield self._check("no overlaps", lambda: self._breaks(overlaps=True), fix)
            yield self._check("no gaps", lambda: self._breaks(overlaps=False), fix)
        if deep and not (is_routine and history.is_filling(self._db, self._name)):
            fix = (
                "If someone put rows into the replica by hand, move them to another table. Then"
                f" run {mend}."
            )
            yield self._check("replica agrees", self._disagreements, fix)

    def _check(self, name: str, look: Callable[[], Iterator[str]], fix: str) -> Check:
        return judge(name, self._name, "; ".join(look()), fix)

    def _missing_tables(self) -> Iterator[str]:
        for relation in layout.relations(self._entry.table):
            if not (found := value(self._db, _IS_TABLE, relation)):
                yield f"{relation} {'is gone' if found is None else 'is no longer a table'}"

    def _drift(self) -> Iterator[str]:
        if drift := column_list.find_drift(self._db, self._name):
            yield drift

    def _forgery(self) -> Iterator[str]:
        if breach := seal_check.of_seal(self._db, self._entry.table):
            yield str(breach)

    def _edits(self) -> Iterator[str]:
        db, table = self._db, self._entry.table
        if (seal := seals.read(db, self._name)) and seal.basis == "unsealed":
            yield "it has no seal yet; messina-promote makes one when it starts after an upgrade"
        elif breach := seal_check.of_versions(db, table, seals.measure(db, table)):
            yield str(breach)

    def _missing_supports(self) -> Iterator[str]:
        for target in self._targets:
            if missing := [support.what for support in missing_supports(self._db, target)]:
                yield f"{target.history} was replaced or altered: it lacks {', '.join(missing)}"

    def _emptied(self) -> Iterator[str]:
        any_row = " OR ".join(f"EXISTS (SELECT FROM {target.history})" for target in self._targets)
        written = history.counted_versions(self._db, self._name)
        if written > 0 and not value(self._db, f"SELECT {any_row}"):
            yield f"history was emptied: it should have {written:,} versions"

    def _count(self) -> Iterator[str]:
        written = history.counted_versions(self._db, self._name)
        if (found := present_versions(self._db, self._targets)) != written:
            yield f"history has {found:,} versions, and should have {written:,}"

    def _breaks(self, *, overlaps: bool) -> Iterator[str]:
        wrong = (
            "coalesce(_valid_to, 'infinity') > \"$next\" OR _valid_to <= _valid_from"
            if overlaps
            else "_valid_to < coalesce(\"$next\", 'infinity')"
        )
        for target in self._targets:
            identity = commas(target.identity)
            versions = f"""(
                SELECT {identity}, _valid_from, _valid_to,
                    lead(_valid_from) OVER (PARTITION BY {identity} ORDER BY _valid_from) AS "$next"
                FROM {target.history}
            ) AS version WHERE {wrong}"""
            what = "overlap the next" if overlaps else "end with no other beginning"
            yield from self._report(target, versions, f"versions in {target.history} {what}")

    def _disagreements(self) -> Iterator[str]:
        if history.is_filling(self._db, self._name):
            yield "history is still being filled; `messina wait` tells when that is done"
            return
        for target in self._targets:
            sides = ([f"{side}.{n}" for n in target.values] for side in ("version", "replica"))
            rows = f"""(
                SELECT *, true AS "$here" FROM {target.history}
                WHERE _valid_to IS NULL AND NOT _deleted
            ) AS version FULL JOIN (SELECT *, true AS "$here" FROM {target.replica}) AS replica
            USING ({commas(target.identity)})
            WHERE version."$here" IS NULL OR replica."$here" IS NULL
                OR NOT {equality.same_values(target, *sides)}"""
            yield from self._report(target, rows, f"rows of {target.replica} differ from history")

    def _report(self, target: Target, rows: str, what: str) -> Iterator[str]:
        key = commas(identifier(column.name) for column in target.shape.key)
        found = self._db.execute(
            f"SELECT count(*) OVER (), ROW({key})::text FROM {rows} LIMIT {_EXAMPLES}"
        ).fetchall()
        if found:
            yield (
                f"{found[0][0]:,} {what}, such as at the key(s)"
                f" {', '.join(key for _, key in found)}"
            )

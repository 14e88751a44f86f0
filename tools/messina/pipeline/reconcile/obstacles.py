"""What another tool's table cannot take, found before anything is written.

PostgreSQL is asked to plan each kind of write. That checks privileges, views and generated
columns as the write itself would, and runs nothing.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import errors

from messina.clients.postgres.connection import Connection, reason, value
from messina.clients.postgres.sql import commas, identifier
from messina.core.errors import InconclusiveError
from messina.model.names import spell
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.reconcile.soft_delete import SoftDelete, usual_columns

_Plan = dict[str, Any]

_NOT_THE_WRITES_FAULT = ("08", "25", "40", "53", "55P03", "57", "58", "XX")
_COMPUTED = (errors.GeneratedAlways, errors.FeatureNotSupported)
_NOT_UPDATABLE = (errors.ObjectNotInPrerequisiteState, errors.FeatureNotSupported)
_NULL = re.compile(r"\(*NULL::.*")
_NEXT_VALUE = re.compile(r"nextval\('((?:[^']|'')+)'::regclass\)")
_BEFORE_EACH_INSERT = 7  # bits of pg_trigger.tgtype


def is_refusal(error: psycopg.Error) -> bool:
    """Whether the same write would fail again."""
    return bool(error.sqlstate) and not str(error.sqlstate).startswith(_NOT_THE_WRITES_FAULT)


@dataclass
class Obstacles:
    """Each as a sentence that names the next step."""

    insert: str | None = None
    update: dict[int, str] = field(default_factory=dict)
    """By the column's place."""
    delete: str | None = None
    """Or set the mark, in a table of soft deletes."""
    computed: set[int] = field(default_factory=set)
    """The places that PostgreSQL fills in itself."""
    collision: str | None = None
    """Why an insert may meet a row that the comparison took for another, or did not see."""

    on_conflict: str = ""
    """Ends an insert. It reaches a marked row that a view hides, as no UPDATE can."""

    def ahead_of(self, findings: Collection[str], places: Collection[int]) -> list[str]:
        found = [self.insert, self.collision] if "missing" in findings else []
        found += [self.update.get(place) for place in sorted(places)]
        found += [self.delete] if "extra" in findings else []
        return list(dict.fromkeys(filter(None, found)))


@dataclass(frozen=True)
class Survey:
    db: Connection
    mirror: Mirror
    mark: SoftDelete | None
    may_have_mark: bool
    """False if the user has said that there is none."""

    def find(self) -> Obstacles:
        found = Obstacles()
        try:
            with self.db.transaction():
                self.db.execute("SET LOCAL lock_timeout = '2s'")
                self._inserts(found)
                self._updates(found)
                self._deletes(found)
        except errors.LockNotAvailable as error:
            raise InconclusiveError(
                f"Another session has locked {self.mirror.relation} against writes",
                "Try again when that session has released its lock.",
            ) from error
        return found

    def _plan(self, statement: str) -> _Plan | psycopg.Error:
        try:
            with self.db.transaction():
                plans = value(self.db, f"EXPLAIN (VERBOSE, FORMAT JSON) {statement}")
        except psycopg.Error as error:
            if not is_refusal(error):
                raise
            return error
        return next((plan["Plan"] for plan in plans if isinstance(plan, dict)), {})

    def _refusals(
        self, statement: Callable[[Sequence[int]], str], places: Sequence[int]
    ) -> dict[int, psycopg.Error]:
        if not places or isinstance(self._plan(statement(places)), dict):
            return {}
        plans = {place: self._plan(statement([place])) for place in places}
        return {place: plan for place, plan in plans.items() if isinstance(plan, psycopg.Error)}

    def _name(self, place: int) -> str:
        return self.mirror.columns[place].place.name

    @property
    def _wanted(self) -> str:
        return self.mirror.as_records("'[]'", len(self.mirror.columns))

    def _inserts(self, found: Obstacles) -> None:
        places = range(len(self.mirror.columns))
        refused = self._refusals(lambda some: insertion(self.mirror, None, some, "'[]'"), places)
        if len(refused) < len(places):
            found.computed = {n for n, error in refused.items() if isinstance(error, _COMPUTED)}
        given = [place for place in places if place not in found.computed]
        plan = self._plan(insertion(self.mirror, self.mark, given, "'[]'"))
        doing = f"insert into {self.mirror.relation}"
        if isinstance(plan, psycopg.Error):
            found.insert = self._refused(doing, "INSERT", plan)
        elif why := self._is_ours(plan) or self._unfilled(plan):
            found.insert = f"Repair cannot {doing}: {why}"
        else:
            if (hidden := self._hides_rows(plan)) and self.mark:
                found.on_conflict = self._unmarking(self.mark, given)
            found.collision = (not found.on_conflict and hidden) or self._merges_keys(plan)

    def _unmarking(self, mark: SoftDelete, places: Sequence[int]) -> str:
        """Nothing, if the table has no unique index on the key."""
        key = commas(identifier(stored.place.name) for stored in self.mirror.key)
        changes = commas(f"{n} = excluded.{n}" for n in map(identifier, map(self._name, places)))
        clause = (
            f" ON CONFLICT ({key}) DO UPDATE SET {changes}, {mark.set_to(mark.live)}"
            f" WHERE {mark.is_set}"
        )
        statement = insertion(self.mirror, mark, places, "'[]'") + clause
        return clause if isinstance(self._plan(statement), dict) else ""

    def _updates(self, found: Obstacles) -> None:
        def statement(some: Sequence[int]) -> str:
            changes = commas(f"{identifier(self._name(n))} = wanted.c{n}" for n in some)
            return f"UPDATE {self.mirror.relation} AS mirror SET {changes} FROM {self._wanted}"

        places = [n for n in range(len(self.mirror.columns)) if n not in found.computed]
        refused, relation = self._refusals(statement, places), self.mirror.relation
        for place, error in refused.items():
            which = "" if len(refused) == len(places) else f"{spell(self._name(place))} in "
            found.update[place] = self._refused(f"update {which}{relation}", "UPDATE", error)
        if not refused and (why := self._is_ours(self._plan(statement(places)))):
            found.update = dict.fromkeys(places, f"Repair cannot update {relation}: {why}")
        for place in found.computed:
            found.update[place] = (
                f"Repair cannot set {spell(self._name(place))} in {relation}: PostgreSQL computes"
                " it. If it still differs once the other columns are right, correct its"
                " definition, or leave it out with --ignore."
            )

    def _deletes(self, found: Obstacles) -> None:
        relation, mark = self.mirror.relation, self.mark
        doing = f"mark rows of {relation} as deleted" if mark else f"delete from {relation}"
        plan = self._plan(removal(self.mirror, mark, "true"))
        if isinstance(plan, psycopg.Error):
            found.delete = self._refused(doing, "UPDATE" if mark else "DELETE", plan)
        elif why := self._is_ours(plan):
            found.delete = f"Repair cannot {doing}: {why}"
        elif plan.get("Operation") == "Delete" and (why := self._hides_rows(plan)):
            found.delete = f"Repair does not {doing}, since the row would go for good. {why}"

    def _refused(self, doing: str, privilege: str, error: psycopg.Error) -> str:
        hint = "Change the table, or have the other tool write the row again."
        if isinstance(error, errors.InsufficientPrivilege):
            hint = f"Grant this login {privilege} on it."
        elif isinstance(error, errors.WrongObjectType):
            hint = "Repair the table that it is made from, and then refresh it."
        elif isinstance(error, errors.GeneratedAlways):
            hint = "Make it GENERATED BY DEFAULT, or leave it out with --ignore."
        elif isinstance(error, _NOT_UPDATABLE) and not self.mirror.has_pages:
            hint = "Name the table behind it with --against, or give it INSTEAD OF triggers."
        return f"Repair cannot {doing}: {reason(error)}. {hint}"

    def _is_ours(self, plan: _Plan | psycopg.Error) -> str | None:
        table = _written(plan) if isinstance(plan, dict) else None
        if owner := table and filled_from(self.db, table):
            return f"it shows what Messina has copied from {owner}. Leave out --against."
        return None

    def _unfilled(self, plan: _Plan) -> str | None:
        """The plan has a value for each column of the table, whatever view it came through."""
        rows = [p for p in plan.get("Plans", ()) if p["Parent Relationship"] == "Outer"]
        values = rows[0].get("Output", ()) if rows else ()
        columns = self.db.execute(
            f"""SELECT attname, (attnotnull OR typnotnull) AND attgenerated = '' AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = attrelid AND tgenabled IN ('O', 'A')
                    AND tgtype & {_BEFORE_EACH_INSERT} = {_BEFORE_EACH_INSERT}
            ) FROM pg_attribute LEFT JOIN pg_type ON oid = atttypid
            WHERE attrelid = to_regclass($1) AND attnum > 0 ORDER BY attnum""",
            [_written(plan)],
        ).fetchall()
        if plan.get("Operation") != "Insert" or len(values) != len(columns):
            return None
        pairs = zip(columns, values, strict=True)
        if empty := [name for (name, needed), v in pairs if needed and _NULL.fullmatch(v)]:
            return (
                f"it has no value for {', '.join(empty)}, and the table has NOT NULL and no"
                " default there. Add a default."
            )
        for sequence in (s.replace("''", "'") for v in values for s in _NEXT_VALUE.findall(v)):
            if not value(self.db, "SELECT has_sequence_privilege($1, 'USAGE, UPDATE')", sequence):
                return (
                    f"a default comes from the sequence {sequence}. Grant this login USAGE on it."
                )
        return None

    def _hides_rows(self, plan: _Plan) -> str | None:
        """Of a view that PostgreSQL writes through, to a table that may keep its deleted rows."""
        relation, table = self.mirror.relation, _written(plan)
        if not self.may_have_mark or not table or self.mirror.has_pages:
            return None
        ((table, is_itself, columns, filters),) = self.db.execute(
            r"""WITH RECURSIVE views(member) AS (
                SELECT $1::regclass::oid
                UNION SELECT refobjid FROM views JOIN pg_rewrite ON ev_class = member
                JOIN pg_depend ON (classid, objid) = ('pg_rewrite'::regclass, pg_rewrite.oid)
                    AND refclassid = 'pg_class'::regclass
            )
            SELECT (pg_identify_object('pg_class'::regclass, $2::regclass, 0)).identity,
                $2::regclass = $1::regclass,
                ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = $2::regclass),
                EXISTS (SELECT FROM views WHERE pg_get_viewdef(member) ~ '\mWHERE\M')""",
            [relation, table],
        )
        others = set(columns) - {stored.place.name for stored in self.mirror.columns}
        if is_itself or not (filters or (usual_columns(others) and not self.mark)):
            return None
        return (
            f"The view {relation} may hide that {table} keeps its deleted rows. Reconcile and"
            f" repair with --against {table} --soft-delete COLUMN. If it keeps none, give"
            " --soft-delete none."
        )

    def _merges_keys(self, plan: _Plan) -> str | None:
        relation, key = self.mirror.relation, self.mirror.key
        hint = "Repair cannot insert a row whose key it takes for another row's."
        if loose := [spell(stored.place.name) for stored in key if stored.merges_keys]:
            return f"The type of {loose[0]} in {relation} can make two keys equal. {hint}"
        coarser = value(
            self.db,
            """SELECT indexrelid::regclass::text FROM pg_index, LATERAL (
                SELECT ARRAY(
                    SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid
                        AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
                ) AS names
            ) AS plain
            WHERE indrelid = to_regclass($1) AND indisunique AND names <@ $2 AND NOT names @> $2""",
            _written(plan),
            [stored.place.name for stored in key],
        )
        return coarser and f"The unique index {coarser} has less than the source's key. {hint}"


def _written(plan: _Plan) -> str | None:
    return identifier(plan["Schema"], plan["Relation Name"]) if "Relation Name" in plan else None


def filled_from(db: Connection, relation: str) -> str | None:
    """The source's table, if this one is Messina's own."""
    ours = """SELECT table_name FROM cdc_metadata.layer_columns
        WHERE parse_ident(relation) = parse_ident($1)"""
    owner: str | None = value(db, ours, relation)
    return owner


def insertion(mirror: Mirror, mark: SoftDelete | None, places: Sequence[int], spelt: str) -> str:
    names = [mirror.columns[place].place.name for place in places]
    values = [f"wanted.c{place}" for place in places]
    if mark:
        names, values = [*names, mark.column], [*values, mark.live]
    return (
        f"INSERT INTO {mirror.relation} AS mirror ({commas(map(identifier, names))})"
        f" OVERRIDING SYSTEM VALUE SELECT {commas(values)}"
        f" FROM {mirror.as_records(spelt, len(mirror.columns))}"
    )


def removal(mirror: Mirror, mark: SoftDelete | None, which: str) -> str:
    if mark:
        return f"UPDATE {mirror.relation} AS mirror SET {mark.set_to(mark.deleted)} WHERE {which}"
    return f"DELETE FROM {mirror.relation} AS mirror WHERE {which}"

"""Letting each reader read its tables, and taking back what it was given and no longer has.

It takes only the database's owner, so it also works on a server that is somebody else's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import identifier
from messina.config.readers import Reader
from messina.core.errors import SITE, MessinaError
from messina.core.spelling import did_you_mean
from messina.model.patterns import is_pattern
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, migrate, reading
from messina.provision.change import Change


class _Grant(NamedTuple):
    """On a schema, or on the database if `schema` is empty."""

    reader: str
    privilege: str
    schema: str = ""

    def on(self, db: Connection) -> tuple[str, str]:
        return ("SCHEMA", self.schema) if self.schema else ("DATABASE", db.info.dbname)

    def what(self, db: Connection) -> str:
        kind, name = self.on(db)
        return f"{self.privilege} ON {kind} {identifier(name)}"

    def is_held(self, db: Connection) -> bool:
        """A role that is yet to be made has what everyone has."""
        role = self.reader if _exists(db, self.reader) else "public"
        if not self.schema:
            test = "SELECT has_database_privilege($1::name, current_database(), $2)"
            return bool(value(db, test, role, self.privilege))
        test = "SELECT has_schema_privilege($1::name, to_regnamespace($2), $3)"
        return bool(value(db, test, role, identifier(self.schema), self.privilege))


def _exists(db: Connection, role: str) -> bool:
    return bool(value(db, "SELECT to_regrole($1)", identifier(role)))


class _Plan:
    """For the diff: by reader, what it loses and what it gains."""

    def __init__(self) -> None:
        self.lost: defaultdict[str, list[str]] = defaultdict(list)
        self.gained: defaultdict[str, list[str]] = defaultdict(list)


def ensure(
    db: Connection, readers: Sequence[Reader], warn: Callable[[str], None], *, check: bool
) -> Change:
    """A check comes before the run that would make the roles and the tables, so it refuses less."""
    if check and not migrate.is_current(db):
        return Change({}, {reader.name: list(reader.tables) for reader in readers})
    migrate.require_current(db)
    tables, plan = [entry.table for entry in catalog.read_all(db)], _Plan()
    for reader in readers:
        _check_own_schema(reader, tables)
        _check_patterns(reader, tables, warn, check=check)
        if not check:
            _require_role(db, reader)
    wanted = {grant for reader in readers for grant in _basic_grants(reader)}
    for table in tables:
        roles = {r.name for r in readers if r.patterns.chooses(table.name.dotted)}
        if _plan_table(db, table, roles, plan) and not check:
            with db.transaction():
                catalog.lock(db, table.name)
                reading.set_readers(db, catalog.read(db, table.name).table, roles)
        schemas = {readable.schema for readable in reading.readables(db, table)} if roles else ()
        wanted |= {_Grant(role, "USAGE", schema) for role in roles for schema in schemas}
        for name in reading.taken_names(db, table):
            warn(
                f"Messina cannot make {name}, since that name is taken. Rename the object that has"
                " the name."
            )
    with db.transaction():
        _converge(db, wanted, plan, check=check)
    return Change(dict(plan.lost), dict(plan.gained))


def _check_own_schema(reader: Reader, tables: Iterable[Table]) -> None:
    """A reader that could create there could take a name that a table is going to need."""
    for table in tables:
        if reader.own_schema in layout.schemas(table):
            raise MessinaError(
                f"The schema {reader.own_schema} has the tables of {table.name}",
                f"Give the reader {reader.name} another `schema`.",
            )


def _check_patterns(
    reader: Reader, tables: Iterable[Table], warn: Callable[[str], None], *, check: bool
) -> None:
    replicated = [table.name for table in tables]
    names = [name.dotted for name in replicated]
    for pattern in reader.patterns.unmatched(names):
        spelling = pattern.removeprefix("!")
        meant = reader.patterns.misspelling_of(pattern, replicated)
        guesses = f" (did you mean {meant}?)" if meant else did_you_mean(spelling, names)
        problem = f"The reader {reader.name} has {pattern}, which no replicated table matches"
        # A misspelt exclusion would open the table that it was meant to hide.
        excludes_a_name = pattern != spelling and not is_pattern(spelling)
        if (meant or excludes_a_name) and not check:
            raise MessinaError(
                problem + guesses, "Correct the exclusion, or take it out of messina_readers."
            )
        warn(problem + guesses)


def _require_role(db: Connection, reader: Reader) -> None:
    if not _exists(db, reader.name):
        make = f"CREATE ROLE {identifier(reader.name)} LOGIN PASSWORD '...'"
        raise MessinaError(
            f"PostgreSQL has no role {reader.name}",
            f"Run {SITE}, which makes the role."
            if reader.password
            else f"Messina makes only a reader that has a password. Ask for: {make}",
        )
    if reader.name == value(db, "SELECT current_user"):
        raise MessinaError(
            f"{reader.name} is the pipeline's own login", "Take that reader out of messina_readers."
        )


def _basic_grants(reader: Reader) -> Iterable[_Grant]:
    yield _Grant(reader.name, "CONNECT")
    yield _Grant(reader.name, "USAGE", "cdc_metadata")
    if reader.own_schema:
        yield _Grant(reader.name, "TEMPORARY")
        yield from (_Grant(reader.name, right, reader.own_schema) for right in ("USAGE", "CREATE"))


def _plan_table(db: Connection, table: Table, roles: set[str], plan: _Plan) -> bool:
    """Return whether anything has to change."""
    name, known = str(table.name), reading.readers(db, table.name)
    holders = [readable.holders for readable in reading.readables(db, table)] if roles else []
    lacking, leaving = roles - known.intersection(*holders), known - roles
    for role in sorted(lacking):
        plan.gained[role].append(name)
    for role in sorted(leaving):
        plan.lost[role].append(name)
    if is_incomplete := bool(reading.pending(db, table)):
        plan.gained["views and functions"].append(name)
    return is_incomplete or bool(lacking or leaving)


def _converge(db: Connection, wanted: set[_Grant], plan: _Plan, *, check: bool) -> None:
    given = {_Grant(*found) for found in db.execute("TABLE cdc_metadata.reader_grants")}
    for grant in sorted(given - wanted):
        plan.lost[grant.reader].append(grant.what(db))
        if not check:
            _revoke(db, grant)
    for grant in sorted(wanted):
        if not grant.is_held(db):
            plan.gained[grant.reader].append(grant.what(db))
            if not check:
                _give(db, grant)


def _revoke(db: Connection, grant: _Grant) -> None:
    if _exists(db, grant.reader) and grant.is_held(db):
        db.execute(f"REVOKE {grant.what(db)} FROM {identifier(grant.reader)}")
    its = "(reader, privilege, schema_name) = ($1, $2, $3)"
    db.execute(f"DELETE FROM cdc_metadata.reader_grants WHERE {its}", grant)


def _give(db: Connection, grant: _Grant) -> None:
    statement = f"GRANT {grant.what(db)} TO {identifier(grant.reader)}"
    if grant.schema:
        db.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(grant.schema)}")
    # Without the right to grant, GRANT may only warn.
    kind, name = grant.on(db)
    may = f"SELECT has_{kind}_privilege($1::text, $2::text || ' WITH GRANT OPTION')"
    if not value(db, may, name, grant.privilege):
        raise MessinaError(
            f"The pipeline's login may not give {grant.reader} {grant.what(db)}",
            f"Have the owner run: {statement}",
        )
    db.execute(statement)
    noted = "INSERT INTO cdc_metadata.reader_grants VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
    db.execute(noted, grant)

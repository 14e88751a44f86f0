"""The columns of a PostgreSQL table or view, with the types under their domains."""

from dataclasses import dataclass

import psycopg

from messina.clients.postgres.connection import Connection, reason, value
from messina.core.errors import MessinaError

INTEGERS = ("int2", "int4", "int8")
NUMBERS = (*INTEGERS, "numeric", "float4", "float8")
JSONS = ("json", "jsonb")

_ATTRIBUTES = """SELECT attnum, attname, atttypid, atttypmod, attcollation FROM pg_attribute
    WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped"""
_ELEMENT = "SELECT 0, ''::name, $1::oid, $2::integer, $3::oid"


@dataclass(frozen=True)
class PostgresColumn:
    """Or a composite's field, or an array's element."""

    name: str
    sql_type: str
    """Without a length or precision, so that a cast to it cuts nothing off."""
    base: str
    """The `typname` under any domain."""
    category: str
    modifier: int = -1
    """Its `typmod`, which for a time is the digits of a second."""
    folds_text: bool = False
    """Its collation holds different texts equal."""
    parts: tuple["PostgresColumn", ...] = ()

    @property
    def is_text(self) -> bool:
        return self.category in "SE"


def postgres_columns(db: Connection, relation: str) -> dict[str, PostgresColumn]:
    """From here on, `db` fails where row security would hide a row."""
    found = db.execute(
        "SELECT oid, relkind FROM pg_class WHERE oid = to_regclass($1)", [relation]
    ).fetchone()
    if not found or found[1] not in "rpmvf":
        raise MessinaError(
            f"{relation} is not a table" if found else f"PostgreSQL has no table {relation}",
            "Name the table that holds the rows. `messina mend` remakes a replica that is gone.",
        )
    db.execute("SET row_security = off")
    return {column.name: column for column in _typed(db, _ATTRIBUTES, found[0])}


def _typed(db: Connection, seed: str, *values: int) -> tuple[PostgresColumn, ...]:
    found = db.execute(
        f"""WITH RECURSIVE typed(place, name, type_id, modifier, collation_id) AS (
            {seed}
            UNION ALL SELECT place, name, typbasetype, typtypmod, collation_id
            FROM typed JOIN pg_type ON oid = type_id WHERE typtype = 'd'
        )
        SELECT name, format_type(type_id, -1), typname, typcategory, modifier,
            EXISTS (SELECT FROM pg_collation WHERE oid = collation_id AND NOT collisdeterministic),
            typelem, typrelid, collation_id
        FROM typed JOIN pg_type ON oid = type_id WHERE typtype <> 'd' ORDER BY place""",
        values,
    ).fetchall()
    columns = []
    for name, sql_type, base, category, modifier, folds, element, fields, collation in found:
        parts: tuple[PostgresColumn, ...] = ()
        if category == "A":
            parts = _typed(db, _ELEMENT, element, modifier, collation)
        elif category == "C":
            parts = _typed(db, _ATTRIBUTES, fields)
        columns.append(PostgresColumn(name, sql_type, base, category, modifier, folds, parts))
    return tuple(columns)


def has_pages(db: Connection, relation: str) -> bool:
    """Whether its rows have places of their own, unlike a view's or another server's."""
    return bool(
        value(
            db,
            """WITH RECURSIVE family(member) AS (
                SELECT $1::regclass::oid
                UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member
            )
            SELECT bool_and(relkind IN ('r', 'p', 'm'))
            FROM family JOIN pg_class ON oid = member""",
            relation,
        )
    )


def require_readable(db: Connection, relation: str, selected: str) -> None:
    """`selected` is a select list on the alias `mirror`."""
    try:
        db.execute(f"SELECT {selected} FROM {relation} AS mirror LIMIT 0", prepare=False)
    except psycopg.errors.InsufficientPrivilege as error:
        raise MessinaError(
            f"Cannot read every row of {relation}: {reason(error)}",
            "The login needs SELECT on the whole table. If the table has row security, the login"
            " also needs BYPASSRLS. For a view, the view's owner needs it.",
        ) from error
    except psycopg.errors.ObjectNotInPrerequisiteState as error:
        raise MessinaError(f"Cannot read {relation}: {reason(error)}", "Refresh it.") from error

"""Giving a column a type that holds all of its old values."""

from messina.model.table import Column, Kind, Table
from messina.postgres.connection import Connection
from messina.postgres.natural_types import natural_type
from messina.stage import layout


def is_lossless(old: Column, new: Column) -> bool:
    """Never of a key, whose bytes decide each row's token and order."""
    is_cell = old.kind is new.kind and new.kind in (Kind.REGULAR, Kind.STATIC)
    return is_cell and new.type.is_wider_than(old.type)


def fits_the_topic(old: Column, new: Column) -> bool:
    """Avro reads a float as a double, but not a long as the string that spells a varint."""
    return is_lossless(old, new) and new.codec.wire_type in (old.codec.wire_type, "double")


def find_obstacles(db: Connection, table: Table, old: Column, new: Column) -> list[str]:
    """The users' objects that keep PostgreSQL from changing the column's type."""
    if natural_type(old).name == natural_type(new).name:
        return []
    target = layout.targets(table)[old.kind is Kind.STATIC]
    found = db.execute(
        """SELECT DISTINCT CASE classid
            WHEN 'pg_rewrite'::regclass THEN (
                SELECT 'the view ' || ev_class::regclass FROM pg_rewrite WHERE oid = objid
            ) ELSE pg_describe_object(classid, objid, objsubid) END
        FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
        WHERE refclassid = 'pg_class'::regclass AND attname = $3
            AND refobjid IN (to_regclass($1), to_regclass($2))
            AND classid::regclass::text
                IN ('pg_rewrite', 'pg_trigger', 'pg_policy', 'pg_proc', 'pg_publication_rel')
        ORDER BY 1""",
        [target.replica, target.history, old.name],
    )
    return [description for (description,) in found]

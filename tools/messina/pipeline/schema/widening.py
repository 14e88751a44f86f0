"""Giving a column a type that holds all of its old values."""

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.natural_types import natural_type, wire_type
from messina.clients.postgres.sql import identifier, relation
from messina.model.table import Column, Kind, Table
from messina.pipeline.schema import layout, static_view


def is_lossless(old: Column, new: Column) -> bool:
    """Never of a key, whose bytes decide each row's token and order."""
    is_cell = old.kind is new.kind and new.kind in (Kind.REGULAR, Kind.STATIC)
    return is_cell and new.type.is_wider_than(old.type)


def fits_the_topic(old: Column, new: Column) -> bool:
    """Avro reads a float as a double, but not a long as the string that spells a varint."""
    return is_lossless(old, new) and new.codec.wire_type in (old.codec.wire_type, "double")


def retypings(table: Table, old: Column, new: Column) -> dict[tuple[str, str], str]:
    """The new type of each PostgreSQL column that needs one, by its table and its name."""
    target, found = layout.targets(table)[old.kind is Kind.STATIC], {}
    if changes_the_replica(old, new):
        for owner in (target.replica, target.history):
            found[owner, identifier(new.name)] = natural_type(new).name
    if wire_type(old) != wire_type(new):
        found[target.stage, layout.staged_column(new)] = wire_type(new)
        found[target.journal, layout.Slot.of(new).value] = wire_type(new)
    return found


def changes_the_replica(old: Column, new: Column) -> bool:
    return natural_type(old).name != natural_type(new).name


def find_obstacles(db: Connection, table: Table, old: Column, new: Column) -> list[str]:
    """The users' objects that keep PostgreSQL from changing the column's type.

    The view of static columns is made anew, so whatever uses any of it is one.
    """
    columns = retypings(table, old, new)
    view = changes_the_replica(old, new) and static_view.find(db, table.destination.replica)
    found = db.execute(
        """SELECT DISTINCT CASE classid
            WHEN 'pg_rewrite'::regclass THEN (
                SELECT 'the view ' || ev_class::regclass FROM pg_rewrite WHERE oid = objid
            ) ELSE pg_describe_object(classid, objid, objsubid) END
        FROM (
            SELECT attrelid, attnum FROM unnest($1::text[], $2::text[]) AS retyped(owner, quoted)
            JOIN pg_attribute
                ON attrelid = to_regclass(owner) AND attname = (parse_ident(quoted))[1]
            UNION ALL SELECT to_regclass($3), NULL
        ) AS used JOIN pg_depend ON (refclassid, refobjid) = ('pg_class'::regclass, attrelid)
            AND refobjsubid = coalesce(attnum, refobjsubid)
        WHERE deptype = 'n' AND classid <> 'pg_constraint'::regclass AND (classid, objid) NOT IN (
            SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = to_regclass($3)
        ) ORDER BY 1""",
        [
            [owner for owner, _ in columns],
            [column for _, column in columns],
            relation(view) if view else None,
        ],
    )
    return [description for (description,) in found]

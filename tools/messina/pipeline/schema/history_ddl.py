"""A history table's constraints, indexes and function: how to make each, and how to tell it."""

from typing import NamedTuple

from messina.clients.postgres.sql import commas, literal, relation
from messina.model.names import TableName
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target


class Support(NamedTuple):
    what: str
    create: str
    exists: str
    """SQL."""


def supports(target: Target) -> list[Support]:
    history, identity = target.history, commas(target.identity)
    oid = f"to_regclass({literal(history)})"
    function = layout.signature(layout.as_of_function(target.history_name))

    def index(test: str) -> str:
        return f"""EXISTS (
            SELECT FROM pg_index, pg_get_indexdef(indexrelid) AS definition
            WHERE indrelid = {oid} AND indisvalid AND {test}
        )"""

    return [
        Support(
            "its primary key",
            f"ALTER TABLE {history} ADD PRIMARY KEY ({identity}, _valid_from)",
            index("indisprimary"),
        ),
        Support(
            "the index that allows one open version for a key",
            f"CREATE UNIQUE INDEX ON {history} ({identity}) WHERE _valid_to IS NULL",
            index(
                f"indisunique AND indnatts = {len(target.identity)}"
                " AND definition LIKE '% WHERE (_valid_to IS NULL)'"
            ),
        ),
        Support(
            "the check that a version ends after it begins",
            f"ALTER TABLE {history} ADD CHECK (_valid_from < _valid_to),"
            " ALTER _deleted SET NOT NULL, ALTER _origin SET NOT NULL",
            f"""EXISTS (
                SELECT FROM pg_constraint WHERE conrelid = {oid}
                    AND pg_get_constraintdef(oid) = 'CHECK ((_valid_from < _valid_to))'
            )""",
        ),
        Support(
            "the index of beginnings",
            f"CREATE INDEX ON {history} (_valid_from)",
            index("definition LIKE '% btree (_valid_from)'"),
        ),
        Support(
            "the index of ends",
            f"CREATE INDEX ON {history} (_valid_to, _valid_from) WHERE _valid_to IS NOT NULL",
            index("definition LIKE '% btree (_valid_to, _valid_from) WHERE %'"),
        ),
        Support(
            "its as-of function",
            f"DROP FUNCTION IF EXISTS {function};"
            + as_of_function(target.source, target.history_name),
            f"""EXISTS (
                SELECT FROM pg_proc JOIN pg_class ON reltype = prorettype
                WHERE pg_proc.oid = to_regprocedure({literal(function)}) AND pg_class.oid = {oid}
            )""",
        ),
    ]


def as_of_function(source: TableName, history: TableName) -> str:
    return _as_of_function(history, f"history_covers({literal(source.dotted)}, $1)")


def kept_as_of_function(history: TableName, known: str) -> str:
    """For one from before a change of primary key. `known` is the text of a multirange."""
    return _as_of_function(history, f"kept_history_covers({literal(known)}, $1)")


def _as_of_function(history: TableName, covers: str) -> str:
    """Plain enough for the planner to inline, so that a caller's own conditions use indexes too.

    Inlined into a join, a condition runs only on versions that match. So the guard is also a branch
    of its own, which gives no row, and which OFFSET keeps from being planned away.
    """
    table = relation(history)
    body = f"""
        SELECT * FROM (
            (SELECT (NULL::{table}).* WHERE NOT cdc_metadata.{covers} OFFSET 0)
            UNION ALL SELECT * FROM {table}
        ) AS versions
        WHERE cdc_metadata.{covers} AND NOT _deleted
            AND _valid_from <= $1 AND (_valid_to IS NULL OR _valid_to > $1)"""
    return f"""
        CREATE OR REPLACE FUNCTION {layout.signature(layout.as_of_function(history))}
        RETURNS SETOF {table} LANGUAGE sql STABLE PARALLEL SAFE AS {literal(body)}"""

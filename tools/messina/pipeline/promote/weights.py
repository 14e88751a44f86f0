"""Bounding a batch in bytes. An event weighs what its whole row will, however little it writes."""

from collections.abc import Sequence

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.natural_types import wire_type
from messina.clients.postgres.sql import tid_array
from messina.model.table import Table
from messina.pipeline.promote.fold import IN_BATCH
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target

BATCH_BYTES = 32 * 2**20
_UNBOUNDED = ("text", "bytea")


def fitting(db: Connection, table: Table, rows: Sequence[str]) -> Sequence[str]:
    """As many of these rows of the stage as make a batch, and at least one."""
    targets = layout.targets(table)
    if not rows or not (any(t.collections for t in targets) or _has_long_values(db, table)):
        return rows
    long = [c for c in table.cells if wire_type(c) in _UNBOUNDED and not c.type.multi_cell]
    written = _sum([f"octet_length({layout.staged_column(column)})" for column in long])
    [(count,)] = db.execute(
        f"""SELECT count(*) FROM (
            SELECT sum(weight) OVER (ORDER BY place) AS so_far FROM (
                SELECT place, max({written}) OVER own + {" + ".join(map(_held, targets))}
                    + coalesce(sum(octet_length(elements)) OVER own, 0) AS weight
                FROM {layout.stage_table(table)} AS staged
                JOIN unnest($1::tid[]) WITH ORDINALITY AS given(id, place) ON staged.ctid = id
                WHERE staged.{IN_BATCH} WINDOW own AS (PARTITION BY row_key ORDER BY place)
            ) AS weighed
        ) AS summed WHERE so_far <= {BATCH_BYTES}""",
        [tid_array(rows)],
        prepare=False,
    ).fetchall()
    return rows[: max(count, 1)]


def _has_long_values(db: Connection, table: Table) -> bool:
    """Without one, PostgreSQL holds each row in 2 kB, and counting them is enough."""
    holders = [layout.stage_table(table), *(target.journal for target in layout.targets(table))]
    query = """SELECT bool_or(pg_relation_size(reltoastrelid) > 0) FROM pg_class
        WHERE oid = ANY ($1::text[]::regclass[])"""
    return bool(value(db, query, holders))


def _held(target: Target) -> str:
    """The size of the row so far, which is read without its values."""
    sizes = [f"octet_length({s.value})" for s in target.scalars if s.wire_type in _UNBOUNDED]
    sizes += [f"pg_column_size({slot.value})" for slot in target.collections]
    return f"""coalesce((
        SELECT {_sum(sizes)} FROM {target.journal}
        WHERE staged.scope = '{target.scope}' AND row_key = staged.row_key ORDER BY ts DESC LIMIT 1
    ), 0)"""


def _sum(sizes: Sequence[str]) -> str:
    return " + ".join(["0::bigint", *(f"coalesce({size}, 0)" for size in sizes)])

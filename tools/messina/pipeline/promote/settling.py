"""Finishing what waited for a table to be read again."""

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import history, promotion, seals


def settle(db: Connection, table: Table) -> None:
    """Call in a run that has the whole table."""
    if not promotion.is_ready_to_settle(db, table):
        return
    if history.is_filling(db, table.name):
        ended = [_end_vanished_rows(db, target) for target in layout.targets(table)]
        history.record(db, table.name, ended)
    promotion.note_settled(db, table.name)


def _end_vanished_rows(db: Connection, target: Target) -> seals.Change:
    """Give a deleted version to each row that went while history was not being kept."""
    identity = commas(target.identity)
    same_row = " AND ".join(f"replica.{name} = version.{name}" for name in target.identity)
    return seals.insert(
        db,
        target,
        f"""WITH ended AS (
            UPDATE {target.history} AS version
            SET _valid_to = greatest(_valid_from + interval '1 microsecond', (
                SELECT lower(span) FROM unnest({history.unknown_spans("$1")}) AS span
                WHERE upper_inf(span)
            ))
            WHERE _valid_to IS NULL AND NOT _deleted
                AND NOT EXISTS (SELECT FROM {target.replica} AS replica WHERE {same_row})
            RETURNING {identity}, _valid_to
        )
        INSERT INTO {target.history} ({identity}, _valid_from, _deleted, _origin)
        SELECT *, true, 'repair' FROM ended""",
        target.source.dotted,
    )

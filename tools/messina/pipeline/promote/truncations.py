"""Taking a truncation in parts, since it has a history version to write for every row."""

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import commas, tid_array
from messina.model.table import Table
from messina.pipeline.promote.fold import IN_BATCH
from messina.pipeline.schema import layout

_TRUNCATED_AT_ONCE = 50_000


def is_staged(db: Connection, table: Table, first: int) -> bool:
    """Among the `first` rows of the stage."""
    scopes = f"SELECT scope FROM {layout.stage_table(table)} LIMIT {first}"
    return bool(value(db, f"SELECT true FROM ({scopes}) AS staged WHERE scope = 'TABLE' LIMIT 1"))


def defer_rest(db: Connection, table: Table, rows: list[str]) -> None:
    """Narrow each of these truncations in the stage, in place, and stage what it leaves."""
    name, stage = table.name, layout.stage_table(table)
    found = db.execute(
        f"SELECT ctid::text, row_key, row_key_end FROM {stage} WHERE {IN_BATCH}",
        [tid_array(rows)],
        prepare=False,
    ).fetchall()
    for row, start, end in found:
        cut = value(
            db,
            f"""SELECT row_key FROM {layout.journal_table(name)} WHERE row_key > $1 AND row_key < $2
            ORDER BY row_key OFFSET {_TRUNCATED_AT_ONCE} LIMIT 1""",
            start,
            end,
        )
        if cut is None:
            continue
        same = commas(column for column in layout.ENVELOPE if column != "row_key")
        db.execute(
            f"INSERT INTO {stage} (row_key, {same}) SELECT $2, {same} FROM {stage}"
            " WHERE ctid = $1::tid",
            [row, cut],
        )
        narrow = f"UPDATE {stage} SET row_key_end = $2 WHERE ctid = $1::tid RETURNING ctid::text"
        rows[rows.index(row)] = value(db, narrow, row, cut)

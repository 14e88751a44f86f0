"""The columns that each layer should have in PostgreSQL, and whether it still has them."""

from collections.abc import Iterator, Mapping

from messina.clients.postgres.connection import Connection
from messina.model.destination import Layer
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import layout


def save(db: Connection, table: Table) -> None:
    rows = [
        (table.name.dotted, layer, relation, name, ordinal, sql_type, keys.get(name))
        for layer, relation, columns, keys in _layers(table)
        for ordinal, (name, sql_type) in enumerate(columns.items(), start=1)
    ]
    db.execute("DELETE FROM cdc_metadata.layer_columns WHERE table_name = $1", [table.name.dotted])
    with db.cursor().copy("COPY cdc_metadata.layer_columns FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def find_drift(db: Connection, name: TableName) -> str | None:
    """Name a column that someone dropped or retyped. A narrower one would round without a word."""
    found = db.execute(
        """SELECT to_regclass(relation)::text, quote_ident(column_name), sql_type,
            format_type(atttypid, atttypmod)
        FROM cdc_metadata.layer_columns
        LEFT JOIN LATERAL (
            SELECT atttypid, atttypmod FROM pg_attribute
            WHERE attrelid = to_regclass(relation) AND attname = column_name::name OFFSET 0
        ) AS actual ON true
        WHERE table_name = $1 AND to_regclass(relation) IS NOT NULL
            AND (atttypid = to_regtype(sql_type) AND atttypmod = -1) IS NOT TRUE
        ORDER BY relation, ordinal LIMIT 1""",
        [name.dotted],
    ).fetchone()
    if found is None:
        return None
    relation, column, expected, actual = found
    return f"{column} should be {expected} in {relation}, and is {actual or 'missing'}"


def _layers(table: Table) -> Iterator[tuple[Layer, str, Mapping[str, str], Mapping[str, int]]]:
    staged = {layout.staged_name(c): n for n, c in enumerate(table.primary_key, start=1)}
    yield "stage", layout.stage_table(table), layout.stage_columns(table), staged
    for target in layout.targets(table):
        keys = {column.name: n for n, column in enumerate(target.shape.key, start=1)}
        yield "replica", target.replica, target.columns, keys
        yield "history", target.history, target.columns | layout.VERSION, keys

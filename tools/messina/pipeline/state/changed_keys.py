"""The keys that each batch changed in the replica, and the function that lists them for readers.

A table's `changed_at` rises with each such batch. The batch sets it under the lock on the table's
entry, which it holds until it commits. So a snapshot has exactly the batches up to the `changed_at`
that it sees, however many writers there are, and that time serves a reader as a cursor.

Keys are listed for the batches after `changes_from`. An older cursor is given the whole replica.
`forgotten_at` is the last time at which a row may have gone without being listed.
"""

from collections.abc import Iterator, Sequence

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.natural_types import natural_type, wire_type
from messina.clients.postgres.sql import commas, identifier, literal
from messina.model.key_text import Key
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import ddl, layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import row

_MARK = "Messina keeps this list of the rows that changed after a cursor."
_BATCHES = 200
_NEXT = "greatest(clock_timestamp(), changed_at + interval '1 microsecond')"


def listing(target: Target, statement: str) -> str:
    """A statement on the replica that also lists the keys which it changes. $1 is the batch."""
    return f"""WITH changed AS ({statement} RETURNING {commas(target.identity)})
        INSERT INTO {target.changes} SELECT $1::bigint, * FROM changed"""


def record(db: Connection, name: TableName, batch_id: int) -> None:
    """Other writers of the table then wait for the commit, so call it late."""
    db.execute(
        f"""WITH entry AS (
            UPDATE cdc_metadata.tables SET changed_at = {_NEXT} WHERE table_name = $1
            RETURNING table_name, changed_at
        ) INSERT INTO cdc_metadata.changing_batches SELECT *, $2::bigint FROM entry""",
        [name.dotted, batch_id],
    )


def forget(db: Connection, name: TableName) -> None:
    """Any row may have changed."""
    _advance(db, name, "changes_from", "forgotten_at")


def _advance(db: Connection, name: TableName, *marks: str) -> None:
    same = commas(["moment"] * (1 + len(marks)))
    moment = f"(SELECT {_NEXT} AS moment) AS next"
    row.update(db, name, f"(changed_at, {commas(marks)}) = (SELECT {same} FROM {moment})")


def erase(db: Connection, table: Table, keys: Sequence[Key]) -> Iterator[tuple[str, int]]:
    """Unlist the rows that these keys' partitions have lost. Gives each list, and how many."""
    partition = table.partition_key
    wire = [[column.codec.read(key[column]) for key in keys] for column in partition]
    arrays = commas(f"${n}::{wire_type(c)}[]" for n, c in enumerate(partition, start=1))
    names = [f"key_{n}" for n in range(len(partition))]
    natural = commas(natural_type(c).from_wire.format(f"key_{n}") for n, c in enumerate(partition))
    for target in layout.targets(table):
        same = (f"replica.{column} = listed.key_{n}" for n, column in enumerate(target.identity))
        erased = db.execute(
            f"""DELETE FROM {target.changes} AS listed
            WHERE ({commas(names)}) IN (
                SELECT {natural} FROM unnest({arrays}) AS erased({commas(names)})
            ) AND NOT EXISTS (
                SELECT FROM {target.replica} AS replica WHERE {" AND ".join(same)} OFFSET 0
            )""",
            wire,
            prepare=False,
        )
        yield target.changes, erased.rowcount
    _advance(db, table.name, "forgotten_at")


def expire(db: Connection, seconds: float) -> list[TableName]:
    """Stop listing what is older. Gives the tables that have something to `prune`."""
    old = db.execute(
        """SELECT table_name, newest FROM cdc_metadata.tables, LATERAL (
            SELECT max(changed_at) AS newest FROM cdc_metadata.changing_batches AS batches
            WHERE batches.table_name = tables.table_name
                AND batches.changed_at <= greatest(changes_from, now() - make_interval(secs => $1))
        ) AS expired WHERE newest IS NOT NULL""",
        [seconds],
    )
    newest = {TableName(*dotted.split(".")): time for dotted, time in old}
    for name, time in newest.items():
        changes = "changes_from = $2, forgotten_at = greatest(forgotten_at, $2)"
        row.update(db, name, changes, time, only_if="changes_from < $2")
    return list(newest)


def prune(db: Connection, table: Table) -> bool:
    """Remove keys that are no longer listed. True if there is more to do."""
    lists = [t.changes for t in layout.targets(table) if _exists(db, t.changes)]
    with db.transaction():
        batches = db.execute(
            f"""DELETE FROM cdc_metadata.changing_batches WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM cdc_metadata.changing_batches
                WHERE table_name = $1 AND changed_at <= $2
                ORDER BY changed_at LIMIT {_BATCHES} FOR UPDATE SKIP LOCKED
            )) RETURNING batch_id""",
            [table.name.dotted, *row.select(db, table.name, "changes_from")],
            prepare=False,
        )
        ids = [batch_id for (batch_id,) in batches]
        for keys in lists:
            db.execute(f"DELETE FROM {keys} WHERE batch_id = ANY ($1)", [ids], prepare=False)
    return len(ids) == _BATCHES


def pending_list(db: Connection, target: Target) -> Iterator[str]:
    schema = identifier(layout.work_schema(target.source))
    if value(db, "SELECT to_regnamespace($1)", schema) and not _exists(db, target.changes):
        keys = {f"key_{n}": sql_type for n, sql_type in enumerate(_key_types(target))}
        columns = commas(f"{name} {sql_type}" for name, sql_type in keys.items())
        yield f"CREATE TABLE {target.changes} (batch_id bigint NOT NULL, {columns})"
        yield f"CREATE INDEX ON {target.changes} (batch_id)"
        yield ddl.unsampled(target.changes, *keys)


def find_function(db: Connection, replica: TableName) -> TableName | None:
    """Its comment tells it from a user's own of that name, which is left alone."""
    function = layout.changes_function(replica)
    comment = "SELECT obj_description(to_regprocedure($1), 'pg_proc')"
    return function if value(db, comment, layout.signature(function)) == _MARK else None


def pending_function(db: Connection, target: Target) -> Iterator[str]:
    """It runs as its owner, since readers have no right to the list."""
    function, body = layout.signature(layout.changes_function(target.replica_name)), _body(target)
    found = value(db, "SELECT prosrc FROM pg_proc WHERE oid = to_regprocedure($1)", function)
    if found == body or (found is not None and not find_function(db, target.replica_name)):
        return
    cursor = "_cursor"
    while cursor in target.columns:
        cursor = f"_{cursor}"
    keys = commas(map(" ".join, zip(target.identity, _key_types(target), strict=True)))
    yield f"""CREATE OR REPLACE FUNCTION {function} RETURNS TABLE ({keys}, {cursor} timestamptz)
        LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
        AS {literal(body)}"""
    if found is None:
        yield f"REVOKE ALL ON FUNCTION {function} FROM PUBLIC"
        yield f"COMMENT ON FUNCTION {function} IS {literal(_MARK)}"


def _body(target: Target) -> str:
    its = f"WHERE entry.table_name = {literal(target.source.dotted)}"
    entry = f"FROM cdc_metadata.tables AS entry {its}"
    is_listed = f"(SELECT $1 >= entry.changes_from {entry})"
    return f"""
        SELECT changed.*, (SELECT entry.changed_at {entry}) FROM (
            SELECT DISTINCT {commas(f"listed.key_{n}" for n in range(len(target.identity)))}
            FROM {target.changes} AS listed
            WHERE {is_listed} AND listed.batch_id = ANY (ARRAY(
                SELECT entry.batch_id FROM cdc_metadata.changing_batches AS entry
                {its} AND entry.changed_at > $1
            ))
            UNION ALL
            SELECT {commas(f"replica.{name}" for name in target.identity)}
            FROM {target.replica} AS replica WHERE {is_listed} IS NOT TRUE
        ) AS changed"""


def _key_types(target: Target) -> list[str]:
    variant = ["bytea"] if target.ambiguous_key else []
    return [*(natural_type(column).name for column in target.shape.key), *variant]


def _exists(db: Connection, table: str) -> bool:
    return bool(value(db, "SELECT to_regclass($1)", table))

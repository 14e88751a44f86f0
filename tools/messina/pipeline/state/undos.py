"""The record of each undo, and of which writes were its own."""

from collections.abc import Callable, Sequence
from hashlib import sha256

from messina.clients.postgres.connection import Connection, value
from messina.core.errors import MessinaError
from messina.model.names import TableName

_DIGEST_BYTES = 8  # it only tells apart the rows that were written in one microsecond


def begin(db: Connection, id_: str, name: TableName, request: str, user: str, host: str) -> None:
    db.execute(
        """INSERT INTO cdc_metadata.undos (id, table_name, request, operator, host)
        VALUES ($1, $2, $3, $4, $5)""",
        [id_, name.dotted, request, user, host],
    )


def claim(db: Connection, id_: str, name: TableName, stamp: int, row_keys: Sequence[bytes]) -> None:
    """Call before writing, so that promote cannot come to the writes first."""
    db.execute(
        "INSERT INTO cdc_metadata.undo_writes SELECT $1, $2, unnest($3::bytea[]), $4",
        [name.dotted, stamp, list(map(_digest, row_keys)), id_],
    )


def finish(db: Connection, id_: str, writes: int, rows: int, conflicts: int) -> None:
    db.execute(
        """UPDATE cdc_metadata.undos
        SET (finished_at, writes_undone, rows_written, conflicts) = (now(), $2, $3, $4)
        WHERE id = $1""",
        [id_, writes, rows, conflicts],
    )


def unfinished(db: Connection, name: TableName, request: str) -> set[str]:
    """The earlier attempts at that request that were cut short."""
    rows = db.execute(
        """SELECT id FROM cdc_metadata.undos
        WHERE table_name = $1 AND request = $2 AND finished_at IS NULL""",
        [name.dotted, request],
    )
    return {id_ for (id_,) in rows}


def first_stamp(db: Connection, name: TableName, id_: str) -> int:
    query = "SELECT min(ts) FROM cdc_metadata.undo_writes WHERE table_name = $1 AND undo = $2"
    if (stamp := value(db, query, name.dotted, id_)) is None:
        raise MessinaError(
            f"No undo {id_!r} has written to {name}",
            "The PostgreSQL table cdc_metadata.undos has the id of each undo.",
        )
    return int(stamp)


def author(table_name: str, stamp: str, row_key: str) -> str:
    """A query for the undo that made a write. The arguments are SQL too."""
    return f"""SELECT undo FROM cdc_metadata.undo_writes AS own
        WHERE (own.table_name, own.ts, own.row_digest)
            = ({table_name}, {stamp}, substring(sha256({row_key}) FOR {_DIGEST_BYTES}))"""


def authors(db: Connection, name: TableName, since: int) -> Callable[[int, bytes], str | None]:
    """The same as a function, for the writes from `since` on."""
    rows = db.execute(
        """SELECT ts, row_digest, undo FROM cdc_metadata.undo_writes
        WHERE table_name = $1 AND ts >= $2""",
        [name.dotted, since],
    )
    known: dict[tuple[int, bytes], str] = {(stamp, digest): undo for stamp, digest, undo in rows}
    return lambda stamp, row_key: known.get((stamp, _digest(row_key)))


def _digest(row_key: bytes) -> bytes:
    return sha256(row_key).digest()[:_DIGEST_BYTES]

"""The record of erased rows, which keeps their events from coming back."""

from messina.model.names import TableName
from messina.model.row_keys import PARTITION_BYTES
from messina.postgres.connection import Connection


def record(db: Connection, name: TableName, prefix: bytes, through: int) -> None:
    """Cover the events up to the time `through` of each row whose key begins with `prefix`."""
    db.execute(
        """INSERT INTO cdc_metadata.erasures AS known VALUES ($1, $2, $3, sha256($4), $5)
        ON CONFLICT (table_name, partition, digest)
        DO UPDATE SET erased_through = greatest(known.erased_through, excluded.erased_through)""",
        [name.dotted, prefix[:PARTITION_BYTES], len(prefix), prefix, through],
    )


def covering(event: str, table_name: str, written_at: str) -> str:
    """SQL that is true of an erased event. A delete that reaches other rows is not one."""
    return f"""EXISTS (
        SELECT FROM cdc_metadata.erasures AS erased
        WHERE erased.table_name = {table_name} AND erased.erased_through >= {written_at}
            AND erased.partition = substring({event}.row_key FOR {PARTITION_BYTES})
            AND erased.digest = sha256(substring({event}.row_key FOR erased.length))
            AND erased.digest = sha256(
                substring(coalesce({event}.row_key_end, {event}.row_key) FOR erased.length)
            )
    )"""

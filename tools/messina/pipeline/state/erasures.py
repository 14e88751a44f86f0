"""The record of erased rows, which keeps their events from coming back."""

from messina.clients.postgres.connection import Connection
from messina.model.names import TableName
from messina.model.row_keys import PARTITION_BYTES

GONE = "(erased)"


def record(db: Connection, name: TableName, prefix: bytes, record_key: str, through: int) -> None:
    """Cover the events up to the time `through` of each row whose key begins with `prefix`."""
    db.execute(
        """INSERT INTO cdc_metadata.erasures AS known
        VALUES ($1, $2, $3, sha256($4), sha256($5), $6)
        ON CONFLICT (table_name, partition, digest)
        DO UPDATE SET erased_through = greatest(known.erased_through, excluded.erased_through)""",
        [name.dotted, prefix[:PARTITION_BYTES], len(prefix), prefix, record_key.encode(), through],
    )


def covering(event: str, table_name: str, written_at: str) -> str:
    """SQL that is true of an erased event. A delete that reaches other rows is not one."""
    return f"""EXISTS (
        SELECT FROM cdc_metadata.erasures AS erased
        WHERE erased.table_name = {table_name}
            AND erased.erased_through >= coalesce({written_at}, 0)
            AND erased.partition = substring({event}.row_key FOR {PARTITION_BYTES})
            AND erased.digest = sha256(substring({event}.row_key FOR erased.length))
            AND erased.digest = sha256(
                substring(coalesce({event}.row_key_end, {event}.row_key) FOR erased.length)
            )
    )"""


def scrub_quarantine(db: Connection, which: str, *parameters: object) -> int:
    """Remove erased rows from the entries that the SQL `which` selects, and return how many."""
    removed = db.execute(
        f"""DELETE FROM cdc_metadata.quarantine AS letter
        WHERE {which} AND {covering("letter", "letter.table_name", "letter.written_at")}""",
        parameters,
    ).rowcount
    # An undecodable record tells only its partition, and may be another row's, so its entry stays.
    blanked = db.execute(
        f"""UPDATE cdc_metadata.quarantine AS letter
        SET key = NULL, record = '', stacktrace = NULL, error = '{GONE}'
        WHERE {which} AND record IS NOT NULL AND sha256(convert_to(key, 'UTF8')) IN (
            SELECT record_key_digest FROM cdc_metadata.erasures WHERE table_name = letter.table_name
        )""",
        parameters,
    ).rowcount
    return removed + blanked

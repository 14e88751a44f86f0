"""What ties a table's recorded offsets to one topic, and to one life of the database."""

from collections.abc import Mapping
from dataclasses import dataclass

from psycopg.types.json import Jsonb

from messina.clients.postgres.connection import Connection, value
from messina.core.errors import UnavailableError
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog


@dataclass(frozen=True)
class SinkPosition:
    seen: dict[str, int]
    """By partition, an offset up to which the sink had delivered every event."""
    topic_id: str | None
    may_have_gone_back: bool


def incarnation(db: Connection) -> str:
    """Nothing may be concluded from a server that is still on its way through the WAL."""
    if found := value(db, "SELECT cdc_metadata.incarnation() WHERE NOT pg_is_in_recovery()"):
        return str(found)
    raise UnavailableError("PostgreSQL is in recovery", "The pipeline goes on once it is promoted.")


def read(db: Connection, name: TableName) -> SinkPosition:
    found = db.execute(
        """SELECT offsets_seen, topic_id, incarnation <> $2
        FROM cdc_metadata.tables WHERE table_name = $1""",
        [name.dotted, incarnation(db)],
    ).fetchone()
    if found is None:
        raise catalog.NotRegisteredError(name)
    return SinkPosition(*found)


def vouch(db: Connection, name: TableName) -> None:
    """Record that the sink will deliver all that this database lacks."""
    db.execute(
        "UPDATE cdc_metadata.tables SET incarnation = DEFAULT WHERE table_name = $1", [name.dotted]
    )


def adopt_topic(db: Connection, name: TableName, version: int, topic_id: str) -> None:
    db.execute(
        "UPDATE cdc_metadata.tables SET topic_id = $3"
        " WHERE table_name = $1 AND topic_version = $2 AND topic_id IS NULL",
        [name.dotted, version, topic_id],
    )


def disown_staged(db: Connection, table: Table, after: Mapping[str, int]) -> None:
    """Staged events past these offsets are still promoted, but vouch for none before them."""
    db.execute(
        f"""UPDATE {layout.stage_table(table)} SET kafka_topic = NULL
        WHERE kafka_topic IS NOT NULL
            AND kafka_offset > coalesce(($1::jsonb ->> kafka_partition::text)::bigint, -1)""",
        [Jsonb(after)],
    )


def start_at(db: Connection, table: Table, offsets: Mapping[str, int]) -> None:
    """For a topic that is not the one it was."""
    with db.transaction():
        catalog.lock(db, table.name)
        disown_staged(db, table, {})
        db.execute(
            """UPDATE cdc_metadata.tables SET topic_id = NULL, incarnation = DEFAULT,
                offsets_seen = $2, offsets_complete = $2, offsets_at_watermark = $2
            WHERE table_name = $1""",
            [table.name.dotted, Jsonb(offsets)],
        )

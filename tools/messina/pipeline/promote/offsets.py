"""How far into its topic a table is promoted."""

from typing import NamedTuple

from psycopg.types.json import Jsonb

from messina.clients.kafka.names import Names
from messina.clients.postgres.connection import Connection, value
from messina.model.names import TableName
from messina.pipeline.promote.fold import IN_BATCH
from messina.pipeline.schema import layout
from messina.pipeline.state.catalog import ReplicatedTable


class PromotedPosition(NamedTuple):
    watermark: int
    topic_version: int
    offsets: dict[str, int]
    """Each Kafka partition's offset up to which all is promoted."""


def position(db: Connection, name: TableName) -> PromotedPosition:
    found = db.execute(
        "SELECT coalesce(watermark, 0), topic_version, offsets_complete"
        " FROM cdc_metadata.tables WHERE table_name = $1",
        [name.dotted],
    ).fetchone()
    return PromotedPosition(*found or (0, 1, {}))


def note(db: Connection, entry: ReplicatedTable, staged: str, *, emptied: bool) -> None:
    """The sink writes a partition in order, so an emptied stage leaves no earlier event."""
    name = entry.table.name
    highest = db.execute(
        f"""SELECT kafka_partition::text, max(kafka_offset) FROM {layout.stage_table(entry.table)}
        WHERE {IN_BATCH} AND right(kafka_topic, length($2)) = $2 GROUP BY kafka_partition""",
        [staged, Names().topic(name, entry.topic_version)],  # under any prefix
        prepare=False,
    ).fetchall()
    seen = value(
        db, "SELECT offsets_seen FROM cdc_metadata.tables WHERE table_name = $1", name.dotted
    )
    seen |= {partition: max(offset, seen.get(partition, -1)) for partition, offset in highest}
    db.execute(
        """UPDATE cdc_metadata.tables SET offsets_seen = $2,
            offsets_complete = CASE WHEN $3 THEN $2 ELSE offsets_complete END
        WHERE table_name = $1""",
        [name.dotted, Jsonb(seen), emptied],
    )

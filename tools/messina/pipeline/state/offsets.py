"""How far into its topic each table is promoted, and which topic and database that is true of."""

from collections.abc import Mapping
from dataclasses import dataclass

from psycopg.types.json import Jsonb

from messina.clients.postgres.connection import Connection, value
from messina.core.errors import UnavailableError
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, row

Offsets = dict[str, int]
"""By Kafka partition."""
_OF_THE_TOPIC = "right(kafka_topic, length($1)) = $1"  # under any prefix


@dataclass(frozen=True)
class TopicPosition:
    watermark: int
    topic_version: int
    topic_id: str | None
    seen: Offsets
    """The highest that was promoted. The sink had delivered every event up to it."""
    complete: Offsets
    """Up to which all is promoted."""
    at_watermark: Offsets


def read(db: Connection, name: TableName) -> TopicPosition:
    columns = """coalesce(watermark, 0), topic_version, topic_id,
        offsets_seen, offsets_complete, offsets_at_watermark"""
    return TopicPosition(*row.select(db, name, columns))


def complete_if_drained(db: Connection, table: Table) -> Offsets | None:
    """None while the stage has any row."""
    is_empty = f"NOT EXISTS (SELECT FROM {layout.stage_table(table)})"
    complete, is_drained = row.select(db, table.name, f"offsets_complete, {is_empty}")
    return dict(complete) if is_drained else None


def unstage(db: Connection, table: Table, topic: str, rows: str) -> tuple[int, Offsets]:
    """Delete these rows, which are an array of `ctid`s. Give their number and highest offsets."""
    found = db.execute(
        f"""WITH gone AS (
            DELETE FROM {layout.stage_table(table)} WHERE ctid = ANY ($2::tid[])
            RETURNING CASE WHEN {_OF_THE_TOPIC} THEN kafka_partition END AS part, kafka_offset
        ) SELECT part::text, max(kafka_offset), count(*) FROM gone GROUP BY part""",
        [topic, rows],
        prepare=False,
    ).fetchall()
    highest = {part: offset for part, offset, _ in found if part is not None}
    return sum(count for *_, count in found), highest


def advance(db: Connection, name: TableName, highest: Mapping[str, int]) -> None:
    seen = read(db, name).seen
    row.update(db, name, "offsets_seen = $2", Jsonb(seen | _later(seen, highest)))


def complete_up_to_the_stage(db: Connection, table: Table, topic: str) -> None:
    """The sink writes a partition in order, so an event before one that was seen has been staged.

    If it is there no longer, it is promoted. What other writers are at work on is still there.
    """
    at = read(db, table.name)
    waiting = db.execute(
        f"""SELECT CASE WHEN {_OF_THE_TOPIC} THEN kafka_partition END::text, min(kafka_offset)
        FROM {layout.stage_table(table)} WHERE coalesce(origin, 'stream') = 'stream' GROUP BY 1""",
        [topic],
        prepare=False,
    )
    first: dict[str | None, int] = dict(waiting.fetchall())
    if None not in first:  # which could have any place in the topic
        whole = {p: min(seen, first.get(p, seen + 1) - 1) for p, seen in at.seen.items()}
        row.update(db, table.name, "offsets_complete = $2", Jsonb(_later(at.complete, whole)))


def skip_through(db: Connection, name: TableName, last: Mapping[str, int]) -> None:
    """For events that will never arrive."""
    at = read(db, name)
    row.update(
        db,
        name,
        "offsets_at_watermark = $2, offsets_seen = $3, offsets_complete = $4",
        *(Jsonb(_later(known, last)) for known in (at.at_watermark, at.seen, at.complete)),
    )


def _later(known: Offsets, other: Mapping[str, int]) -> Offsets:
    return {partition: max(offset, known.get(partition, -1)) for partition, offset in other.items()}


def publish_watermark(db: Connection, name: TableName, watermark: int) -> None:
    changes = """watermark = greatest(watermark, $2),
        offsets_at_watermark = offsets_complete, followed = true"""
    row.update(db, name, changes, watermark)


def incarnation(db: Connection) -> str:
    """Nothing may be concluded from a server that is still on its way through the WAL."""
    if found := value(db, "SELECT cdc_metadata.incarnation() WHERE NOT pg_is_in_recovery()"):
        return str(found)
    raise UnavailableError(
        "PostgreSQL is in recovery",
        "The pipeline continues once PostgreSQL is a primary that accepts writes.",
    )


def require_recovered(db: Connection) -> None:
    incarnation(db)


def may_have_gone_back(db: Connection, name: TableName) -> bool:
    """Whether PostgreSQL was restarted or restored since `vouch`."""
    return bool(row.select(db, name, "incarnation <> $2", incarnation(db))[0])


def vouch(db: Connection, name: TableName) -> None:
    """Record that the sink will deliver all that this database lacks."""
    row.update(db, name, "incarnation = DEFAULT")


def adopt_topic(db: Connection, name: TableName, version: int, topic_id: str) -> None:
    unknown = "topic_version = $2 AND topic_id IS NULL"
    row.update(db, name, "topic_id = $3", version, topic_id, only_if=unknown)


def begin_next_topic(db: Connection, name: TableName) -> None:
    changes = """topic_version = topic_version + 1, revision = revision + 1, topic_id = NULL,
        offsets_seen = '{}', offsets_complete = '{}', offsets_at_watermark = '{}'"""
    row.update(db, name, changes)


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
    changes = """topic_id = NULL, incarnation = DEFAULT,
        offsets_seen = $2, offsets_complete = $2, offsets_at_watermark = $2"""
    with db.transaction():
        catalog.lock(db, table.name)
        disown_staged(db, table, {})
        row.update(db, table.name, changes, Jsonb(offsets))

"""Noticing events that Kafka deleted before the sink had read them."""

import logging

from confluent_kafka.admin import AdminClient
from psycopg.types.json import Jsonb

from messina.clients.kafka import topics
from messina.clients.kafka.names import Names
from messina.clients.postgres.connection import Connection
from messina.model import clock
from messina.model.names import TableName
from messina.pipeline.state import catalog, gaps, run_lock

_log = logging.getLogger(__name__)


def make_up_for_deleted_events(
    db: Connection, admin: AdminClient, names: Names, name: TableName, topic_version: int
) -> None:
    """Call before moving a watermark that has been still for a while.

    The sink skips what is gone without a word, and its later offsets would hide the hole.
    """
    topic = names.topic(name, topic_version)
    last_deleted = {str(p): first - 1 for p, first in topics.first_offsets(admin, topic).items()}
    with run_lock.run(db, name, db.transaction()):
        if (entry := catalog.read(db, name)).topic_version != topic_version:
            return
        ((reached, seen, complete),) = db.execute(
            "SELECT offsets_at_watermark, offsets_seen, offsets_complete FROM cdc_metadata.tables"
            " WHERE table_name = $1",
            [name.dotted],
        )
        # A transaction's marker follows the last event promoted, and may go without loss.
        if all(last <= reached.get(partition, -1) + 1 for partition, last in last_deleted.items()):
            return
        _log.error(
            "Topic retention passed: Kafka deleted events of %s that may not have been promoted."
            " The table will be read again; its history may lack those changes.",
            name,
        )
        cause = "Kafka deleted events that the sink had not read"
        gaps.record(db, name, entry.complete_until, clock.now(), cause)
        skipped = (
            Jsonb({p: max(last, offsets.get(p, -1)) for p, last in last_deleted.items()})
            for offsets in (reached, seen, complete)
        )
        db.execute(
            "UPDATE cdc_metadata.tables SET offsets_at_watermark = $2, offsets_seen = $3,"
            " offsets_complete = $4 WHERE table_name = $1",
            [name.dotted, *skipped],
        )

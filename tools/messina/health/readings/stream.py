"""What Kafka and Connect know of each table."""

from collections.abc import Sequence
from dataclasses import dataclass

from messina.clients.kafka import names, topics
from messina.clients.kafka.checkpoints import LatestCheckpoints
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.connect import Connect, ConnectorStatus
from messina.config.pipeline import TableSettings
from messina.config.services import HttpSettings, KafkaSettings
from messina.model import clock
from messina.model.names import TableName

_CONNECT_SECONDS = 8


@dataclass(frozen=True)
class TableStream:
    topic: str
    has_topic: bool
    retention_seconds: float | None
    capture_lag_seconds: float | None
    """Of the slice that is furthest behind. None until each has a checkpoint."""
    log_ttl: int


@dataclass(frozen=True)
class Stream:
    under_replicated: list[str]
    flows: dict[TableName, TableStream]


class StreamReader:
    """Reads each checkpoint once, however often it is asked."""

    def __init__(self, kafka: KafkaSettings, tables: Sequence[TableSettings]) -> None:
        self._kafka = kafka
        self._tables = [table for table in tables if not table.is_compared]
        self._checkpoints = LatestCheckpoints(kafka)

    def read(self) -> Stream:
        admin = connect_admin(self._kafka, _CONNECT_SECONDS)
        latest = self._checkpoints.all() if self._tables else {}
        retentions, flows = topics.retentions(admin), {}
        for table in self._tables:
            found = [latest[str(part)] for part in table.all_slices if str(part) in latest]
            version = max((checkpoint.topic_version for checkpoint in found), default=1)
            topic = names.of(self._kafka).topic(table.name, version)
            lag = None
            if len(found) == table.slices:
                lag = (clock.now() - min(checkpoint.time for checkpoint in found)) / clock.SECOND
            ttl = min((checkpoint.log_ttl for checkpoint in found if checkpoint.log_ttl), default=0)
            flows[table.name] = TableStream(
                topic, topic in retentions, retentions.get(topic), lag, ttl
            )
        return Stream(topics.under_replicated(admin), flows)


Connectors = dict[tuple[TableName, str], ConnectorStatus | None]
"""By table and connector. None is one that Connect lacks."""


def read_connectors(connect: HttpSettings, tables: Sequence[TableSettings]) -> Connectors:
    with Connect(connect) as workers:
        found = workers.statuses()
    wanted = [(t.name, names.sink(t.name)) for t in tables if not t.is_compared]
    wanted += [(t.name, names.source(t.name)) for t in tables if t.capture == "connector"]
    return {(table, connector): found.get(connector) for table, connector in wanted}

"""Giving the tables their way through Kafka: ACLs, topics, subjects and connectors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from messina.clients.kafka import names
from messina.config.services import HttpSettings, KafkaSettings
from messina.provision.change import Change
from messina.provision.kafka import acls, connectors, subjects, topic_risks, topics
from messina.provision.tables import stream_plan
from messina.provision.tables.restoring import Warn
from messina.provision.tables.stream_plan import StreamPlan


@dataclass(frozen=True)
class Streams:
    kafka: KafkaSettings
    admin: KafkaSettings | None
    """None for someone else's Kafka, whose owner keeps the ACLs and the topics' settings."""
    registry: HttpSettings
    connect: HttpSettings
    topic_defaults: Mapping[str, Any]

    def ensure(
        self,
        flows: Sequence[StreamPlan],
        wanted: Sequence[connectors.Connector],
        warn: Warn,
        *,
        check: bool,
    ) -> Iterator[tuple[str, Change]]:
        """Each step needs those before it."""
        if self.admin:
            grants = acls.of_pipeline(names.of(self.kafka), [f.table.name for f in flows], [])
            yield "acls", acls.ensure(self.admin, grants, set(), check=check)
        yield "topics", self._ensure_topics(flows, warn, check=check)
        if schemas := stream_plan.subjects(flows):
            yield "subjects", subjects.ensure(self.registry, schemas, check=check, kafka=self.kafka)
        if wanted or not check:
            change = connectors.ensure(
                self.connect, wanted, check=check, remove_others="messina-source-"
            )
            yield "connectors", change

    def _ensure_topics(self, flows: Sequence[StreamPlan], warn: Warn, *, check: bool) -> Change:
        entries = stream_plan.topics(names.of(self.kafka), flows)
        declared = [topics.declare(entry, self.topic_defaults) for entry in entries]
        if self.admin:
            return topics.ensure(self.admin, declared, check=check)
        exact = [entry["name"] for entry in entries if "partitions" in entry]
        change = topics.accept(self.kafka, declared, exact, warn, check=check)
        for warning in topic_risks.warnings(self.kafka, declared):
            warn(warning)
        return change

"""Removing a table's connectors, topics, subjects and checkpoints."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from messina.clients.kafka import events, names, topics
from messina.clients.kafka.checkpoints import LatestCheckpoints
from messina.clients.kafka.client import NotAuthorizedError, connect_admin
from messina.clients.kafka.connect import Connect
from messina.clients.kafka.kept_registry import KeptRegistry
from messina.config.services import KafkaSettings
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError, UnavailableError
from messina.core.retry import once_it_answers
from messina.core.waiting import attempts
from messina.model.names import TableName
from messina.provision.kafka import acls

_SECONDS = 120


class Step(NamedTuple):
    what: str
    take: Callable[[], object]


@contextmanager
def opened(settings: Settings, admin: KafkaSettings | None, name: TableName) -> Iterator["Stream"]:
    kafka = need(settings.kafka, "kafka")
    with (
        Connect(need(settings.connect, "connect")) as connect,
        KeptRegistry(need(settings.registry, "registry"), kafka) as registry,
    ):
        yield Stream(name, kafka, admin, connect, registry)


class Stream:
    def __init__(
        self,
        name: TableName,
        kafka: KafkaSettings,
        admin: KafkaSettings | None,
        connect: Connect,
        registry: KeptRegistry,
    ) -> None:
        self._name, self._kafka, self._connect, self._registry = name, kafka, connect, registry
        self._names, self._keeps_acls = names.of(kafka), admin is not None
        self._admin = connect_admin(admin or kafka)
        running = once_it_answers(connect.names, _SECONDS)
        self._connectors = [c for c in (names.source(name), names.sink(name)) if c in running]
        stored = LatestCheckpoints(kafka).all()
        self._checkpoints = {p: at for p, at in stored.items() if p.startswith(f"{name.dotted}/")}

    @property
    def has_traces(self) -> bool:
        return bool(self._connectors or self._checkpoints)

    def steps(self, topic_version: int) -> Iterator[Step]:
        """The traces go last, so that a second run knows the rest for Messina's."""
        name, named = self._name, self._names
        last = max([topic_version, *(at.topic_version for at in self._checkpoints.values())])
        own = [named.topic(name, version) for version in range(1, last + 1)]
        for connector in self._connectors:
            yield Step(f"Connect: the offsets of {connector}", partial(self._rewind, connector))
        existing = {topic for topic, _ in topics.replicas(self._admin)}
        for topic in (*own, named.source_topic(name), named.heartbeat_topic(name)):
            if topic in existing:
                yield Step(f"Kafka: the topic {topic}", partial(self._delete_topic, topic))
        for subject in map(names.subject, own):
            if self._registry.has(subject):
                forget = partial(self._registry.delete, subject)
                yield Step(f"The registry: the subject {subject}", forget)
        if grants := self._grants():
            users = ", ".join(sorted({grant.user for grant in grants}))
            revoke = partial(acls.remove_grants, self._admin, grants)
            yield Step(f"Kafka: the ACLs of {users} on its topics", revoke)
        for connector in self._connectors:
            delete = partial(once_it_answers, partial(self._connect.delete, connector), _SECONDS)
            yield Step(f"Connect: the connector {connector}", delete)
        if parts := list(self._checkpoints):
            forget = partial(events.delete_keys, self._kafka, named.checkpoints, parts)
            yield Step("Kafka: its checkpoints", forget)

    def _grants(self) -> set[acls.Grant]:
        """Anyone's, or a later table of this name would be open to those who read this one."""
        its = re.compile(rf"{re.escape(self._names.topic(self._name, 1))}(-v\d*)?")
        return {
            grant
            for grant in (acls.read_grants(self._admin) if self._keeps_acls else ())
            if grant.resource == "TOPIC" and (found := its.fullmatch(grant.name))
            # The prefix `shop.order` is also that of `shop.order_lines`.
            if found[1] or not grant.is_prefix
        }

    def _rewind(self, connector: str) -> None:
        once_it_answers(partial(self._connect.stop, connector), _SECONDS)
        for _ in attempts(_SECONDS, 0.5):
            status = once_it_answers(partial(self._connect.status, connector), _SECONDS)
            if status and status.state == "STOPPED" and not status.tasks:
                once_it_answers(partial(self._connect.delete_offsets, connector), _SECONDS)
                return
        raise UnavailableError(
            f"{connector} does not stop",
            "Read the log of Kafka Connect's worker, and run this again.",
        )

    def _delete_topic(self, topic: str) -> None:
        try:
            topics.delete(self._admin, topic)
        except NotAuthorizedError as error:
            raise MessinaError(
                error.cause, "Have Kafka's owner delete it, and run this again."
            ) from error

"""Declared topics. Nothing here deletes a topic or a partition."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from confluent_kafka.admin import AdminClient

from messina.clients.kafka import topics
from messina.clients.kafka.client import NotAuthorizedError, connect_admin
from messina.clients.kafka.topics import Topic
from messina.config.services import KafkaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.provision.change import Change, require_distinct
from messina.provision.kafka.options import given, java_settings

_VISIBLE_SECONDS = 30


def declare(entry: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Topic:
    """Lay `entry` over `defaults`, and its `config` over theirs."""
    base, own = given(defaults), given(entry)
    values = base | own
    for key in ("partitions", "replication_factor"):
        if values.get(key, 0) < 1:
            raise MessinaError(
                f"The topic {own['name']} needs `{key}` of 1 or more", "Set it, or its default."
            )
    config = java_settings(base.get("config", {}) | own.get("config", {}))
    return Topic(own["name"], values["partitions"], values["replication_factor"], config)


def ensure(settings: KafkaSettings, wanted: Sequence[Topic], *, check: bool) -> Change:
    require_distinct("topic", (topic.name for topic in wanted))
    admin = connect_admin(settings)
    found = [(topics.describe(admin, topic.name), topic) for topic in wanted]
    differing = [(old, new) for old, new in found if old != new]
    # The broker judges every change before the first is made.
    for old, new in differing:
        _apply(admin, old, new, validate_only=True)
    if not check:
        for old, new in differing:
            _apply(admin, old, new, validate_only=False)
        for _, new in differing:
            _await_visible(admin, new)
    return Change(
        {old.name: _shown(old) for old, _ in differing if old},
        {new.name: _shown(new) for _, new in differing},
    )


def accept(
    settings: KafkaSettings, wanted: Sequence[Topic], exact: Collection[str], *, check: bool
) -> Change:
    """Change no topic that exists, if it can serve. Those in `exact` need just their partitions."""
    admin, missing = connect_admin(settings), []
    for new in wanted:
        if (old := topics.describe(admin, new.name)) is None:
            missing.append(new)
        elif new.name in exact and old.partitions != new.partitions:
            raise _unfit(new.name, f"{new.partitions} partition(s)", old.partitions)
        elif (policy := new.config.get("cleanup.policy")) and policy != (
            found := topics.effective_config(admin, new.name)["cleanup.policy"]
        ):
            raise _unfit(new.name, f"the cleanup.policy {policy}", found)
    try:
        return ensure(settings, missing, check=check)
    except NotAuthorizedError as error:
        listed = "".join(f"\n  {topic.name}: {json.dumps(_shown(topic))}" for topic in missing)
        raise NotAuthorizedError(
            "These topics are missing or hidden, and this login may not create them",
            f"Have them made, and run again:{listed}",
        ) from error


def _unfit(name: str, needed: str, found: object) -> MessinaError:
    return MessinaError(
        f"The topic {name} needs {needed}, and has {found}", "Have its owner change or remake it."
    )


def _apply(admin: AdminClient, old: Topic | None, new: Topic, *, validate_only: bool) -> None:
    if old is None:
        topics.create(admin, new, validate_only=validate_only)
        return
    _refuse_recreating(old, new)
    if old.config != new.config:
        changes = {**dict.fromkeys(old.config), **new.config}
        topics.alter_config(admin, new.name, changes, validate_only=validate_only)
    if old.partitions < new.partitions and not validate_only:
        topics.add_partitions(admin, new.name, new.partitions)


def _refuse_recreating(old: Topic, new: Topic) -> None:
    if new.partitions < old.partitions:
        raise MessinaError(
            f"The topic {old.name} has {old.partitions} partitions and cannot shrink"
            f" to {new.partitions}",
            f"Declare {old.partitions} or more.",
        )
    if new.replication_factor != old.replication_factor:
        raise MessinaError(
            f"The topic {old.name} has {old.replication_factor} replicas,"
            f" not {new.replication_factor}",
            "Declare what it has, or first move it with Kafka's partition reassignment tool.",
        )


def _await_visible(admin: AdminClient, topic: Topic) -> None:
    """Brokers learn of a change a moment after the controller has accepted it."""
    for _ in attempts(_VISIBLE_SECONDS, 0.1):
        if (found := topics.describe(admin, topic.name)) == topic:
            return
    raise UnavailableError(
        f"The topic {topic.name} was changed, but Kafka reports {found}",
        "Spell each setting as Kafka does, and check that every broker is up.",
    )


def _shown(topic: Topic) -> dict[str, Any]:
    return {
        "partitions": topic.partitions,
        "replication_factor": topic.replication_factor,
        "config": dict(topic.config),
    }

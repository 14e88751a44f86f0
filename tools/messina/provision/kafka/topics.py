"""Declared topics. Nothing here deletes a topic or a partition."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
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
_SIZE = "max.message.bytes"
_HOSTED_SIZES = (8 * 2**20, 2 * 2**20)
_ESSENTIAL = ("cleanup.policy", "retention.ms")


def declare(entry: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Topic:
    """Lay `entry` over `defaults`, and its `config` over theirs."""
    base, own = given(defaults), given(entry)
    values = base | own
    for key in ("partitions", "replication_factor"):
        if values.get(key, 0) < 1:
            raise MessinaError(
                f"The topic {own['name']} needs `{key}` of 1 or more",
                "Set that key for the topic, or in messina_topic_defaults.",
            )
    layers = own.get("fallback_config", {}) | base.get("config", {}) | own.get("config", {})
    config = java_settings(layers)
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
    settings: KafkaSettings,
    wanted: Sequence[Topic],
    exact: Collection[str],
    warn: Callable[[str], None] = print,
    *,
    check: bool,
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
    require_distinct("topic", (topic.name for topic in missing))
    try:
        allowed = [as_allowed(topic, partial(_refusal, admin), warn) for topic in missing]
        for topic in allowed if not check else ():
            topics.create(admin, topic)
    except UnavailableError:
        raise
    except MessinaError as error:
        listed = "".join(f"\n  {topic.name}: {json.dumps(_shown(topic))}" for topic in missing)
        cause = error.cause
        if isinstance(error, NotAuthorizedError):
            cause = "These topics are missing or hidden, and this login may not create them"
        raise type(error)(
            cause, f"Ask Kafka's owner to create these topics, and run again:{listed}"
        ) from error
    for topic in allowed if not check else ():
        # A hosted Kafka may take a setting, and then ignore it.
        _await_visible(admin, topic, exactly=False)
    return Change({}, {topic.name: _shown(topic) for topic in allowed})


def as_allowed(
    topic: Topic, refusal: Callable[[Topic], MessinaError | None], warn: Callable[[str], None]
) -> Topic:
    """With as many of its settings as someone else's Kafka takes. Hosted ones cap or fix some."""
    if not (first := refusal(topic)):
        return topic
    config = {key: value for key, value in topic.config.items() if key in _ESSENTIAL}
    if error := refusal(replace(topic, config=config)):
        raise error
    for key, asked in ((k, v) for k, v in topic.config.items() if k not in _ESSENTIAL):
        is_size = key == _SIZE and asked.isdecimal()
        for value in (asked, *(str(n) for n in _HOSTED_SIZES if is_size and n < int(asked))):
            if not refusal(replace(topic, config=config | {key: value})):
                config[key] = value
                break
    lacks = ", ".join(f"{k}={v}" for k, v in topic.config.items() if config.get(k) != v)
    warn(f"The topic {topic.name} is made without {lacks}. {first.cause}")
    return replace(topic, config=config)


def _refusal(admin: AdminClient, topic: Topic) -> MessinaError | None:
    try:
        topics.create(admin, topic, validate_only=True)
    except UnavailableError:
        raise
    except MessinaError as error:
        return error
    return None


def _unfit(name: str, needed: str, found: object) -> MessinaError:
    return MessinaError(
        f"The topic {name} needs {needed}, and has {found}",
        "Ask Kafka's owner to change the topic, or to create it again.",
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
            "Declare the replication factor that the topic has, or first change it with Kafka's"
            " partition reassignment tool.",
        )


def _await_visible(admin: AdminClient, topic: Topic, *, exactly: bool = True) -> None:
    """Brokers learn of a change a moment after the controller has accepted it."""
    for _ in attempts(_VISIBLE_SECONDS, 0.1):
        if (found := topics.describe(admin, topic.name)) == topic or (found and not exactly):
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

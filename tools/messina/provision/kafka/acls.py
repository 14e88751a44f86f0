"""Declared ACLs, and those that the pipeline's two users need. Others are left alone."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from messina.clients.kafka import acls
from messina.clients.kafka.acls import Grant
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.names import Names
from messina.config.services import KafkaSettings
from messina.core.errors import UnavailableError
from messina.core.waiting import attempts
from messina.model.names import TableName
from messina.provision.change import Change

_PIPELINE, _CONNECT = "messina_pipeline", "messina_connect"
_VISIBLE_SECONDS = 30
_USE = ("READ", "WRITE", "DESCRIBE_CONFIGS")


def declare(entries: Iterable[Mapping[str, Any]], state: str) -> set[Grant]:
    return {
        Grant(e["user"], operation.upper(), e["resource"].upper(), e["name"], e["prefix"])
        for e in entries
        if e["state"] == state
        for operation in e["operations"]
    }


def of_pipeline(names: Names, tables: Sequence[TableName], others: Sequence[str]) -> set[Grant]:
    """`others` are further topics, for the user's own connectors."""
    first = [names.topic(table, 1) for table in tables]
    later = [names.topic(table, 2).removesuffix("2") for table in tables]
    worker = f"{names.prefix}connect-"
    own = [f"{worker}{kind}" for kind in ("configs", "offsets", "status")]
    return {
        *_grants(_PIPELINE, _USE, "TOPIC", [*names.shared_topics, *first], later),
        *_grants(_PIPELINE, ["READ", "DESCRIBE_CONFIGS"], "TOPIC", [], [names.source_topics]),
        *_grants(_PIPELINE, ["READ"], "GROUP", [], [names.capture_group, names.sink_groups]),
        *_grants(_PIPELINE, ["WRITE"], "TRANSACTIONAL_ID", [], [f"{names.capture_group}/"]),
        *_grants(_CONNECT, [*_USE, "CREATE"], "TOPIC", own, []),
        *_grants(_CONNECT, ["READ"], "TOPIC", [*first, *others], later),
        *_grants(_CONNECT, ["WRITE"], "TOPIC", others, [names.source_topics]),
        *_grants(_CONNECT, ["READ"], "GROUP", [f"{names.prefix}messina-connect"], []),
        # Connect resets a sink's offsets by deleting its group.
        *_grants(_CONNECT, ["READ", "DELETE"], "GROUP", [], ["connect-", names.sink_groups]),
    }


def _grants(
    user: str, operations: Sequence[str], resource: str, whole: Sequence[str], stems: Sequence[str]
) -> set[Grant]:
    places = [*((name, False) for name in whole), *((name, True) for name in stems)]
    return {Grant(user, operation, resource, *at) for operation in operations for at in places}


def ensure(
    settings: KafkaSettings, present: set[Grant], absent: set[Grant], *, check: bool
) -> Change:
    admin = connect_admin(settings)
    found = acls.read(admin)
    missing, surplus = present - found, (absent - present) & found
    change = Change({"acls": sorted(map(str, surplus))}, {"acls": sorted(map(str, missing))})
    if check or not change.changed:
        return change
    if missing:
        acls.add(admin, missing)
    if surplus:
        acls.remove(admin, surplus)
    for _ in attempts(_VISIBLE_SECONDS, 0.1):
        if missing <= (found := acls.read(admin)) and surplus.isdisjoint(found):
            return change
    raise UnavailableError("Kafka took the ACLs, but does not show them", "Check every broker.")

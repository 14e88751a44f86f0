"""Declared ACLs, and those that the pipeline's users and consumers need. Others are left alone."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from messina.clients.kafka.client import REQUEST_SECONDS, connect_admin, kafka_errors
from messina.clients.kafka.names import Names
from messina.config.services import KafkaSettings
from messina.core.errors import UnavailableError
from messina.core.waiting import attempts
from messina.model.names import TableName
from messina.provision.change import Change

_PIPELINE, _CONNECT = "messina_pipeline", "messina_connect"
_VISIBLE_SECONDS = 30
_USE = ("READ", "WRITE", "DESCRIBE_CONFIGS")
_USER = "User:"
_B = TypeVar("_B", bound=AclBinding)


@dataclass(frozen=True, order=True)
class Grant:
    user: str
    operation: str
    """As Kafka spells it, such as DESCRIBE_CONFIGS."""
    resource: str
    """TOPIC, GROUP or TRANSACTIONAL_ID."""
    name: str
    is_prefix: bool = False

    @property
    def reads_a_topic(self) -> bool:
        return self.resource == "TOPIC" and self.operation in ("READ", "ALL")

    def __str__(self) -> str:
        what = f"{self.resource.lower()} {self.name}{'*' if self.is_prefix else ''}"
        return f"{self.user} may {self.operation.lower()} the {what}"


def read_grants(admin: AdminClient) -> set[Grant]:
    anything = ResourceType.ANY, None, ResourcePatternType.ANY, None, "*", AclOperation.ANY
    with kafka_errors("list the ACLs"):
        wanted = AclBindingFilter(*anything, AclPermissionType.ALLOW)  # type: ignore[arg-type]
        found = admin.describe_acls(wanted, request_timeout=REQUEST_SECONDS).result()
    return {
        Grant(
            acl.principal.removeprefix(_USER),
            acl.operation.name,
            acl.restype.name,
            acl.name,
            acl.resource_pattern_type == ResourcePatternType.PREFIXED,
        )
        for acl in found
    }


def add_grants(admin: AdminClient, grants: Collection[Grant]) -> None:
    with kafka_errors("add ACLs"):
        bindings = [_as(AclBinding, grant) for grant in grants]
        for answer in admin.create_acls(bindings, request_timeout=REQUEST_SECONDS).values():
            answer.result()


def remove_grants(admin: AdminClient, grants: Collection[Grant]) -> None:
    with kafka_errors("remove ACLs"):
        filters = [_as(AclBindingFilter, grant) for grant in grants]
        for answer in admin.delete_acls(filters, request_timeout=REQUEST_SECONDS).values():
            answer.result()


def _as(kind: type[_B], grant: Grant) -> _B:
    return kind(
        ResourceType[grant.resource],
        grant.name,
        ResourcePatternType.PREFIXED if grant.is_prefix else ResourcePatternType.LITERAL,
        _USER + grant.user,
        "*",
        AclOperation[grant.operation],
        AclPermissionType.ALLOW,
    )


def declare(entries: Iterable[Mapping[str, Any]], state: str) -> set[Grant]:
    return {
        Grant(e["user"], operation.upper(), e["resource"].upper(), e["name"], e["prefix"])
        for e in entries
        if e["state"] == state
        for operation in e["operations"]
    }


def of_pipeline(names: Names, tables: Sequence[TableName], others: Sequence[str]) -> set[Grant]:
    """`others` are further topics, for the user's own connectors."""
    first, later = _topics(names, tables)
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


def of_consumer(names: Names, user: str, tables: Sequence[TableName]) -> set[Grant]:
    group = f"{names.prefix}{user}"
    return {
        *_grants(user, ["READ"], "TOPIC", *_topics(names, tables)),
        *_grants(user, ["READ"], "GROUP", [group], [f"{group}."]),
        Grant(user, "DESCRIBE", "GROUP", names.progress_group),
        mark(names, user),
    }


def mark(names: Names, user: str) -> Grant:
    """It allows nothing of use. It tells the inventory's consumers from users that others made."""
    return Grant(user, "DESCRIBE", "GROUP", f"{names.prefix}messina-consumers/{user}")


def _topics(names: Names, tables: Sequence[TableName]) -> tuple[list[str], list[str]]:
    """Their first topics, and what those after a migration begin with."""
    first = [names.topic(table, 1) for table in tables]
    return first, [names.topic(table, 2).removesuffix("2") for table in tables]


def _grants(
    user: str, operations: Sequence[str], resource: str, whole: Sequence[str], stems: Sequence[str]
) -> set[Grant]:
    places = [*((name, False) for name in whole), *((name, True) for name in stems)]
    return {Grant(user, operation, resource, *at) for operation in operations for at in places}


def ensure(
    settings: KafkaSettings, present: set[Grant], absent: set[Grant], *, check: bool
) -> Change:
    admin = connect_admin(settings)
    found = read_grants(admin)
    missing, surplus = present - found, (absent - present) & found
    change = Change({"acls": sorted(map(str, surplus))}, {"acls": sorted(map(str, missing))})
    if check or not change.changed:
        return change
    if missing:
        add_grants(admin, missing)
    if surplus:
        remove_grants(admin, surplus)
    for _ in attempts(_VISIBLE_SECONDS, 0.1):
        if missing <= (found := read_grants(admin)) and surplus.isdisjoint(found):
            return change
    raise UnavailableError("Kafka took the ACLs, but does not show them", "Check every broker.")

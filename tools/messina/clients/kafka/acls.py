"""Kafka's ACLs, as far as they allow a user something from any host."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeVar

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from messina.clients.kafka.client import REQUEST_SECONDS, kafka_errors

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

    def __str__(self) -> str:
        what = f"{self.resource.lower()} {self.name}{'*' * self.is_prefix}"
        return f"{self.user} may {self.operation.lower()} the {what}"


def read(admin: AdminClient) -> set[Grant]:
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


def add(admin: AdminClient, grants: Collection[Grant]) -> None:
    with kafka_errors("add ACLs"):
        bindings = [_as(AclBinding, grant) for grant in grants]
        for answer in admin.create_acls(bindings, request_timeout=REQUEST_SECONDS).values():
            answer.result()


def remove(admin: AdminClient, grants: Collection[Grant]) -> None:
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

"""The change event: what capture publishes, and what backfill and rechecks stage."""

import json
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, Literal, TypedDict, get_args

from messina.model import clock
from messina.model.row_keys import AFTER_TABLE
from messina.model.table import Column, Kind, Table

FORMAT_VERSION = 2
"""In 1, `touched` also named a collection of which only some elements had changed."""
SCHEMA_NAME = "ChangeEvent"
_VARIANTS = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))

Operation = Literal["INSERT", "UPDATE", "DELETE", "TRUNCATE"]
Scope = Literal["ROW", "STATIC", "RANGE", "PARTITION", "TABLE"]
"""Stored events hold the places of both in these lists."""
Origin = Literal["stream", "backfill", "repair", "compare"]


class Event(TypedDict):
    """A plain dictionary, as the Avro library takes it. `docs/events.md` explains the fields."""

    correlation_id: str
    operation: Operation
    table_name: str
    primary_key: dict[str, Any]
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    commit_timestamp: int
    captured_at: int
    schema_version: int
    format_version: int
    scope: Scope
    touched: list[str]
    hidden_value: bool
    ttl: int | None
    elements: str | None
    clustering_range: str | None
    row_key: bytes
    row_key_end: bytes | None
    arrived_at: int | None
    exact_bytes: str | None
    collection_changes: str | None


def new_event(
    table: Table,
    position: bytes,
    written_at: int,
    operation: Operation,
    scope: Scope,
    key: dict[str, Any],
    row_key: bytes,
) -> Event:
    """An event that changes no column yet. The same `position` always gives the same id."""
    table_name = table.name.dotted
    return {
        "correlation_id": _correlation_id(table_name.encode() + position),
        "operation": operation,
        "table_name": table_name,
        "primary_key": key,
        "before": None,
        "after": None,
        "commit_timestamp": written_at,
        "captured_at": clock.now() // 1000,
        "schema_version": 0,
        "format_version": FORMAT_VERSION,
        "scope": scope,
        "touched": [],
        "hidden_value": False,
        "ttl": None,
        "elements": None,
        "clustering_range": None,
        "row_key": row_key,
        "row_key_end": None,
        "arrived_at": None,
        "exact_bytes": None,
        "collection_changes": None,
    }


def happened_at(event: Mapping[str, Any]) -> int:
    """When a reader of the source could first see it. Old events do not tell their arrival."""
    return int(event.get("arrived_at") or event["commit_timestamp"])


def written_fields(event: Event) -> set[str]:
    """Those that it sets, and those of which it changes some elements."""
    changes = event.get("collection_changes")
    return {*event["touched"], *(json.loads(changes, parse_int=str) if changes else ())}


def part_id(event: Event, number: int) -> str:
    return _correlation_id(f"{event['correlation_id']}/{number}".encode())


def empty_update(event: Event) -> Event:
    """One more update by the same write, which changes no column yet."""
    part = event.copy()
    part["operation"], part["before"], part["after"] = "UPDATE", None, event["primary_key"]
    part["touched"], part["hidden_value"] = [], False
    part["elements"] = part["collection_changes"] = None
    return part


def truncation(table: Table, at: int) -> Event:
    event = new_event(table, b"truncated at %d" % at, at, "TRUNCATE", "TABLE", {}, b"")
    event["row_key_end"] = AFTER_TABLE
    return event


def join_elements(changes: Mapping[str, str]) -> str | None:
    """The field `elements` or `collection_changes`, from each field's change as JSON."""
    if not changes:
        return None
    return "{" + ",".join(f'"{field}":{change}' for field, change in changes.items()) + "}"


def _correlation_id(position: bytes) -> str:
    """With the bits of a version 4 UUID."""
    bits = blake2b(position, digest_size=16).hexdigest()
    return f"{bits[:8]}-{bits[8:12]}-4{bits[13:16]}-{_VARIANTS[bits[16]]}{bits[17:20]}-{bits[20:]}"


def avro_schema(table: Table) -> dict[str, Any]:
    def enum(name: str, *symbols: str) -> dict[str, Any]:
        return {"type": "enum", "name": name, "symbols": list(symbols)}

    def record(name: str, columns: tuple[Column, ...]) -> dict[str, Any]:
        fields = [
            {**_optional(c.field, c.codec.wire_type), "cql_name": c.name, "cql_type": str(c.type)}
            | ({"cql_static": True} if c.kind is Kind.STATIC else {})
            for c in columns
        ]
        return {"type": "record", "name": name, "fields": fields}

    operation = enum("OperationType", *get_args(Operation))
    return {
        "type": "record",
        "name": SCHEMA_NAME,
        "namespace": "com.scylla.cdc",
        "fields": [
            {"name": "correlation_id", "type": "string"},
            {"name": "operation", "type": operation},
            {"name": "table_name", "type": "string"},
            {"name": "primary_key", "type": record("PrimaryKey", table.primary_key)},
            _optional("before", record("Row", table.columns)),
            _optional("after", "com.scylla.cdc.Row"),
            {"name": "commit_timestamp", "type": "long"},
            {"name": "captured_at", "type": "long"},
            {"name": "schema_version", "type": "int"},
            {"name": "format_version", "type": "int"},
            {"name": "scope", "type": enum("Scope", *get_args(Scope))},
            {"name": "touched", "type": {"type": "array", "items": "string"}},
            {"name": "hidden_value", "type": "boolean"},
            _optional("ttl", "long"),
            _optional("elements", "string"),
            _optional("clustering_range", "string"),
            {"name": "row_key", "type": "bytes"},
            _optional("row_key_end", "bytes"),
            _optional("arrived_at", "long"),
            _optional("exact_bytes", "string"),
            _optional("collection_changes", "string"),
        ],
    }


def _optional(name: str, avro_type: object) -> dict[str, Any]:
    return {"name": name, "type": ["null", avro_type], "default": None}

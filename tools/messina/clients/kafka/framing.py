"""Events as any Confluent client expects them: a zero byte, the schema's id, then Avro."""

import json
import struct
from io import BytesIO
from typing import Any

import fastavro

from messina.clients.kafka import names
from messina.clients.kafka.avro import EventWriter
from messina.clients.kafka.registry import Registry
from messina.core.errors import DataError, MessinaError
from messina.model.event import SCHEMA_NAME, Event, avro_schema
from messina.model.table import Table

_HEADER = struct.Struct(">bI")
_ID_LENGTH = 36
_KEY_ENCODER = json.JSONEncoder(default=bytes.hex)


class UnreadableEventError(DataError):
    """A record is not an event that the sink could ever stage."""


def record_key(table: Table, event: Event) -> str:
    return partition_record_key([event["primary_key"].get(c.field) for c in table.partition_key])


def partition_record_key(wire_values: list[Any]) -> str:
    return _KEY_ENCODER.encode(wire_values)


def is_framed(value: bytes) -> bool:
    return len(value) >= _HEADER.size and value[0] == 0


def correlation_id_of(value: bytes) -> str:
    """Without the schema, in all of which it comes first, after a byte for its length."""
    return value[_HEADER.size + 1 : _HEADER.size + 1 + _ID_LENGTH].decode(errors="replace")


class EventEncoder:
    """Registers one shape of a table."""

    def __init__(self, registry: Registry, topic: str, table: Table) -> None:
        schema = avro_schema(table)
        registration = registry.register(names.subject(topic), json.dumps(schema))
        self.topic = topic
        self._version = registration.version
        self._header = _HEADER.pack(0, registration.id)
        self._writer = EventWriter(table)

    def encode(self, event: Event) -> bytes:
        event["schema_version"] = self._version
        return self._header + self._writer.write(event)


class EventDecoder:
    def __init__(self, registry: Registry, topic: str) -> None:
        self._registry = registry
        self._subject = names.subject(topic)
        self._schemas: dict[int, Any] = {}

    def decode(self, value: bytes | None) -> dict[str, Any]:
        """Any error but UnreadableEventError is no fault of the record's."""
        if not value or not is_framed(value):
            raise UnreadableEventError("The record does not begin with a schema's id")
        schema_id = _HEADER.unpack_from(value)[1]
        if schema_id not in self._schemas:
            self._schemas[schema_id] = self._fetch(schema_id)
        if (schema := self._schemas[schema_id]) is None:
            raise UnreadableEventError(f"The registry has no event schema with the id {schema_id}")
        try:
            event: Any = fastavro.schemaless_reader(BytesIO(value[_HEADER.size :]), schema, None)
        except Exception as error:  # fastavro reports bad bytes with almost any exception
            raise UnreadableEventError(f"The record does not fit its schema: {error!r}") from error
        if _has_nul(event):
            raise UnreadableEventError("The record has U+0000 in a string, which capture escapes")
        return dict(event)

    def schema_of(self, decoded_value: bytes) -> Any:
        """The same object for each record with that schema."""
        return self._schemas[_HEADER.unpack_from(decoded_value)[1]]

    def _fetch(self, schema_id: int) -> Any:
        text = self._registry.schema(schema_id) if schema_id < 2**31 else None
        if text is None and self._registry.latest(self._subject) is None:
            raise MessinaError(
                f"The registry has lost the subject {self._subject}",
                "Restore the Schema Registry's database.",
            )
        try:
            schema = json.loads(text or "")
            return fastavro.parse_schema(schema) if schema["name"] == SCHEMA_NAME else None
        except (ValueError, KeyError, TypeError):
            return None


def _has_nul(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_nul, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\0" in value

"""Declared subjects. A subject only ever gains versions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from fastavro import parse_schema

from messina.clients.kafka.kept_registry import KeptRegistry
from messina.clients.kafka.registry import Registry
from messina.config.services import HttpSettings, KafkaSettings
from messina.core.errors import MessinaError
from messina.provision.change import Change, require_distinct


def ensure(
    settings: HttpSettings,
    wanted: Sequence[Mapping[str, Any]],
    *,
    check: bool,
    kafka: KafkaSettings | None = None,
) -> Change:
    """Make each entry's Avro `schema` a version of the subject `name`."""
    require_distinct("subject", (subject["name"] for subject in wanted))
    schemas = {subject["name"]: _text(subject["name"], subject["schema"]) for subject in wanted}
    with KeptRegistry(settings, kafka) if kafka else Registry(settings) as registry:
        new = {name: text for name, text in schemas.items() if not registry.lookup(name, text)}
        before = {name: json.loads(text) for name in new if (text := registry.latest(name))}
        for name in before:
            registry.check_compatible(name, new[name])
        if not check:
            for name, text in new.items():
                registry.register(name, text)
    return Change(before, {name: json.loads(text) for name, text in new.items()})


def _text(subject: str, schema: Any) -> str:
    """Return the schema as JSON. Text stays as given, since the registry tells spellings apart."""
    text = schema if isinstance(schema, str) else json.dumps(schema)
    try:
        parse_schema(json.loads(text))
    except Exception as error:  # fastavro reports a malformed schema with almost any exception
        raise MessinaError(
            f"The schema for {subject} is not valid Avro: {error}", "Correct it."
        ) from error
    return text

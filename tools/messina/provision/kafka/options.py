"""Module options that are shaped like sections of the configuration file."""

from collections.abc import Mapping
from typing import Any, TypeVar

from messina.config.fields import Section
from messina.config.services import ScyllaSettings
from messina.config.settings import Settings, parse

_S = TypeVar("_S", bound=Section)

KAFKA = {
    "type": "dict",
    "required": True,
    "options": {
        "client": {"type": "dict", "required": True},
        "prefix": {"type": "str"},
        "password": {"type": "str", "no_log": True},
    },
}
HTTP = {
    "type": "dict",
    "required": True,
    "options": {
        "url": {"type": "str", "required": True},
        "user": {"type": "str"},
        "password": {"type": "str", "no_log": True},
        "ca": {"type": "path"},
        "tls": {"type": "bool"},
    },
}
SCYLLA = {
    "type": "dict",
    "required": True,
    "options": {
        "hosts": {"type": "list", "elements": "str", "required": True},
        "port": {"type": "int", "default": 9042},
        "user": {"type": "str"},
        "password": {"type": "str", "no_log": True},
        "ca": {"type": "path"},
        "tls": {"type": "bool"},
        "addresses": {"type": "dict"},
        "client_certificate": {"type": "str"},
        "client_key": {"type": "str", "no_log": True},
        "check_hostname": {"type": "bool"},
        "server_name": {"type": "str"},
        "cql_only": {"type": "bool"},
        "local_datacenter": {"type": "str"},
    },
}
TOPIC_SHAPE = {
    "partitions": {"type": "int"},
    "replication_factor": {"type": "int"},
    "config": {"type": "dict"},
}
CONFIG = {"type": "path", "default": "/etc/messina/messina.yml"}
CQL_FILES = {
    "type": "list",
    "elements": "dict",
    "required": True,
    "options": {
        "path": {"type": "str", "required": True},
        # A statement may hold a password.
        "content": {"type": "str", "required": True, "no_log": True},
    },
}
_POSTGRES = {
    "type": "dict",
    "required": True,
    "options": {
        "dsn": {"type": "str", "required": True},
        "hash_key": {"type": "str", "no_log": True},
        "password": {"type": "str", "no_log": True},
    },
}
REPLICATION: dict[str, dict[str, Any]] = {
    "scylla": SCYLLA,
    "postgres": _POSTGRES,
    "tables": {"type": "list", "elements": "dict", "required": True},
    "capture": {"type": "dict", "default": {}},
    "kafka_prefix": {"type": "str", "default": ""},
}


def scylla_settings(params: Mapping[str, Any]) -> ScyllaSettings:
    return section(ScyllaSettings, params, "scylla")


def named_texts(params: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(file["path"], file["content"]) for file in params["files"]]


def replication_settings(params: Mapping[str, Any]) -> Settings:
    sections = {name: given(params[name]) for name in ("scylla", "postgres", "capture")}
    sections["kafka"] = {"client": {}, "prefix": params["kafka_prefix"]}  # only for its names
    return parse(Settings, {**sections, "tables": params["tables"]}, "The task")


def section(kind: type[_S], params: Mapping[str, Any], option: str) -> _S:
    return parse(kind, given(params[option]), f"The option `{option}`")


def given(values: Mapping[str, Any] | None) -> dict[str, Any]:
    """Drop the keys that Ansible filled with None because the task left them out."""
    return {key: value for key, value in (values or {}).items() if value is not None}


def java_settings(values: Mapping[str, Any]) -> dict[str, str]:
    """Spell YAML's values as Kafka reports them back. None leaves a key out."""
    return {key: _java_text(value) for key, value in given(values).items()}


def _java_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_java_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)

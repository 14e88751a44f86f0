"""`messina_readers`, as the modules are given it."""

from collections.abc import Iterable, Mapping
from typing import Any

from messina.config.readers import Reader, Readers
from messina.config.settings import parse
from messina.core.errors import MessinaError
from messina.provision.kafka.options import given

_TEXTS = {"type": "list", "elements": "str"}
OPTION = {
    "type": "list",
    "elements": "dict",
    "required": True,
    "options": {
        "name": {"type": "str", "required": True},
        "tables": {**_TEXTS, "required": True},
        "password": {"type": "str", "no_log": True},
        "clients": _TEXTS,
        "schema": {"type": "str"},
        "connections": {"type": "int"},
    },
}


def read(entries: Iterable[Mapping[str, Any]]) -> tuple[Reader, ...]:
    listed = {"messina_readers": [given(entry) for entry in entries]}
    return parse(Readers, listed, "The inventory", manual="docs/reading.md").messina_readers


def check(entries: Iterable[Mapping[str, Any]], *, is_our_server: bool) -> None:
    for reader in read(entries):
        if reader.clients and not is_our_server:
            raise MessinaError(
                f"The reader {reader.name} has a password or clients, and Messina makes logins only"
                " on a server in the group postgres",
                "Have the server's owner make the role, and keep only its name, tables and schema.",
            )

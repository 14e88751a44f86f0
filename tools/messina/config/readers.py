"""The people and programs that read PostgreSQL."""

import ipaddress
import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from messina.config.fields import Section, require_once
from messina.core.errors import MessinaError
from messina.model.patterns import Patterns, parse_patterns

_ROLE = re.compile(r"\w[\w.@-]{0,62}", re.ASCII)
_RESERVED_ROLE = re.compile(
    r"pg_.*|postgres|public|none|messina_(pipeline|sink|registry|readers)|messina-.*"
)
_SCHEMA = re.compile(r"[a-z_][a-z0-9_]{0,62}")
_RESERVED_SCHEMA = re.compile(r"pg_.*|public|information_schema|cdc_metadata")
_HOST = re.compile(r"\.?([a-z0-9-]+\.)*[a-z][a-z0-9-]*", re.IGNORECASE)


def _role(name: str) -> str:
    if not _ROLE.fullmatch(name):
        raise ValueError(f"{name!r} is not a name; use up to 63 letters, digits and _ . @ -")
    if _RESERVED_ROLE.fullmatch(name):
        raise ValueError(f"{name} belongs to PostgreSQL or to Messina; choose another name")
    return name


def _schema(name: str) -> str:
    if not _SCHEMA.fullmatch(name):
        raise ValueError(f"{name!r} is not a schema's name; use small letters, digits and _")
    if _RESERVED_SCHEMA.fullmatch(name):
        raise ValueError(f"{name} belongs to PostgreSQL or to Messina; choose another name")
    return name


def _client(client: str) -> str:
    """One bad line in pg_hba.conf would keep the server from starting."""
    if _HOST.fullmatch(client):
        return client
    try:
        if re.fullmatch(r"[0-9a-fA-F.:]+(/\d+)?", client) and ipaddress.ip_interface(client):
            return client
    except ValueError:
        pass
    raise ValueError(f"{client!r} is not an address, a network such as 10.0.0.0/24, or a host name")


class Reader(Section):
    name: Annotated[str, AfterValidator(_role)]
    tables: tuple[str, ...] = Field(min_length=1)
    password: SecretStr | None = Field(default=None, min_length=1)
    """Without one, the role is somebody else's, and only its grants are Messina's."""
    clients: tuple[Annotated[str, AfterValidator(_client)], ...] = ()
    own_schema: Annotated[str, AfterValidator(_schema)] | None = Field(None, alias="schema")
    connections: int = Field(default=20, ge=1, le=10_000)

    @field_validator("tables")
    @classmethod
    def _are_patterns(cls, tables: tuple[str, ...]) -> tuple[str, ...]:
        try:
            parse_patterns(",".join(tables))
        except MessinaError as error:
            raise ValueError(str(error)) from error
        return tables

    @model_validator(mode="after")
    def _login_is_whole(self) -> "Reader":
        if self.password and not self.clients:
            raise ValueError(f"{self.name} needs `clients`: the addresses that it connects from")
        if "connections" in self.model_fields_set and not self.password:
            raise ValueError(f"{self.name} has `connections`, which needs a `password`")
        return self

    @property
    def patterns(self) -> Patterns:
        return parse_patterns(",".join(self.tables))


class Readers(Section):
    messina_readers: tuple[Reader, ...]

    @field_validator("messina_readers")
    @classmethod
    def _list_each_once(cls, readers: tuple[Reader, ...]) -> tuple[Reader, ...]:
        require_once(reader.name for reader in readers)
        return readers

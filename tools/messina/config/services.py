"""How to reach each service."""

import re
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import AfterValidator, Field, model_validator

from messina.config.fields import Secret, Section

KafkaPrefix = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{0,48}$")]


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _host(text: str) -> str:
    if not (is_address(text) or re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", text)):
        raise ValueError(f"{text!r} is not a host's name or IP address. The port goes in `port`")
    return text


def _node(text: str) -> str:
    """As the driver spells it."""
    for kind in (ip_address, UUID):
        with suppress(ValueError):
            return str(kind(text))
    raise ValueError(f"{text!r} is neither the IP address that a node advertises, nor its host id")


def _place(text: str, usual_port: int) -> tuple[str, int]:
    if is_address(text):
        return text, usual_port
    match = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?", text)
    if not (match and 0 < (port := int(match[3] or usual_port)) < 2**16):
        raise ValueError(f"{text!r} in `addresses` is not HOST or HOST:PORT")
    return _host(match[1] or match[2]), port


_Host = Annotated[str, AfterValidator(_host)]


class ScyllaSettings(Section):
    hosts: list[_Host] = Field(min_length=1)
    port: int = Field(default=9042, ge=1, le=65_535)
    addresses: dict[Annotated[str, AfterValidator(_node)], str] = Field(default_factory=dict)
    """Where each node is reached, by the address that it advertises or by its host id."""
    user: str | None = None
    password: Secret | None = None
    ca: Path | None = None
    client_certificate: Secret | None = None
    client_key: Secret | None = None
    tls: bool | None = None
    """By default, on if there is a `user` or any other setting of TLS."""
    check_hostname: bool = True
    """Whether a node's certificate must name its address, or one of the cluster's given names."""
    server_name: _Host | None = None
    """The name that every node's certificate must have, in place of those."""
    local_datacenter: str | None = None
    cql_only: bool = False
    """Messina is on none of the nodes, so it takes no backups."""

    @model_validator(mode="after")
    def _tls_settings_fit_together(self) -> "ScyllaSettings":
        for key in self._given_for_tls if self.tls is False else ():
            raise ValueError(f"`{key}` is for TLS, which is switched off; remove one of the two")
        if bool(self.client_certificate) != bool(self.client_key):
            raise ValueError("give both client_certificate and client_key, or neither")
        if self.server_name and not self.check_hostname:
            raise ValueError("server_name would not be checked; remove `check_hostname: false`")
        return self

    @model_validator(mode="after")
    def _each_node_has_its_own_place(self) -> "ScyllaSettings":
        """The driver would take two for one node, and leave the other out in silence."""
        if len(set(self.places.values())) < len(self.places):
            raise ValueError("`addresses` gives two nodes the same host and port")
        return self

    @property
    def _given_for_tls(self) -> list[str]:
        return [key for key in ("ca", "client_certificate", "server_name") if getattr(self, key)]

    @property
    def uses_tls(self) -> bool:
        return bool(self.user or self._given_for_tls) if self.tls is None else self.tls

    @property
    def places(self) -> dict[str, tuple[str, int]]:
        return {node: _place(text, self.port) for node, text in self.addresses.items()}

    @property
    def contacts(self) -> list[tuple[str, int]]:
        """Where to make the first connection, in order."""
        listed = [(host, self.port) for host in self.hosts]
        return list(dict.fromkeys([*listed, *self.places.values()]))


class KafkaSettings(Section):
    client: dict[str, str | int | bool]
    """librdkafka settings, passed through."""
    password: Secret | None = None
    """Becomes `sasl.password`."""
    prefix: KafkaPrefix = ""
    """Goes before the name of each topic, group and transactional id."""


class HttpSettings(Section):
    """The Schema Registry's Confluent API, or Kafka Connect's REST API."""

    url: str
    """Or several, with commas between: when one does not answer, the next is tried."""
    user: str | None = None
    password: Secret | None = None
    ca: Path | None = None
    tls: bool = True
    """False lets a password go to an http:// URL."""

    @model_validator(mode="after")
    def _keep_the_password_secret(self) -> "HttpSettings":
        for url in map(urlsplit, self.urls):
            if self.tls and url.scheme == "http" and (self.user or url.username):
                raise ValueError(
                    "http:// would send the password as plain text; use https://, or say"
                    " `tls: false`"
                )
        return self

    @property
    def urls(self) -> list[str]:
        return [url.strip().rstrip("/") for url in self.url.split(",") if url.strip()] or [""]


class PostgresSettings(Section):
    dsn: str
    password: Secret | None = None
    hash_key: Secret | None = None
    """Keys the hashes of erased rows and of history. The database never stores it."""

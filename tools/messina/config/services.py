"""How to reach each service."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from messina.config.fields import Secret, Section

KafkaPrefix = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{0,48}$")]


class ScyllaSettings(Section):
    hosts: list[str] = Field(min_length=1)
    port: int = Field(default=9042, ge=1, le=65_535)
    user: str | None = None
    password: Secret | None = None
    ca: Path | None = None
    tls: bool | None = None
    """By default, on if there is a `user` or a `ca`."""
    check_hostname: bool = True
    """Whether a node's certificate must name its IP address."""
    local_datacenter: str | None = None

    @model_validator(mode="after")
    def _trust_only_with_tls(self) -> "ScyllaSettings":
        if self.ca and self.tls is False:
            raise ValueError("`ca` is for TLS, which is switched off; remove one of the two")
        return self

    @property
    def uses_tls(self) -> bool:
        return bool(self.user or self.ca) if self.tls is None else self.tls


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

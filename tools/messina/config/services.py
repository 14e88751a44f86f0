"""How to reach each service."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from messina.config.fields import Secret, Section

KafkaPrefix = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{0,48}$")]


class ScyllaSettings(Section):
    hosts: list[str] = Field(min_length=1)
    port: int = Field(default=9042, ge=1, le=65_535)
    user: str | None = None
    password: Secret | None = None
    ca: Path | None = None
    check_hostname: bool = True
    """Whether a node's certificate must name its IP address."""
    local_datacenter: str | None = None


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

    @property
    def urls(self) -> list[str]:
        return [url.strip().rstrip("/") for url in self.url.split(",") if url.strip()] or [""]


class PostgresSettings(Section):
    dsn: str
    password: Secret | None = None
    hash_key: Secret | None = None
    """Keys the hashes of erased rows and of history. The database never stores it."""

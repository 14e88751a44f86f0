"""Where backups go, and what a ScyllaDB node needs to take its share."""

import re
from pathlib import Path

from pydantic import Field, field_validator, model_validator

from messina.config.fields import Seconds, Secret, Section

_HOUR = 3600


class BackupSettings(Section):
    repository: str
    """`s3://bucket/prefix`, or the absolute path of a directory that every node mounts."""
    endpoint: str | None = None
    region: str | None = None
    access_key: Secret | None = None
    """Without the two keys, boto3 looks for credentials in its usual places."""
    secret_key: Secret | None = None
    ca: Path | None = None
    local_retention: Seconds = Field(default=7 * 24 * _HOUR, gt=0)
    time_limit: Seconds = Field(default=12 * _HOUR, gt=0)
    """How long one step of a backup or a restore may take."""

    @field_validator("repository")
    @classmethod
    def _name_a_store(cls, repository: str) -> str:
        if not re.fullmatch(r"s3://[\w.-]+(/.*)?|/.+", repository):
            raise ValueError("write s3://BUCKET/PREFIX, or a directory's absolute path")
        return repository

    @field_validator("endpoint")
    @classmethod
    def _be_a_url(cls, endpoint: str | None) -> str | None:
        if endpoint is not None and not re.fullmatch(r"https?://\S+", endpoint):
            raise ValueError("write a URL that starts with https:// or http://")
        return endpoint

    @model_validator(mode="after")
    def _pair_the_keys(self) -> "BackupSettings":
        if (self.access_key is None) != (self.secret_key is None):
            raise ValueError("give both access_key and secret_key, or neither")
        return self


class NodeSettings(Section):
    """Present only on a ScyllaDB node."""

    api_url: str = "http://127.0.0.1:10000"
    data_directory: Path = Path("/var/lib/scylla/data")
    staging_directory: Path = Path("/var/lib/scylla/messina-staging")
    """Holds a restore's downloads. On the data's file system they are linked, not copied."""
    state_directory: Path = Path("/var/lib/messina-node")

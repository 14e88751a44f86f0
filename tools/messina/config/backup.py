"""Where backups go, and what a ScyllaDB node needs to take its share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, ByteSize, Field, field_validator, model_validator

from messina.config.fields import Lifetime, Seconds, Secret, Section, Share, Size, in_any_case
from messina.core.errors import MessinaError
from messina.model.patterns import Patterns

_HOUR = 3600
_DAY = 24 * _HOUR
_CENTURY = 36_525 * _DAY
_ONLY_FOR_S3 = ("server_side_encryption", "lock_mode", "archive_months")
_COMPANIONS = (
    ("access_key", "secret_key"),
    ("lock_mode", "lock_duration"),
    ("pause_command", "resume_command"),
)

Consistency = Literal["eventual", "markers", "paused"]
_Encryption = Literal["AES256", "aws:kms"]
_LockMode = Literal["governance", "compliance"]
_ColdClass = Literal["GLACIER", "GLACIER_IR", "DEEP_ARCHIVE"]
_ANY_CASE = in_any_case(
    *(word for kind in (Consistency, _Encryption, _LockMode, _ColdClass) for word in get_args(kind))
)


def _patterns(parse: Callable[[list[str]], Patterns]) -> BeforeValidator:
    def checked(given: Any) -> tuple[str, ...]:
        texts = list(given) if isinstance(given, list | tuple) else [given]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("give a list of patterns, each in quotes")
        try:
            return parse(texts).written
        except MessinaError as error:
            raise ValueError(str(error)) from error

    return BeforeValidator(checked)


class StoreSettings(Section):
    """A place that keeps a repository."""

    repository: str
    """`s3://bucket/prefix`, or the absolute path of a directory that every node mounts."""
    endpoint: str | None = None
    region: str | None = None
    access_key: Secret | None = None
    """Without the two keys, boto3 looks for credentials in its usual places."""
    secret_key: Secret | None = None
    ca: Path | None = None
    server_side_encryption: Annotated[_Encryption, _ANY_CASE] | None = None
    kms_key: str | None = None
    lock_mode: Annotated[_LockMode, _ANY_CASE] | None = None
    lock_duration: Lifetime | None = Field(default=None, gt=0, le=_CENTURY)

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
    def _keys_fit_together(self) -> "StoreSettings":
        given = {key for key, value in self if value}
        for one, other in _COMPANIONS:
            if (one in given) != (other in given):
                raise ValueError(f"give both {one} and {other}, or neither")
        if self.kms_key and self.server_side_encryption != "aws:kms":
            raise ValueError("kms_key needs `server_side_encryption: aws:kms`")
        for key in given.intersection(_ONLY_FOR_S3):
            if not self.is_bucket:
                raise ValueError(f"{key} needs a repository in S3, not a directory")
        return self

    @property
    def is_bucket(self) -> bool:
        return self.repository.startswith("s3://")


class BackupSettings(StoreSettings):
    encryption_key: Secret | None = None
    """A passphrase. It wraps the key with which everything in the repository is encrypted."""
    previous_encryption_key: Secret | None = None
    """Also opens the repository, until `messina backup rotate-key` has run."""
    allow_unencrypted: bool = False
    """Whether to use a repository that was begun without a key, although there is one now."""
    hash_key: Secret | None = None
    """The same as `postgres.hash_key`. A restore needs it to apply erasures."""

    keyspaces: Annotated[tuple[str, ...], _patterns(Patterns.of_tables)] = ()
    datacenters: Annotated[tuple[str, ...], _patterns(Patterns.of_names)] = ()
    """What to back up, as glob patterns. With none, everything."""

    consistency: Annotated[Consistency, _ANY_CASE] = "eventual"
    marker_command: str | None = None
    pause_command: str | None = None
    resume_command: str | None = None
    pause_limit: Seconds = Field(default=30, gt=0, le=_DAY)

    parallel_transfers: int = Field(default=4, ge=1, le=32)
    max_bytes_per_second: Size = Field(default=ByteSize(100 * 2**20), ge=0)
    """What one host may send. 0 lifts the limit."""
    time_limit: Seconds = Field(default=12 * _HOUR, gt=0, le=_CENTURY)
    """How long one step of a backup or a restore may take."""
    event_interval: Seconds = Field(default=60, ge=1, le=_DAY)
    when_unprotected: bool = True
    """Whether to back up as soon as a replicated table is new, or its events have a gap."""

    local_retention: Lifetime = Field(default=7 * _DAY, gt=0, le=_CENTURY)
    keep_all: Lifetime = Field(default=2 * _DAY, ge=0, le=_CENTURY)
    keep_daily: int = Field(default=7, ge=0, le=36_525)
    keep_weekly: int = Field(default=4, ge=0, le=5200)
    keep_monthly: int = Field(default=6, ge=0, le=1200)
    keep_at_least: int = Field(default=3, ge=1)
    keep_events: Lifetime | None = Field(default=None, ge=_HOUR, le=_CENTURY)
    """How far back any instant can be restored. None is as far as the oldest backup."""
    archive_months: int = Field(default=0, ge=0, le=1200)
    archive_storage_class: Annotated[_ColdClass, _ANY_CASE] = "GLACIER"
    drill_max_excused: Share = Field(default=0.05, ge=0, le=1)
    """A drill is inconclusive if a greater share of a table's rows has changed since."""

    @model_validator(mode="after")
    def _commands_fit_the_mode(self) -> "BackupSettings":
        if self.consistency == "paused" and not self.pause_command:
            raise ValueError("`consistency: paused` needs pause_command and resume_command")
        for key, mode in (("pause_command", "paused"), ("marker_command", "markers")):
            if getattr(self, key) and self.consistency != mode:
                raise ValueError(f"{key} is run only with `consistency: {mode}`")
        if self.previous_encryption_key and not self.encryption_key:
            raise ValueError("previous_encryption_key needs a new encryption_key")
        return self


class NodeSettings(Section):
    """Present only on a ScyllaDB node."""

    drill_only: bool = False
    """The node belongs to the cluster that drills restore into."""
    api_url: str = "http://127.0.0.1:10000"
    data_directory: Path = Path("/var/lib/scylla/data")
    staging_directory: Path = Path("/var/lib/scylla/messina-staging")
    """Holds a restore's downloads. On the data's file system they are linked, not copied."""
    state_directory: Path = Path("/var/lib/messina-node")
    metrics_file: Path = Path("/var/lib/prometheus/node-exporter/messina-backup.prom")
    min_free_space: Size = Field(default=ByteSize(2**30), ge=0)
    """With less on the data's disk, no snapshot is taken: its flush could fill the disk."""
    max_disk_usage: Share = Field(default=0.9, gt=0, le=1)
    """Above this share of the data's disk, snapshots that are safe in the repository go early."""
    pipeline_user: str | None = None
    """The role to which the agent gives back its grant on a listed table that is made again."""

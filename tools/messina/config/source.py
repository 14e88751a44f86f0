"""Another cluster's repository, from which this one may restore."""

from pathlib import Path

from pydantic import Field, ValidationError, model_validator

from messina.config.backup import BackupSettings
from messina.config.fields import Secret, Section


class SourceSettings(Section):
    """The keys mean what they do in that cluster's `backup`."""

    cluster_name: str = Field(min_length=1)
    repository: str
    endpoint: str | None = None
    region: str | None = None
    access_key: Secret | None = None
    secret_key: Secret | None = None
    ca: Path | None = None
    encryption_key: Secret | None = None
    hash_key: Secret | None = None

    @model_validator(mode="after")
    def _be_a_store(self) -> "SourceSettings":
        try:
            self.as_backup()
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        return self

    def as_backup(self) -> BackupSettings:
        return BackupSettings(**{key: value for key, value in self if key != "cluster_name"})

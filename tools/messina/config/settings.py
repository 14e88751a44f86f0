"""The configuration file as a whole."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import ValidationError, ValidationInfo, field_validator, model_validator

from messina.config import mistakes, yaml_file
from messina.config.backup import BackupSettings, NodeSettings, StoreSettings
from messina.config.exporter import ExportersSettings
from messina.config.fields import Section, require_once
from messina.config.pipeline import (
    BackfillSettings,
    BookkeepingSettings,
    CaptureSettings,
    LimitSettings,
    TableSettings,
)
from messina.config.services import HttpSettings, KafkaSettings, PostgresSettings, ScyllaSettings
from messina.config.source import SourceSettings
from messina.core.errors import SITE_TABLES, MessinaError
from messina.core.spelling import nearest
from messina.model.names import TableName
from messina.model.patterns import is_pattern, parse_choice, some_of

_S = TypeVar("_S", bound=Section)
_LOG_TTL_MARGIN = 10


class Settings(Section):
    """Every section is optional, because each part of Messina can run without the others."""

    version: Literal[1] = 1
    cluster_name: str = "messina"
    profile: Literal["production", "development"] = "production"
    """In development, `doctor` does not name the settings that could lose a write."""
    scylla: ScyllaSettings | None = None
    kafka: KafkaSettings | None = None
    registry: HttpSettings | None = None
    connect: HttpSettings | None = None
    postgres: PostgresSettings | None = None
    backup: BackupSettings | None = None
    backup_copy: StoreSettings | None = None
    backup_source: SourceSettings | None = None
    node: NodeSettings | None = None
    drill: ScyllaSettings | None = None
    exporters: ExportersSettings | None = None
    capture: CaptureSettings = CaptureSettings()
    backfill: BackfillSettings = BackfillSettings()
    bookkeeping: BookkeepingSettings = BookkeepingSettings()
    limits: LimitSettings = LimitSettings()
    tables: tuple[TableSettings, ...] = ()

    @field_validator("capture", "backfill", "bookkeeping", "limits", "tables", mode="before")
    @classmethod
    def _allow_a_bare_heading(cls, given: Any, info: ValidationInfo) -> Any:
        """That is what is left when each line under it is commented out."""
        return cls.model_fields[str(info.field_name)].default if given is None else given

    @field_validator("tables")
    @classmethod
    def _list_each_once(cls, tables: tuple[TableSettings, ...]) -> tuple[TableSettings, ...]:
        require_once(table.name for table in tables)
        return tables

    @model_validator(mode="after")
    def _logs_outlast_the_window(self) -> "Settings":
        shortest = self.capture.confidence_window + _LOG_TTL_MARGIN
        for table in self.tables:
            if table.log_ttl and table.log_ttl < shortest:
                raise ValueError(
                    f"the log of {table.name} would expire before capture reads it;"
                    f" give it a log_ttl of {shortest:g}s or more"
                )
        return self

    @model_validator(mode="after")
    def _the_copy_is_elsewhere(self) -> "Settings":
        stores = filter(None, (self.backup, self.backup_copy))
        places = {(store.endpoint, store.repository.rstrip("/")) for store in stores}
        if self.backup_copy and len(places) < 2:
            raise ValueError("backup_copy needs a `backup` section with another repository")
        return self

    def select_tables(self, spelling: str | None) -> tuple[TableSettings, ...]:
        """Return the tables that a command line names or matches, or all if it gives none."""
        if spelling is None:
            return self.tables
        if isinstance(choice := parse_choice(spelling), TableName):
            return (self.table(choice),)
        chosen = set(choice.select([table.name for table in self.tables], "replicated table"))
        return tuple(table for table in self.tables if table.name in chosen)

    def one_table(self, spelling: str) -> TableSettings:
        """For a command that could do harm, or has one answer. No pattern chooses for it."""
        if is_pattern(spelling):
            matching = some_of([table.name for table in self.select_tables(spelling)])
            raise MessinaError(
                f"This takes one table by its name, and {spelling!r} is a pattern",
                "Run the command once for each table that you mean. The pattern matches:"
                f" {matching}.",
            )
        return self.table(TableName.parse(spelling))

    def find_table(self, name: TableName) -> TableSettings | None:
        return next((table for table in self.tables if table.name == name), None)

    def table(self, name: TableName) -> TableSettings:
        if found := self.find_table(name):
            return found
        listed = [str(table.name) for table in self.tables]
        near = nearest(name, listed, likeness=0.85)
        raise MessinaError(
            f"{name} is not a replicated table (those are: {some_of(listed)})",
            (f"Did you mean {near}? If not," if near else "Check the spelling, or")
            + f" add it to messina_tables and run {SITE_TABLES}.",
        )


def need(section: _S | None, name: str) -> _S:
    """Return a section that the running command cannot do without."""
    if section is None:
        raise MessinaError(
            f"The configuration has no `{name}` section, and this command needs one",
            "Run the command on a host that does this job, or add the section.",
        )
    return section


def parse(
    kind: type[_S],
    values: Mapping[str, Any],
    origin: str,
    places: Mapping[str, str] | None = None,
    *,
    manual: str = "docs/configuration.md",
) -> _S:
    """Check `values`, naming `origin` and the wrong keys in the error."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise MessinaError(
            f"{origin} is not valid: {mistakes.describe(kind, error, places or {})}",
            f"{manual} lists every setting.",
        ) from None


def load(path: Path) -> Settings:
    return load_as(Settings, path)


def load_as(kind: type[_S], path: Path) -> _S:
    values = yaml_file.read(path)
    if not isinstance(values, dict):
        raise MessinaError(f"{path} holds no settings", "docs/configuration.md has an example.")
    return parse(kind, values, str(path))

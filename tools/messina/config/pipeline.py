"""What to replicate, and how."""

from datetime import date
from typing import Literal

from pydantic import ByteSize, Field, model_validator

from messina.config.fields import (
    CqlIdentifier,
    CqlTableName,
    Day,
    Lifetime,
    PostgresColumnName,
    PostgresTableName,
    Seconds,
    Section,
    Size,
)
from messina.model.checkpoint import Slice
from messina.model.column_filter import ColumnFilter
from messina.model.destination import Destination, Layer

_LONGEST_TTL = 630_720_000  # CQL's twenty years
_DAY = 24 * 3600
_CENTURY = 36_525 * _DAY
_ONLY_FOR = {
    ("log",): ("images", "slices"),
    ("log", "connector"): ("log_ttl",),
    # The vendor's connector would put every column in Kafka.
    ("log", "compare"): ("columns", "exclude_columns"),
    ("compare",): (
        *("compare_interval", "window_column", "first_load_date", "lookback_days"),
        *("min_row_ratio", "max_row_ratio"),
    ),
}


class IndexSettings(Section):
    layer: Layer = "replica"
    columns: tuple[PostgresColumnName, ...] = Field(min_length=1, max_length=32)


class TableSettings(Section):
    name: CqlTableName
    capture: Literal["log", "connector", "compare"] = "log"
    """How changes are learnt of: from the CDC log, through the vendor's reader, or by comparing."""
    sequence_column: CqlIdentifier | None = None
    images: bool = False
    slices: int = Field(default=1, ge=1, le=256)
    """How many capture processes can share the table."""
    writers: int = Field(default=2, ge=1, le=16)
    """How many connections of each pipeline host can promote the table at once."""
    columns: tuple[CqlIdentifier, ...] | None = None
    """The only columns to replicate, besides the primary key."""
    exclude_columns: tuple[CqlIdentifier, ...] = ()
    log_ttl: Seconds | None = Field(default=None, ge=0, le=_LONGEST_TTL, multiple_of=1)
    """How long the CDC log keeps a write; 0 is for ever. None leaves the table's option alone."""
    required_columns: tuple[CqlIdentifier, ...] = ()
    history: bool = True
    history_retention: Seconds | None = Field(default=None, le=_CENTURY)
    """How long a version is kept after it has ended. None is for ever."""
    replica_table: PostgresTableName | None = None
    history_table: PostgresTableName | None = None
    stage_table: PostgresTableName | None = None
    indexes: tuple[IndexSettings, ...] = ()
    compare_interval: Seconds = Field(default=3600, ge=1, le=_CENTURY)
    window_column: CqlIdentifier | None = None
    first_load_date: Day | None = Field(default=None, ge=date(1900, 1, 1))
    lookback_days: int = Field(default=3, ge=0, le=36_525)
    """For how long after it has ended a day is compared again."""
    min_row_ratio: float = Field(default=0.5, ge=0, le=1)
    max_row_ratio: float = Field(default=5, ge=1)
    """A load stops if it finds fewer or more rows than these allow, against those it knew."""

    @model_validator(mode="after")
    def _keys_fit_the_capture(self) -> "TableSettings":
        for kinds, keys in _ONLY_FOR.items():
            given = [k for k in keys if getattr(self, k) != type(self).model_fields[k].default]
            if given and self.capture not in kinds:
                raise ValueError(f"{self.name} has {given[0]}, which needs `capture: {kinds[0]}`")
        if (self.window_column is None) != (self.first_load_date is None):
            raise ValueError(f"{self.name} needs both window_column and first_load_date, or none")
        return self

    @property
    def is_compared(self) -> bool:
        return self.capture == "compare"

    @property
    def is_archived(self) -> bool:
        """A replay needs every write, and the vendor's connector drops some."""
        return self.capture == "log"

    @model_validator(mode="after")
    def _one_column_list(self) -> "TableSettings":
        if self.columns is not None and self.exclude_columns:
            raise ValueError(f"{self.name} has both columns and exclude_columns; keep one")
        return self

    @model_validator(mode="after")
    def _retention_outlasts_late_events(self) -> "TableSettings":
        # This also stops `history_retention: 90`, meant as days, from deleting nearly all.
        if self.history_retention is not None and self.history_retention < _DAY:
            raise ValueError(
                f"the history_retention of {self.name} is under a day;"
                " write it as 90d, or leave it out to keep history for ever"
            )
        return self

    def cdc_options(self, current: dict[str, str]) -> dict[str, str]:
        """Others may read the log too, so options that Messina does not need stay as they are."""
        if self.is_compared:
            return current
        images = {"preimage": "full", "postimage": "true"} if self.images else {}
        if self.capture == "connector":
            images = {"postimage": "true"}
        ttl = {} if self.log_ttl is None else {"ttl": str(int(self.log_ttl))}
        return current | {"enabled": "true", "delta": "full"} | images | ttl

    @property
    def all_slices(self) -> list[Slice]:
        count = 0 if self.is_compared else self.slices
        return [Slice(self.name, index, count) for index in range(count)]

    @property
    def column_filter(self) -> ColumnFilter:
        allowed = None if self.columns is None else sorted(self.columns)
        return ColumnFilter(allowed, sorted(self.exclude_columns), sorted(self.required_columns))

    @property
    def destination(self) -> Destination:
        usual = Destination.usual(self.name)
        return Destination(
            self.replica_table or usual.replica,
            self.history_table or usual.history,
            self.stage_table or usual.stage,
        )


class CaptureSettings(Section):
    confidence_window: Seconds = Field(default=5, ge=1)
    """How long the first pass waits for a write to land. The audit finds any that is later."""
    max_reads_per_second: int = Field(default=10_000, gt=0)
    """Of partitions, by one process. A window reads each stream, so this makes windows longer."""


class BackfillSettings(Section):
    """Both are for one host."""

    max_rows_per_second: int = Field(default=50_000, gt=0)
    ranges_at_once: int = Field(default=2, ge=1, le=16)


class BookkeepingSettings(Section):
    changes_retention: Lifetime = Field(default=3 * _DAY, gt=0, le=_CENTURY)
    event_log_retention: Lifetime = Field(default=3 * _DAY, gt=0, le=_CENTURY)
    diagnostic_log_retention: Lifetime = Field(default=30 * _DAY, gt=0, le=_CENTURY)
    quarantine_retention: Lifetime = Field(default=30 * _DAY, gt=0, le=_CENTURY)
    reconciliation_retention: Lifetime = Field(default=90 * _DAY, gt=0, le=_CENTURY)
    """These two are of entries that are closed. An open one stays."""
    journal_retention: Lifetime = Field(default=_DAY, ge=_DAY, le=_CENTURY)
    """How far back an undo reaches without a backup."""


class LimitSettings(Section):
    """What one service's process may use."""

    memory: Size = Field(default=ByteSize(2 * 2**30), ge=2**24)
    open_files: int | None = Field(default=None, gt=0)
    """None is four fifths of what the system allows."""
    threads: int = Field(default=1000, gt=0)

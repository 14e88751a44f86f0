"""What to replicate, and how."""

from pydantic import Field, model_validator

from messina.config.fields import CqlIdentifier, CqlTableName, Seconds, Section
from messina.model.checkpoint import Slice
from messina.model.column_filter import ColumnFilter

_LONGEST_TTL = 630_720_000  # CQL's twenty years


class TableSettings(Section):
    name: CqlTableName
    sequence_column: CqlIdentifier | None = None
    images: bool = False
    slices: int = Field(default=1, ge=1, le=256)
    """How many capture processes can share the table."""
    columns: tuple[CqlIdentifier, ...] | None = None
    """The only columns to replicate, besides the primary key."""
    exclude_columns: tuple[CqlIdentifier, ...] = ()
    log_ttl: Seconds | None = Field(default=None, ge=0, le=_LONGEST_TTL, multiple_of=1)
    """How long the CDC log keeps a write; 0 is for ever. None leaves the table's option alone."""

    @model_validator(mode="after")
    def _one_column_list(self) -> "TableSettings":
        if self.columns is not None and self.exclude_columns:
            raise ValueError(f"{self.name} has both columns and exclude_columns; keep one")
        return self

    def cdc_options(self, current: dict[str, str]) -> dict[str, str]:
        """Others may read the log too, so options that Messina does not need stay as they are."""
        images = {"preimage": "full", "postimage": "true"} if self.images else {}
        ttl = {} if self.log_ttl is None else {"ttl": str(int(self.log_ttl))}
        return current | {"enabled": "true", "delta": "full"} | images | ttl

    @property
    def all_slices(self) -> list[Slice]:
        return [Slice(self.name, index, self.slices) for index in range(self.slices)]

    @property
    def column_filter(self) -> ColumnFilter:
        allowed = None if self.columns is None else sorted(self.columns)
        return ColumnFilter(allowed, sorted(self.exclude_columns))


class CaptureSettings(Section):
    confidence_window: Seconds = Field(default=5, gt=0)
    """How long after its timestamp a write may still reach the log: write timeout plus skew."""
    max_reads_per_second: int = Field(default=5000, gt=0)
    """Of partitions, by one process. A window reads each stream, so this makes windows longer."""


class BackfillSettings(Section):
    """Both are for one host."""

    max_rows_per_second: int = Field(default=50_000, gt=0)
    ranges_at_once: int = Field(default=2, ge=1, le=16)

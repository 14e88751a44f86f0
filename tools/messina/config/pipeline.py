"""What to replicate, and how."""

from pydantic import Field

from messina.config.fields import CqlIdentifier, CqlTableName, Seconds, Section


class TableSettings(Section):
    name: CqlTableName
    sequence_column: CqlIdentifier | None = None
    images: bool = False


class CaptureSettings(Section):
    confidence_window: Seconds = Field(default=5, gt=0)
    """How long after its timestamp a write may still reach the log: write timeout plus skew."""

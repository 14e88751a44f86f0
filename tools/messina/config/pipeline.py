"""What to replicate, and how."""

from pydantic import Field

from messina.config.fields import CqlIdentifier, CqlTableName, Seconds, Section


class TableSettings(Section):
    name: CqlTableName
    sequence_column: CqlIdentifier | None = None
    images: bool = False
    slices: int = Field(default=1, ge=1, le=256)
    """How many capture processes can share the table."""

    def cdc_options(self, current: dict[str, str]) -> dict[str, str]:
        """Others may read the log too, so options that Messina does not need stay as they are."""
        images = {"preimage": "full", "postimage": "true"} if self.images else {}
        return current | {"enabled": "true", "delta": "full"} | images


class CaptureSettings(Section):
    confidence_window: Seconds = Field(default=5, gt=0)
    """How long after its timestamp a write may still reach the log: write timeout plus skew."""
    max_reads_per_second: int = Field(default=2000, gt=0)
    """Each window reads every stream of a slice once, so this makes windows longer."""

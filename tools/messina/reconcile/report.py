"""What a reconciliation found."""

from dataclasses import dataclass, field
from typing import Any, Literal

from messina.errors import ExitStatus

Finding = Literal["missing", "mismatch", "extra"]

_EXAMPLES = 20


@dataclass
class Report:
    table: str
    rows_checked: int = 0
    missing: int = 0
    mismatch: int = 0
    extra: int = 0
    in_flight: int = 0
    """Rows that differed, and changed at the source before that could be confirmed."""
    examples: list[dict[str, Any]] = field(default_factory=list)

    def add(self, finding: Finding, key: dict[str, Any]) -> None:
        setattr(self, finding, getattr(self, finding) + 1)
        if len(self.examples) < _EXAMPLES:
            self.examples.append({"finding": finding, "key": key})

    @property
    def exit_status(self) -> ExitStatus:
        differs = self.missing or self.mismatch or self.extra
        return ExitStatus.DATA_PROBLEM if differs else ExitStatus.OK

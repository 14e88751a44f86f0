"""What an erasure did, with no value of any key."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from messina.core.errors import ExitStatus
from messina.model.erasure import Erasure
from messina.recovery.erasure.copies import RemainingCopy


@dataclass
class Receipt:
    id: str
    cluster: str
    erased_at: datetime
    operator: str
    host: str
    reason: str
    dry_run: bool
    tables: dict[str, str] = field(default_factory=dict)
    """What was erased of each, in words."""
    deleted_at_source: int = 0
    rows: dict[str, int] = field(default_factory=dict)
    """By the PostgreSQL table that they were in."""
    not_found: list[str] = field(default_factory=list)
    not_searched: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    copies: list[RemainingCopy] = field(default_factory=list)

    def add_rows(self, removed: Counter[str]) -> None:
        self.rows = dict(Counter(self.rows) + removed)

    @property
    def exit_status(self) -> ExitStatus:
        if self.not_found:
            return ExitStatus.DATA_PROBLEM
        return ExitStatus.INCONCLUSIVE if self.not_searched or self.warnings else ExitStatus.OK

    def lines(self) -> Iterator[str]:
        if self.dry_run:
            yield "Nothing was changed. This is what would be erased."
        else:
            at = self.erased_at.isoformat(timespec="seconds")
            yield f"Erasure {self.id} in {self.cluster}, by {self.operator} on {self.host}, {at}."
        yield from [f"Reason: {self.reason}"] if self.reason else ()
        yield from (f"{table}: {what}" for table, what in self.tables.items())
        if self.deleted_at_source:
            yield f"  {self.deleted_at_source:,} key(s) in ScyllaDB"
        yield from (f"  {count:,} row(s) in {table}" for table, count in self.rows.items())
        for place in self.not_found:
            yield (
                f"Nothing had {place}. Check the spelling. If that is right, only a backup can"
                " still have the data."
            )
        yield from (f"Not searched: {place}" for place in self.not_searched)
        yield from (f"Warning: {warning}" for warning in self.warnings)
        yield "Copies that are left:"
        for copy in self.copies:
            until = f"expires by {copy.expires_at.isoformat()}" if copy.expires_at else ""
            yield f"  {copy.place}: {', '.join(filter(None, (until, copy.note)))}"


def describe(erasure: Erasure) -> str:
    return f"the column {erasure.column}" if erasure.column else f"{len(erasure.keys):,} key(s)"

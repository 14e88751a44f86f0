"""What the operator asked to have undone."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.recovery.table.request import Request


@dataclass(frozen=True)
class UndoRequest:
    table: TableName
    since: datetime | None = None
    until: datetime | None = None
    keys: tuple[tuple[str, ...], ...] = ()
    """Each is some words of the form COLUMN=VALUE."""
    where: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    revert: str | None = None
    """An earlier undo, whose writes are the ones to undo."""
    first_deletes: bool = False
    """Only each key's first delete is the mistake."""
    backup: str | None = None
    confirm: str | None = None

    def __post_init__(self) -> None:
        if not (self.since or self.revert):
            raise MessinaError(
                "An undo needs the time at which the mistake began",
                "Give --since. `messina changes --summary` helps to find that time.",
            )
        if self.since and self.until and self.until < self.since:
            raise MessinaError("--until is before --since", "Swap them.")

    @classmethod
    def of_restore(cls, request: Request) -> "UndoRequest":
        assert isinstance(request.until, datetime)
        return cls(
            request.source,
            since=request.until + timedelta(microseconds=1),
            until=request.mistake_until,
            keys=request.keys,
            first_deletes=request.mistake_until is None,
            backup=request.backup,
            confirm=request.confirm,
        )

    def words(self, since: str, until: str) -> list[str]:
        """The options that choose the same writes, whenever they are run."""
        repeated = {"--where": self.where, "--column": self.columns, "--revert": [self.revert]}
        chosen = [
            word for name, given in repeated.items() for one in given if one for word in (name, one)
        ]
        return ["--since", since, "--until", until, *chosen]

    def __str__(self) -> str:
        """With no value from a row, since the record outlasts an erasure."""
        where = [word.partition("=")[0] for word in self.where]
        clauses = {
            "of undo": self.revert,
            "since": self.since and self.since.isoformat(),
            "until": self.until and self.until.isoformat(),
            "under": self.keys and f"{len(self.keys):,} key(s)",
            "by the value of": ", ".join(where),
            "only in": ", ".join(self.columns),
        }
        told = (f"{name} {text}" for name, text in clauses.items() if text)
        what = "first deletes" if self.first_deletes else "writes"
        return " ".join([f"undo of the {what} to {self.table}", *told])

"""What the operator asked to have undone."""

import csv
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.recovery.table.request import Request

_FILE_HINT = (
    "Save it as CSV in UTF-8, with commas: a line of the key's column names, then one for each key."
)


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
                "Give --since. `messina changes --summary` helps to find it.",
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


def read_keys(path: Path) -> tuple[tuple[str, ...], ...]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            read = csv.reader(file, strict=True, skipinitialspace=True)
            lines = [line for line in read if any(map(str.strip, line))]
    except OSError as error:
        raise MessinaError(f"Cannot read {path}: {error.strerror}", "Correct --keys.") from None
    except (UnicodeDecodeError, csv.Error) as error:
        raise MessinaError(f"{path} cannot be read: {error}", _FILE_HINT) from None
    # An empty file must never come to mean the whole table.
    if len(lines) < 2:
        raise MessinaError(f"{path} has no key", _FILE_HINT)
    names, *keys = lines
    if any(mark in name for name in names for mark in ";\t\0"):
        raise MessinaError(f"{path} is not separated by commas, or is not in UTF-8", _FILE_HINT)
    for number, key in enumerate(keys, 1):
        if len(key) != len(names):
            raise MessinaError(
                f"Key {number} of {path} has {len(key)} value(s) for {len(names)} column(s)",
                _FILE_HINT,
            )
    pairs = (zip(names, key, strict=True) for key in keys)
    return tuple(tuple(f"{name}={value}" for name, value in key if name or value) for key in pairs)

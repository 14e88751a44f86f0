"""What operators ask of a table's history."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model import key_text
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.history import changes, erasure, mending
from messina.pipeline.state import catalog
from messina.pipeline.state.migrate import database


@dataclass(frozen=True)
class Erasure:
    table: str
    dry_run: bool
    rows: dict[str, int]
    not_searched: list[str]
    copies: list[erasure.RemainingCopy]


@dataclass(frozen=True)
class Asked:
    """A search, in the operator's words."""

    key: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None
    where: Sequence[str] = ()
    column: str | None = None

    def search(self, table: Table) -> changes.Search:
        column = key_text.cell_named(table, self.column).name if self.column else None
        key, where = key_text.parse(table, self.key), key_text.parse_values(table, self.where)
        return changes.Search(key, self.since, self.until, column, where=where)


def list_changes(
    settings: Settings, name: TableName, asked: Asked, limit: int
) -> tuple[list[changes.RowChange], bool]:
    with database(settings) as db:
        entry = catalog.read(db, name)
        return changes.find(db, entry, replace(asked.search(entry.table), limit=limit))


def summarise_changes(settings: Settings, name: TableName, asked: Asked) -> changes.Summary:
    with database(settings) as db:
        entry = catalog.read(db, name)
        found = changes.summarise(db, entry, asked.search(entry.table))
    if not (found.first and found.last):
        return found
    words = ["messina", "undo", str(name), *asked.key]
    words += ["--since", found.first.isoformat(), "--until", found.last.isoformat()]
    words += [word for test in asked.where for word in ("--where", test)]
    words += ["--column", asked.column] if asked.column else []
    return replace(found, undo_command=shlex.join([*words, "--dry-run"]))


def erase(
    settings: Settings, name: TableName, words: Sequence[str], *, confirm: str | None, dry_run: bool
) -> Erasure:
    with database(settings) as db:
        entry = catalog.read(db, name)
        key = key_text.parse(entry.table, words)
        key_text.row_key_prefix(entry.table, key)
        if not dry_run and confirm != settings.cluster_name:
            raise MessinaError(
                "Erasing cannot be undone, and needs the cluster's name",
                f"See what would go with --dry-run, then add --confirm {settings.cluster_name}.",
            )
        with db.transaction(force_rollback=dry_run):
            erased = erasure.erase(db, name, key)
    found = erasure.find_copies(settings, entry, key)
    return Erasure(str(name), dry_run, erased.rows, erased.not_searched, found)


def mend(settings: Settings, name: TableName, *, accept_loss: bool) -> mending.Mended:
    with database(settings) as db:
        return mending.begin(db, name, accept_loss=accept_loss)

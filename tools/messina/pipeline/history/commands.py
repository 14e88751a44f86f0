"""What operators ask of a table's history."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from messina.config.settings import Settings
from messina.model import key_text
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.history import changes, mending
from messina.pipeline.state import catalog
from messina.pipeline.state.migrate import database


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


def mend(settings: Settings, name: TableName, *, accept_loss: bool) -> mending.Mended:
    with database(settings) as db:
        return mending.begin(db, name, accept_loss=accept_loss)

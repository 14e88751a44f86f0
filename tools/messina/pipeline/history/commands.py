"""What operators ask of a table's history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model import key_text
from messina.model.names import TableName, parse_identifier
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


def list_changes(
    settings: Settings,
    name: TableName,
    key: Sequence[str],
    span: tuple[datetime | None, datetime | None],
    column: str | None,
    limit: int,
) -> tuple[list[changes.RowChange], bool]:
    with database(settings) as db:
        entry = catalog.read(db, name)
        if column and column not in {known.name for known in entry.table.cells}:
            column = parse_identifier(column)
        search = changes.Search(key_text.parse(entry.table, key), *span, column, limit)
        return changes.find(db, entry, search)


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

"""The evidence that PostgreSQL has."""

from dataclasses import replace
from datetime import datetime, timezone

from messina.backup.repository import evidence as in_repository
from messina.backup.repository.documents import id_at, now
from messina.backup.repository.repository import Repository
from messina.clients.postgres.connection import Connection
from messina.config.settings import Settings
from messina.model import clock
from messina.model.evidence import UNFINISHED, Entry
from messina.model.names import TableName
from messina.pipeline.state import evidence, gaps
from messina.pipeline.state.migrate import database


def read(db: Connection, since: datetime) -> list[Entry]:
    return [*evidence.since(db, since), *_undos(db), *map(_of_gap, gaps.open_since(db, since))]


def copy_to_repository(db: Connection, repository: Repository) -> None:
    """So that it outlasts a restore of PostgreSQL."""
    there = repository.names(in_repository.FOLDER)
    closed = (_of_gap(gap) for gap in gaps.open_since(db, clock.as_datetime(0)) if gap.closed_at)
    known = set(there)
    for entry in (*evidence.ended_besides(db, there), *closed):
        if entry.id not in known:
            in_repository.save(repository, entry)


def note_recovery(settings: Settings, subject: str, began: datetime) -> None:
    """Of PostgreSQL or Kafka, once that serves again."""
    entry, began = Entry.begin("restore", subject), began.astimezone(timezone.utc)
    ended = replace(entry, id=f"{id_at(began)}-{subject}", result="done", ended_at=now())
    with database(settings) as db:
        evidence.save(db, replace(ended, started_at=began))


def spelt(dotted: str) -> str:
    return str(TableName(*dotted.split(".")))


def _undos(db: Connection) -> list[Entry]:
    rows = db.execute(
        """SELECT id, table_name, started_at, finished_at, operator, host, json_build_object(
            'request', request, 'writes_undone', writes_undone, 'rows_written', rows_written,
            'conflicts', conflicts
        ) FROM cdc_metadata.undos"""
    )
    return [
        Entry(
            id=id_,
            kind="undo",
            subject=spelt(table),
            result=UNFINISHED if not ended else "conflicts" if details["conflicts"] else "done",
            started_at=began,
            ended_at=ended,
            operator=operator,
            host=host,
            details=details,
        )
        for id_, table, began, ended, operator, host, details in rows
    ]


def _of_gap(gap: gaps.Gap) -> Entry:
    """It lasts until the table has been read again."""
    is_planned = gap.cause == gaps.RESTORED
    return Entry(
        id=f"{id_at(gap.began_at)}-{gap.table}",
        kind="gap",
        subject=spelt(gap.table),
        result="open" if not gap.closed_at else "planned" if is_planned else "closed",
        started_at=gap.began_at,
        ended_at=gap.closed_at,
        details={"cause": gap.cause, "lacks_changes_until": gap.ended_at.isoformat()},
    )

"""A run's row in `cdc_metadata.reconciliation_checkpoints`, from which a killed one goes on."""

import hashlib
import os
import socket
from dataclasses import dataclass, field
from typing import Any

from psycopg.types.json import Jsonb

from messina.clients.postgres.connection import Connection, value
from messina.model.names import TableName
from messina.pipeline.compare.sweep import Lane
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.scope import Scope, Span

_TABLE = "cdc_metadata.reconciliation_checkpoints"
_STATE_VERSION = 1
_LONGEST_NAME = 255
_RESUMABLE = "saved_at > now() - interval '1 day'"
"""After longer, what was checked before would say little about now."""


@dataclass
class Tally:
    rows_checked: int = 0
    target_rows: int = 0
    in_flight: int = 0
    found: int = 0


@dataclass
class RunCheckpoint:
    db: Connection
    name: str
    subject: str
    """A hash of what is compared. A run resumes only one of the same."""
    run_id: int
    lanes: list[list[Lane]]
    """Those of each mirror."""
    tally: Tally = field(default_factory=Tally)
    last_key: str = ""
    resumed: bool = False

    @classmethod
    def begin(cls, copy: Copy, scope: Scope, *, restart: bool) -> "RunCheckpoint":
        """Call with the lock."""
        db, name, subject = copy.db, _name(copy, scope), _subject(copy, scope)
        found = db.execute(
            f"SELECT run_id, CASE WHEN {_RESUMABLE} THEN state END, last_reconciled_key"
            f" FROM {_TABLE} WHERE table_name = $1",
            [name],
        ).fetchone()
        earlier, state, last_key = found or (None, None, "")
        is_ours = state and (state["version"], state["subject"]) == (_STATE_VERSION, subject)
        if is_ours and not restart and not scope.keys:
            lanes = [[_read_lane(*lane) for lane in lanes] for lanes in state["lanes"]]
            begun = cls(db, name, subject, earlier, lanes, Tally(**state["tally"]), last_key, True)
        else:
            _drop_suspects(db, earlier)
            run_id, spans = value(db, "SELECT nextval('cdc_metadata.batch_ids')"), scope.spans()
            lanes = [[Lane.over(*span) for span in spans] for _ in copy.mirrors]
            begun = cls(db, name, subject, run_id, lanes)
        with db.transaction():
            begun._claim(copy)
            begun.save()
        return begun

    @property
    def spans(self) -> list[Span]:
        return [(lane.first, lane.last) for lane in self.lanes[0]]

    def _claim(self, copy: Copy) -> None:
        self.db.execute(
            f"""INSERT INTO {_TABLE} AS saved (
                table_name, last_reconciled_key, reconciliation_started_at, status, source_table,
                target, run_id, holder, backend_pid, column_map
            ) VALUES ($1, '', cdc_metadata.local_now(), 'running', $2, $3, $4, $5,
                pg_backend_pid(), $6)
            ON CONFLICT (table_name) DO UPDATE
            SET (status, run_id, holder, backend_pid, column_map, error_message,
                    reconciliation_completed_at)
                = ('running', $4, $5, pg_backend_pid(), $6, NULL, NULL),
                reconciliation_started_at = CASE WHEN saved.run_id = $4
                    THEN saved.reconciliation_started_at ELSE excluded.reconciliation_started_at END
            """,
            [
                *(self.name, copy.name.dotted, copy.target, self.run_id),
                f"process {os.getpid()} on {socket.gethostname()}",
                Jsonb(copy.column_map) if copy.column_map else None,
            ],
        )

    def save(self) -> None:
        state = {
            "version": _STATE_VERSION,
            "subject": self.subject,
            "lanes": [list(map(_write_lane, lanes)) for lanes in self.lanes],
            "tally": vars(self.tally),
        }
        self._set(
            """last_reconciled_key = $2, total_rows_checked = $3, state = $5,
            discrepancies_found = least($4::bigint, 2147483647)""",
            *(self.last_key, self.tally.rows_checked, self.tally.found, Jsonb(state)),
        )

    def complete(self) -> None:
        self.save()
        self._end("status = 'completed', last_completed_at = now()")

    def fail(self, why: str, *, resumable: bool) -> None:
        changes = "status = 'failed', error_message = $2"
        (self._set if resumable else self._end)(changes, why.replace("\0", ""))

    def _end(self, changes: str, *values: object) -> None:
        ended = "state = NULL, reconciliation_completed_at = cdc_metadata.local_now()"
        with self.db.transaction():
            self._set(f"{changes}, {ended}", *values)
            _drop_suspects(self.db, self.run_id)

    def _set(self, changes: str, *values: object) -> None:
        statement = f"UPDATE {_TABLE} SET {changes}, saved_at = now() WHERE table_name = $1"
        self.db.execute(statement, [self.name, *values])


def last_column_map(db: Connection, name: TableName, target: str) -> dict[str, str | None]:
    latest = f"""SELECT column_map FROM {_TABLE}
        WHERE source_table = $1 AND target = $2 ORDER BY saved_at DESC"""
    return value(db, latest, name.dotted, target) or {}


def last_whole_run(copy: Copy) -> int | None:
    completed = f"SELECT run_id FROM {_TABLE} WHERE table_name = $1 AND status = 'completed'"
    run_id: int | None = value(copy.db, completed, _name(copy, Scope()))
    return run_id


def _drop_suspects(db: Connection, run_id: int | None) -> None:
    db.execute("DELETE FROM cdc_metadata.reconciliation_suspects WHERE run_id = $1", [run_id])


def _name(copy: Copy, scope: Scope) -> str:
    """A look at a part must not pass for one at the whole, nor lose that one its place."""
    parts = [copy.name.dotted, "in part" if scope.is_partial else "", scope.shard_name]
    name = " ".join(filter(None, [*parts, copy.target and f"against {copy.target}"]))
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 17]} {hashlib.sha256(name.encode()).hexdigest()[:16]}"


def _subject(copy: Copy, scope: Scope) -> str:
    columns = [
        (mirror.relation, stored.column.name, str(stored.column.type), stored.place.name)
        for mirror in copy.mirrors
        for stored in mirror.columns
    ]
    subject = repr((copy.table.id, str(scope), columns)) + copy.soft_delete
    return hashlib.sha256(subject.encode()).hexdigest()


def _write_lane(lane: Lane) -> list[Any]:
    return [lane.first, lane.last, lane.bound.hex(), lane.cursor and lane.cursor.hex()]


def _read_lane(first: int, last: int, bound: str, cursor: str | None) -> Lane:
    return Lane(first, last, bytes.fromhex(bound), bytes.fromhex(cursor) if cursor else None)

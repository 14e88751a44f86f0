"""The evidence that the repository has. Its log says who made each of the other records."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from messina.backup.cluster import run_log
from messina.backup.cluster.lock import read_lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.repository import drills, evidence, restores
from messina.backup.repository.documents import D, id_at
from messina.backup.repository.drills import Drill
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import RestoreRecord
from messina.backup.repository.transfers import in_parallel
from messina.core.errors import DataError
from messina.health.evidence.in_postgres import spelt
from messina.model.evidence import UNFINISHED, Entry, Kind

_LONGEST_RUN = timedelta(days=31)
_KINDS: dict[str, Kind] = {
    "backup": "backup",
    "snapshot": "backup",
    "upload": "backup",
    "drill": "drill",
    "restore of ": "restore",
    "abandoning the restore of ": "restore",
    "rebuild of ": "restore",
    "repair after the replacement of ": "restore",
    "undo of ": "undo",
}
"""By how a run's purpose begins."""
_MADE = re.compile(r"Backup (\S+) is (\w+)\.")


class Reading:
    def __init__(self, repository: Repository, since: datetime, until: datetime) -> None:
        self._repository = repository
        self._first, self._last = id_at(since - _LONGEST_RUN), id_at(until) + "~"
        self.damage: list[str] = []
        runs = {run.id: run for run in self._documents(RunRecord, run_log.FOLDER)}
        if latest := read_lock(repository).record:
            runs.setdefault(latest.id, latest)
        self._live = latest.id if latest and latest.is_live() else None
        self._runs = [runs[id_] for id_ in sorted(runs)]
        # An undo does not hold the lock.
        self._holders = [run for run in self._runs if _kind(run) != "undo"]

    def entries(self) -> Iterator[Entry]:
        repository = self._repository
        made = {
            kept.entry.id: kept.entry for kept in self._documents(evidence.Kept, evidence.FOLDER)
        }
        yield from (entry for entry in made.values() if entry.kind != "backup")
        made = {id_: entry for id_, entry in made.items() if entry.kind == "backup"}
        manifests: list[Manifest] = self._sound(repository.manifests().values())
        made |= {manifest.id: evidence.of_backup(manifest) for manifest in manifests}
        made |= {drill.id: _of_drill(drill) for drill in self._documents(Drill, drills.FOLDER)}
        told = set()
        for entry in made.values():
            if run := self._run_of(entry.id):
                told.add((run.id, entry.kind))
            yield replace(entry, **_by(run)) if run else entry
        tables = defaultdict(list)
        for record in self._sound(repository.read_each(RestoreRecord, restores.FOLDER).values()):
            # One that was interrupted is finished by a later run.
            times = {record.id, *([id_at(record.finished_at)] if record.finished_at else [])}
            runs = {run.id for run in map(self._run_of, times) if run}
            for run_id in runs:
                tables[run_id].append(_of_table(record))
            if not runs:  # the second copy has these records, and not the log
                yield _of_restore(record)
        for run in self._runs:
            kind = _kind(run)
            is_half = run.purpose in ("snapshot", "upload") and run.state == "done"
            # A drill takes the lock for each table, and again after each run that it lets in.
            is_part = kind == "drill" and (run.displaced_by or run.state in ("done", "displaced"))
            if (
                kind
                and not (is_half or is_part)
                and ((run.id, kind) not in told or run.state == "running")
            ):
                yield self._of_run(run, kind, tables[run.id])

    def _documents(self, kind: type[D], folder: str) -> list[D]:
        """Those of about the period, as their ids tell."""

        def read(name: str) -> D | DataError | None:
            try:
                return self._repository.read(kind, f"{folder}/{name}.json")
            except DataError as error:
                return error

        names = [n for n in self._repository.names(folder) if self._first <= n <= self._last]
        return self._sound(in_parallel(read, names))

    def _sound(self, found: Iterable[D | DataError | None]) -> list[D]:
        documents = []
        for one in found:
            if isinstance(one, DataError):
                self.damage.append(one.cause)
            elif one:
                documents.append(one)
        return documents

    def _run_of(self, made_id: str) -> RunRecord | None:
        """Its id was made by the clock of whoever held the lock."""
        place = bisect_right(self._holders, made_id, key=lambda run: id_at(run.started_at))
        run = self._holders[place - 1] if place else None
        return run if run and (run.id == self._live or made_id <= id_at(run.deadline)) else None

    def _of_run(self, run: RunRecord, kind: Kind, tables: list[dict[str, Any]]) -> Entry:
        """Not its summary or its error, which can name keys."""
        is_live = run.id == self._live
        entry = Entry(
            id=run.id,
            kind=kind,
            subject=run.purpose if kind in ("restore", "undo") else self._repository.cluster,
            result=UNFINISHED if is_live else "died" if run.state == "running" else run.state,
            started_at=run.started_at,
            ended_at=None if is_live else run.last_heard_at(),
            details={"tables": tables} if tables else {},
            **_by(run),
        )
        if kind == "backup" and (made := _MADE.fullmatch("".join(run.summary))):
            # The first release pruned it, and left only this.
            return replace(entry, id=made[1], result=made[2])
        return entry


def _kind(run: RunRecord) -> Kind | None:
    return next((kind for start, kind in _KINDS.items() if run.purpose.startswith(start)), None)


def _by(run: RunRecord) -> dict[str, Any]:
    holder = run.holder
    return {"operator": holder.user, "host": holder.host, "version": holder.version}


def _of_drill(drill: Drill) -> Entry:
    tables = [t.model_dump(mode="json", exclude={"examples", "reason"}) for t in drill.tables]
    return Entry(
        id=drill.id,
        kind="drill",
        subject=drill.tables[0].table if len(tables) == 1 else f"{len(tables)} tables",
        result=drill.verdict,
        started_at=drill.started_at,
        ended_at=drill.ended_at,
        operator=drill.operator,
        host=drill.host,
        version=drill.version,
        details={"restored_on": [*drill.restored_on], "tables": tables},
    )


def _of_table(record: RestoreRecord) -> dict[str, Any]:
    return {
        "table": spelt(record.source),
        "into": spelt(record.target),
        "backup": record.backup,
        "point_reached": record.reached.isoformat(),
        "discarded_writes": record.discarded_writes,
    }


def _of_restore(record: RestoreRecord) -> Entry:
    return Entry(
        id=f"{record.id}-{record.target}",
        kind="restore",
        subject=f"restore of {spelt(record.source)}",
        result="abandoned" if record.abandoned else "done" if record.finished_at else UNFINISHED,
        started_at=record.started_at,
        ended_at=record.finished_at,
        details={"tables": [_of_table(record)]},
    )

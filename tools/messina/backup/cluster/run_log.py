"""Who ran what, when, and with which result. An entry is never changed or pruned."""

from typing import Any

from messina.backup.cluster.run_record import RunRecord
from messina.backup.repository.repository import Repository
from messina.clients.s3.store import PutOptions

FOLDER = "log"


def append(repository: Repository, run: RunRecord) -> None:
    bare = run.model_copy(update={"last_scheduled": None, "step": None})
    if run.displaced_by and run.state != "done":
        why = f"It gave way to the {run.displaced_by}."
        bare = bare.model_copy(update={"state": "displaced", "error": why})
    repository.write(f"{FOLDER}/{run.id}.json", bare, PutOptions(repository.lock_end()))


def entry(repository: Repository, run_id: str) -> RunRecord | None:
    return repository.read(RunRecord, f"{FOLDER}/{run_id}.json")


def export(repository: Repository, latest: RunRecord | None) -> list[dict[str, Any]]:
    """Oldest first. The latest run may have no entry yet."""
    runs = {run.id: run for run in repository.read_folder(RunRecord, FOLDER).values()}
    live_id = latest.id if latest and latest.is_live() else None
    if latest:
        runs.setdefault(latest.id, latest)
    return [
        {
            "id": run.id,
            "what": run.purpose,
            "who": run.holder.user,
            "host": run.holder.host,
            "scheduled": run.scheduled,
            "started_at": run.started_at.isoformat(),
            "ended_at": None if run.id == live_id else run.last_heard_at().isoformat(),
            "result": "died" if run.state == "running" and run.id != live_id else run.state,
            "detail": " ".join([*run.summary, run.error]).strip(),
        }
        for _, run in sorted(runs.items())
    ]

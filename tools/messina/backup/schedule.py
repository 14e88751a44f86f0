"""Cron starts the same command on every node. Together they take one backup."""

from collections.abc import Callable
from datetime import timedelta

from messina.errors import MessinaError
from messina.repository.documents import now
from messina.repository.lock import Lock, look
from messina.repository.run_record import RunRecord
from messina.repository.worker import Worker
from messina.waiting import attempts

_LATEST_START = timedelta(hours=1)


def lead_or_join(worker: Worker, lead: Callable[[Lock], object]) -> None:
    """Lead a backup, or help with the one that another node's cron began.

    A node counts each run as its own only once. So a late starter takes no second backup,
    while the next firing, however soon, does.
    """
    repository = worker.repository
    marker = worker.state_file("last-scheduled-run")
    counted = marker.read_text()
    joined = None
    for _ in attempts(worker.time_limit, 0.3):
        seen = look(repository)
        run = seen.record
        if run and run.scheduled and run.id != counted:
            if seen.live:
                joined = run.id
                worker.serve(run)
                continue
            if run.id == joined and run.state == "failed":
                raise MessinaError(f"The {run} failed: {run.error}")
            if run.state == "done" and (run.id == joined or _is_recent(run)):
                marker.write_text(run.id)
                return
        if lock := Lock.try_take(repository, seen, "backup", scheduled=True):
            with lock.held():
                marker.write_text(lock.record.id)
                lead(lock)
            return
    raise MessinaError(f"The cluster stayed busy with {run}", "Back up once that has ended.")


def _is_recent(run: RunRecord) -> bool:
    return now() - run.started_at < _LATEST_START

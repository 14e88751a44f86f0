"""Cron starts the same command on every node. Together they take one backup."""

import time
from collections.abc import Callable
from datetime import timedelta

from messina.backup.cluster import pace
from messina.backup.cluster.lock import Lock, displace, read_lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.cluster.worker import Worker
from messina.backup.repository.documents import now
from messina.core.errors import MessinaError
from messina.core.files import lock_if_free
from messina.core.waiting import attempts

PURPOSE = "backup"
_LATEST_START = timedelta(hours=1)


def lead_or_join(worker: Worker, lead: Callable[[Lock], object]) -> bool:
    """Lead a backup and return True, or help with the one that another node's cron began.

    A firing does nothing while the one before it is still at work on this node.
    """
    with lock_if_free(worker.state.file("schedule.lock")) as is_alone:
        return is_alone and _take_part(worker, lead)


def _take_part(worker: Worker, lead: Callable[[Lock], object]) -> bool:
    """A node counts each run as its own only once.

    So a late starter takes no second backup, while the next firing, however soon, does.
    """
    marker = worker.state.file("last-scheduled-run")
    counted, joined, pause = marker.read_text(), None, 0.0
    watch = pace.RunWatch(worker.cluster_size)
    # A drill's step that insists, and then the backup, may each take the whole limit.
    for _ in attempts(2 * worker.settings.time_limit, 0):
        time.sleep(pause)
        seen = read_lock(worker.repository)
        pause = watch.pause(seen.live)
        run = seen.record and seen.record.handed_on()["last_scheduled"]
        if run and run.id != counted:
            if seen.live and seen.live.id == run.id:
                joined = run.id
                worker.serve(seen.live)
                continue
            if run.id == joined and run.state == "failed":
                raise MessinaError(f"The {run} failed: {run.error}")
            if run.state == "done" and (run.id == joined or _is_recent(run)):
                marker.write_text(run.id)
                return False
        if lock := Lock.try_take(worker.repository, seen, PURPOSE, scheduled=True):
            with lock.held():
                marker.write_text(lock.record.id)
                lead(lock)
            return True
        displace(worker.repository, seen, PURPOSE)
    raise MessinaError(
        f"The cluster stayed busy with {seen.record}",
        "Run `messina backup create` once that run has ended.",
    )


def _is_recent(run: RunRecord) -> bool:
    return now() - run.started_at < _LATEST_START

"""The service on each node: it does its share of each run, and watches the disk and the age."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import NoReturn

from messina.backup.cluster.connection import open_worker
from messina.backup.cluster.lock import LockState, read_lock
from messina.backup.cluster.worker import Worker
from messina.backup.create import disk, pausing
from messina.backup.create.local_snapshots import LocalSnapshots
from messina.backup.create.metrics import Metrics
from messina.backup.create.run import failed_backup
from messina.backup.repository.repository import Repository
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.recovery.connection import HANDLERS

_IDLE_SECONDS = 1.0
_BUSY_SECONDS = 0.1
_WATCH_SECONDS = 30.0
_log = logging.getLogger(__name__)


def serve(settings: Settings) -> NoReturn:
    node = need(settings.node, "node")
    need(settings.backup, "backup")
    if not node.drill_only:
        # In a thread of its own, which a repository that is out of reach cannot hold up.
        _beside(Metrics(node, settings.cluster_name).refresh)
    repository = _open_when_possible(settings)
    with open_worker(settings, repository, HANDLERS) as worker:
        _log.info("Watching %s", repository.url)
        if node.drill_only:  # the backups' metrics and debts are production's
            _repeat(partial(_serve_runs, worker), _IDLE_SECONDS)
        archived = [table.name for table in settings.tables if table.is_archived]
        _beside(partial(Metrics(node, settings.cluster_name).note_backups, repository, archived))
        _beside(partial(_watch_the_disk, worker))
        _repeat(_Turns(worker).take, _IDLE_SECONDS)


class _Turns:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._counted: str | None = None

    def take(self) -> None:
        worker = self._worker
        seen = _serve_runs(worker)
        if (run := seen.record) and (failed := failed_backup(run)) and failed != self._counted:
            with suppress(MessinaError):  # the thread that refreshes them complains
                Metrics(worker.node, worker.repository.cluster).note_failure(
                    failed, run.last_heard_at()
                )
            self._counted = failed
        pausing.resume_paused(worker, seen)


def _serve_runs(worker: Worker) -> LockState:
    while run := (seen := read_lock(worker.repository)).live:
        worker.serve(run)
        time.sleep(_BUSY_SECONDS)
    return seen


def _watch_the_disk(worker: Worker) -> None:
    if disk.usage(worker.node) > worker.node.max_disk_usage:
        try:
            if relief := disk.relieve(worker.node, worker.rest, worker.repository):
                _log.error("%s", relief)
        finally:
            Metrics(worker.node, worker.repository.cluster).note_disk_alert()
    LocalSnapshots(worker.node, worker.rest).note_published(worker.repository.backup_ids)


def _open_when_possible(settings: Settings) -> Repository:
    while True:
        try:
            return Repository.open(settings)
        except MessinaError as error:
            _log.warning("%s", error)
            time.sleep(_WATCH_SECONDS / 3)


def _beside(job: Callable[[], None]) -> None:
    Thread(target=_repeat, args=(job, _WATCH_SECONDS), daemon=True).start()


def _repeat(job: Callable[[], object], seconds: float) -> NoReturn:
    complaint = None
    while True:
        try:
            job()
            complaint = None
        except Exception as error:
            if str(error) != complaint:
                _log.warning("%s", error, exc_info=not isinstance(error, MessinaError | OSError))
            complaint = str(error)
        time.sleep(seconds)

"""The service on each node: it does its share of each run, and watches the disk and the age."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event as Flag
from threading import Thread

from messina.backup.cluster import pace
from messina.backup.cluster.connection import open_worker
from messina.backup.cluster.lock import read_lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.cluster.worker import Worker
from messina.backup.create import disk, pausing, summary, unprotected
from messina.backup.create.local_snapshots import LocalSnapshots
from messina.backup.create.metrics import Metrics
from messina.backup.create.run import create_if_needed, failed_backup
from messina.backup.create.summary import WATCH_SECONDS
from messina.backup.repository.repository import Repository
from messina.config.live import LiveSettings
from messina.config.settings import need
from messina.core.errors import MessinaError
from messina.core.service import Job
from messina.model.names import TableName
from messina.recovery import regrant
from messina.recovery.connection import handlers
from messina.recovery.node import expire_set_aside

_RETRY_SECONDS = 1.0
_OPEN_SECONDS = 10.0
_NEVER = Flag()

_log = logging.getLogger(__name__)


def serve(live: LiveSettings) -> None:
    """Until the process is ended."""
    settings = live.current
    node = need(settings.node, "node")
    need(settings.backup, "backup")
    if not node.drill_only:
        # In a thread of its own, which a repository that is out of reach cannot hold up.
        _beside("writing metrics", Metrics(node, settings.cluster_name).refresh)
        regrant.start(live)
    opening = Job("opening the repository", retry_seconds=_OPEN_SECONDS)
    opening.repeat(partial(_serve_repository, live), _NEVER)


def _serve_repository(live: LiveSettings) -> None:
    settings = live.current
    repository = Repository.open(settings)
    with open_worker(settings, repository, handlers(settings)) as worker:
        _log.info("Watching %s", repository.url)
        if not worker.node.drill_only:
            backups = Backups(live, worker)
            _beside("reading backups", backups.read)
            if worker.settings.when_unprotected:
                _beside("backing up unasked", backups.protect, pause=0)
            _beside("removing files that were set aside", partial(expire_set_aside, worker.node))
            _beside("watching the disk", partial(_watch_the_disk, worker))
        Job("serving runs", retry_seconds=_RETRY_SECONDS).repeat(Runs(worker).serve, _NEVER)


class Backups:
    """Reports on them, and takes one if this agent's own reading shows a table unprotected."""

    def __init__(self, live: LiveSettings, worker: Worker) -> None:
        self._live, self._worker = live, worker
        self._in_doubt = Flag()

    @property
    def _archived(self) -> list[TableName]:
        return [table.name for table in self._live.current.tables if table.is_archived]

    def read(self) -> None:
        worker = self._worker
        found, is_ours = summary.share(worker.repository, self._archived, worker.cluster_size())
        if found:
            if is_ours and not all(found.protected.values()):
                self._in_doubt.set()
            Metrics(worker.node, self._live.current.cluster_name).note(found)

    def protect(self) -> None:
        if self._in_doubt.wait(WATCH_SECONDS):
            self._in_doubt.clear()
            repository, tables = self._worker.repository, [name.dotted for name in self._archived]
            unprotected.make_way(repository, tables, self._worker.settings.event_interval)
            create_if_needed(self._live.current, repository)


class Runs:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._counted: str | None = None
        self._watch = pace.RunWatch(worker.cluster_size)

    def serve(self) -> float:
        worker = self._worker
        seen = read_lock(worker.repository)
        if seen.live:
            worker.serve(seen.live)
            return self._watch.pause(seen.live)
        if not worker.node.drill_only:  # backups, and what they pause, are production's
            self._count_if_failed(seen.record)
            pausing.resume_paused(worker, seen)
        return pace.idle_pause(worker.cluster_size())

    def _count_if_failed(self, run: RunRecord | None) -> None:
        if run and (failed := failed_backup(run)) and failed != self._counted:
            metrics = Metrics(self._worker.node, self._worker.repository.cluster)
            with suppress(MessinaError):  # the thread that refreshes them complains
                metrics.note_failure(failed, run.last_heard_at())
            self._counted = failed


def _watch_the_disk(worker: Worker) -> None:
    if disk.usage(worker.node) > worker.node.max_disk_usage:
        try:
            if freed := disk.free_space(worker.node, worker.rest, worker.repository):
                _log.error("%s", freed)
        finally:
            Metrics(worker.node, worker.repository.cluster).note_disk_alert()
    LocalSnapshots(worker.node, worker.rest).note_published(worker.repository.backup_ids)


def _beside(name: str, work: Callable[[], None], pause: float = WATCH_SECONDS) -> None:
    def turn() -> float:
        work()
        return pause

    job = Job(name, retry_seconds=WATCH_SECONDS)
    Thread(target=job.repeat, args=(turn, _NEVER), daemon=True).start()

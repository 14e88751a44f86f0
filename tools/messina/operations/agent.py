"""The service on each node that does its share of whatever run the repository shows."""

import logging
import time
from typing import NoReturn

from messina.backup.balancing import resume_if_abandoned
from messina.config.settings import Settings
from messina.errors import MessinaError
from messina.operations.cluster_run import open_worker
from messina.repository.lock import look
from messina.repository.repository import Repository
from messina.repository.worker import Worker

_IDLE_SECONDS = 2.0
_BUSY_SECONDS = 0.2
_log = logging.getLogger(__name__)


def serve(settings: Settings) -> NoReturn:
    with open_worker(settings, Repository.open(settings)) as worker:
        _log.info("Watching %s", worker.repository.store.url(""))
        complaint = None
        while True:
            try:
                busy, complaint = _take_turn(worker), None
            except MessinaError as error:
                if str(error) != complaint:
                    _log.warning("%s", error)
                busy, complaint = False, str(error)
            time.sleep(_BUSY_SECONDS if busy else _IDLE_SECONDS)


def _take_turn(worker: Worker) -> bool:
    seen = look(worker.repository)
    if run := seen.live:
        worker.serve(run)
        return True
    resume_if_abandoned(worker.repository, seen, worker.rest)
    return False

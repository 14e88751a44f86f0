"""Running one of the pipeline's services within its limits, with its warnings on record."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event as Flag

from messina.config.settings import Settings, need
from messina.pipeline import guards
from messina.pipeline.state import diagnostic_log

Serve = Callable[[Settings, Flag], None]

_log = logging.getLogger(__name__)


def run(serve: Serve, settings: Settings, stop: Flag) -> None:
    """Return once `stop` is set. Past a limit, stop the service as a signal would, and raise."""

    def guard() -> None:
        try:
            guards.watch(settings.limits, stop)
        except Exception as error:
            _log.error("%s", error)
            raise
        finally:
            stop.set()

    with (
        diagnostic_log.recording(need(settings.postgres, "postgres")),
        ThreadPoolExecutor(1) as pool,
    ):
        guarding = pool.submit(guard)
        try:
            serve(settings, stop)
        finally:
            stop.set()
        guarding.result()

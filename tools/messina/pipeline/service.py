"""Running one of the pipeline's services within its limits, with its warnings on record."""

import logging
import os
import resource
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event as Flag

from messina.config.live import LiveSettings
from messina.config.pipeline import LimitSettings
from messina.config.settings import need
from messina.core.errors import MessinaError
from messina.pipeline.state import diagnostic_log

Serve = Callable[[LiveSettings, Flag], None]
_WARN_AT = 0.85
_SHARE_OF_SYSTEMS_FILES = 0.8
_CHECK_SECONDS = 1.0

_log = logging.getLogger(__name__)


class LimitError(MessinaError):
    """The process used more than `limits` allows."""


@dataclass
class _Gauge:
    setting: str
    limit: int
    read: Callable[[], int]
    warned: bool = False

    def check(self) -> None:
        used = self.read()
        state = f"limits.{self.setting} is {self.limit:,}, and the process uses {used:,}"
        if used >= self.limit * _WARN_AT and not self.warned:
            _log.warning("%s. The service will stop if it goes above the limit.", state)
        # With some slack, so that hovering at the mark does not warn each second.
        self.warned = used >= self.limit * (_WARN_AT - 0.1 if self.warned else _WARN_AT)
        if used > self.limit:
            raise LimitError(
                f"{state}, so it has stopped",
                "Nothing is lost. Raise the limit in messina_limits_settings, or add a pipeline"
                " host.",
            )


def _watch_limits(limits: LimitSettings, stop: threading.Event) -> None:
    """Return once `stop` is set, or raise LimitError."""
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = limits.open_files or int(allowed * _SHARE_OF_SYSTEMS_FILES)
    gauges = [_Gauge("threads", limits.threads, threading.active_count)]
    if Path("/proc/self").exists():
        gauges += [_Gauge("memory", limits.memory, _memory), _Gauge("open_files", files, _files)]
    while not stop.wait(_CHECK_SECONDS):
        for gauge in gauges:
            gauge.check()


def _memory() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _files() -> int:
    return sum(1 for _ in Path("/proc/self/fd").iterdir())


def run(serve: Serve, live: LiveSettings, stop: Flag) -> None:
    """Return once `stop` is set. Past a limit, stop the service as a signal would, and raise."""
    settings = live.current

    def guard() -> None:
        try:
            _watch_limits(settings.limits, stop)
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
            serve(live, stop)
        finally:
            stop.set()
        guarding.result()

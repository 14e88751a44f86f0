"""Processes for the work that one interpreter would do on one core."""

import multiprocessing
import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Thread

from messina.core.errors import MessinaError
from messina.pipeline.compare.native import library

_MOST_BY_DEFAULT = 4


@dataclass(frozen=True)
class Workers:
    pool: Executor
    count: int


@contextmanager
def started(count: int | None = None) -> Iterator[Workers]:
    """With more than one, enter before connecting: a fork would keep the locks of a dead run."""
    count = count or _default_count()
    library.load()
    pool: Executor = ThreadPoolExecutor(1)
    if count > 1:
        fork = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(count, fork, _end_with, (os.getpid(),))
        pool.submit(int)  # the first task starts them all
    try:
        yield Workers(pool, count)
    except BrokenProcessPool as error:
        raise MessinaError("A worker process was killed", "Run this again.") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def in_threads() -> Iterator[Workers]:
    """For a process that is connected already. Only compiled code gains from more than one."""
    with ThreadPoolExecutor(count := _default_count() if library.load() else 1) as pool:
        yield Workers(pool, count)


def _default_count() -> int:
    return min(os.cpu_count() or 1, _MOST_BY_DEFAULT)


def _end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()

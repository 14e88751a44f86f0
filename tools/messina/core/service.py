"""The loop of every service: jobs take turns, and one that fails is tried again later."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from threading import Event as Flag
from threading import Lock, Thread
from typing import Protocol

from messina.core import log_context
from messina.core.errors import MessinaError

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 30.0
_STOP_SECONDS = 20
_LOOK_SECONDS = 0.5

_log = logging.getLogger(__name__)

Turn = Callable[[], float | None]
"""Some of a job's work. It returns the seconds to leave before the next turn, if any."""


class ProblemRecord(Protocol):
    """Where operators can see what stops a job. Neither method raises."""

    def report(self, message: str) -> None: ...

    def clear(self) -> None: ...


@dataclass(eq=False)
class Job:
    """One kind of work, on one table or on none. It backs off while it makes no progress."""

    name: str
    table: log_context.Named | None = None
    problems: ProblemRecord | None = None
    retry_seconds: float | None = None
    """In the place of backing off, for a job that others wait for."""
    _delay: float = field(default=_FIRST_RETRY_SECONDS, init=False)
    _last_logged: tuple[str, float] = field(default=("", 0.0), init=False)

    def repeat(self, turn: Turn, stop: Flag) -> None:
        take_turns({self: turn}, stop)

    def progressed(self) -> None:
        """A turn that returns says so by itself. A long one should call this as it goes."""
        self._delay, self._last_logged = _FIRST_RETRY_SECONDS, ("", 0.0)
        if self.problems:
            self.problems.clear()

    def failed(self, error: Exception) -> float:
        """Record a failure, and return the seconds to leave before the next try."""
        delay = self.retry_seconds or self._delay
        self._delay = min(self._delay * 2, _LONGEST_RETRY_SECONDS)
        expected = isinstance(error, MessinaError | OSError)
        message = str(error) if expected else f"Unexpected failure: {error!r}."
        subject = f"{self.name} of {self.table}" if self.table else self.name
        line, (earlier, at) = f"{subject}: {message} Retrying in {delay:g} s.", self._last_logged
        if line != earlier or time.monotonic() >= at + _LONGEST_RETRY_SECONDS:
            _log.error("%s", line, exc_info=None if expected else error)
            self._last_logged = line, time.monotonic()
        if self.problems:
            self.problems.report(message)
        return delay


Turns = Mapping[Job, Turn]


def take_turns(
    turns: Turns | Callable[[], Turns], stop: Flag, threads: Callable[[], int] | None = None
) -> None:
    """Run whichever job is due until `stop` is set, so that a failing one holds up no other.

    With `threads`, neither does a slow one. No job runs in two at once. Jobs that come and go are
    given as a function, which returns the same mapping for as long as they stay the same.
    """
    present = turns if callable(turns) else lambda: turns
    schedule = _Schedule(present)

    def run() -> None:
        while not stop.is_set():
            schedule.take_next(stop)

    if threads is None:
        run()
        return
    started: list[Thread] = []
    while not stop.is_set():
        started += _start([run] * (min(threads(), len(present())) - len(started)))
        stop.wait(_LOOK_SECONDS)
    _join(started)


class _Schedule:
    def __init__(self, present: Callable[[], Turns]) -> None:
        self._present = present
        self._turns: Turns = {}
        self._due: dict[Job, float] = {}
        """Less the jobs that a thread holds."""
        self._lock = Lock()

    def take_next(self, stop: Flag) -> None:
        """It waits only briefly, so that a job that has just come is not kept waiting."""
        with self._lock:
            self._follow()
            job = min(self._due, key=self._due.__getitem__, default=None)
            at = self._due.pop(job) if job else math.inf
        if stop.wait(min(at - time.monotonic(), _LOOK_SECONDS)) or not job:
            return
        if time.monotonic() >= at and (turn := self._present().get(job)):
            pause = _take_turn(job, turn)
            at = time.monotonic() + pause
        with self._lock:
            if job in self._turns:
                self._due[job] = at

    def _follow(self) -> None:
        if (turns := self._present()) is not self._turns:
            kept = {job: at for job, at in self._due.items() if job in turns}
            self._due = kept | {job: 0.0 for job in turns if job not in self._turns}
            self._turns = turns


def _take_turn(job: Job, turn: Turn) -> float:
    with log_context.about(job.table):
        try:
            pause = turn() or 0
            job.progressed()
        except Exception as error:
            return job.failed(error)
    return pause


def run_together(loops: Iterable[Callable[[], None]], stop: Flag) -> None:
    """Run each in a thread until `stop` is set. Work that is cut short rolls back."""
    threads = _start(loops)
    stop.wait()
    _join(threads)


def _start(loops: Iterable[Callable[[], None]]) -> list[Thread]:
    threads = [Thread(target=loop, daemon=True) for loop in loops]
    for thread in threads:
        thread.start()
    return threads


def _join(threads: Iterable[Thread]) -> None:
    deadline = time.monotonic() + _STOP_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))

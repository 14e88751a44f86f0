"""The loop of every service: jobs take turns, and one that fails is tried again later."""

import logging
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


def take_turns(turns: Mapping[Job, Turn], stop: Flag, threads: int = 1) -> None:
    """Run whichever job is due until `stop` is set, so that a failing one holds up no other.

    With more `threads`, neither does a slow one. No job runs in two at once.
    """
    due, choosing = dict.fromkeys(turns, 0.0), Lock()

    def run() -> None:
        while True:
            with choosing:
                job = min(due, key=due.__getitem__)
                at = due.pop(job)
            if stop.wait(at - time.monotonic()):
                return
            pause = _take_turn(job, turns[job])
            with choosing:
                due[job] = time.monotonic() + pause

    if threads > 1:
        run_together([run] * min(threads, len(turns)), stop)
    elif turns:
        run()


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
    threads = [Thread(target=loop, daemon=True) for loop in loops]
    for thread in threads:
        thread.start()
    stop.wait()
    deadline = time.monotonic() + _STOP_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))

"""Asking a service that may hang, without hanging."""

import logging
import time
from collections.abc import Callable
from threading import Thread
from typing import Generic, TypeVar

from messina.core.errors import MessinaError, UnavailableError

T = TypeVar("T")
_STALE_SECONDS = 60

_log = logging.getLogger(__name__)


class Poller(Generic[T]):
    """One question is out at a time, so a service that is frozen gathers no threads."""

    def __init__(self, name: str, read: Callable[[], T]) -> None:
        self.name = name
        self.last_good: tuple[float, T] | None = None
        self._read = read
        self._asking: Thread | None = None
        self._asked_at = 0.0
        self._last: tuple[float, T | MessinaError] | None = None

    def ask(self) -> None:
        self._asked_at = time.monotonic()
        if not (self._asking and self._asking.is_alive()):
            self._asking = Thread(target=self._note_answer, daemon=True)
            self._asking.start()

    def answer(self, deadline: float) -> T | MessinaError:
        """A service that is only slow gives its previous answer, for a while."""
        if self._asking:
            self._asking.join(max(deadline - time.monotonic(), 0))
        if self._last and self._asked_at - self._last[0] < _STALE_SECONDS:
            return self._last[1]
        return UnavailableError(
            f"{self.name} did not answer in time",
            "Check that the service is running and can be reached from here.",
        )

    def _note_answer(self) -> None:
        found: T | MessinaError
        try:
            found = good = self._read()
            self.last_good = time.monotonic(), good
        except MessinaError as error:
            found = error
        except Exception as error:
            _log.exception("Reading %s failed", self.name)
            found = MessinaError(
                f"Unexpected failure: {error!r}", "Report this as a bug, with the log."
            )
        self._last = time.monotonic(), found

"""Some recounts, in a thread of their own: a slow replica must not hold up the first pass."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event as Flag
from threading import Semaphore, Thread
from typing import NamedTuple

from messina.core.errors import UnavailableError
from messina.model.audit import Tally
from messina.model.event import Event
from messina.pipeline.capture.recount import Recount, TopicExpiredError

_ROUND_SECONDS = 10  # then the newest tallies come first again
_TAKING_SECONDS, _NEXT_FINDING_SECONDS = 0.5, 0.02
_WAITING_WRITES = 64


class Late(NamedTuple):
    tally: Tally
    events: list[Event]


class Checked(NamedTuple):
    tally: Tally
    at: int
    rows: int | None
    loss: str | None = None


class Round:
    def __init__(
        self, recount: Recount, tallies: Sequence[Tally], since: int, split: int, turns: Semaphore
    ) -> None:
        self.recount = recount
        self.error: Exception | None = None
        self._since, self._split = since, split
        self._findings: Queue[Late | Checked] = Queue(_WAITING_WRITES)
        self._stopped = Flag()
        name = f"audit {recount.part}"
        self._thread = Thread(target=self._run, args=(tallies, turns), name=name, daemon=True)
        self._thread.start()

    @property
    def is_over(self) -> bool:
        return not self._thread.is_alive() and self._findings.empty()

    def stop(self) -> None:
        self._stopped.set()

    def findings(self) -> Iterator[Late | Checked]:
        """Those that are ready, and for a moment those that keep coming."""
        until, wait = time.monotonic() + _TAKING_SECONDS, 0.0
        with suppress(Empty):
            while time.monotonic() < until:
                yield self._findings.get(timeout=wait)
                wait = _NEXT_FINDING_SECONDS

    def _run(self, tallies: Sequence[Tally], turns: Semaphore) -> None:
        with turns:
            until = time.monotonic() + _ROUND_SECONDS
            try:
                for tally in tallies:
                    self._hand_over(self._check(tally))
                    if time.monotonic() > until:
                        break
            except Exception as error:
                self.error = error

    def _check(self, tally: Tally) -> Checked:
        began = self.recount.session.cql.clock.now()
        writes = self.recount.late_writes(tally, self._since, self._split)
        try:
            while True:
                self._hand_over(Late(tally, next(writes)))
        except StopIteration as end:
            return Checked(tally, began, end.value)
        except TopicExpiredError as error:
            return Checked(tally, began, error.rows, error.cause)

    def _hand_over(self, finding: Late | Checked) -> None:
        while not self._stopped.is_set():
            with suppress(Full):
                return self._findings.put(finding, timeout=1)
        raise UnavailableError("The slice has stopped")

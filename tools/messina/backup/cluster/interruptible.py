"""Walking away from ScyllaDB's long calls, such as a load or a repair, which cannot be ended."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

from messina.clients.scylla.rest import Rest

_LOOK_SECONDS = 0.2


class InterruptibleRest:
    """Stands for a `Rest`. Once `checkpoint` raises, no call begins, and none is waited for."""

    def __init__(self, rest: Rest, checkpoint: Callable[[], None]) -> None:
        self._rest, self._checkpoint = rest, checkpoint

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._rest, name)

        def call(*arguments: Any, **options: Any) -> Any:
            answer: Future[Any] = Future()

            def work() -> None:
                try:
                    answer.set_result(method(*arguments, **options))
                except BaseException as error:
                    answer.set_exception(error)

            self._checkpoint()
            # Not in a pool, for whose threads the process would wait at its exit.
            Thread(target=work, daemon=True).start()
            while not wait([answer], _LOOK_SECONDS).done:  # the call has its own deadline
                self._checkpoint()
            return answer.result()

        return call

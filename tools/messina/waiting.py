"""Deadlines, so that no wait is endless."""

import time
from collections.abc import Iterator


def attempts(seconds: float, interval: float = 0.2) -> Iterator[None]:
    """Yield at once, then every `interval`, and a last time when `seconds` have passed.

    Return from the loop's body on success; raise after the loop to report the timeout.
    """
    deadline = time.monotonic() + seconds
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(interval, left))
        yield

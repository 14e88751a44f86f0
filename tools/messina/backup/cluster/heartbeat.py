"""Show signs of life during long work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from messina.backup.cluster.run_record import BEAT_SECONDS
from messina.core.errors import MessinaError


@contextmanager
def beating(beat: Callable[[], object]) -> Iterator[None]:
    """Call `beat` every few seconds. No call is in flight once the block has ended."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(BEAT_SECONDS):
            with suppress(MessinaError):  # the next may get through, and silence is noticed
                beat()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()

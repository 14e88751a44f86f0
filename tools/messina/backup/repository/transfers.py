"""Moving many objects: side by side, at a set rate, and again after a hiccup."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import chain, islice
from pathlib import Path
from threading import Event as Flag
from threading import Lock
from typing import TypeVar

from messina.clients.s3.store import CHUNK_BYTES
from messina.core.waiting import Throttle

KEYS_PER_REQUEST = 1000
"""As many as S3 lists or deletes at once."""

_T = TypeVar("_T")
_R = TypeVar("_R")


def in_parallel(work: Callable[[_T], _R], items: Iterable[_T], threads: int = 4) -> list[_R]:
    """Map over a few threads. The first failure cancels what has not begun."""
    numbered, taking, stop = enumerate(items), Lock(), Flag()
    if (first := next(numbered, None)) is None:
        return []
    queue, results = chain([first], numbered), {}

    def take_turns() -> None:
        while not stop.is_set():
            with taking:
                turn = next(queue, None)
            if turn is None:
                return
            results[turn[0]] = work(turn[1])

    with ThreadPoolExecutor(threads) as pool:
        try:
            running = [pool.submit(take_turns) for _ in range(threads)]
            for ended in wait(running, return_when=FIRST_EXCEPTION).done:
                ended.result()
        finally:
            stop.set()
    return [results[number] for number in range(len(results))]


def batched(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    """Python 3.12 has this in itertools."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def read_file(path: Path, start: int = 0, size: int | None = None) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        left = path.stat().st_size - start if size is None else size
        file.seek(start)
        while left > 0 and (chunk := file.read(min(left, CHUNK_BYTES))):
            left -= len(chunk)
            yield chunk


class TransferLimit:
    """One limit for all of a process's threads, and their chance to give up."""

    def __init__(self, bytes_per_second: int, checkpoint: Callable[[], None] = lambda: None):
        self._throttle = Throttle(bytes_per_second) if bytes_per_second else None
        self._checkpoint = checkpoint
        # S3 gives up on a request that sends nothing for 20 seconds.
        self._slice_bytes = max(bytes_per_second // 64, 1024)

    def applied_to(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._checkpoint()
            if self._throttle is None:
                yield chunk
                continue
            for start in range(0, len(chunk), self._slice_bytes):
                part = chunk[start : start + self._slice_bytes]
                time.sleep(self._throttle.book(len(part)))
                yield part


UNLIMITED = TransferLimit(0)

"""How far a node has come with its step."""

from collections.abc import Iterable, Iterator
from threading import Lock


class Progress:
    """In bytes. Any thread may add to it."""

    def __init__(self) -> None:
        self.done = self.total = 0
        self._adding = Lock()

    def expect(self, size: int) -> None:
        with self._adding:
            self.total += size

    def advance(self, size: int) -> None:
        with self._adding:
            self.done += size

    def counting(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            yield chunk
            self.advance(len(chunk))

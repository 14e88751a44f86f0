"""A request's body that streams from its source, and can start over when boto3 retries."""

import io
from collections.abc import Iterator
from typing import Any

from messina.clients.s3.store import Content


class Body(io.RawIOBase):
    def __init__(self, content: Content) -> None:
        self.failure: Exception | None = None
        """What the source raised. boto3 would report it as trouble with the network."""
        self._content = content
        self.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if self.failure or offset or whence == io.SEEK_CUR:
            raise io.UnsupportedOperation("a body can only be measured or started over")
        self._position = self._content.size if whence == io.SEEK_END else 0
        self._chunks = iter(()) if self._position else self._read_source()
        self._rest = memoryview(b"")
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count] = self._rest[:count]
        self._rest = self._rest[count:]
        self._position += count
        return count

    def _read_source(self) -> Iterator[bytes]:
        try:
            yield from filter(None, self._content.source())
        except Exception as error:
            self.failure = error
            raise

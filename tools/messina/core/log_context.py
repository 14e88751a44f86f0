"""The table and the batch that this thread is working on, for whatever it logs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Named(Protocol):
    """A table's name."""

    @property
    def dotted(self) -> str: ...


_subject: ContextVar[tuple[Named | None, int | None]] = ContextVar("subject", default=(None, None))


@contextmanager
def about(table: Named | None, batch_id: int | None = None) -> Iterator[None]:
    token = _subject.set((table, batch_id))
    try:
        yield
    finally:
        _subject.reset(token)


def current() -> tuple[Named | None, int | None]:
    return _subject.get()

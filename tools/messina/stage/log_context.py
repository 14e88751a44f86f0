"""The table and the batch that this thread is working on, for whatever it logs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from messina.model.names import TableName

_subject: ContextVar[tuple[TableName | None, int | None]] = ContextVar(
    "subject", default=(None, None)
)


@contextmanager
def about(table: TableName | None, batch_id: int | None = None) -> Iterator[None]:
    token = _subject.set((table, batch_id))
    try:
        yield
    finally:
        _subject.reset(token)


def current() -> tuple[TableName | None, int | None]:
    return _subject.get()

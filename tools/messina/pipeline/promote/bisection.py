"""Doing a batch's work for every row but those at fault."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import psycopg

from messina.clients.postgres.connection import Connection
from messina.core.errors import DataError

# Bad data, a broken constraint, a value too large to index, an exception in a user's trigger.
# Anything else is no fault of the row's, and must not drain the stage into quarantine.
_FAULTS_OF_A_ROW = ("21", "22", "23", "54", "P0")
_Row = TypeVar("_Row")
_Done = TypeVar("_Done")


class RowError(DataError):
    """The fault of a row, found by Messina and not by PostgreSQL."""


def bisect(
    db: Connection,
    rows: Sequence[_Row],
    work: Callable[[Sequence[_Row]], list[_Done]],
    set_aside: Callable[[_Row, Exception], _Done],
) -> list[_Done]:
    """Return what the two say that they did, without the tries that were rolled back."""
    if not rows:
        return []
    try:
        with db.transaction():
            return work(rows)
    except (psycopg.Error, RowError) as error:
        if not (isinstance(error, RowError) or (error.sqlstate or "").startswith(_FAULTS_OF_A_ROW)):
            raise
        if len(rows) == 1:
            return [set_aside(rows[0], error)]
    half = len(rows) // 2
    return bisect(db, rows[:half], work, set_aside) + bisect(db, rows[half:], work, set_aside)

"""What a comparison found, by day, kept on disk until the day's counts have been checked."""

import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date

from messina.model.table import RowShape
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Key, Row

Day = date | None
"""None in a table that is compared whole."""

_CHUNK_ROWS, _CHUNK_BYTES = 5000, 2**22


class Changes:
    """The file has no name, so it goes with the process, however that ends."""

    def __init__(self, shape: RowShape) -> None:
        self._shape = shape
        self._store = sqlite3.connect("")
        self._store.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE TABLE fresh (day TEXT, row_key BLOB, framed BLOB);
            CREATE TABLE stale (day TEXT, row_key BLOB, framed BLOB);
            CREATE INDEX fresh_days ON fresh (day);
            CREATE INDEX fresh_keys ON fresh (row_key);
            CREATE INDEX stale_days ON stale (day);
        """)

    def close(self) -> None:
        self._store.close()

    def add_fresh(self, rows: Iterable[tuple[Day, Row]]) -> None:
        """The source's rows that the replica lacks, or has otherwise."""
        self._add("fresh", rows)

    def add_stale(self, keys: Iterable[tuple[Day, Key]]) -> None:
        """The replica's rows that the source lacks, or has otherwise."""
        self._add("stale", keys)

    def growth(self, day: Day) -> int:
        """How many more rows the source has than the replica."""
        count = "(SELECT count(*) FROM {} WHERE day = :day)"
        statement = f"SELECT {count.format('fresh')} - {count.format('stale')}"
        return int(self._store.execute(statement, {"day": str(day)}).fetchone()[0])

    def moved_out(self, day: Day) -> int:
        """How many of the replica's rows the source now has in another day."""
        statement = """SELECT count(*) FROM stale WHERE day = :day
            AND EXISTS (SELECT 1 FROM fresh WHERE row_key = stale.row_key AND day <> :day)"""
        return int(self._store.execute(statement, {"day": str(day)}).fetchone()[0])

    def fresh(self, day: Day) -> Iterator[list[tuple[bytes, Row]]]:
        """Each with its row key."""
        return self._chunks("fresh WHERE day = ?", day, len(self._shape.columns))

    def unseen(self, day: Day) -> Iterator[list[tuple[bytes, Row]]]:
        """The stale keys that have no fresh row in any day."""
        which = "stale WHERE day = ? AND row_key NOT IN (SELECT row_key FROM fresh)"
        return self._chunks(which, day, len(self._shape.key))

    def _add(self, table: str, rows: Iterable[tuple[Day, Row]]) -> None:
        shape, length = self._shape, len(self._shape.key)
        self._store.executemany(
            f"INSERT INTO {table} VALUES (?, ?, ?)",
            ((str(day), cells.row_key(shape, row[:length]), cells.frame(row)) for day, row in rows),
        )

    def _chunks(self, which: str, day: Day, count: int) -> Iterator[list[tuple[bytes, Row]]]:
        chunk: list[tuple[bytes, Row]] = []
        size = 0
        for row_key, framed in self._store.execute(
            f"SELECT row_key, framed FROM {which}", [str(day)]
        ):
            chunk.append((row_key, cells.unframe(framed, count)[0]))
            if len(chunk) == _CHUNK_ROWS or (size := size + len(framed)) > _CHUNK_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

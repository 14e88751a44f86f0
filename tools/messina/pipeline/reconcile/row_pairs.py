"""Reading given rows on both sides, and saying how they differ."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from messina.clients.scylla.raw import RawRow, RawSession
from messina.clients.scylla.rows import SourceRows
from messina.core.waiting import Throttle, page_rows
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Key, Row
from messina.pipeline.compare.mirror import Held, Mirror
from messina.pipeline.reconcile.copy import Copy

Finding = Literal["missing", "mismatch", "extra"]

_FIRST_KEYS, _MOST_KEYS, _CHUNK_BYTES = 4, 1000, 2**22


@dataclass
class RowPair:
    mirror: Mirror
    key: Key
    row_key: bytes
    held: Sequence[Held]
    timed: RawRow | None
    """The source's row, then its times, as `SourceRows` has them."""
    is_wanted: bool
    """False for a row of the source that is not meant to be copied."""

    @property
    def source(self) -> Row | None:
        return self.timed and self.timed[: len(self.mirror.columns)]

    @property
    def versions(self) -> list[str]:
        return sorted(held.version for held in self.held)

    @cached_property
    def kept(self) -> Held | None:
        """Of PostgreSQL's rows with this key, the one that comes closest to the source's."""
        if self.source is None or len(self.held) < 2:
            return self.held[0] if self.held and self.source else None
        return min(self.held, key=lambda held: len(self._differing(held)))

    @property
    def surplus(self) -> list[Held]:
        return [held for held in self.held if held is not self.kept]

    @cached_property
    def places(self) -> list[int]:
        """Of the columns that differ between the source's row and the one that is `kept`."""
        return self._differing(self.kept) if self.kept else []

    def _differing(self, held: Held) -> list[int]:
        return self.mirror.differing(self.source or (), held.row)

    @cached_property
    def finding(self) -> Finding | None:
        if self.surplus:
            return "extra"
        if not self.held:
            return "missing" if self.source and self.is_wanted else None
        return "mismatch" if self.places else None

    @property
    def at_fault(self) -> Row | None:
        """PostgreSQL's row that the finding is about."""
        return next((held.row for held in (*self.surplus, *self.held)), None)

    def evidence(self, places: Sequence[int]) -> bytes:
        """Equal in two reads that found the same thing. A mismatch is judged by `places`."""
        shown = [self.source or (), *sorted((held.row for held in self.held), key=cells.frame)]
        if self.finding == "mismatch":
            shown = [[row[place] for place in places] for row in shown]
        framed = [cells.frame(row) for row in shown if self.finding != "missing"]
        return hashlib.sha256(cells.frame([self.finding, *framed])).digest()


class RowPairReader:
    def __init__(self, copy: Copy, mirror: Mirror, session: RawSession, rate: int | None) -> None:
        self.copy = copy
        self.mirror = mirror
        self.source = SourceRows(session, mirror.shape, with_times=True)
        self._throttle = Throttle(rate) if rate else None
        self._most_keys = page_rows(rate, _MOST_KEYS)
        self._keys = min(_FIRST_KEYS, self._most_keys)

    def chunks(self, keys: Sequence[Key]) -> Iterator[list[RowPair]]:
        """As many at a time as fit a few megabytes."""
        done = 0
        while some := keys[done : done + self._keys]:
            if self._throttle:
                time.sleep(self._throttle.book(len(some)))
            pairs, done = self.read(some), done + len(some)
            rows = [row for pair in pairs for row in (pair.timed, pair.at_fault) if row]
            size = sum(len(cell) for row in rows for cell in row if cell) + 1
            self._keys = min(_CHUNK_BYTES * len(some) // size + 1, 4 * self._keys, self._most_keys)
            yield pairs

    def read(self, keys: Sequence[Key]) -> list[RowPair]:
        """PostgreSQL first, so that it cannot hold a value that is newer than the source's."""
        mirror = self.mirror
        held = mirror.fetch(self.copy.db, keys)
        pairs = []
        for key, row in zip(keys, self.read_source(keys), strict=True):
            row_key = cells.row_key(mirror.shape, key)
            is_wanted = row is None or self.copy.should_hold(mirror, row)
            pairs.append(RowPair(mirror, key, row_key, held.get(row_key, ()), row, is_wanted))
        return pairs

    def read_source(self, keys: Sequence[Key]) -> list[RawRow | None]:
        asked = [cells.askable(self.mirror.shape, key) for key in keys]
        rows = self.source.fetch_encoded(filter(None, asked))
        return [next(rows) if key else None for key in asked]

"""Scanning the source beside PostgreSQL's sorted digests, to pick the rows that may differ."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import NamedTuple

from messina.clients.scylla.pages import Page, PageQuery
from messina.clients.scylla.rows import token_values
from messina.model.row_keys import AFTER_ALL, token_of, token_prefix
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Key, Row
from messina.pipeline.compare.hashing import Digested, Hasher
from messina.pipeline.compare.kernel import CompiledHasher
from messina.pipeline.compare.runs import Runs, Walk
from messina.pipeline.compare.workers import Workers

_PAST_A_TOKEN = AFTER_ALL * 64


@dataclass(frozen=True)
class Lane:
    """A range of tokens, and how far its scan has come."""

    first: int
    last: int
    bound: bytes
    """The position before which both sides have been compared."""
    cursor: bytes | None = None

    @classmethod
    def over(cls, first: int, last: int) -> "Lane":
        return cls(first, last, token_prefix(first))

    @property
    def end(self) -> bytes:
        return token_prefix(self.last) + _PAST_A_TOKEN

    @property
    def is_done(self) -> bool:
        return self.bound >= self.end

    @property
    def tokens_left(self) -> tuple[int, int]:
        return token_of(self.bound), self.last


def share_done(lanes: Sequence[Lane]) -> float:
    passed = sum(token_of(lane.bound) - lane.first + lane.is_done for lane in lanes)
    return passed / sum(lane.last - lane.first + 1 for lane in lanes) if lanes else 1.0


class Suspect(NamedTuple):
    key: Key
    source: Row | None
    """None if the row without a twin is PostgreSQL's. A changed row comes once from each side."""


class LanePage(NamedTuple):
    """One page of one lane."""

    lane: Lane
    source_rows: int
    target_rows: int
    last_key: Key | None
    suspects: Iterator[Suspect]


@dataclass(frozen=True)
class Sweep:
    query: PageQuery
    hasher: Hasher
    runs: Runs
    workers: Workers
    between: Sequence[bytes] = ()
    """The query's values after its tokens."""

    def steps(self, lanes: Sequence[Lane]) -> Iterator[LanePage]:
        """A few lanes at a time, each a page ahead of the caller."""
        waiting, width = deque(lanes), 2 * self.workers.count
        threads = ThreadPoolExecutor(width)
        try:
            running: dict[Future[LanePage], Walk] = {}
            while waiting or running:
                while waiting and len(running) < width:
                    walk = Walk(self.runs, (lane := waiting.popleft()).bound)
                    running[threads.submit(self._step, lane, walk)] = walk
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    step, walk = future.result(), running.pop(future)
                    if not step.lane.is_done:
                        running[threads.submit(self._step, step.lane, walk)] = walk
                    yield step
        finally:
            threads.shutdown(cancel_futures=True)

    def _step(self, lane: Lane, walk: Walk) -> LanePage:
        page = self.query.page([*token_values(lane.first, lane.last), *self.between], lane.cursor)
        digested = self._digest(page)
        last_key = self._last_key(page, digested) if page.rows else None
        until = self.hasher.position(last_key) + AFTER_ALL if last_key else lane.bound
        passed = walk.rows_passed
        unmatched = walk.step(lane.end if page.cursor is None else until, digested.digests)
        return LanePage(
            replace(lane, bound=walk.bound, cursor=page.cursor),
            len(digested.offsets),
            walk.rows_passed - passed,
            last_key,
            self._suspects(unmatched, page, digested),
        )

    def _digest(self, page: Page) -> Digested:
        if isinstance(self.hasher, CompiledHasher) or self.workers.count == 1:
            return self.hasher.digest_page(page.data, page.rows)
        return self.workers.pool.submit(self.hasher.digest_page, page.data, page.rows).result()

    def _last_key(self, page: Page, digested: Digested) -> Key:
        """Only the partition's, if that has nothing but static cells."""
        key, _ = cells.unframe(page.data, len(self.hasher.mirror.key), digested.last_offset)
        return tuple(cell for cell in key if cell is not None)

    def _suspects(
        self, unmatched: Iterator[Key | int], page: Page, digested: Digested
    ) -> Iterator[Suspect]:
        shape = self.hasher.mirror.shape
        for found in unmatched:
            if isinstance(found, int):
                row, _ = cells.unframe(page.data, len(shape.columns), digested.offsets[found])
                yield Suspect(tuple(row[: len(shape.key)]), row)
            else:
                yield Suspect(found, None)

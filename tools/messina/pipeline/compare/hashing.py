"""Reducing rows to digests, in plain Python. `native/compare.c` does the same, byte for byte.

Rows with equal digests are equal. The reverse need not hold, as a digest only picks suspects.

A *position* sorts as the source returns rows: the token, then the clustering key.
An *entry* is a position, the framed key, and that key's length.
A *record* is an entry's length, a digest, and the entry.
A *run* is sorted records, taken apart: the digests, the entries' offsets, and the entries.
"""

import struct
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from xxhash import xxh3_128_digest

from messina.model.row_keys import PARTITION_BYTES, TOKEN_BYTES, token_of
from messina.model.table import Kind
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Row
from messina.pipeline.compare.mirror import Mirror

DIGEST_BYTES = 16
LENGTH = struct.Struct("=I")

TokenRanges = Sequence[tuple[int, int]]
"""The first and last token of each, in order."""


class Digested(NamedTuple):
    """The rows of a page, without those that stand only for a partition's other kind."""

    digests: bytes
    offsets: Sequence[int]
    last_offset: int
    """Of the page's last row, of whichever kind."""


class SortedRun(NamedTuple):
    rows: int
    data: bytes | bytearray


@dataclass(frozen=True)
class Hasher:
    mirror: Mirror
    seed: int
    """A new one for each comparison, so that no pair of rows can be made to collide."""
    ranges: TokenRanges

    @property
    def trimmed(self) -> list[int]:
        """The decimals, where 1.0 is 1.00. In a partition key, they are two partitions."""
        return [
            place
            for place, column in enumerate(self.mirror.shape.columns)
            if column.type.kind == "decimal" and column.kind is not Kind.PARTITION_KEY
        ]

    @property
    def needs_the_interpreter(self) -> bool:
        """For most of PostgreSQL's rows, so that only processes can share that work."""
        return True

    def digest_page(self, page: bytes, rows: int) -> Digested:
        shape, trimmed = self.mirror.shape, self.trimmed
        digests, offsets, at, last = [], [], 0, 0
        for _ in range(rows):
            last = at
            row, at = cells.unframe(page, len(shape.columns), at)
            if shape.shows(row):
                digests.append(self._digest(row, trimmed))
                offsets.append(last)
        return Digested(b"".join(digests), offsets, last)

    def records(self, batch: bytes) -> bytes:
        """From whole rows of a binary COPY."""
        found, at, trimmed = [], 0, self.trimmed
        while at < len(batch):
            row, at = self.mirror.read_copied(batch, at)
            found.append(self._record(row, trimmed))
        return b"".join(found)

    def sort(self, records: bytes) -> SortedRun:
        pairs, at = [], 0
        while at < len(records):
            start = at + LENGTH.size + DIGEST_BYTES
            at = start + LENGTH.unpack_from(records, at)[0]
            pairs.append((records[start:at], records[start - DIGEST_BYTES : start]))
        pairs.sort()
        offsets = array("I", accumulate((len(entry) for entry, _ in pairs), initial=0))
        parts = [*(digest for _, digest in pairs), offsets.tobytes(), *(e for e, _ in pairs)]
        return SortedRun(len(pairs), b"".join(parts))

    def position(self, key: Row) -> bytes:
        whole = cells.row_key(self.mirror.shape, key)
        return whole[:TOKEN_BYTES] + whole[PARTITION_BYTES:]

    def _record(self, row: Row, trimmed: Sequence[int]) -> bytes:
        key = row[: len(self.mirror.key)]
        position, framed = self.position(key), cells.frame(key)
        token = token_of(position)
        before = bisect_right(self.ranges, token, key=lambda span: span[0])
        if not before or token > self.ranges[before - 1][1]:
            return b""
        entry = position + framed + LENGTH.pack(len(framed))
        return LENGTH.pack(len(entry)) + self._digest(row, trimmed) + entry

    def _digest(self, row: Row, trimmed: Sequence[int]) -> bytes:
        row = list(row)
        for place in trimmed:
            if isinstance(cell := row[place], bytes):
                row[place] = cells.without_trailing_zeros(cell)
        for place in self.mirror.hashed_normal:
            row[place] = self.mirror.columns[place].normal(row[place])
        return xxh3_128_digest(cells.frame(row), self.seed)

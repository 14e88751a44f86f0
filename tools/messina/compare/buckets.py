"""Finding the keys on which two unordered streams of rows differ, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any
from zlib import crc32

from messina.compare.fingerprints import Fingerprints

Scan = Callable[[], Iterable[Sequence[Any]]]

_BUCKETS = 2**16
_ROWS_IN_MEMORY = 200_000


class Tally:
    """The sum of the digests in each bucket. Unlike XOR, a sum does not cancel out."""

    def __init__(self, fingerprints: Fingerprints, rows: Iterable[Sequence[Any]]) -> None:
        self.sums = [0] * _BUCKETS
        self.counts = [0] * _BUCKETS
        for name, digest in map(fingerprints.of, rows):
            bucket = crc32(name) % _BUCKETS
            self.sums[bucket] += digest
            self.counts[bucket] += 1


class Comparison:
    """Scans both sides once. Only where they differ does it scan them again."""

    def __init__(
        self, fingerprints: Fingerprints, key_length: int, left: Scan, right: Scan
    ) -> None:
        self._fingerprints = fingerprints
        self._key_length = key_length
        self._scans = (left, right)
        self._left, self._right = (Tally(fingerprints, scan()) for scan in self._scans)
        self.left_rows = sum(self._left.counts)

    def differing_keys(self) -> Iterator[dict[bytes, Sequence[Any]]]:
        """Yield the keys by their names, a memory's worth at a time."""
        for buckets in self._differing_buckets():
            unmatched: dict[bytes, tuple[int, Sequence[Any]]] = {}
            for scan in self._scans:
                for row in scan():
                    name, digest = self._fingerprints.of(row)
                    if crc32(name) % _BUCKETS not in buckets:
                        continue
                    if name in unmatched and unmatched[name][0] == digest:
                        del unmatched[name]
                    else:
                        unmatched.setdefault(name, (digest, row[: self._key_length]))
            yield {name: key for name, (_, key) in unmatched.items()}

    def _differing_buckets(self) -> Iterator[set[int]]:
        group: set[int] = set()
        rows = 0
        for bucket in range(_BUCKETS):
            if self._left.sums[bucket] != self._right.sums[bucket]:
                group.add(bucket)
                rows += max(self._left.counts[bucket], self._right.counts[bucket])
                if rows >= _ROWS_IN_MEMORY:
                    yield group
                    group, rows = set(), 0
        if group:
            yield group

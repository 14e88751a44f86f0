"""PostgreSQL's side of a comparison: its rows' digests and keys on disk, in the source's order."""

import os
import struct
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from messina.core.errors import MessinaError
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Key
from messina.pipeline.compare.hashing import DIGEST_BYTES, LENGTH, SortedRun

_BLOCK_ROWS = 512
_SUM_MODULUS = (1 << 8 * DIGEST_BYTES) - 1


class Runs:
    """The file has no name, so it goes with the process, however that ends."""

    def __init__(self, key_length: int) -> None:
        self.key_length = key_length
        self.runs: list[_RunFile] = []
        # /tmp is often memory.
        usable = [d for d in (os.environ.get("TMPDIR"), "/var/tmp") if d and os.access(d, os.W_OK)]
        self._directory = Path(usable[0] if usable else tempfile.gettempdir())
        self._file = tempfile.TemporaryFile(dir=self._directory)  # noqa: SIM115

    def __enter__(self) -> "Runs":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # it tries again to write what did not fit
            self._file.close()

    def add(self, run: SortedRun) -> None:
        start = self._file.tell()
        try:
            self._file.write(run.data)
            self._file.flush()
        except OSError as error:
            raise MessinaError(
                f"Cannot keep the table's keys in {self._directory}: {error.strerror}",
                "Set TMPDIR to a disk with room, or compare a part at a time with --shard.",
            ) from error
        if run.rows:
            self.runs.append(_RunFile(self._file.fileno(), start, run.rows))


class _RunFile:
    def __init__(self, descriptor: int, start: int, rows: int) -> None:
        self._descriptor = descriptor
        self._rows = rows
        self._digests = start
        self._offsets = start + DIGEST_BYTES * rows
        self._entries = self._offsets + LENGTH.size * (rows + 1)
        self._fences = [self.entries(n, n + 1)[0] for n in range(_BLOCK_ROWS, rows, _BLOCK_ROWS)]

    def rank(self, bound: bytes) -> int:
        """How many entries sort before `bound`."""
        low = bisect_left(self._fences, bound) * _BLOCK_ROWS
        block = self.entries(low, min(low + _BLOCK_ROWS, self._rows))
        return low + bisect_left(block, bound)

    def digests(self, low: int, high: int) -> bytes:
        return self._read(self._digests, DIGEST_BYTES * low, DIGEST_BYTES * high)

    def entries(self, low: int, high: int) -> "_Entries":
        offsets = self._read(self._offsets, LENGTH.size * low, LENGTH.size * (high + 1))
        places = memoryview(offsets).cast("I")
        return _Entries(places, self._read(self._entries, places[0], places[-1]))

    def _read(self, section: int, start: int, end: int) -> bytes:
        return os.pread(self._descriptor, end - start, section + start)


class _Entries:
    def __init__(self, offsets: "memoryview[int]", data: bytes) -> None:
        self._offsets = offsets
        self._data = data

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        offsets = self._offsets
        return self._data[offsets[index] - offsets[0] : offsets[index + 1] - offsets[0]]


class Walk:
    """Goes through the runs beside a scan of the source.

    Each row of either side falls in exactly one step, and is a suspect unless that step has its
    twin. So were the two ever sorted differently, there would be more suspects, and none missed.
    """

    def __init__(self, runs: Runs, start: bytes) -> None:
        self.bound = start
        self._key_length = runs.key_length
        self._runs = runs.runs
        self._ranks = [run.rank(start) for run in self._runs]

    @property
    def rows_passed(self) -> int:
        return sum(self._ranks)

    def step(self, until: bytes, digests: bytes) -> Iterator[Key | int]:
        """Move on to `until`, past the source's rows that have these digests.

        The result has the keys of PostgreSQL's unmatched rows, then the places of the source's.
        """
        self.bound = max(self.bound, until)
        lows, self._ranks = self._ranks, [run.rank(self.bound) for run in self._runs]
        spans = [s for s in zip(self._runs, lows, self._ranks, strict=True) if s[1] < s[2]]
        if sum(high - low for _, low, high in spans) * DIGEST_BYTES == len(digests):
            held = b"".join(run.digests(low, high) for run, low, high in spans)
            if _have_one_sum(held, digests):
                return iter(())
        return self._unmatched(spans, digests)

    def _unmatched(
        self, spans: list[tuple[_RunFile, int, int]], digests: bytes
    ) -> Iterator[Key | int]:
        unmatched = {digest: place for place, digest in enumerate(_each(digests))}
        for run, first, end in spans:
            for low in range(first, end, _BLOCK_ROWS):
                high = min(low + _BLOCK_ROWS, end)
                entries = run.entries(low, high)
                for index, digest in enumerate(_each(run.digests(low, high))):
                    if unmatched.pop(digest, None) is None:
                        yield self._key(entries[index])
        yield from unmatched.values()

    def _key(self, entry: bytes) -> Key:
        end = len(entry) - LENGTH.size
        (size,) = LENGTH.unpack_from(entry, end)
        return tuple(cells.unframe(entry, self._key_length, end - size)[0])


def _each(digests: bytes) -> Iterator[tuple[bytes]]:
    return struct.iter_unpack(f"{DIGEST_BYTES}s", digests)


def _have_one_sum(left: bytes, right: bytes) -> bool:
    """Read as one number, digests are its digits in base 2^128. This adds them in any order."""
    return (int.from_bytes(left, "little") - int.from_bytes(right, "little")) % _SUM_MODULUS == 0

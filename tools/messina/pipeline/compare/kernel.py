"""The hasher whose loops run in `native/compare.c`."""

import secrets
from array import array
from ctypes import (
    POINTER,
    Structure,
    c_int32,
    c_int64,
    c_uint64,
    c_void_p,
    cast,
)

from messina.model.scalars import INTEGER_WIDTHS
from messina.pipeline.compare.hashing import DIGEST_BYTES, Digested, Hasher, SortedRun, TokenRanges
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.compare.native import calls, library
from messina.pipeline.compare.stored import Form

_SHORTEST_ROW = 10
_LONGEST_BATCH = 2**22  # any longer one is mostly a few huge values


class _Plan(Structure):
    _fields_ = (
        ("xxh3_128", c_void_p),
        ("seed", c_uint64),
        ("columns", POINTER(c_int32)),
        ("ranges", POINTER(c_int64)),
        ("counts", c_int32 * 5),
    )


class CompiledHasher(Hasher):
    """The calls release the GIL, so threads of it use several cores."""

    def digest_page(self, page: bytes, rows: int) -> Digested:
        digests, offsets = bytearray(DIGEST_BYTES * rows), array("I", bytes(4 * (rows + 1)))
        buffers = bytearray(len(page)), digests, offsets
        kept = calls.call("digest_page", self._plan(), page, len(page), rows, *buffers)
        return Digested(bytes(digests[: DIGEST_BYTES * kept]), offsets[:kept], offsets[rows])

    @property
    def needs_the_interpreter(self) -> bool:
        return not self._can_sort or any(c.form is Form.SPELT for c in self.mirror.columns)

    @property
    def _can_sort(self) -> bool:
        return calls.can_sort(self.mirror.shape)

    def records(self, batch: bytes) -> bytes:
        if len(batch) > _LONGEST_BATCH or not self._can_sort:
            return super().records(batch)
        out = bytearray(4 * len(batch) + 1024)
        declined = array("I", bytes(4 * (len(batch) // _SHORTEST_ROW + 1)))
        size = calls.call("make_records", self._plan(), batch, len(batch), out, len(out), declined)
        rows = (self.mirror.read_copied(batch, at)[0] for at in declined[1 : declined[0] + 1])
        trimmed = self.trimmed
        return b"".join([memoryview(out)[:size], *(self._record(row, trimmed) for row in rows)])

    def sort(self, records: bytes) -> SortedRun:
        run = bytearray(len(records) + 4)
        return SortedRun(calls.call("sort_records", records, len(records), run), run)

    def _plan(self) -> _Plan:
        shape, trimmed, built = self.mirror.shape, self.trimmed, calls.built()
        columns: list[int] = []
        for place, stored in enumerate(self.mirror.columns):
            width = INTEGER_WIDTHS.get(stored.column.type.kind, 0)
            columns += calls.describe(stored.column, stored.form, width, trimmed=place in trimmed)
        tokens = [token for span in self.ranges for token in span]
        counts = len(shape.columns), len(shape.key), len(shape.table.partition_key)
        return _Plan(
            cast(built.xxhash.XXH3_128bits_withSeed, c_void_p),
            self.seed,
            (c_int32 * len(columns))(*columns),
            (c_int64 * len(tokens))(*tokens),
            (*counts, len(self.ranges), shape.static),
        )


def new_hasher(mirror: Mirror, ranges: TokenRanges) -> Hasher:
    kind = CompiledHasher if library.load() and not mirror.hashed_normal else Hasher
    return kind(mirror, secrets.randbits(64), sorted(ranges))

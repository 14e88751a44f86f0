"""The hasher whose loops run in `kernel.c`."""

import secrets
from array import array
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_char,
    c_int32,
    c_int64,
    c_uint64,
    c_void_p,
    cast,
)
from typing import Any

from messina.compare import kernel_build
from messina.compare.hashing import DIGEST_BYTES, Digested, Hasher, SortedRun, TokenRanges
from messina.compare.mirror import Mirror
from messina.compare.stored import WIDTHS, Form
from messina.errors import MessinaError

_ORDERS = {
    **dict.fromkeys(("ascii", "text", "blob", "inet"), 0),
    **dict.fromkeys(WIDTHS, 1),
    **dict.fromkeys(("boolean", "date"), 2),
    "uuid": 3,
    "timeuuid": 4,
}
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
        kept = _call("digest_page", self._plan(), page, len(page), rows, *buffers)
        return Digested(bytes(digests[: DIGEST_BYTES * kept]), offsets[:kept], offsets[rows])

    @property
    def needs_the_interpreter(self) -> bool:
        return not self._can_sort or any(c.form is Form.SPELT for c in self.mirror.columns)

    @property
    def _can_sort(self) -> bool:
        shape = self.mirror.shape
        return all(c.type.kind in _ORDERS for c in shape.key[len(shape.table.partition_key) :])

    def records(self, batch: bytes) -> bytes:
        if len(batch) > _LONGEST_BATCH or not self._can_sort:
            return super().records(batch)
        out = bytearray(4 * len(batch) + 1024)
        declined = array("I", bytes(4 * (len(batch) // _SHORTEST_ROW + 1)))
        size = _call("make_records", self._plan(), batch, len(batch), out, len(out), declined)
        rows = (self.mirror.read_copied(batch, at)[0] for at in declined[1 : declined[0] + 1])
        trimmed = self.trimmed
        return b"".join([memoryview(out)[:size], *(self._record(row, trimmed) for row in rows)])

    def sort(self, records: bytes) -> SortedRun:
        run = bytearray(len(records) + 4)
        return SortedRun(_call("sort_records", records, len(records), run), run)

    def _plan(self) -> _Plan:
        shape, trimmed, built = self.mirror.shape, self.trimmed, _built()
        columns: list[int] = []
        for place, stored in enumerate(self.mirror.columns):
            column, kind = stored.column, stored.column.type.kind
            form = Form.SPELT if stored.form is None else stored.form
            columns += [form, WIDTHS.get(kind, 0), place in trimmed]
            columns += [_ORDERS.get(kind, 0), column.descending]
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
    kind = CompiledHasher if kernel_build.load() else Hasher
    return kind(mirror, secrets.randbits(64), sorted(ranges))


def _built() -> kernel_build.Built:
    if not (built := kernel_build.load()):
        raise MessinaError("A worker could not load the kernel", "Set MESSINA_KERNEL=python.")
    return built


def _call(name: str, *arguments: object) -> int:
    function = _built().kernel[name]
    function.restype = c_int64
    result: int = function(*map(_as_argument, arguments))
    if result < 0:
        raise MessinaError(f"The kernel failed in {name}", "Set MESSINA_KERNEL=python.")
    return result


def _as_argument(given: Any) -> Any:
    if isinstance(given, _Plan):
        return byref(given)
    if isinstance(given, int):
        return c_int64(given)
    if isinstance(given, bytes):
        return given
    return (c_char * memoryview(given).nbytes).from_buffer(given)

"""When two values are equal, and that the walk beside a scan misses no difference."""

import random
import struct
from decimal import Decimal

import pytest
from cassandra import cqltypes
from tests.support.promoting import table_of

from messina.core.errors import MessinaError
from messina.model.row_keys import AFTER_ALL, MAX_TOKEN, MIN_TOKEN
from messina.pipeline.compare import cells
from messina.pipeline.compare.columns import PostgresColumn
from messina.pipeline.compare.hashing import Hasher
from messina.pipeline.compare.kernel import CompiledHasher
from messina.pipeline.compare.mirror import pair_up
from messina.pipeline.compare.native import library
from messina.pipeline.compare.runs import Runs, Walk


def decimal(text):
    return cqltypes.DecimalType.serialize(Decimal(text), 4)


def double(number):
    return struct.pack(">d", number)


def collection(*numbers):
    return struct.pack(
        f">i{2 * len(numbers)}i", len(numbers), *(n for v in numbers for n in (4, v))
    )


def differ(kind, left, right):
    return bool(cells.differing(table_of(v=kind).columns, [left], [right]))


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        ("text", None, b"None"),
        ("text", None, b""),
        ("double", double(0.0), double(-0.0)),
        ("decimal", decimal("0." + "1" * 40), decimal("0." + "1" * 39 + "2")),
        ("list<int>", collection(1, 2), collection(2, 1)),
        ("frozen<list<int>>", collection(), None),
        ("text", b"spelt", "spelt"),
    ],
)
def test_values_that_look_alike_differ(kind, left, right):
    assert differ(kind, left, right)


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        ("decimal", decimal("1.10"), decimal("1.1")),
        ("double", double(float("nan")), bytes.fromhex("fff8000000000001")),
        ("set<int>", collection(1, 2), collection(2, 1)),
        ("list<int>", collection(), None),
    ],
)
def test_spellings_of_one_value_do_not(kind, left, right):
    assert not differ(kind, left, right)


@pytest.mark.parametrize("kind", [Hasher, CompiledHasher])
@pytest.mark.parametrize("in_order", [True, False], ids=["sorted_alike", "sorted_otherwise"])
def test_a_walk_misses_no_difference(kind, in_order):
    assert library.load()
    rng, shape = random.Random(1), table_of(p="*int", c="+int", v="int").shape(static=False)
    places = [PostgresColumn(column.name, "integer", "int4", "N") for column in shape.columns]
    hasher = kind(pair_up(shape, "t", places, in_replica=False), 7, [(MIN_TOKEN, MAX_TOKEN)])
    source = {(n % 7, n - 1500): n for n in range(3000)}
    target = {key: v + (v % 97 == 0) for key, v in source.items() if v % 101} | {(9, 9): 0}
    expected = {key for key in source | target if source.get(key) != target.get(key)}

    def rows(table):
        return [[struct.pack(">i", n) for n in (*key, v)] for key, v in table.items()]

    held, scanned = rows(target), rows(source)
    rng.shuffle(held)
    if in_order:
        scanned.sort(key=lambda row: hasher.position(row[:2]))
    suspects = []
    with Runs(2) as runs:
        for part in (held[:1200], held[1200:]):
            copied = b"".join(b"\0\4" + cells.frame([*row, None]) for row in part)
            runs.add(hasher.sort(hasher.records(copied)))
        walk = Walk(runs, b"")
        for start in range(0, len(scanned), 64):
            page = scanned[start : start + 64]
            digests = hasher.digest_page(b"".join(map(cells.frame, page)), len(page)).digests
            found = walk.step(hasher.position(page[-1][:2]) + AFTER_ALL, digests)
            suspects += [page[n][:2] if isinstance(n, int) else n for n in found]
        suspects += walk.step(AFTER_ALL * 9, b"")
    keys = {struct.unpack(">ii", b"".join(key)) for key in suspects}
    assert keys == expected if in_order else keys > expected


@pytest.mark.parametrize("cut", [b"", b"\0\0", b"\0\0\0\4ab", b"\xff\xff\xff\xf0ab"])
def test_a_page_that_ends_inside_a_cell_is_refused(cut):
    with pytest.raises(MessinaError, match="damaged"):
        cells.unframe(cut, 1)

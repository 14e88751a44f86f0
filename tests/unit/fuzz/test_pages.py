"""Result pages, whole and damaged, from the reply's bytes to the C that walks them."""

import ctypes
import mmap
import struct
from contextlib import suppress
from unittest.mock import Mock, patch

import pytest
from cassandra.protocol import ResultMessage
from cassandra.protocol_features import ProtocolFeatures
from hypothesis import given
from hypothesis import strategies as st
from tests.support.fuzzing import damaged, fuzz
from tests.support.promoting import table_of

from messina.clients.scylla import pages, raw
from messina.clients.scylla.pages import PageQuery
from messina.core.errors import MessinaError
from messina.model.row_keys import MAX_TOKEN, MIN_TOKEN
from messina.pipeline.compare.columns import PostgresColumn
from messina.pipeline.compare.hashing import Hasher
from messina.pipeline.compare.kernel import CompiledHasher
from messina.pipeline.compare.mirror import Mirror, pair_up

INT = struct.Struct(">i").pack
# Each type's width, or 0, and PostgreSQL's type for it.
TYPES = {
    "int": (4, "int4"),
    "bigint": (8, "int8"),
    "uuid": (16, "uuid"),
    "timeuuid": (16, "uuid"),
    "date": (4, "date"),
    "time": (8, "time"),
    "timestamp": (8, "timestamptz"),
    "boolean": (1, "bool"),
    "blob": (0, "bytea"),
    "text": (0, "text"),
    "decimal": (0, "numeric"),
    "varint": (0, "numeric"),
}
SORTABLE = [kind for kind in TYPES if kind not in ("decimal", "varint")]

_FENCE = 256 * mmap.PAGESIZE
_FENCED = mmap.mmap(-1, _FENCE + mmap.PAGESIZE)


@pytest.fixture(scope="module", autouse=True)
def _fence():
    end = ctypes.addressof(ctypes.c_char.from_buffer(_FENCED)) + _FENCE
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(end), mmap.PAGESIZE, 0) == 0


def fenced(data):
    """A copy that ends where unreadable memory begins: one byte too far kills the process."""
    _FENCED[_FENCE - len(data) : _FENCE] = data
    return memoryview(_FENCED)[_FENCE - len(data) : _FENCE]


def framed(cells):
    return b"".join(INT(-1) if cell is None else INT(len(cell)) + cell for cell in cells)


def row_starts(data, rows, width, header=0):
    """The model: where each row begins, or None if the data does not hold that many."""
    starts, at = [], 0
    for _ in range(rows):
        starts.append(at)
        at += header
        for _ in range(width):
            length = int.from_bytes(data[at : at + 4], "big", signed=True)
            at += 4 + max(length, 0)
            if at > len(data) or length < -1:
                return None
    return starts if rows >= 0 else None


def cell_of(kind):
    width = TYPES[kind][0]
    usual = st.binary(min_size=width, max_size=width or 21)
    # Zeros make the longest sort keys, and these sizes lie around the longest row that C takes.
    odd = st.sampled_from([None, b"", b"\1", b"-1.5", bytes(16_360), bytes(16_380), bytes(40_000)])
    return st.integers(0, 5).flatmap(lambda n: odd if n == 5 else usual)


@st.composite
def tables(draw, after=lambda shape: []):
    """A shape, and rows of it that each end in `after(shape)`."""
    kinds = [f"*{k}" for k in draw(st.lists(st.sampled_from(list(TYPES)), min_size=1, max_size=2))]
    kinds += [f"+{k}" for k in draw(st.lists(st.sampled_from(SORTABLE), max_size=2))]
    kinds += draw(st.lists(st.sampled_from(list(TYPES)), max_size=2))
    shape = table_of(**{f"c{n}": kind for n, kind in enumerate(kinds)}).shapes[0]
    row = st.tuples(*(cell_of(column.type.kind) for column in shape.columns))
    return shape, [(*cells, *after(shape)) for cells in draw(st.lists(row, min_size=1, max_size=3))]


def hasher_of(kind, shape):
    bases = [(column.name, TYPES[column.type.kind][1]) for column in shape.columns]
    places = [PostgresColumn(n, base, base, "S" if base == "text" else "N") for n, base in bases]
    return kind(pair_up(shape, "t", places, in_replica=True), 7, [(MIN_TOKEN, MAX_TOKEN)])


def spoilt(data, rows):
    whole = b"".join(map(framed, rows))
    count = data.draw(st.just(len(rows)) | st.integers(0, 5))
    return data.draw(st.just(whole) | damaged(whole)), count


@fuzz
@given(tables(), st.data())
def test_c_digests_a_page_as_python_does_or_finds_it_damaged(table, data):
    shape, rows = table
    page, count = spoilt(data, rows)
    if row_starts(page, count, len(shape.columns)) is None:
        with pytest.raises(MessinaError, match="damaged"):
            hasher_of(CompiledHasher, shape).digest_page(fenced(page), count)
        return
    found = hasher_of(CompiledHasher, shape).digest_page(fenced(page), count)
    digests, offsets, last = hasher_of(Hasher, shape).digest_page(page, count)
    assert (found.digests, list(found.offsets), found.last_offset) == (digests, offsets, last)


@fuzz
@given(tables(lambda shape: [None]), st.data())
def test_c_stays_inside_a_damaged_copy_from_postgresql(table, data):
    shape, rows = table
    whole = b"".join(b"\0\0" + framed(row) for row in rows)
    batch, hasher = data.draw(st.just(whole) | damaged(whole)), hasher_of(CompiledHasher, shape)
    with (
        patch.object(Mirror, "read_copied", return_value=([], 0)) as declined,
        patch.object(Hasher, "_record", return_value=b""),
    ):
        try:
            records = hasher.records(fenced(batch))
        except MessinaError:
            assert batch != whole
            return
    run = hasher.sort(fenced(records))
    assert run == hasher_of(Hasher, shape).sort(records)
    assert row_starts(batch, run.rows + declined.call_count, len(rows[0]), header=2) is not None


def test_c_makes_no_sort_key_of_a_uuid_that_is_too_short():
    hasher = hasher_of(CompiledHasher, table_of(p="*int", c="+uuid").shapes[0])
    with patch.object(Hasher, "_record", return_value=b"declined"):
        assert hasher.records(b"\0\3" + framed([bytes(4), b"\1", None])) == b"declined"


def reply(rows, cursor):
    """A RESULT's body, as version 4 of the protocol lays it out, with two columns of text."""
    flags = INT(1) + INT(2) if cursor is None else INT(3) + INT(2) + framed([cursor])
    columns = b"\0\2ks\0\1t" + b"\0\1a\0\x0d" + b"\0\1b\0\x0d"
    return INT(2) + flags + columns + INT(len(rows)) + b"".join(map(framed, rows))


def session_that_gets(body, protocol):
    def result(*_, **__):
        message = protocol.decode_message(
            4, ProtocolFeatures(), {}, 0, 0, ResultMessage.opcode, body, None, None
        )
        cursor = message.paging_state
        rows = message.parsed_rows or []
        return Mock(current_rows=rows, paging_state=cursor, has_more_pages=cursor is not None)

    return Mock(execute=result, execute_async=lambda *_, **__: Mock(result=result))


def unparsed_page(body):
    session = session_that_gets(body, pages._UnparsedProtocol)
    return PageQuery(session, Mock(), 100).page_at_once([], None)


def raw_page(body):
    return next(raw.RawQuery(session_that_gets(body, raw._RawProtocol), Mock(), 100, 0).pages([]))


CELL = st.none() | st.binary(max_size=6)
ROWS = st.lists(st.tuples(CELL, CELL), max_size=4)
CURSOR = st.none() | st.binary(min_size=1, max_size=4)


@fuzz
@given(ROWS, CURSOR)
def test_a_reply_gives_its_cells_untouched(rows, cursor):
    assert unparsed_page(reply(rows, cursor)) == (len(rows), b"".join(map(framed, rows)), cursor)
    assert raw_page(reply(rows, cursor)) == rows


@fuzz
@given(ROWS, CURSOR, st.data())
def test_a_reply_that_is_cut_short_gives_no_raw_rows(rows, cursor, data):
    body = reply(rows, cursor)
    with pytest.raises(MessinaError, match="damaged"):
        raw_page(body[: data.draw(st.integers(0, len(body) - 1))])


@fuzz
@given(ROWS, CURSOR, st.data())
def test_a_damaged_reply_never_counts_more_rows_than_it_could_hold(rows, cursor, data):
    body = data.draw(damaged(reply(rows, cursor)))
    with suppress(MessinaError):
        assert len(raw_page(body)) <= len(body) // 4
    with suppress(MessinaError):
        page = unparsed_page(body)
        assert 0 <= page.rows <= len(page.data) // 4


@pytest.mark.parametrize("count", [-1, 1, 2**31 - 1])
def test_a_count_of_rows_that_are_not_there_is_refused(count):
    with pytest.raises(MessinaError, match="damaged"):
        unparsed_page(reply([], None)[:-4] + INT(count))

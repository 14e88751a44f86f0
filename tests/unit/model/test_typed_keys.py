"""Keys and times as people type them. Expected bytes are the driver's."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest
from cassandra import cqltypes
from tests.support.promoting import table_of

from messina.core.errors import MessinaError
from messina.model import key_text
from messina.model.time_text import parse_instant

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
AN_ID = "123e4567-e89b-12d3-a456-426614174000"


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("text", " a=b 'é' ", " a=b 'é' "),
        ("text", "", ""),
        ("bigint", " -7 ", -7),
        ("varint", "9" * 40, int("9" * 40)),
        ("decimal", "1.50", Decimal("1.50")),
        ("double", "0.1", 0.1),
        ("boolean", "False", False),
        ("blob", "0xCAFE", b"\xca\xfe"),
        ("blob", "\\xcafe", b"\xca\xfe"),
        ("uuid", AN_ID.upper(), UUID(AN_ID)),
        ("inet", "192.0.2.1/32", "192.0.2.1"),
        ("date", "2026-03-01", date(2026, 3, 1)),
        ("time", "12:00:00.5", time(12, 0, 0, 500_000)),
        ("timestamp", "2026-03-01 13:00:00+01", NOON),
    ],
)
def test_a_value_is_read_by_its_columns_type(kind, text, value):
    (cell,) = key_text.parse(table_of(id=f"*{kind}"), [f" ID={text}"]).values()
    assert cell == cqltypes._cqltypes[kind].serialize(value, 4)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *((kind, "nonsense") for kind in ("int", "decimal", "uuid", "boolean", "blob", "inet")),
        *((kind, "") for kind in ("float", "date", "time", "varint", "frozen<list<int>>")),
        *(("tinyint", "128"), ("int", "1.5"), ("decimal", "NaN"), ("tuple<int>", "null")),
    ],
)
def test_a_wrong_value_is_refused(kind, text):
    with pytest.raises(MessinaError, match="The value of id is not a valid"):
        key_text.parse(table_of(id=f"*{kind}"), [f"id={text}"])


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "lacks a"),
        (["a=1"], "lacks b"),
        (["a=1", "b=1", "d=1"], "lacks c"),
        (["a=1", "A=2"], "given twice"),
        (["1001"], "has no `=`"),
    ],
)
def test_a_key_to_erase_is_a_prefix(words, complaint):
    table = table_of(a="*int", b="*int", c="+int", d="+int")
    with pytest.raises(MessinaError, match=complaint):
        key_text.row_key_prefix(table, key_text.parse(table, words))


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01T12:00Z",
        " 2026-03-01 12:00:00.000 utc",
        "2026-03-01 17:30+0530",
        "2026-03-01 9:00-03",
        "2026-03-01 12:00 GMT",
        "20260301T120000Z",
    ],
)
def test_an_instant(text):
    assert parse_instant(text) == NOON


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-01", "03/01/2026 12:00Z", "2026-02-30T12:00Z", "noon", "2026-03-01-12:00"),
        *("2026-03-01 12:00 CST", "2026-03-01 12:00 UTC+2", "2026-03-01 12:00+01:75"),
        *("2026-03-01 12:00.5Z", "2026-03-01 01:00 PM", "1772366400"),
    ],
)
def test_an_unclear_instant_is_refused(text):
    with pytest.raises(MessinaError, match="Write it as"):
        parse_instant(text)


def test_a_quoted_name_may_have_an_equals_sign():
    table = table_of(**{"a=b": "*text", 'a="c': "+text"})
    keys = key_text.split_keys(['"a=b"=x="y', '"a=""c"==', '"a=b"=z'])
    assert [list(key_text.parse(table, key).values()) for key in keys] == [[b'x="y', b"="], [b"z"]]

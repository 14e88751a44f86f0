"""Names, types, keys and times: what is spelt reads back, and nonsense gives our error."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import pytest
from cassandra import cqltypes
from hypothesis import given
from hypothesis import strategies as st
from tests.support.fuzzing import damaged, fuzz, soup
from tests.support.promoting import table_of

from messina.backup.repository.documents import spell_time
from messina.core.errors import MessinaError
from messina.model import key_text
from messina.model.names import TableName, parse_identifier
from messina.model.time_text import parse_instant
from messina.model.types import NATIVE_TYPES, CqlType, parse_type
from messina.recovery.table.request import Request

NAMES = st.text('aB_1". <>,\n', min_size=1, max_size=5) | st.text(min_size=1, max_size=5)


def quoted(name):
    return '"{}"'.format(name.replace('"', '""'))


@fuzz
@given(NAMES, NAMES)
def test_any_stored_name_can_be_typed(keyspace, table):
    name = TableName(keyspace, table)
    assert parse_identifier(quoted(table)) == table
    assert TableName.parse(f" {quoted(keyspace)} . {quoted(table)}\r\n") == name
    assert TableName.parse(str(name)) == TableName.parse(name.cql) == name


@fuzz
@given(soup("ks", "T", ".", ".", '"', '""', " ", "*", "_scylla_cdc_log"))
def test_any_text_is_a_name_or_refused(text):
    with suppress(MessinaError):
        Request.parse(text, into=text)
    try:
        name = TableName.parse(text)
    except MessinaError:
        return
    assert TableName.parse(str(name)) == name
    assert '"' in text or name.dotted == "".join(text.lower().split())


def _around(inner):
    """Each is a type and its spelling."""

    def made(kind, parts, size=0, names=()):
        words = [text for _, text in parts]
        words = [f"{quoted(n)} {w}" for n, w in zip(names, words, strict=False)] or words
        text = f"{kind}<{', '.join([*words, str(size)] if size else words)}>"
        cql_type = CqlType(kind, tuple(part for part, _ in parts), tuple(names), size)
        return cql_type, text if size else f"frozen<{text}>"

    return st.one_of(
        st.builds(made, st.sampled_from(["list", "set", "tuple"]), st.tuples(inner)),
        st.builds(made, st.sampled_from(["map", "tuple"]), st.tuples(inner, inner)),
        st.builds(made, st.just("vector"), st.tuples(inner), st.integers(1, 9)),
        st.builds(made, st.just("udt"), st.tuples(inner, inner), names=st.tuples(NAMES, NAMES)),
    )


TYPES = st.recursive(
    st.sampled_from([(CqlType(kind), kind) for kind in sorted(NATIVE_TYPES)]), _around, max_leaves=4
)


@fuzz
@given(TYPES)
def test_a_type_reads_back(pair):
    cql_type, text = pair
    assert parse_type(text) == parse_type(str(cql_type)) == cql_type


@fuzz
@given(TYPES, st.data())
def test_a_damaged_type_is_refused_or_means_what_it_says(pair, data):
    patches = st.sampled_from(["", "<", ">", ",", ")", ", int", "0", "map", "list", "loop", '"'])
    text = data.draw(damaged(pair[1], patches))
    try:
        cql_type = parse_type(text, {"loop": [("again", "loop")]})
    except MessinaError:
        return

    def marks(spelling):
        return re.sub(r'"[^"]*"|[^,()]', "", spelling)

    assert marks(str(cql_type)) == marks(text)
    assert parse_type(str(cql_type)) == cql_type


@pytest.mark.parametrize(
    "text",
    [
        *("map<int>", "list<int, int>", "frozen<int, text>", "list<int)", "udt<a int)"),
        *("vector<int>", "vector<int, 0>", "vector<int, 2, 3>", "loop"),
        pytest.param("list<" * 2000, id="deep"),
    ],
)
def test_a_malformed_type_is_refused(text):
    with pytest.raises(MessinaError, match="not one that Messina knows"):
        parse_type(text, {"loop": [("again", "loop")]})


ZONES = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
MOMENTS = st.builds(
    lambda milliseconds, zone: (
        datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(milliseconds=milliseconds)
    ).astimezone(zone),
    st.integers(0, 2**41),
    ZONES,
)
VALUES = {
    "text": st.text(),
    "int": st.integers(-(2**31), 2**31 - 1),
    "varint": st.integers(),
    "decimal": st.decimals(allow_nan=False, allow_infinity=False),
    "double": st.floats(allow_nan=False),
    "boolean": st.booleans(),
    "uuid": st.uuids(),
    "inet": st.ip_addresses(),
    "date": st.dates(),
    "time": st.times(),
}


@fuzz
@given(st.sampled_from(list(VALUES)), st.data())
def test_a_typed_key_has_the_drivers_bytes(kind, data):
    value = data.draw(VALUES[kind])
    (cell,) = key_text.parse(table_of(id=f"*{kind}"), [f"id={value}"]).values()
    assert cell == cqltypes._cqltypes[kind].serialize(value, 4)


KEY_WORDS = [*'[]{}",:-.01', "null", "true", "NaN", "e999999999", "0x", "\ud800", "mo", "12:00:00"]


@fuzz
@given(TYPES, soup(*KEY_WORDS))
def test_any_text_is_a_key_or_refused(pair, text):
    table = table_of(a=f"*{pair[1]}", b="*int", c=f"+{pair[1]}")
    with suppress(MessinaError):
        key_text.outermost(table, [[f"a={text}", "b=1", f"c={text}"]])
    with suppress(MessinaError):
        Request.parse("ks.t", until="2020-01-01T00:00Z", keys=text)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("timestamp", "2026-03-01T12:00:00.0005Z"),
        ("time", "12:75:00"),
        ("time", "-1:00:00"),
        ("frozen<list<varint>>", "[1e999999999]"),
        pytest.param("text", "x" * 65_536, id="long"),
    ],
)
@pytest.mark.timeout(20, method="thread")
def test_a_key_that_no_row_can_have_is_not_taken_for_another(kind, text):
    with pytest.raises(MessinaError, match="The value of a"):
        key_text.outermost(table_of(a=f"*{kind}", b="*int"), [[f"a={text}", "b=1"]])


@fuzz
@given(MOMENTS, st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f%z", "%Y%m%dt%H%M%S,%f %z"]))
def test_an_instant_reads_back(moment, form):
    assert parse_instant(moment.strftime(form)) == parse_instant(str(moment)) == moment


@fuzz
@given(damaged("2020-03-01T12:00:05.5+01:00", st.text("0129:-+TZ. ", max_size=4)))
def test_a_damaged_instant_is_refused_or_can_be_shown(text):
    with suppress(MessinaError):
        assert spell_time(Request.parse("ks.t", until=text or "?").until)


def test_a_point_to_restore_to_as_it_comes_from_a_playbook():
    assert Request.parse("ks.t", until=" Latest\r").until == "latest"
    with pytest.raises(MessinaError, match="-e cuts a value at its first space"):
        Request.parse("ks.t", until="2020-03-01")  # of -e "recovery_until=2020-03-01 12:00Z"

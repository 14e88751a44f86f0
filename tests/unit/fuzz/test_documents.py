"""The repository's documents: each opens as it was written, or is refused with a cause."""

import json
from contextlib import suppress
from datetime import datetime, timezone
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.fuzzing import damaged, fuzz
from tests.support.repositories import catalog, statement, table

from messina.backup.repository.documents import Document, decode, spell_time
from messina.backup.repository.manifest import FileList, Manifest
from messina.core.errors import DataError, MessinaError

for module in ("claims", "drills", "event_index", "keyring", "pins", "restores"):
    import_module(f"messina.backup.repository.{module}")
import_module("messina.backup.cluster.run_record")
KINDS = sorted(
    (k for k in Document.__subclasses__() if k.__module__.startswith("messina.backup.")),
    key=lambda kind: (kind.__module__, kind.__name__),
)

AT = "2026-03-01T12:00:00Z"
BLOB = {"hash": "a" * 64, "size": 4, "origin": "node-1"}
SHARE = {
    "files": BLOB,
    "table_bytes": {"ks.t": 4},
    "bytes_sent": 0,
    "address": "192.0.2.1",
    "scylla_version": "1",
    "snapshot": {"tag": "t", "started_at": AT, "finished_at": AT},
}
MANIFEST = {
    "format": 1,
    "id": "1",
    "cluster": "c",
    "status": "complete",
    "attempt": "1",
    "started_at": AT,
    "snapshot_ended_at": AT,
    "finished_at": AT,
    "locked_until": AT,
    "spread_seconds": 0.5,
    "catalog": BLOB,
    "shares": {"a": SHARE},
    "markers": [{"at": AT, "value": "1"}, {"at": AT, "value": None}],
}
SAVED = catalog(table(), statements=[statement("table", "t", "CREATE TABLE")])
SAMPLES = {
    Manifest: MANIFEST,
    FileList: {"format": 1, "tables": {"ks.t": {"me-1-big-Data.db": [BLOB]}}},
    type(SAVED): json.loads(SAVED.encode()),
}
ODD = st.sampled_from(
    [None, True, -1, 2, 2**64, float("nan"), "", "..", "\0", [], {}, [BLOB], AT, AT[:-1], AT[:10]]
) | st.text(max_size=3)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def opened(kind, values):
    return decode(kind, json.dumps(values).encode(), "It")


@fuzz
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_an_edited_document_is_refused_or_can_be_used(kind, data):
    values = json.loads(json.dumps(SAMPLES[kind]))
    holder, key = data.draw(st.sampled_from(list(places(values))))
    holder[key] = data.draw(ODD)
    try:
        document = opened(kind, values)
    except MessinaError:
        return
    assert decode(kind, document.encode(), "It") == document
    for _, value in document:
        if isinstance(value, datetime):
            assert spell_time(value)
            assert value - datetime.now(timezone.utc)


@fuzz
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_a_document_that_is_cut_short_is_damaged(kind, data):
    body = json.dumps(SAMPLES[kind]).encode()
    assert opened(kind, SAMPLES[kind])
    with pytest.raises(DataError, match="It is damaged"):
        decode(kind, body[: data.draw(st.integers(0, len(body) - 1))], "It")


@fuzz
@given(st.sampled_from(KINDS), st.data())
def test_any_content_gives_a_document_or_our_error(kind, data):
    values = data.draw(st.fixed_dictionaries({}, optional=dict.fromkeys(kind.model_fields, ODD)))
    body = json.dumps(values).encode()
    with suppress(MessinaError):
        decode(kind, data.draw(st.just(body) | damaged(body)), "It")


@pytest.mark.parametrize("kind", KINDS)
def test_a_later_format_is_never_called_damaged(kind):
    with pytest.raises(MessinaError, match="Upgrade Messina"):
        opened(kind, {"format": 99})


@pytest.mark.parametrize("change", [{"started_at": AT[:-1]}, {"spread_seconds": float("nan")}])
def test_a_manifests_times_must_be_comparable(change):
    with pytest.raises(DataError, match=next(iter(change))):
        opened(Manifest, MANIFEST | change)


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\0", "\0"])
def test_a_files_name_is_one_that_its_directory_can_hold(name):
    with pytest.raises(DataError):
        opened(FileList, {"tables": {"ks.t": {name: [BLOB]}}})

"""Replies that Amazon S3 or a proxy gives, and that the lab's store never does."""

import hashlib
import io
import re
import ssl
import time
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from botocore.awsrequest import AWSResponse
from urllib3 import HTTPResponse

from messina.backup.repository.repository import open_store
from messina.clients.s3.client import RefusedError
from messina.clients.s3.store import Content
from messina.config.backup import StoreSettings
from messina.core.errors import UnavailableError

WRITTEN = (200, b"", {"ETag": '"new"'})
WRITES = {
    "put": lambda store: store.put("k", Content.of(b"body")),
    "put_if": lambda store: store.put_if("k", b"body", '"old"'),
    "extend_lock": lambda store: store.extend_lock("k", datetime(2040, 1, 1, tzinfo=UTC)),
    "delete": lambda store: store.delete("k"),
}


def error(status, code):
    return status, f"<Error><Code>{code}</Code></Error>".encode(), {}


def page(keys, end):
    listed = "".join(f"<Contents><Key>x/f/{key}</Key><Size>1</Size></Contents>" for key in keys)
    return 200, f"<ListBucketResult>{listed}{end}</ListBucketResult>".encode(), {}


MORE = "<IsTruncated>true</IsTruncated><NextContinuationToken>{}</NextContinuationToken>"
LAST = "<IsTruncated>false</IsTruncated>"


@pytest.fixture
def answering(monkeypatch):
    """A store that gets these replies, the last for ever, and its requests. None is sent."""
    monkeypatch.setattr(time, "sleep", lambda _: None)

    def make(*replies):
        settings = StoreSettings(
            repository="s3://bucket",
            endpoint="http://127.0.0.1:1",
            region="us-east-1",
            access_key="a",
            secret_key="b",
            lock_mode="governance",
            lock_duration="1d",
        )
        store, asked = open_store(settings, "x"), []

        def answer(request, **_):
            status, body, headers = replies[min(len(asked), len(replies) - 1)]
            sent = request.body.read() if hasattr(request.body, "read") else request.body
            asked.append((request.method, sent))
            stream = io.BytesIO(body) if isinstance(body, bytes) else body
            raw = HTTPResponse(stream, preload_content=False)
            return AWSResponse(request.url, status, headers, raw)

        store.client.meta.events.register("before-send.s3", answer)
        return store, asked

    return make


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize(
    "refusal",
    [error(409, "OperationAborted"), error(409, "ConditionalRequestConflict"), error(429, "Busy")],
    ids=["aborted", "conflict", "429"],
)
def test_a_write_that_meets_another_is_sent_again_whole(answering, write, refusal):
    store, asked = answering(refusal, refusal, WRITTEN)
    WRITES[write](store)
    assert asked == [asked[0]] * 3


def test_a_conflict_that_lasts_is_neither_a_lost_race_nor_a_refusal(answering):
    store, asked = answering(error(409, "ConditionalRequestConflict"))
    with pytest.raises(UnavailableError):
        store.put_if("k", b"body", None)
    assert len(asked) < 10


@pytest.mark.parametrize(("stored", "version"), [(b"ours", '"v"'), (b"theirs", None)])
def test_a_conditional_write_that_landed_before_its_retry_has_won(answering, stored, version):
    replies = error(500, "InternalError"), error(412, "PreconditionFailed")
    store, _ = answering(*replies, (200, stored, {"ETag": '"v"'}))
    assert store.put_if("k", b"ours", None) == version


def test_a_key_that_may_not_be_read_is_not_absent(answering):
    store, _ = answering(error(403, "AccessDenied"))
    with pytest.raises(RefusedError):
        store.get("k")


def test_a_listing_goes_past_an_empty_page_and_an_error_with_status_200(answering):
    pages = page("a", MORE.format(1)), page("", MORE.format(2)), error(200, "InternalError")
    store, _ = answering(*pages, page("b", LAST))
    assert [entry.key for entry in store.entries("f")] == ["f/a", "f/b"]


@pytest.mark.parametrize(
    "last",
    [page("b", "<IsTruncated>true</IsTruncated>"), (200, b"", {}), (200, b"<html/>", {})],
    ids=["no token", "empty", "a web page"],
)
@pytest.mark.parametrize("listing", ["entries", "folders"])
def test_a_listing_that_stops_early_is_not_taken_for_whole(answering, listing, last):
    store, _ = answering(page("a", MORE.format(1)), last)
    with pytest.raises(UnavailableError, match="stopped before its end"):
        list(getattr(store, listing)("f"))


@pytest.mark.parametrize("read", [lambda s: s.get("k"), lambda s: list(s.stream("k"))])
def test_a_tls_error_within_a_body_may_pass(answering, read):
    class Garbled(io.BytesIO):
        def read(self, *_):
            raise ssl.SSLError("decryption failed or bad record mac")

    store, _ = answering((200, Garbled(), {"ETag": '"v"'}))
    with pytest.raises(UnavailableError, match="bad record mac"):
        read(store)


COLD = {"x-amz-storage-class": "GLACIER"}
THAWING = COLD | {"x-amz-restore": 'ongoing-request="true"'}
FROZEN = error(403, "InvalidObjectState")


def thawed(days):
    ends = format_datetime(datetime.now(UTC) + timedelta(days=days), usegmt=True)
    return 200, b"", COLD | {"x-amz-restore": f'ongoing-request="false", expiry-date="{ends}"'}


@pytest.mark.parametrize(
    ("replies", "is_readable", "methods"),
    [
        ([(200, b"", {})], True, "HEAD"),
        ([(404, b"", {})], True, "HEAD"),
        ([(200, b"", COLD), (200, b"only called cold", COLD)], True, "HEAD GET"),
        ([(200, b"", COLD), FROZEN, (202, b"", {})], False, "HEAD GET POST"),
        (
            [(200, b"", COLD), FROZEN, error(409, "RestoreAlreadyInProgress")],
            False,
            "HEAD GET POST",
        ),
        ([(200, b"", THAWING)], False, "HEAD"),
        ([thawed(days=7)], True, "HEAD"),
        ([thawed(days=1), (200, b"", {})], True, "HEAD POST"),
    ],
)
def test_a_thaw_is_begun_or_renewed_once(answering, replies, is_readable, methods):
    store, asked = answering(*replies)
    assert store.thaw("k") is is_readable
    assert [method for method, _ in asked] == methods.split()


def deleted(*codes):
    errors = "".join(f"<Error><Key>x/k</Key><Code>{code}</Code></Error>" for code in codes)
    return 200, f"<DeleteResult>{errors}</DeleteResult>".encode(), {}


def test_a_bulk_delete_names_a_thousand_keys_under_an_md5(answering):
    store, asked = answering(deleted())
    headers = []
    store.client.meta.events.register_first(
        "before-send.s3", lambda request, **_: headers.append(request.headers)
    )
    store.delete_many(keys := [str(number) for number in range(2001)])
    named = [re.findall(r"<Key>x/(\d+)</Key>", body.decode()) for _, body in asked]
    assert named == [keys[:1000], keys[1000:2000], keys[2000:]]
    for sent, (_, body) in zip(headers, asked, strict=True):
        assert b64decode(sent["Content-MD5"]) == hashlib.md5(body).digest()
        assert not [name for name in sent if "checksum" in name.lower()]


def test_a_key_that_a_bulk_delete_leaves_is_tried_again_or_reported(answering):
    store, asked = answering(deleted("InternalError"), deleted("NoSuchKey"))
    store.delete_many(["k"])
    assert len(asked) == 2
    store, _ = answering(deleted("AccessDenied"))
    with pytest.raises(RefusedError, match="delete x/k: AccessDenied"):
        store.delete_many(["k"])

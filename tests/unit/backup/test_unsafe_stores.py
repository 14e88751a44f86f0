"""Stores that do not enforce conditional writes, played by a server on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from tests.support.small_cluster import SmallCluster

from messina.backup import upkeep
from messina.backup.listing import overview
from messina.backup.repository.repository import Repository
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.health.doctor import store_checks


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if "prefix" in parse_qs(urlsplit(self.path).query):
            listing = b"<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>"
            return self.reply(200, listing)
        if (body := self.server.objects.get(self.path)) is None:
            return self.refuse(404, "NoSuchKey")
        return self.reply(200, body, etag(body))

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.writes += 1
        old, enforced = self.server.objects.get(self.path), self.server.enforced
        if self.server.refusal:
            return self.refuse(*self.server.refusal)
        holds = {"If-None-Match": old is None, "If-Match": etag(old) == self.headers["If-Match"]}
        if any(name in self.headers and not holds[name] for name in enforced):
            return self.refuse(412, "PreconditionFailed")
        self.server.objects[self.path] = body
        return self.reply(200, b"", etag(body))

    def do_DELETE(self):
        self.server.writes += 1
        self.server.objects.pop(self.path, None)
        self.reply(204, b"")

    def refuse(self, status, code):
        self.reply(status, f"<Error><Code>{code}</Code></Error>".encode())

    def reply(self, status, body, tag=""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", tag)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def etag(body):
    return body and f'"{hashlib.sha256(body).hexdigest()}"'


@pytest.fixture
def bucket():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.objects, server.writes, server.refusal = {}, 0, None
        server.enforced = ("If-None-Match", "If-Match")
        server.place = {
            "repository": "s3://bucket",
            "endpoint": f"http://127.0.0.1:{server.server_port}",
            "region": "us-east-1",
            "access_key": "a",
            "secret_key": "b",
        }
        server.settings = Settings(cluster_name="prod", backup=server.place)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def verdicts(settings):
    found = store_checks.check(settings)
    return {check.subject: check for check in found if check.name == "conditional writes"}


@pytest.mark.parametrize(
    ("enforced", "refusal", "cause"),
    [
        ((), None, "ignored If-None-Match"),
        (("If-Match",), None, "ignored If-None-Match"),
        (("If-None-Match",), None, "ignored If-Match"),
        ((), (412, "PreconditionFailed"), "refused If-None-Match"),
        ((), (501, "NotImplemented"), "NotImplemented"),
    ],
)
def test_it_gets_no_repository_and_no_copy_and_fails_doctor(
    bucket, tmp_path, enforced, refusal, cause
):
    bucket.enforced, bucket.refusal = enforced, refusal
    with pytest.raises(MessinaError, match=f"{cause}.*docs/stores.md"):
        SmallCluster(tmp_path / "own", bucket.place).back_up()
    cluster = SmallCluster(tmp_path / "copied", copy=bucket.place)
    cluster.back_up()
    with pytest.raises(MessinaError, match=cause):
        upkeep.make_copies(cluster.settings, print)
    for settings, subject in ((bucket.settings, "Backups"), (cluster.settings, "Second copy")):
        found = verdicts(settings)[subject]
        assert (found.ok, cause in found.problem) == (False, True)
    assert bucket.objects == {}


def test_a_sound_store_passes_and_reading_it_writes_nothing(bucket):
    def read():
        before = bucket.writes
        overview(Repository.open(bucket.settings))
        upkeep.prune(bucket.settings, dry_run=True)
        assert bucket.writes == before

    read()
    assert verdicts(bucket.settings)["Backups"].ok
    assert bucket.objects == {}
    assert not Repository.open(bucket.settings).keyring.is_encrypted
    assert list(bucket.objects) == ["/bucket/clusters/prod/repository.json"]
    read()


def test_doctor_says_that_keys_which_only_read_cannot_tell(bucket):
    bucket.refusal = 403, "AccessDenied"
    found = verdicts(bucket.settings)["Backups"]
    assert (found.ok, found.detail) == (True, "not checked: these keys may not write")

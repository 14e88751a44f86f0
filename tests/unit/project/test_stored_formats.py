"""What every release has stored still opens. tests/postgres does the same for PostgreSQL."""

import json
import shutil
import zlib
from types import SimpleNamespace

import pytest
from tests.formats import sample
from tests.support.promoting import HASH_KEY
from tests.support.small_cluster import unbundled

from messina.backup import timeline
from messina.backup.repository import erasures, pins
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import FileList
from messina.backup.repository.repository import Repository
from messina.backup.verify import verify
from messina.clients.kafka.framing import EventDecoder
from messina.config.settings import Settings
from messina.model import clock
from messina.model.checkpoint import Checkpoint
from messina.model.row_keys import partition_prefix
from messina.recovery.replay.archive import read_events

WRITES = [
    ("INSERT", "ROW", 1, 1, {"amount": "10.50", "note": "é"}),
    ("INSERT", "ROW", 1, 2, {"amount": "-3"}),
    ("INSERT", "ROW", 2, 1, {"amount": "7"}),
    ("UPDATE", "ROW", 1, 1, {"amount": "11.25"}),
    ("UPDATE", "ROW", 1, 2, {}),
    ("UPDATE", "STATIC", 1, None, {"owner": "desk"}),
    ("DELETE", "RANGE", 2, None, {}),
]


@pytest.fixture(params=sample.FOLDERS, ids=lambda folder: folder.name)
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "copy")


def opened(directory, **settings):
    backup = {"repository": str(directory), "hash_key": HASH_KEY, **settings}
    repository = Repository.open(Settings(cluster_name="lab", backup=backup))
    [backup_id] = repository.backup_ids()
    manifest = repository.manifest(backup_id)
    assert verify(repository, manifest, "bytes").problems == []
    return repository, manifest


def files_of(repository, manifest):
    [share] = manifest.shares.values()
    listed = repository.objects.read_document(FileList, share.files).tables["ks.t"]
    read = repository.objects.read_bytes
    return unbundled({name: b"".join(map(read, listed[name])) for name in listed})


def as_writes(events):
    def as_write(event):
        after, key = event["after"] or {}, event["primary_key"]
        cells = {column: after[column] for column in event["touched"] if column != "tags"}
        return event["operation"], event["scope"], key["p"], key.get("c"), cells

    return list(map(as_write, sorted(events, key=lambda event: event["commit_timestamp"])))


def test_there_is_a_sample():
    assert sample.FOLDERS


def test_a_backup_gives_its_schema_and_its_files(folder):
    repository, manifest = opened(folder / "repository")
    saved = repository.objects.read_document(Catalog, manifest.catalog).tables["ks.t"]
    assert set(saved.columns) == {"p", "c", "amount", "note", "tags", "owner"}
    assert list(pins.read(repository)) == [manifest.id]
    files = {name.split("-")[-1]: body for name, body in files_of(repository, manifest).items()}
    assert zlib.crc32(files["Data.db"]) == int(files["Digest.crc32"])


def test_the_archive_leads_from_that_backup_to_the_last_write(folder):
    repository, manifest = opened(folder / "repository")
    index = EventIndex.read(repository, "ks.t")
    always = timeline.lineage([], clock.now())
    assert as_writes(event for _, event in read_events(index, always)) == WRITES
    replayed = read_events(index, timeline.route(manifest, always, index.head).stretches)
    assert as_writes(event for _, event in replayed)[-4:] == WRITES[-4:]


@pytest.mark.parametrize("folder", sample.FOLDERS[1:], ids=lambda f: f.name, indirect=True)
def test_an_erasure_still_covers_its_key_and_no_other(folder):
    register = erasures.register(opened(folder / "repository")[0], "ks.t")
    keys = [partition_prefix([p.to_bytes(4, "big")]) + b"row" for p in (sample.ERASED, 1)]
    assert [register.covers(key, None, 0) for key in keys] == [True, False]


def test_an_encrypted_backup_opens_with_its_passphrase(folder):
    repository, manifest = opened(folder / "encrypted", encryption_key=sample.PASSPHRASE)
    assert files_of(repository, manifest) == {"a-Data.db": b"rows"}


def test_a_topics_events_and_their_checkpoint(folder):
    kept = json.loads((folder / "kafka.json").read_text())
    decoder = EventDecoder(SimpleNamespace(schema=lambda one: kept["schemas"][str(one)]), "ks.t")
    events = [decoder.decode(bytes.fromhex(event)) for event in kept["events"]]
    assert as_writes(events) == WRITES
    checkpoint = Checkpoint.from_json(kept["checkpoint"]["value"].encode())
    stamps = [event["commit_timestamp"] for event in events]
    assert 0 < checkpoint.whole_from < min(stamps) < max(stamps) < checkpoint.time
    assert checkpoint.offsets

import json
import zlib

import pytest
from tests.support.repositories import table

from messina.backup.create.sstables import list_components, read_pieces
from messina.clients.scylla.rest import Rest
from messina.core.errors import DataError, MessinaError

TABLE = table().ref
PREFIX = "ms-3gw7_0ndy_3wlq829wcsddgwha1n-big-"
DATA = bytes(range(256)) * 9000
COMPONENTS = {
    "Data.db": DATA,
    "Rows.db": b"",
    "Digest.crc32": b"%d" % zlib.crc32(DATA),
    "TOC.txt": b"Data.db\nRows.db\nDigest.crc32\nTOC.txt\n",
}


@pytest.fixture(
    params=[{"files": [PREFIX + "Data.db"]}, {"sstables": [{"toc_name": PREFIX + "TOC.txt"}]}],
    ids=["2025", "2026"],
)
def snapshot(tmp_path, request):
    directory = tmp_path / f"ks/t-{TABLE.id.hex}/snapshots/tag"
    directory.mkdir(parents=True)
    for name, content in COMPONENTS.items():
        (directory / (PREFIX + name)).write_bytes(content)
    (directory / "manifest.json").write_text(json.dumps(request.param))
    (directory / "schema.cql").write_text("CREATE TABLE")
    return directory


def read_all(data_directory):
    paths = list_components(data_directory, TABLE, "tag")
    return {
        path.name.removeprefix(PREFIX): b"".join(map(b"".join, read_pieces(path, 1 << 20)))
        for path in paths
    }


def test_it_reads_what_the_toc_lists_empty_files_too(tmp_path, snapshot):
    assert read_all(tmp_path) == COMPONENTS


@pytest.mark.parametrize("lost", [["Rows.db"], ["TOC.txt"], ["Digest.crc32"], list(COMPONENTS)])
def test_a_lost_component_or_sstable_is_noticed(tmp_path, snapshot, lost):
    for name in lost:
        (snapshot / (PREFIX + name)).unlink()
    with pytest.raises(DataError, match="missing from its SSTable"):
        read_all(tmp_path)


def test_one_flipped_byte_is_noticed(tmp_path, snapshot):
    (snapshot / (PREFIX + "Data.db")).write_bytes(b"\1" + DATA[1:])
    with pytest.raises(DataError, match=r"Data\.db does not match its Digest"):
        read_all(tmp_path)


@pytest.mark.parametrize(
    ("digest", "metadata", "is_taken"),
    [
        (b"\x9c" * 16, b"\0\0\0\x19scylla_encryption_options\0", True),
        (b"\x9c" * 16, b"\0\0\0\1", False),
        (b"12345", b"scylla_encryption_options", False),
    ],
    ids=["encrypted", "a damaged digest", "a wrong digest"],
)
def test_only_an_encrypted_digest_goes_unchecked(tmp_path, snapshot, digest, metadata, is_taken):
    (snapshot / (PREFIX + "Digest.crc32")).write_bytes(digest)
    (snapshot / (PREFIX + "Scylla.db")).write_bytes(metadata)
    if is_taken:
        assert read_all(tmp_path)["Data.db"] == DATA
    else:
        with pytest.raises(DataError, match="does not match its Digest"):
            read_all(tmp_path)


def test_an_unfinished_snapshot_is_not_an_empty_table(tmp_path, snapshot):
    for path in snapshot.iterdir():
        path.unlink()
    with pytest.raises(MessinaError, match=r"manifest\.json"):
        read_all(tmp_path)
    (snapshot / "manifest.json").write_text('{"files": []}')
    assert read_all(tmp_path) == {}


def test_a_wrong_data_directory_is_an_error(tmp_path):
    with pytest.raises(MessinaError, match=r"node\.data_directory"):
        read_all(tmp_path)


@pytest.mark.parametrize("tag", ["", " "])
def test_an_empty_tag_is_refused_before_any_request(tag):
    with pytest.raises(MessinaError, match="empty tag"):
        Rest("").clear_snapshot(tag)

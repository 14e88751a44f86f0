import pytest
from tests.support.repositories import object_path, open_repository, store_bytes

from messina.config.backup import NodeSettings
from messina.errors import DataError, MessinaError
from messina.repository.manifest import Blob
from messina.restore.staging import Staging


@pytest.fixture
def repository(tmp_path):
    return open_repository(tmp_path)


@pytest.fixture
def staging(repository, tmp_path):
    node = NodeSettings(data_directory=tmp_path, staging_directory=tmp_path / "staging")
    return Staging(node, repository.objects)


def carry_on():
    pass


def test_a_rerun_fetches_only_what_is_missing_or_damaged(repository, staging, tmp_path):
    blobs = {content: store_bytes(repository, content) for content in (b"kept", b"hurt", b"")}
    staging.fill(set(blobs.values()), carry_on)
    object_path(tmp_path, blobs[b"kept"]).unlink()
    staging.path(blobs[b"hurt"]).write_bytes(b"HURT")
    staging.path(blobs[b""]).unlink()
    staging.fill(set(blobs.values()), carry_on)
    assert [staging.path(blob).read_bytes() for blob in blobs.values()] == list(blobs)


def test_a_corrupt_object_is_not_staged(repository, staging, tmp_path):
    blob = store_bytes(repository, b"rows")
    object_path(tmp_path, blob).write_bytes(b"rowz")
    with pytest.raises(DataError, match="does not match its hash"):
        staging.fill({blob}, carry_on)
    assert list((tmp_path / "staging").iterdir()) == []


def test_too_little_space_stops_it_before_any_download(staging):
    with pytest.raises(MessinaError, match="bytes free"):
        staging.fill({Blob(hash="0" * 64, size=2**60)}, carry_on)


def test_discarding_spares_files_that_are_not_ours(repository, staging, tmp_path):
    staging.fill({store_bytes(repository, b"rows")}, carry_on)
    (tmp_path / "staging/notes.txt").touch()
    staging.discard()
    assert [path.name for path in (tmp_path / "staging").iterdir()] == ["notes.txt"]

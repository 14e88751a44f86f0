import pytest
from tests.support.repositories import object_path, open_repository, store_bytes

from messina.config.backup import NodeSettings
from messina.core.errors import DataError
from messina.recovery.table.downloads import Downloads


@pytest.fixture
def repository(tmp_path):
    return open_repository(tmp_path)


@pytest.fixture
def staging(tmp_path):
    node = NodeSettings(data_directory=tmp_path, staging_directory=tmp_path / "staging")
    return Downloads(node)


def carry_on():
    pass


def test_a_rerun_fetches_only_what_is_missing_or_damaged(repository, staging, tmp_path):
    kept, hurt, empty = (store_bytes(repository, content) for content in (b"kept", b"hurt", b""))
    files = {(kept, hurt): b"kepthurt", (empty,): b""}
    staging.fill(files, repository.objects, carry_on)
    object_path(tmp_path, kept).unlink()
    staging.path((kept, hurt)).write_bytes(b"keptHURT and more")
    staging.path((empty,)).unlink()
    staging.fill(files, repository.objects, carry_on)
    assert {pieces: staging.path(pieces).read_bytes() for pieces in files} == files


def test_a_corrupt_object_is_not_staged(repository, staging, tmp_path):
    blob = store_bytes(repository, b"rows")
    object_path(tmp_path, blob).write_bytes(b"rowz")
    with pytest.raises(DataError, match="does not match its hash"):
        staging.fill({(blob,)}, repository.objects, carry_on)


def test_discarding_spares_files_that_are_not_ours(repository, staging, tmp_path):
    staging.fill({(store_bytes(repository, b"rows"),)}, repository.objects, carry_on)
    (tmp_path / "staging/notes.txt").touch()
    staging.discard()
    assert [path.name for path in (tmp_path / "staging").iterdir()] == ["notes.txt"]

from threading import Timer
from types import SimpleNamespace

import pytest
from tests.support.repositories import table

from messina.backup.repository import bundles
from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError
from messina.recovery.table import handover


def load(directory, on_load, **others):
    ref, staged = table().ref, directory / "staged"
    (directory / ref.directory).mkdir(parents=True)
    staged.write_bytes(b"rows")
    handed = directory / ref.directory / "upload/me-1-big-Data.db"
    place = SimpleNamespace(
        node=NodeSettings(data_directory=directory, state_directory=directory / "state"),
        rest=SimpleNamespace(load_and_stream=lambda *_, **__: on_load(handed)),
        settings=SimpleNamespace(time_limit=1),
    )
    handover.load_into_table(place, ref, {handed.name: staged, **others}, primary_only=False)
    return handed


def test_a_node_may_delete_the_loaded_files_after_it_has_answered(tmp_path):
    assert not load(tmp_path, lambda file: Timer(0.3, file.unlink).start()).exists()


def test_a_file_that_stays_was_not_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(handover, "_DELETE_SECONDS", 0.1)
    with pytest.raises(MessinaError, match=r"did not load .*Data\.db"):
        load(tmp_path, lambda _: None)


def test_a_bundle_is_handed_over_as_its_members(tmp_path):
    small, seen = {"me-1-big-TOC.txt": b"Data.db", "me-1-big-Filter.db": b""}, {}
    for name, content in small.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "bundle").write_bytes(bundles.pack(tmp_path / name for name in small))

    def take(handed):
        for path in list(handed.parent.iterdir()):
            seen[path.name] = path.read_bytes()
            path.unlink()

    load(tmp_path, take, **{"me-1-big-Small.tar": tmp_path / "bundle"})
    assert seen == {**small, "me-1-big-Data.db": b"rows"}

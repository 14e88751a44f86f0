from threading import Timer
from types import SimpleNamespace

import pytest
from tests.support.repositories import table

from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError
from messina.recovery.table import share


def load(directory, on_load):
    ref, staged = table().ref, directory / "staged"
    (directory / ref.directory).mkdir(parents=True)
    staged.write_bytes(b"rows")
    handed = directory / ref.directory / "upload/me-1-big-Data.db"
    place = SimpleNamespace(
        node=NodeSettings(data_directory=directory, state_directory=directory / "state"),
        rest=SimpleNamespace(load_and_stream=lambda *_, **__: on_load(handed)),
        settings=SimpleNamespace(time_limit=1),
    )
    share.load_into_table(place, ref, {handed.name: staged}, primary_only=False)
    return handed


def test_a_node_may_delete_the_loaded_files_after_it_has_answered(tmp_path):
    assert not load(tmp_path, lambda file: Timer(0.3, file.unlink).start()).exists()


def test_a_file_that_stays_was_not_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(share, "_DELETE_SECONDS", 0.1)
    with pytest.raises(MessinaError, match=r"did not load .*Data\.db"):
        load(tmp_path, lambda _: None)

"""What a second run of a recovery makes of the first one's traces."""

import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest

from messina.backup.cluster.node_state import NodeState
from messina.backup.repository.documents import id_at, now
from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError
from messina.recovery import node as local


@pytest.fixture
def node(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "_stop", lambda: None)
    node = NodeSettings(data_directory=tmp_path / "data", state_directory=tmp_path / "state")
    node.data_directory.mkdir()
    (node.data_directory / "damaged").touch()
    return node


def names(directory):
    return [entry.name for entry in directory.iterdir()]


def test_a_node_is_emptied_once_until_it_is_repaired(node):
    kept_in = local.set_aside(node, "id")
    assert (names(node.data_directory), names(kept_in / "data")) == ([], ["damaged"])
    (node.data_directory / "streamed").touch()
    for step in (lambda _: None, local.note_joined):
        step(node)
        assert local.set_aside(node, "id") == kept_in
        assert names(node.data_directory) == ["streamed"]
    local.note_repaired(node)
    local.set_aside(node, "id")
    assert names(node.data_directory) == []


def test_a_node_that_is_lost_again_before_its_repair_is_replaced_anew(node):
    local.set_aside(node, "id")
    local.note_joined(node)
    assert local.unfinished(node) is None


def test_files_that_were_set_aside_expire_unless_a_replacement_is_under_way(tmp_path):
    node = NodeSettings(data_directory=tmp_path / "data", state_directory=tmp_path / "state")
    old, recent = (f"before_replacement_{id_at(now() - timedelta(days=n))}" for n in (15, 13))
    for name in (old, recent, "before_replacement_0_of_my_own"):
        (tmp_path / name / "data").mkdir(parents=True)
    under_way = local._Replacement(host_id="id", kept_in=tmp_path / old)
    NodeState(node.state_directory).write("replacement.json", under_way)
    local.expire_set_aside(node)
    assert old in names(tmp_path)
    local.note_repaired(node)
    local.expire_set_aside(node)
    assert set(names(tmp_path)) == {recent, "before_replacement_0_of_my_own", "state"}


def test_a_node_that_is_over_half_full_is_replaced_only_if_its_files_may_go(node, monkeypatch):
    (node.data_directory / "damaged").write_bytes(b"rows")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3))
    with pytest.raises(MessinaError, match="recovery_keep_files=false"):
        local.bytes_to_set_aside(node)
    assert local.bytes_to_set_aside(node, keep=False) == 4
    assert local.set_aside(node, "id", keep=False) is None
    assert (names(node.data_directory), {*names(node.data_directory.parent)}) == (
        [],
        {"data", "state"},
    )

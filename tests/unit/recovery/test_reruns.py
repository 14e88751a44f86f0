"""What a second run of a recovery makes of the first one's traces."""

import pytest

from messina.config.backup import NodeSettings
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

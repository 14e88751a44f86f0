"""Which node is asked for the schema, when they disagree."""

from types import SimpleNamespace

import pytest

from messina.clients.scylla import survey


class Session(SimpleNamespace):
    @property
    def system_node(self):
        return self.chosen_node or "a"


def node_after(monkeypatch, rounds):
    """Each round has a digit for the version of nodes a, b and c, or a dash for no answer."""
    cql = Session(chosen_node=None)
    found = survey.Survey(cql)
    monkeypatch.setattr(survey, "_FRESH_SECONDS", 0)
    for versions in rounds.split():
        told = zip("abc", versions, strict=True)
        nodes = {node: survey.NodeState(v, {}) for node, v in told if v != "-"}
        monkeypatch.setattr(survey, "ask_nodes", lambda *_, nodes=nodes: nodes)
        found.refresh()
    return cql.system_node


@pytest.mark.parametrize(
    ("rounds", "node"),
    [
        ("111 122 122", "b"),
        ("111 122 133", "b"),
        ("111 -11", "b"),
        ("111 122 222", "a"),
        ("111 211 211 211", "a"),  # it is ahead
        ("111 211 -11", "a"),
        ("111 12- 12-", "a"),
        ("111 --- ---", "a"),
    ],
)
def test_a_lagging_node_is_left_and_never_for_an_older_one(monkeypatch, rounds, node):
    assert node_after(monkeypatch, rounds) == node


def test_each_truncation_is_one_however_the_nodes_tell_of_it(monkeypatch):
    found = survey.Survey(Session(chosen_node=None))
    monkeypatch.setattr(survey, "_FRESH_SECONDS", 0)
    for times in ({"a": 10}, {"a": 10, "b": 12}, {"a": 20, "b": 12}, {"b": 21}, {"a": 20}):
        nodes = {node: survey.NodeState("1", {"t": at}) for node, at in times.items()}
        monkeypatch.setattr(survey, "ask_nodes", lambda *_, nodes=nodes: nodes)
        found.refresh()
    assert found.truncations("t") == [12, 21]

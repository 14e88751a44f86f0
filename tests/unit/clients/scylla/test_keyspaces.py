from types import SimpleNamespace

import pytest

from messina.clients.scylla.cql import CqlRefusedError
from messina.clients.scylla.keyspaces import create_own_keyspace


def created(racks, layouts, *, enforces_tablets=False, wants_one_in_each_rack=False):
    """`racks` has a letter for each node. Returns whether it got tablets, and how many replicas."""
    made = []

    def execute(_, values):
        factor, tablets = values[0]["dc1"], values[1]["enabled"] == "true"
        if enforces_tablets and not tablets:
            raise CqlRefusedError("tablets are enforced")
        if wants_one_in_each_rack and tablets and factor not in (1, len(set(racks))):
            raise CqlRefusedError("not RF-rack-valid")
        made.append((tablets, factor))

    hosts = [SimpleNamespace(datacenter="dc1", rack=rack) for rack in racks]
    cluster = SimpleNamespace(metadata=SimpleNamespace(all_hosts=lambda: hosts))
    create_own_keyspace(SimpleNamespace(execute=execute, cluster=cluster), "ks", layouts)
    return made


@pytest.mark.parametrize(("racks", "factor"), [("a", 1), ("aa", 2), ("aaaaa", 3), ("abcde", 3)])
def test_it_has_up_to_three_replicas(racks, factor):
    assert created(racks, ["vnodes", "tablets"]) == [(False, factor)]


@pytest.mark.parametrize(("racks", "factor"), [("aaa", 1), ("aabb", 2), ("aabbcc", 3)])
def test_it_follows_the_strictest_rules(racks, factor):
    rules = {"enforces_tablets": True, "wants_one_in_each_rack": True}
    assert created(racks, ["vnodes", "tablets"], **rules) == [(True, factor)]


def test_with_no_layout_allowed_the_servers_reason_is_given():
    with pytest.raises(CqlRefusedError, match="enforced"):
        created("a", ["vnodes"], enforces_tablets=True)

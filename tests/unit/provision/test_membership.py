import random
from collections import Counter

import pytest

from messina.clients.scylla.rest import Rest
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError
from messina.provision.kafka.moves import plan_placement
from messina.provision.scylla.membership import check_removable, refuse_too_few_nodes


def scattered(seed, brokers, replicas):
    chance = random.Random(seed)
    return {(f"t{n % 5}", n): chance.sample(brokers, replicas) for n in range(40)}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("old", "staying", "had", "fewest"),
    [
        ([1, 2, 3], [1, 2, 3, 4], 3, 3),
        ([1, 2, 3, 4, 5], [1, 2, 3, 5], 3, 1),
        ([1], [1, 2, 3], 1, 3),
    ],
)
def test_brokers_end_with_even_shares_and_no_partition_loses_a_replica(
    seed, old, staying, had, fewest
):
    present, racks = scattered(seed, old, had), dict.fromkeys(staying)
    after = present | plan_placement(present, racks, lambda _: fewest)

    assert all(
        len(set(replicas) & set(staying)) == len(replicas) == 3 for replicas in after.values()
    )
    shares = Counter(broker for replicas in after.values() for broker in replicas)
    assert max(shares.values()) - min(shares[broker] for broker in staying) <= 1
    assert len({replicas[0] for replicas in after.values()}) == len(staying)
    assert plan_placement(after, racks, lambda _: fewest) == {}


def test_a_new_broker_is_sent_only_its_share():
    present = scattered(0, [1, 2, 3], 3)
    moves = plan_placement(present, dict.fromkeys([1, 2, 3, 4]), lambda _: 1)
    assert sum(len(set(new) - set(present[key])) for key, new in moves.items()) == 40 * 3 // 4


def test_replicas_stay_in_different_racks():
    racks, present = {1: "a", 2: "b", 3: "c", 4: "a"}, scattered(0, [1, 2, 3], 3)
    moves = plan_placement(present, racks, lambda _: 1)
    assert len(moves) == 20
    assert all({racks[broker] for broker in new} == {"a", "b", "c"} for new in moves.values())


def test_a_broker_that_the_replicas_need_cannot_leave():
    with pytest.raises(MessinaError, match="has 3 replicas, and only 2"):
        plan_placement({("t", 0): [1, 2, 3]}, dict.fromkeys([1, 2]), lambda _: 1)


def test_a_node_that_the_replicas_need_cannot_leave():
    keyspaces = {
        "fits": {"class": "NetworkTopologyStrategy", "east": "2", "west": "3", "gone": "0"},
        "simple": {"class": "SimpleStrategy", "replication_factor": "5"},
        "system_distributed": {"class": "SimpleStrategy", "replication_factor": "9"},
    }
    staying = Counter(east=2, west=3)
    refuse_too_few_nodes(keyspaces, staying)
    keyspaces |= {"system_of_record": {"east": "3"}, "wide": {"replication_factor": "6"}}
    with pytest.raises(MessinaError, match=r"replicas of system_of_record, wide\."):
        refuse_too_few_nodes(keyspaces, staying)


def test_a_node_that_the_inventory_names_otherwise_is_not_taken_for_gone(server):
    def check(member):
        ring = [{"key": member, "value": "id"}]
        server.answer = lambda _, path, __: (200, ring if "host_id" in path else [member])
        return check_removable(Rest(server.url), login, "localhost", dead=False)

    login = ScyllaSettings(hosts=["127.0.0.1"], port=server.server_port)
    with pytest.raises(MessinaError, match=r"Its peers see 127\.0\.0\.1 as down"):
        check("127.0.0.1")
    with pytest.raises(MessinaError, match="localhost serves CQL, but the ring has no member"):
        check("192.0.2.1")

import os
import re
from ipaddress import IPv4Network

import pytest

from messina.errors import MessinaError
from messina_lab import apt_proxy, machine, network, state
from messina_lab.state import Engine, Lab


def test_the_subnet_avoids_routes_and_nameservers():
    taken = [IPv4Network("10.213.0.0/23"), IPv4Network("10.213.2.53/32")]
    assert network.free_subnet(taken) == IPv4Network("10.213.3.0/24")


def test_a_machine_that_routes_all_of_ten_gets_another_range():
    assert network.free_subnet([IPv4Network("10.0.0.0/8")]) == IPv4Network("172.29.0.0/24")


def test_having_no_subnet_left_is_explained():
    private = map(IPv4Network, ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"])
    with pytest.raises(MessinaError, match="VPN"):
        network.free_subnet(private)


@pytest.mark.parametrize("name", ["..", "a/b", "a.b", "*", "A"])
def test_a_name_cannot_reach_beyond_its_lab(monkeypatch, name):
    monkeypatch.setenv("MESSINA_LAB", name)
    with pytest.raises(MessinaError, match="not a lab's name"):
        state.chosen_name()


@pytest.mark.parametrize(
    ("engine", "target", "allowed"),
    [
        (Engine.STANDIN, "mirror.example:8443", True),
        (Engine.STANDIN, "mirror.example:22", False),
        (Engine.STANDIN, "downloads.scylladb.com:443", False),
        (Engine.SCYLLADB, "downloads.scylladb.com:443", True),
        (Engine.SCYLLADB, "other.example:443", False),
    ],
)
def test_the_proxy_tunnels_to_repositories_alone(engine, target, allowed):
    lab = Lab(name="x", subnet=IPv4Network("10.213.0.0/24"), engine=engine)
    pattern = apt_proxy.tunnel_pattern(lab, "deb https://mirror.example:8443/debian bookworm main")
    assert bool(re.search(pattern, target)) == allowed


def test_an_unsuitable_machine_is_told_what_it_lacks(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(machine, "unified_hierarchy", lambda: None)
    with pytest.raises(MessinaError, match="cgroup v2"):
        machine.require_suitable()

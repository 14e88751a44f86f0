import os
import re
from ipaddress import IPv4Network

import pytest

from messina.core.errors import MessinaError
from messina_lab import apt_proxy, machine, network, scylla_packages, state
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


def lab_with(tmp_path=None, *versions, **choices):
    for version in versions:
        (tmp_path / f"scylla-server_{version}-0.20250119.abc-1_amd64.deb").touch()
    choices = {"engine": Engine.SCYLLADB, "packages": tmp_path and str(tmp_path)} | choices
    return Lab(name="x", subnet=IPv4Network("10.213.0.0/24"), **choices)


def test_a_directory_of_packages_is_served_and_tells_its_release(tmp_path):
    assert scylla_packages.role_variables(lab_with(tmp_path, "6.2.3")) == {
        "scylla_version": "6.2.3",
        "scylla_repository_url": "http://10.213.0.2",
        "scylla_repository_key_url": "http://10.213.0.2/key.asc",
    }


def test_a_mirror_takes_the_vendors_place():
    lab = lab_with(packages="https://mirror.example/scylla", scylla_version="6.2")
    assert scylla_packages.role_variables(lab) == {
        "scylla_version": "6.2",
        "scylla_repository_url": "https://mirror.example/scylla",
    }
    assert apt_proxy.tunnel_pattern(lab, "") == r"^(mirror\.example:443)$"


@pytest.mark.parametrize(
    ("versions", "choices", "cause"),
    [
        ((), {}, "has no scylla-server"),
        (("6.2.2", "6.2.3"), {}, "Choose one with --scylla-version"),
        (("6.2.3",), {"engine": Engine.STANDIN}, "Leave out --engine standin"),
        (("6.2.3",), {"scylla_memory": "2 GB"}, "not an amount of memory"),
        ((), {"packages": "file:///srv/scylla"}, "http or https address"),
    ],
)
def test_choices_that_cannot_work_are_refused_at_once(tmp_path, versions, choices, cause):
    with pytest.raises(MessinaError, match=cause):
        scylla_packages.check(lab_with(tmp_path, *versions, **choices))


def test_an_unsuitable_machine_is_told_what_it_lacks(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(machine, "unified_hierarchy", lambda: None)
    with pytest.raises(MessinaError, match="cgroup v2"):
        machine.require_suitable()

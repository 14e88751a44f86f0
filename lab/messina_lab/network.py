"""The lab's network: a bridge with one cable to each host and one to this machine.

The bridge has a network namespace of its own. There, this machine's firewall does not come
between the hosts, and the lab's servers have a loopback interface to themselves.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Network
from pathlib import Path

from messina.core.errors import MessinaError
from messina_lab.programs import run, succeeds
from messina_lab.state import Lab
from messina_lab.topology import Host

NAMESPACES = Path("/run/netns")

_PRIVATE_RANGES = ("10.213.0.0/16", "172.29.0.0/16", "192.168.128.0/17")
_RESOLVER_FILES = ("/etc/resolv.conf", "/run/systemd/resolve/resolv.conf")
_WIDEST_REAL_PREFIX = 8  # Anything wider is a default route, or a VPN's half of one.


def free_subnet(taken: Iterable[IPv4Network]) -> IPv4Network:
    taken = list(taken)
    for private in _PRIVATE_RANGES:
        for subnet in IPv4Network(private).subnets(new_prefix=24):
            if not any(subnet.overlaps(other) for other in taken):
                return subnet
    raise MessinaError(
        f"This machine has routes to all of {', '.join(_PRIVATE_RANGES)}",
        "Disconnect the VPN or network that claims them.",
    )


def networks_in_use() -> list[IPv4Network]:
    routes = json.loads(run("ip", "-4", "-json", "route", "show", "table", "all"))
    found = [route["dst"] for route in routes if route["dst"] != "default"]
    found += [route["gateway"] for route in routes if "gateway" in route]
    for path in _RESOLVER_FILES:
        with suppress(OSError):
            found += re.findall(r"^nameserver\s+([\d.]+)\s*$", Path(path).read_text(), re.M)
    networks = [IPv4Network(text, strict=False) for text in found]
    return [network for network in networks if network.prefixlen >= _WIDEST_REAL_PREFIX]


def namespace(lab_name: str, host: Host | None = None) -> str:
    return f"messina-lab-{lab_name}.{host.name if host else 'bridge'}"


def on_bridge(lab: Lab) -> list[str]:
    """The words that make the command after them run at the bridge's address."""
    return ["ip", "netns", "exec", namespace(lab.name)]


def uplink(lab_name: str) -> str:
    """This machine's end of its cable. A link's name has at most 15 characters."""
    return f"messina-{hashlib.sha256(lab_name.encode()).hexdigest()[:7]}"


def is_up(lab: Lab) -> bool:
    return succeeds("ip", "-n", namespace(lab.name), "link", "show", "uplink") and (
        f"{lab.machine_address}/" in run("ip", "-4", "address", "show", "up", uplink(lab.name))
    )


def create(lab: Lab) -> None:
    remove(lab.name)
    if any(lab.subnet.overlaps(other) for other in networks_in_use()):
        raise MessinaError(
            f"This machine now uses the lab's subnet, {lab.subnet}, for something else",
            "Disconnect that network, or run `messina-lab down` and start a new lab.",
        )
    bridge, link = namespace(lab.name), uplink(lab.name)
    _ip(
        f"netns add {bridge}",
        f"-n {bridge} link set lo up",
        f"-n {bridge} link add name lab address {_mac(2)} type bridge",
        f"-n {bridge} address add {lab.bridge_address}/24 dev lab",
        f"-n {bridge} link set dev lab up",
        f"link add {link} address {_mac(1)} type veth peer name uplink netns {bridge}",
        f"-n {bridge} link set dev uplink master lab up",
        f"address add {lab.machine_address}/24 dev {link}",
        f"link set dev {link} up",
    )


def connect(lab: Lab, host: Host) -> None:
    """Give a stopped host a new namespace, with an address and no route out."""
    bridge, own = namespace(lab.name), namespace(lab.name, host)
    unplug(lab, host)
    succeeds("ip", "netns", "delete", own)
    _ip(
        f"netns add {own}",
        f"-n {own} link set lo up",
        f"-n {own} link add eth0 address {_mac(host.number)}"
        f" type veth peer name {host.name} netns {bridge}",
        f"-n {bridge} link set dev {host.name} master lab up",
        f"-n {own} address add {lab.address(host)}/24 dev eth0",
        f"-n {own} link set dev eth0 up",
    )


def unplug(lab: Lab, host: Host) -> None:
    succeeds("ip", "-n", namespace(lab.name), "link", "delete", host.name)


def remove(lab_name: str) -> None:
    # The kernel would remove the link with the bridge's namespace, but only later.
    succeeds("ip", "link", "delete", uplink(lab_name))
    for path in NAMESPACES.glob(f"messina-lab-{lab_name}.*"):
        run("ip", "netns", "delete", path.name)


def _mac(number: int) -> str:
    """The same at each start, so that no neighbour's ARP cache goes stale."""
    return f"02:6d:65:73:73:{number:02x}"


def _ip(*commands: str) -> None:
    for command in commands:
        run("ip", *command.split())

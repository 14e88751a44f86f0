"""What can go wrong on a lab's hosts. Each fault lasts for a `with` block."""

import shutil
from collections.abc import Callable
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from string import digits
from typing import NamedTuple

from messina_lab import hosts, network, state
from messina_lab.programs import run, succeeds

DISK_BYTES = 8 << 30
_PIPELINE = ("messina-capture", "messina-promote", "messina-scan", "messina-archive")
_UNITS = {
    "scylla": ("scylla-server", "messina-agent"),
    "kafka": ("kafka",),
    "kafka_connect": ("kafka-connect",),
    "schema_registry": ("schema-registry",),
    "postgres": ("postgresql@15-main",),
    "pipeline": _PIPELINE,
}
_NEVER_TALK = ({"stream", "scylla"}, {"stream", "store"})
_CLOCK = "/opt/skewed-clock"
_DROP_IN = "/etc/systemd/system/messina-.service.d"


class Fault(NamedTuple):
    kind: str
    place: str
    """Two faults in one place could undo each other."""
    what: str
    holding: Callable

    def __str__(self):
        return f"{self.kind} {self.place} {self.what}".strip()


def every_fault(lab):
    layout = state.load(lab.name)
    peers = {host.name: layout.address(host) for host in layout.hosts}
    peers["store"] = layout.bridge_address
    for host in layout.hosts:
        on_host = partial(_fault, layout, host)
        for unit in (unit for group in host.groups for unit in _UNITS.get(group, ())):
            run(*hosts.entry_command(layout, host), "systemctl", "is-active", unit)
            yield on_host("kill", unit, _killed, unit)
            yield on_host("freeze", unit, _frozen, unit)
        for peer in sorted(peers.keys() - {host.name}):
            if {host.name.rstrip(digits), peer.rstrip(digits)} not in _NEVER_TALK:
                yield on_host("cut", f"to {peer}", _cut, peers[peer])
        yield on_host("reboot", "", _rebooted)
        yield on_host("crash", "", _crashed)
        yield on_host("fill", "", _full)
        if "pipeline" in host.groups:
            for seconds in (-60, -4, 4, 20):
                yield on_host("skew", f"{seconds:+} s", _skewed, seconds)


def change_generation(lab):
    """ScyllaDB itself makes one only when the ring changes."""
    if lab.server.is_standin:
        post = "import sys, urllib.request as r; r.urlopen(sys.argv[1], b'', 120)"
        lab.exec("scylla1", "python3", "-c", post, "http://127.0.0.1:10000/standin/cdc/generation")


def nodes_of(lab):
    return [host.name for host in state.load(lab.name).hosts if "scylla" in host.groups]


def _fault(layout, host, kind, what, holding, *arguments):
    return Fault(kind, host.name, what, partial(holding, layout, host, *arguments))


@contextmanager
def movable_clock(lab):
    """Restart the pipeline's services with a clock that a fault can move."""
    restart = f"systemctl daemon-reload && systemctl restart {' '.join(_PIPELINE)}"
    install = f"""mkdir -p {_CLOCK} {_DROP_IN} && cat >{_CLOCK}/sitecustomize.py &&
        printf '[Service]\\nEnvironment=PYTHONPATH={_CLOCK}\\n' >{_DROP_IN}/skew.conf"""
    source = Path(__file__).with_name("skewed_clock.py").read_text()
    lab.exec("warehouse1", "sh", "-c", f"{install} && {restart}", input=source)
    try:
        assert _CLOCK in lab.exec("warehouse1", "systemctl", "show", "messina-capture").stdout
        yield
    finally:
        lab.exec("warehouse1", "sh", "-c", f"rm -r {_CLOCK} {_DROP_IN} && {restart}")


def _signal(layout, host, unit, name):
    """A unit that is between two starts has no process to take it."""
    succeeds(*hosts.entry_command(layout, host), "systemctl", "kill", f"--signal={name}", unit)


@contextmanager
def _killed(layout, host, unit):
    _signal(layout, host, unit, "KILL")
    yield


@contextmanager
def _frozen(layout, host, unit):
    _signal(layout, host, unit, "STOP")
    try:
        yield
    finally:
        _signal(layout, host, unit, "CONT")


@contextmanager
def _cut(layout, host, address):
    """This host is refused at once, and the other one hears nothing."""
    route = ("ip", "-n", network.namespace(layout.name, host), "route")
    run(*route, "add", "blackhole", address)
    try:
        yield
    finally:
        run(*route, "delete", "blackhole", address)


@contextmanager
def _rebooted(layout, host):
    hosts.reboot(layout, host)
    yield


@contextmanager
def _crashed(layout, host):
    hosts.crash(layout, host)
    try:
        yield
    finally:
        hosts.start(layout, host)
        hosts.wait(layout, host)


@contextmanager
def _full(layout, host):
    disk = layout.directory / "hosts" / host.name
    assert disk.is_mount(), "Only a disk in memory can be filled"
    ballast = disk / "ballast"
    try:
        hosts.limit_disk(layout.name, host, shutil.disk_usage(disk).used + (64 << 20))
        succeeds("dd", "if=/dev/zero", f"of={ballast}", "bs=1M", "count=512")
        assert shutil.disk_usage(disk).free < 16 << 20
        yield
    finally:
        ballast.unlink(missing_ok=True)
        hosts.limit_disk(layout.name, host, DISK_BYTES)


@contextmanager
def _skewed(layout, host, seconds):
    set_to = (*hosts.entry_command(layout, host), "sh", "-c", f'echo "$0" >{_CLOCK}/seconds')
    run(*set_to, str(seconds))
    try:
        yield
    finally:
        run(*set_to, "0")

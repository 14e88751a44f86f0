"""Bringing a lab up from any state, and taking it away."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from messina.cli.common import note
from messina.core.errors import MessinaError
from messina_lab import (
    apt_proxy,
    daemons,
    files,
    hosts,
    image,
    inventory,
    machine,
    network,
    s3,
    scylla_packages,
    state,
)
from messina_lab.state import CACHE, STATE, Choices, Engine, Lab


def up(name: str, choices: Choices) -> Lab:
    """Start whatever is not running. A choice left out stays as it was."""
    machine.require_suitable()
    with files.locked(STATE / name), _downloads_in_lab_cache():
        (STATE / name).chmod(0o700)
        lab = _define(name, choices)
        if not (CACHE / "messina").exists():
            jars = " and the stand-in's jars" if lab.engine is Engine.STANDIN else ""
            note(f"Fetching SeaweedFS{jars} into {CACHE} (once)")
        _together([partial(_start, lab), s3.fetch_server, partial(scylla_packages.gather, lab)])
        if lab.engine is Engine.STANDIN:
            scylla_packages.upgrade_standin(lab)
    return lab


def reboot(name: str, host_names: Sequence[str]) -> None:
    lab = state.load(name)
    chosen = {lab.host(host_name) for host_name in host_names} or lab.hosts
    with files.locked(lab.directory):
        _together([partial(hosts.reboot, lab, host) for host in chosen])


def crash(name: str, host_name: str) -> None:
    lab = state.load(name)
    with files.locked(lab.directory):
        hosts.crash(lab, lab.host(host_name))


def down(name: str) -> None:
    """Remove a lab. It goes by the name alone, so it works whatever state the lab is in."""
    with files.locked(STATE / name):
        daemons.kill_all(name)
        hosts.remove_leftovers(name)
        network.remove(name)
        shutil.rmtree(STATE / name)
    with suppress(OSError):
        STATE.rmdir()


def purge_cache() -> None:
    if others := state.names():
        raise MessinaError(
            f"{CACHE} was kept, because other labs run from it: {', '.join(others)}",
            "Take those down first, with `MESSINA_LAB=NAME messina-lab down`.",
        )
    if CACHE.exists():
        shutil.rmtree(CACHE)


def _define(name: str, choices: Choices) -> Lab:
    chosen = choices.model_dump(exclude_unset=True)
    # One lab at a time, since they share apt and the choice of subnets.
    with files.locked(STATE):
        found = state.find(name)
        wanted = (found or choices).model_copy(update=chosen)
        if found:
            _refuse_conversion(found, wanted)
        scylla_packages.check(wanted)
        _install_packages(wanted)
        if found:
            lab = found.model_copy(update=chosen)
        else:
            taken = [state.load(other).subnet for other in state.names()]
            subnet = network.free_subnet([*taken, *network.networks_in_use()])
            lab = Lab(name=name, subnet=subnet, **chosen)
        lab.save()
    return lab


def _install_packages(choices: Choices) -> None:
    """Announce all of them. The repository's are installed later, while the image is built."""
    now, later = machine.missing_for_hosts(), scylla_packages.missing_tools(choices)
    if now or later:
        note(f"Installing on this machine, with apt: {' '.join(now + later)}")
        machine.update_package_lists()
        machine.install(now)


def _refuse_conversion(lab: Lab, wanted: Choices) -> None:
    hint = "Run `messina-lab down` first, or start another lab with MESSINA_LAB=NAME."
    if wanted.engine is not lab.engine:
        raise MessinaError(f"Lab {lab.name} was made with --engine {lab.engine.value}", hint)
    if wanted.debian is not lab.debian:
        raise MessinaError(f"Lab {lab.name} was made with --debian {lab.debian.value}", hint)
    if wanted.scylla_nodes < lab.scylla_nodes:
        raise MessinaError(f"Lab {lab.name} has {lab.scylla_nodes} nodes and cannot shrink", hint)
    if wanted.brokers < lab.brokers:
        raise MessinaError(f"Lab {lab.name} has {lab.brokers} brokers and cannot shrink", hint)


def _start(lab: Lab) -> None:
    inventory.ensure(lab)
    image.ensure(lab)
    if not network.is_up(lab):
        note(f"Starting lab {lab.name} on {lab.subnet}, with its state in {lab.directory}")
        daemons.kill_all(lab.name)
        network.create(lab)
    for host in lab.hosts:
        hosts.start(lab, host)
    apt_proxy.ensure(lab)
    scylla_packages.serve(lab)
    secret = inventory.vault(lab).read()
    s3.ensure(lab, secret["messina_backup_access_key"], secret["messina_backup_secret_key"])
    for host in lab.hosts:
        hosts.wait(lab, host)
    apt_proxy.warm(lab, hosts.entry_command(lab, lab.hosts[0]))


def _together(jobs: Sequence[Callable[[], object]]) -> None:
    with ThreadPoolExecutor(len(jobs)) as pool:
        for future in [pool.submit(job) for job in jobs]:
            future.result()


@contextmanager
def _downloads_in_lab_cache() -> Iterator[None]:
    """Keep what the lab fetches for itself where `down --purge` finds it."""
    before = os.environ.get("XDG_CACHE_HOME")
    os.environ["XDG_CACHE_HOME"] = str(CACHE)
    try:
        yield
    finally:
        if before is None:
            del os.environ["XDG_CACHE_HOME"]
        else:
            os.environ["XDG_CACHE_HOME"] = before

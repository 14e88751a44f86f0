"""The apt repository from which the `scylla` role installs the stand-in."""

import sys
from pathlib import Path

from messina_lab import network
from messina_lab.daemons import Daemon, listens
from messina_lab.standin.build import build_repository
from messina_lab.state import Lab

_PORT = 80


def role_variables(lab: Lab) -> dict[str, str]:
    url = f"http://{lab.bridge_address}"
    return {"scylla_repository_url": url, "scylla_repository_key_url": f"{url}/key.asc"}


def build(lab: Lab) -> None:
    build_repository(_directory(lab))


def serve(lab: Lab) -> None:
    daemon = Daemon(lab.name, "standin-repository")
    if not daemon.pids():
        # Not the virtual environment's link to it: the lab may outlive the checkout.
        python = Path(sys.executable).resolve()
        daemon.start(
            [
                *network.on_bridge(lab),
                *(python, "-I", "-u", "-m", "http.server", "--directory", _directory(lab)),
                *("--bind", lab.bridge_address, str(_PORT)),
            ]
        )
    daemon.wait_until(lambda: listens(lab.bridge_address, _PORT))


def _directory(lab: Lab) -> Path:
    return lab.directory / "standin-repository"

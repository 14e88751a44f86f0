"""A lab's name, its place on disk, and the choices that `up` made for it."""

import os
import re
from enum import Enum
from ipaddress import IPv4Network
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from messina.core.errors import MessinaError
from messina_lab import files, topology
from messina_lab.topology import Host

STATE = Path("/var/lib/messina-lab")
CACHE = Path("/var/cache/messina-lab")
CLUSTER_NAME = "lab"

_RECORD = "lab.json"


class Engine(str, Enum):
    STANDIN = "standin"
    SCYLLADB = "scylladb"


class Debian(str, Enum):
    BOOKWORM = "12"
    TRIXIE = "13"


class Choices(BaseModel, frozen=True):
    """What `up` can be told. Whatever is not set stays as it was."""

    engine: Engine = Engine.STANDIN
    debian: Debian = Debian.BOOKWORM
    packages: str | None = None
    """ScyllaDB's: a directory of them, or a mirror's address. None is the vendor's repository."""
    packages_key: str | None = None
    scylla_version: str | None = None
    scylla_memory: str = "1G"
    scylla_cpus: int = 1
    scylla_nodes: int = 1
    brokers: int = 1

    @property
    def mirror(self) -> str | None:
        return self.packages if self.packages and "://" in self.packages else None

    @property
    def package_directory(self) -> Path | None:
        return Path(self.packages) if self.packages and not self.mirror else None


class Lab(Choices, frozen=True):
    version: Literal[1] = 1
    name: str
    subnet: IPv4Network

    @property
    def directory(self) -> Path:
        return STATE / self.name

    @property
    def inventory(self) -> Path:
        return self.directory / "inventory"

    @property
    def vault_password_file(self) -> Path:
        return self.directory / "vault-password"

    @property
    def ssh_config(self) -> Path:
        return self.directory / "ssh_config"

    @property
    def config(self) -> Path:
        return self.directory / "controller" / "messina.yml"

    @property
    def ca(self) -> Path:
        return self.directory / "ca.pem"

    @property
    def machine_address(self) -> str:
        """This machine, as the hosts see it."""
        return str(self.subnet[1])

    @property
    def bridge_address(self) -> str:
        """Where S3 and the lab's own apt repository are served."""
        return str(self.subnet[2])

    @property
    def hosts(self) -> tuple[Host, ...]:
        return topology.hosts(self.scylla_nodes, self.brokers)

    def address(self, host: Host) -> str:
        return str(self.subnet[host.number])

    def addresses(self, group: str) -> list[str]:
        return [self.address(host) for host in self.hosts if group in host.groups]

    def host(self, name: str) -> Host:
        for host in self.hosts:
            if host.name == name:
                return host
        names = ", ".join(host.name for host in self.hosts)
        raise MessinaError(f"The lab has no host {name!r}", f"Name one of {names}.")

    def save(self) -> None:
        files.write(self.directory / _RECORD, self.model_dump_json(indent=2) + "\n")


def chosen_name() -> str:
    name = os.environ.get("MESSINA_LAB") or "default"
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,31}", name):
        raise MessinaError(
            f"MESSINA_LAB={name!r} is not a lab's name",
            "Use up to 32 lower-case letters, digits and hyphens.",
        )
    return name


def names() -> list[str]:
    return sorted(record.parent.name for record in STATE.glob(f"*/{_RECORD}"))


def find(name: str) -> Lab | None:
    record = STATE / name / _RECORD
    try:
        return Lab.model_validate_json(record.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise MessinaError(
            f"{record} is damaged, or comes from another version of Messina",
            f"Run `MESSINA_LAB={name} messina-lab down` and start again.",
        ) from error


def load(name: str) -> Lab:
    if lab := find(name):
        return lab
    raise MessinaError(f"There is no lab named {name!r}", "Start it with `messina-lab up`.")

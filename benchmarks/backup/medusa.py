"""Medusa's side, with the best settings found for it."""

import json
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.backup import table
from benchmarks.backup.bucket import Bucket, keys
from benchmarks.backup.node import DIRECTORY, NODETOOL, Node
from benchmarks.programs import Run
from messina.config.settings import load, need
from messina.provision.artifacts import runtime
from messina_lab import s3

_LOCK = Path(__file__).with_name("medusa.lock")
_VENV = f"{DIRECTORY}/medusa"
_CONFIG = f"{DIRECTORY}/medusa.ini"
_KEYS = f"{DIRECTORY}/medusa-keys"
_NODE_FILE = f"{DIRECTORY}/cassandra.yaml"
# No setting keeps it from dropping to the lowest priority, where it yields even to the store.
_AT_NORMAL_PRIORITY = (
    "from medusa.medusacli import backup_node, cli;"
    " backup_node.throttle_backup = lambda: None; cli()"
)
_MEDUSA = (f"{_VENV}/bin/python", "-Ic", _AT_NORMAL_PRIORITY, "--config-file", _CONFIG)
_DESCRIBE = "import platform as p; print(p.python_version(), p.machine(), p.libc_ver()[1])"
_TUNING = {
    "transfer_max_bandwidth": "",  # no limiter at all
    "concurrent_transfers": 2,
    "multipart_max_concurrency": 2,
    "multipart_chunksize": "50MB",
}


def install(node: Node) -> None:
    """The host has no route out, so this machine fetches the wheels."""
    platform = runtime.Platform(*node.run("python3", "-c", _DESCRIBE).split())
    archive, wheels = runtime.build_dependencies(_LOCK, platform), f"{_VENV}/wheels"
    node.run("python3", "-m", "venv", "--clear", _VENV)
    node.run("mkdir", wheels)
    node.run("tar", "--extract", "--file=-", f"--directory={wheels}", stdin=archive.read_bytes())
    node.run(
        *(f"{_VENV}/bin/pip", "--isolated", "--disable-pip-version-check", "install"),
        *("--no-index", "--no-deps", *node.run("find", wheels, "-type", "f").split()),
    )


class Medusa:
    def __init__(self, node: Node, bucket: Bucket) -> None:
        self._node = node
        self._bucket = bucket
        self._count = 0
        access_key, secret_key = keys(node.lab)
        login = {"aws_access_key_id": access_key, "aws_secret_access_key": secret_key}
        node.write(_KEYS, _ini(default=login))
        # scylla.yaml leaves the data directory to a default that Medusa does not know.
        where = {"listen_address": node.address, "data_file_directories": [table.DATA_DIRECTORY]}
        node.write(_NODE_FILE, json.dumps(where))
        node.write(_CONFIG, _ini(cassandra=_cassandra(node), storage=_storage(node, bucket)))

    def back_up(self) -> Run:
        self._count += 1
        return self._node.timed(
            *_MEDUSA, "backup", "--mode=differential", "--backup-name", self._latest
        )

    def verify(self) -> int:
        self._node.run(*_MEDUSA, "verify", "--enable-md5-checks", "--backup-name", self._latest)
        # Medusa goes on after a failed snapshot, and calls the empty backup whole.
        manifest = self._bucket.read(f"{self._node.address}/{self._latest}/meta/manifest.json")
        return sum(
            file["size"]
            for entry in json.loads(manifest)
            if entry["keyspace"] == table.NAME.keyspace
            for file in entry["objects"]
        )

    @property
    def _latest(self) -> str:
        return f"bench{self._count}"


def _cassandra(node: Node) -> dict[str, object]:
    login = need(load(node.lab.config).scylla, "scylla")
    assert login.password
    return {
        "config_file": _NODE_FILE,
        "cql_username": login.user,
        "cql_password": login.password.reveal(),
        "certfile": "/etc/messina/tls/ca.pem",
        "nodetool_executable": NODETOOL,
        "nodetool_flags": "",
        "use_sudo": False,
        "resolve_ip_addresses": False,
    }


def _storage(node: Node, bucket: Bucket) -> dict[str, object]:
    endpoint = urlsplit(s3.endpoint(node.lab))
    return {
        "storage_provider": "s3_compatible",
        "host": endpoint.hostname,
        "port": endpoint.port,
        "secure": False,
        "region": s3.REGION,
        "bucket_name": bucket.name,
        "key_file": _KEYS,
        "fqdn": node.address,
        **_TUNING,
    }


def _ini(**sections: Mapping[str, object]) -> str:
    return "".join(
        f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in section.items())
        for name, section in sections.items()
    )

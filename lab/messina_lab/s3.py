"""The lab's S3: SeaweedFS, with one bucket and one key."""

import json
import re
import secrets
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from messina.errors import MessinaError
from messina.provision import artifacts
from messina_lab import files, network
from messina_lab.daemons import Daemon, listens
from messina_lab.state import Lab

BUCKET = "messina"
REGION = "us-east-1"

_PORT = 8333
_STARTS = 5
_LOCK = Path(__file__).with_name("seaweedfs.lock")
# SeaweedFS puts sockets in /tmp, where those of two labs would collide.
_WITH_PRIVATE_TMP = ("sh", "-c", 'mount -t tmpfs tmpfs /tmp && exec "$@"', "sh")


def endpoint(lab: Lab) -> str:
    return f"http://{lab.bridge_address}:{_PORT}"


def new_keys() -> dict[str, str]:
    return {
        "messina_backup_access_key": secrets.token_hex(10).upper(),
        "messina_backup_secret_key": secrets.token_hex(20),
    }


def fetch_server() -> Path:
    (package,) = artifacts.fetch(_LOCK)
    return artifacts.unpack_conda(package) / "bin" / "weed"


def ensure(lab: Lab, access_key: str, secret_key: str) -> None:
    data = lab.directory / "s3" / "data"
    data.mkdir(parents=True, exist_ok=True)
    identity = {
        "name": "lab",
        "credentials": [{"accessKey": access_key, "secretKey": secret_key}],
        "actions": ["Admin", "Read", "Write", "List", "Tagging"],
    }
    identities = data.with_name("identities.json")
    changed = files.write(identities, json.dumps({"identities": [identity]}), 0o600)
    daemon = Daemon(lab.name, "s3")
    restart = changed or not daemon.pids()
    for _ in range(_STARTS):
        if restart:
            _start(daemon, lab, data, identities)
        daemon.wait_until(
            lambda: (
                listens(lab.bridge_address, _PORT) and _takes_writes(lab, access_key, secret_key)
            )
        )
        if not (restart := _lost_a_race(daemon.log.read_text(errors="replace"))):
            return
    raise MessinaError(f"SeaweedFS started badly {_STARTS} times", "Run `messina-lab up` again.")


def _start(daemon: Daemon, lab: Lab, data: Path, identities: Path) -> None:
    daemon.start(
        [
            *network.on_bridge(lab),
            *_WITH_PRIVATE_TMP,
            *(fetch_server(), "-logtostderr", "server", f"-dir={data}"),
            # Only S3 asks for a login, so only S3 listens where others can reach it.
            *("-ip=127.0.0.1", "-s3", f"-s3.ip.bind={lab.bridge_address}"),
            *(f"-s3.port={_PORT}", "-s3.port.iceberg=0", f"-s3.config={identities}"),
            *("-master.telemetry=false", "-master.electionTimeout=1s"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=1000"),
        ]
    )


def _lost_a_race(log: str) -> bool:
    """Whether one of SeaweedFS 4.18's parts reconnected to its master before it was removed.

    The late removal then closes the new channel, and the master spins on it for good.
    """
    connected: set[str] = set()
    for sign, client in re.findall(r"([+-]) client (\S+)", log):
        if sign == "-":
            connected.discard(client)
        elif client in connected:
            return True
        else:
            connected.add(client)
    return False


def _takes_writes(lab: Lab, access_key: str, secret_key: str) -> bool:
    client = boto3.Session(access_key, secret_key, region_name=REGION).client(
        "s3",
        endpoint_url=endpoint(lab),
        config=Config(connect_timeout=5, read_timeout=30, retries={"max_attempts": 0}, proxies={}),
    )
    try:
        if BUCKET not in [bucket["Name"] for bucket in client.list_buckets().get("Buckets", [])]:
            client.create_bucket(Bucket=BUCKET)
        # The port opens before the volume server has joined.
        client.put_object(Bucket=BUCKET, Key="lab-probe", Body=b"ready")
        client.delete_object(Bucket=BUCKET, Key="lab-probe")
    except (BotoCoreError, ClientError):
        return False
    return True

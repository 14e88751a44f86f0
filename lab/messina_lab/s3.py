"""The lab's S3: SeaweedFS, with one bucket and one key."""

import json
import secrets
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from messina.provision.artifacts import fetch
from messina_lab import files, network
from messina_lab.daemons import Daemon, listens
from messina_lab.programs import run
from messina_lab.state import Lab

BUCKET = "messina"
REGION = "us-east-1"

_PORT, _TLS_PORT = 8333, 8443
_LOCK = Path(__file__).with_name("seaweedfs.lock")
# SeaweedFS puts sockets in /tmp, where those of two labs would collide.
_WITH_PRIVATE_TMP = ("sh", "-c", 'mount -t tmpfs tmpfs /tmp && exec "$@"', "sh")


def endpoint(lab: Lab) -> str:
    return f"http://{lab.bridge_address}:{_PORT}"


def tls_endpoint(lab: Lab) -> str:
    """For pgBackRest, which speaks only HTTPS. The certificate is self-signed."""
    return f"{lab.bridge_address}:{_TLS_PORT}"


def new_keys() -> dict[str, str]:
    return {
        "messina_backup_access_key": secrets.token_hex(10).upper(),
        "messina_backup_secret_key": secrets.token_hex(20),
    }


def fetch_server() -> Path:
    (package,) = fetch.fetch(_LOCK)
    return fetch.unpack_conda(package) / "bin" / "weed"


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
    store, gateway = Daemon(lab.name, "s3-store"), Daemon(lab.name, "s3")
    if changed or not (store.pids() and gateway.pids()):
        gateway.kill()
        _start_store(store, lab, data)
        _start_gateway(gateway, lab, data, identities)
    gateway.wait_until(
        lambda: listens(lab.bridge_address, _PORT) and _takes_writes(lab, access_key, secret_key)
    )


def _weed(lab: Lab, command: str) -> list[str | Path]:
    # Only S3 asks for a login, so only S3 listens where others can reach it.
    program = (fetch_server(), "-logtostderr", command, "-ip=127.0.0.1")
    return [*network.on_bridge(lab), *_WITH_PRIVATE_TMP, *program]


def _start_store(store: Daemon, lab: Lab, data: Path) -> None:
    store.start(
        [
            *_weed(lab, "server"),
            *(f"-dir={data}", "-master.peers=none", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=1000"),
        ]
    )
    # A gateway that finds no master leaves a long time before it tries again.
    store.wait_until(lambda: b"grpc server at" in store.log.read_bytes())


def _start_gateway(gateway: Daemon, lab: Lab, data: Path, identities: Path) -> None:
    """Apart from the store, so that it can be given the master's address as the master spells it.

    Under any other spelling SeaweedFS 4.18 reconnects, and a race then leaves the master spinning.
    """
    key, certificate = data.with_name("key.pem"), data.with_name("certificate.pem")
    run(
        *("openssl", "req", "-x509", "-nodes", "-days", "3650", "-subj", "/CN=lab"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-keyout", key, "-out", certificate),
    )
    gateway.start(
        [
            *_weed(lab, "filer"),
            *("-master=127.0.0.1:9333.19333", f"-defaultStoreDir={data}"),
            *("-s3", f"-s3.ip.bind={lab.bridge_address}", f"-s3.port={_PORT}"),
            f"-s3.port.https={_TLS_PORT}",
            *(f"-s3.key.file={key}", f"-s3.cert.file={certificate}"),
            *("-s3.port.iceberg=0", f"-s3.config={identities}"),
        ]
    )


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

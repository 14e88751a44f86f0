"""Each step of a restore, and its download and load beside bare ones."""

import json
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.backup import bucket, table
from benchmarks.backup.node import DIRECTORY, Node
from benchmarks.labs import NODE, Labs
from benchmarks.result import Result, at_most
from benchmarks.services import Service
from messina.backup.cluster.describe import read_catalog
from messina.backup.create.run import create
from messina.backup.repository.manifest import FileList
from messina.backup.repository.repository import Repository
from messina.clients.scylla.cql import Cql
from messina.config.settings import Settings, load, need
from messina.core.errors import DataError
from messina.model.names import TableName
from messina.model.row_keys import split_ring
from messina.recovery.restore import restore
from messina.recovery.table.request import Request
from messina_lab import s3

_ROUNDS = 3
_COPY = TableName(table.NAME.keyspace, "copy")
_BARE = f"{DIRECTORY}/bare.py"
_STEPS = {"Checking": "prepare", "Loading": "load"}


def run(labs: Labs, size: int) -> list[Result]:
    node = Node(labs.node())
    node.write(_BARE, Path(__file__).with_name("bare.py").read_text())
    agent = Service(node.lab, "messina-agent", NODE)
    settings = load(node.lab.config)
    table.fill(node, size)
    backup_id = create(settings)["id"]
    agent.restart()  # which forgets the backup's peak
    ours, bare = [], []
    with Cql(need(settings.scylla, "scylla")) as cql:
        for _ in range(_ROUNDS):
            node.run("sync")
            ours.append(_timed_steps(settings, backup_id))
            _check(cql)
            cql.execute(f"TRUNCATE {_COPY}")
            node.run("sync")
            bare.append(_bare_seconds(node, settings, cql, backup_id))
            _check(cql)
            cql.execute(f"DROP TABLE {_COPY}")
    steps = {f"{step}_seconds": median(each[step] for each in ours) for step in ours[0]}
    seconds, peer = median(each["prepare"] + each["load"] for each in ours), median(bare)
    raw = {"seconds": seconds, "peer_seconds": peer, "peak_megabytes": agent.peak_megabytes()}
    return [at_most("restore", 1.2, seconds / peer, **raw, **steps, data_megabytes=size / 10**6)]


def _check(cql: Cql) -> None:
    """The first rows after each of many tokens: reading all would take longer than the load."""
    samples = [
        cql.execute_all(
            f"SELECT * FROM {name} WHERE token(id) >= {first} LIMIT 2"
            for first, _ in split_ring(64)
        )
        for name in (table.NAME, _COPY)
    ]
    if not samples[0] or samples[0] != samples[1]:
        raise DataError("The loaded table is not the one that was backed up")


def _timed_steps(settings: Settings, backup_id: str) -> dict[str, float]:
    marks = [("plan", time.perf_counter())]

    def note(progress: str) -> None:
        if step := _STEPS.get(progress.partition(" ")[0]):
            marks.append((step, time.perf_counter()))

    restore(settings, Request(table.NAME, _COPY, backup_id), tell=note)
    marks.append(("", time.perf_counter()))
    return {step: end - start for (step, start), (_, end) in pairwise(marks)}


def _bare_seconds(node: Node, settings: Settings, cql: Cql, backup_id: str) -> float:
    repository = Repository.open(settings)
    [share] = repository.manifest(backup_id).shares.values()
    files = repository.objects.read_document(FileList, share.files).tables[table.NAME.dotted]
    root = repository.url.split("/", 3)[3].rstrip("/")
    access_key, secret_key = bucket.keys(node.lab)
    directory = read_catalog(cql).tables[_COPY.dotted].ref.directory
    job = {
        "client": {
            "endpoint_url": s3.endpoint(node.lab),
            "region_name": s3.REGION,
            "aws_access_key_id": access_key,
            "aws_secret_access_key": secret_key,
        },
        "bucket": s3.BUCKET,
        "files": {
            name: [f"{root}/{repository.objects.key(piece)}" for piece in pieces]
            for name, pieces in files.items()
        },
        "upload": f"{table.DATA_DIRECTORY}/{directory}/upload",
        "load": f"http://127.0.0.1:10000/storage_service/sstables/{_COPY.keyspace}"
        f"?cf={_COPY.table}&load_and_stream=true",
    }
    return float(node.run("/opt/messina/venv/bin/python", _BARE, stdin=json.dumps(job).encode()))

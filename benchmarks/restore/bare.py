"""Download files into upload/ and load them, with no check of any kind. Runs on a node."""

import json
import shutil
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boto3
import httpx


def main() -> None:
    job = json.load(sys.stdin)
    client, upload = boto3.client("s3", **job["client"]), Path(job["upload"])

    def download(name: str) -> None:
        with (upload / name).open("wb") as file:
            for key in job["files"][name]:
                body = client.get_object(Bucket=job["bucket"], Key=key)["Body"]
                shutil.copyfileobj(body, file, 1 << 20)
        names = [name]
        if name.endswith("Small.tar"):
            with tarfile.open(upload / name) as bundle:
                for member in (names := bundle.getnames()):
                    with bundle.extractfile(member) as content:  # type: ignore[union-attr]
                        (upload / member).write_bytes(content.read())
            (upload / name).unlink()
        for each in names:
            shutil.chown(upload / each, "scylla", "scylla")

    began = time.perf_counter()
    upload.mkdir(exist_ok=True)
    shutil.chown(upload, "scylla", "scylla")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(download, job["files"]))
    httpx.post(job["load"], timeout=900, trust_env=False).raise_for_status()
    print(time.perf_counter() - began)


if __name__ == "__main__":
    main()

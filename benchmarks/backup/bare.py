"""PUT files into a bucket, with no hash or check of any kind. Runs on a node."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boto3
from botocore.config import Config

_NO_HASHES = Config(
    s3={"payload_signing_enabled": False}, request_checksum_calculation="when_required"
)


def main() -> None:
    job = json.load(sys.stdin)
    client = boto3.client("s3", config=_NO_HASHES, **job["client"])

    def put(path: Path) -> None:
        with path.open("rb") as file:
            client.put_object(Bucket=job["bucket"], Key=path.name, Body=file)

    began = time.perf_counter()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(put, map(Path, job["files"])))
    print(time.perf_counter() - began)


if __name__ == "__main__":
    main()

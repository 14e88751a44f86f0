"""The repository on a real S3 server, with made-up SSTables."""

import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count
from pathlib import Path
from uuid import uuid4

import pytest
from botocore.exceptions import ClientError
from tests.support.flaky_proxy import flaky_proxy
from tests.support.interruptions import Interruptions
from tests.support.lab import REPOSITORY
from tests.support.small_cluster import SmallCluster, keys
from tests.support.store_contract import StoreContract

from messina.backup.create import fingerprints
from messina.backup.repository.documents import now
from messina.backup.repository.repository import open_store
from messina.backup.verify import verify
from messina.clients.s3.store import Content, PutOptions
from messina.config.backup import BackupSettings
from messina.core.errors import MessinaError

# Only the form of `aws s3 cp` that the manual uses.
AWS = """import sys, boto3
bucket, key = sys.argv[-2].removeprefix("s3://").split("/", 1)
open(sys.argv[-1], "wb").write(boto3.client("s3").get_object(Bucket=bucket, Key=key)["Body"].read())
"""


@pytest.fixture
def place(lab, s3):
    """Settings for a new folder of the lab's bucket, which is left with no multipart upload."""
    store, folder = lab.info["s3"], f"store-tests/{uuid4().hex}"
    login = {key: store[key] for key in ("endpoint", "access_key", "secret_key")}
    yield login | {"repository": f"s3://{store['bucket']}/{folder}"}
    assert not s3.list_multipart_uploads(Bucket=store["bucket"], Prefix=folder).get("Uploads")


@pytest.fixture
def new_cluster(place, tmp_path):
    numbers = count()
    return lambda **backup: SmallCluster(tmp_path, place | backup, name=f"c{next(numbers)}")


class TestBucketStore(StoreContract):
    @pytest.fixture
    def store(self, place):
        return open_store(BackupSettings(**place), "any")


class TestOnS3(Interruptions):
    every = 7  # the unit tests kill at all of them, in a directory


@pytest.mark.parametrize(
    ("wrong", "message"),
    [({"secret_key": "wrong"}, "Signature"), ({"repository": "s3://absent"}, "NoSuchBucket")],
)
def test_a_wrong_key_or_bucket_is_not_an_empty_repository(new_cluster, wrong, message):
    with pytest.raises(MessinaError, match=message):
        new_cluster(**wrong)


def test_listings_go_past_one_page(new_cluster):
    cluster = new_cluster()
    store, strays = cluster.repository.store, [f"objects/00/{n:064}.stray" for n in range(1005)]
    cluster.nodes["a"].hold(b"rows")
    cluster.back_up()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: store.put(key, Content.of(b"")), strays))
    assert keys(store, "objects")[:1005] == strays
    manifest = cluster.back_up()
    assert manifest.shares["a"].bytes_sent == 0
    assert verify(cluster.repository, manifest, "size").problems == []
    cluster.prune()
    cluster.assert_no_orphans()


@pytest.mark.parametrize(
    "fault", ["SlowDown", "InternalError", "RequestTimeout", "lose the reply", "cut the body"]
)
def test_a_request_that_fails_once_is_tried_again(lab, new_cluster, monkeypatch, fault):
    sleep, seen = time.sleep, Counter()
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(seconds / 100))

    def each_first_time(method, path):
        seen[method, path] += 1
        applies = fault != "cut the body" or (method == "GET" and "/objects/" in path)
        return fault if applies and seen[method, path] == 1 else None

    with flaky_proxy(lab.info["s3"]["endpoint"]) as proxy:
        proxy.fault = each_first_time
        cluster = new_cluster(endpoint=proxy.url)
        for data in (b"old", os.urandom(3 << 20)):
            cluster.nodes["a"].hold(data)
            cluster.back_up()
        cluster.prune()
        cluster.assert_all_restore()
        cluster.assert_no_orphans()
    assert max(seen.values()) > 1


@pytest.mark.parametrize("fault", ["SlowDown", "AccessDenied"])
@pytest.mark.parametrize("where", ["/announcements/", "/objects/", "/backups/"])
def test_a_request_that_keeps_failing_leaves_no_backup(lab, new_cluster, monkeypatch, fault, where):
    sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(seconds / 100))
    with flaky_proxy(lab.info["s3"]["endpoint"]) as proxy:
        cluster = new_cluster(endpoint=proxy.url)
        cluster.nodes["a"].hold(b"rows")
        proxy.fault = lambda method, path: fault if method == "PUT" and where in path else None
        with pytest.raises(MessinaError, match=f"refused a request.*{fault}"):
            cluster.back_up()
        assert cluster.repository.backup_ids() == []


@pytest.mark.long
def test_object_lock(s3, new_cluster):
    def versions(below):
        listed = s3.list_object_versions(Bucket=bucket, Prefix=f"x/clusters/c0/{below}")
        return listed.get("Versions", []) + listed.get("DeleteMarkers", [])

    def lock_of(version):
        found = s3.head_object(Bucket=bucket, Key=version["Key"], VersionId=version["VersionId"])
        return found.get("ObjectLockRetainUntilDate")

    s3.create_bucket(
        Bucket=(bucket := f"locked-{uuid4().hex[:8]}"), ObjectLockEnabledForBucket=True
    )
    locking = {"repository": f"s3://{bucket}/x", "lock_mode": "compliance"}
    # It must outlast the second prune, which takes 15 s to reach beside a busy lab.
    cluster = new_cluster(**locking, lock_duration="45s")
    cluster.nodes["a"].hold(b"shared", b"only in the first")
    first = cluster.back_up()
    assert [(v.keep, "locked" in v.reason) for v in cluster.prune().backups] == [(True, True)]
    some = versions("objects")[0]
    with pytest.raises(ClientError, match="AccessDenied"):
        s3.delete_object(Bucket=bucket, Key=some["Key"], VersionId=some["VersionId"])

    longer = SmallCluster(
        cluster.root / "later", dict(cluster.given, lock_duration="1h"), name="c0"
    )
    longer.nodes["a"].hold(b"shared")
    second = longer.back_up()
    assert second.shares["a"].bytes_sent == 0
    longer.repository.objects.put_bytes(b"stray", "x", PutOptions(first.locked_until))
    assert longer.prune().versions_still_locked == 1
    longer.held |= cluster.held
    longer.assert_all_restore()
    assert not any(lock_of(version) for version in versions("run.json"))

    time.sleep(max((first.locked_until - now()).total_seconds() + 1, 0))
    assert longer.prune().versions_still_locked == 0
    assert longer.repository.backup_ids() == [second.id]
    longer.assert_no_orphans()
    assert versions("marks") + versions("announcements") == []
    left = [*versions("objects"), *versions("backups"), *versions("repository.json")]
    assert len(left) == 2 + 2 + 1 + 1  # data and bundle; file list and schema; manifest; descriptor
    assert all(lock_of(version) > now() + timedelta(minutes=50) for version in left)


def test_a_bucket_that_cannot_lock_is_no_locked_backup(new_cluster):
    cluster = new_cluster(lock_mode="governance", lock_duration="1h")
    with pytest.raises(MessinaError, match="Enable Object Lock"):
        cluster.back_up()
    assert cluster.repository.backup_ids() == []


@pytest.mark.parametrize("passphrase", [None, "a passphrase of some length"])
def test_the_manuals_restore_by_hand(place, new_cluster, tmp_path, monkeypatch, passphrase):
    monkeypatch.setattr(fingerprints, "_PIECE_BYTES", 1000)
    cluster = new_cluster(encryption_key=passphrase)
    cluster.nodes["a"].hold(os.urandom(2500), Rows=b"")
    manifest = cluster.back_up()
    manual = (REPOSITORY / "docs/backup-format.md").read_text()
    [script] = re.findall(r"```sh\n(.*?)```", manual, re.S)
    (work := tmp_path / "by hand").mkdir()
    (work / "decrypt.py").write_text(*re.findall(r"```python\n(.*?)```", manual, re.S))
    variables = {
        "PASSPHRASE": passphrase or "",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ROOT": cluster.repository.url.rstrip("/"),
        "ID": manifest.id,
        "TABLE": "ks.t",
        "AWS_ENDPOINT_URL": place["endpoint"],
        "AWS_ACCESS_KEY_ID": place["access_key"],
        "AWS_SECRET_ACCESS_KEY": place["secret_key"],
        "AWS": AWS,
    }
    script = f'aws() {{ {sys.executable} -c "$AWS" "$@"; }}\n{script}'
    subprocess.run(
        ["bash", "-c", script], cwd=work, env=os.environ | variables, check=True, timeout=120
    )
    assert {p.name: p.read_bytes() for p in work.glob("*/*")} == cluster.nodes["a"].files()

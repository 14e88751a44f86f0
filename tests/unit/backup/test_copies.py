"""The second copy and the monthly archives. moto serves for what SeaweedFS lacks."""

import shutil
from dataclasses import replace
from datetime import timedelta
from itertools import count
from pathlib import Path

import boto3
import pytest
from moto import mock_aws
from tests.support.interruptions import Watched, is_killed
from tests.support.small_cluster import SmallCluster, keys

from messina.backup import upkeep
from messina.backup.copying import Copier
from messina.backup.listing import overview
from messina.backup.repository import cold
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, Span
from messina.backup.repository.manifest import FileList
from messina.backup.repository.repository import Repository
from messina.backup.retention import prune
from messina.core.errors import DataError, InconclusiveError, MessinaError
from messina.health.doctor import store_checks
from messina.model import clock

KEY = {"encryption_key": "a passphrase of some length"}


@pytest.fixture
def with_copy(new_cluster, tmp_path):
    numbers = count()

    def make(backup=None):
        (far := tmp_path / f"far{next(numbers)}").mkdir()
        cluster = new_cluster(backup, hosts="ab", copy={"repository": str(far)})
        cluster.nodes["a"].hold(b"rows")
        cluster.back_up()
        return cluster

    return make


def copy_of(cluster):
    return Repository.open(cluster.settings, copy=True)


def copy_through(cluster, store):
    copy = copy_of(cluster)
    copy = Repository(store, copy.cluster, copy.keyring, copy.settings, copy.hash_key)
    return Copier(cluster.repository, cluster.settings.backup, print).update_second_copy(copy)


@pytest.mark.parametrize("backup", [{}, KEY])
def test_the_copy_is_restorable_alone(with_copy, backup):
    cluster = with_copy(backup)
    [pinned] = cluster.held
    upkeep.pin(cluster.settings, pinned, "", copy=False)
    cluster.nodes["b"].hold(b"more")
    newest = cluster.back_up().id
    index = EventIndex.read(cluster.repository, "ks.t")
    index.add(b"events", 2**60, 2**60, 1)
    index.cover([Span(start=0, end=2**57)])
    index.commit()
    assert upkeep.make_copies(cluster.settings, print)["copied"] == [newest, pinned]
    assert upkeep.make_copies(cluster.settings, print)["copied"] == []
    upkeep.prune(cluster.settings, dry_run=False)
    listed = overview(cluster.repository)
    assert listed["restorable_spans"]["ks.t"]

    shutil.rmtree(cluster.repository.url)
    far = {"repository": cluster.settings.backup_copy.repository, **backup}
    alone = SmallCluster(cluster.root, far).repository
    assert overview(alone) == listed
    cluster.assert_all_restore(alone)
    index = EventIndex.read(alone, "ks.t")
    assert [index.objects.read_bytes(file.blob) for file in index.files()] == [b"events"]


def test_a_copy_killed_at_each_request_is_completed_by_the_next(with_copy):
    for at in count():
        cluster = with_copy()
        copy = copy_of(cluster)
        was_killed = is_killed(lambda store, c=cluster: copy_through(c, store), copy.store, at)
        copy_through(cluster, copy.store)
        upkeep.prune(cluster.settings, dry_run=False)
        cluster.assert_all_restore(copy)
        cluster.assert_no_orphans(copy)
        if not was_killed:
            break
    assert at > 20


def test_a_copy_that_arrived_wrong_is_not_listed_and_is_sent_again(with_copy):
    cluster = with_copy()
    copy = copy_of(cluster)

    def rot(method, key):
        if method == "stream" and (path := Path(copy.url, key)).read_bytes() == b"rows":
            path.write_bytes(b"rowz")

    with pytest.raises(DataError, match="The copy is wrong"):
        copy_through(cluster, Watched(copy.store, rot))
    assert copy.backup_ids() == []
    copy_through(cluster, copy.store)
    cluster.assert_all_restore(copy)


def test_the_copy_of_another_repository_is_refused(with_copy):
    cluster = with_copy(KEY)
    upkeep.make_copies(cluster.settings, print)
    anew = SmallCluster(
        cluster.root, KEY, copy={"repository": cluster.settings.backup_copy.repository}
    )
    anew.back_up()
    with pytest.raises(MessinaError, match="with another key"):
        upkeep.make_copies(anew.settings, print)


@pytest.fixture
def s3():
    with mock_aws():
        client = boto3.client("s3", region_name="us-east-1")
        client.create_bucket(Bucket="cold")
        yield client


def classes(s3, prefix):
    listed = s3.list_objects_v2(Bucket="cold", Prefix=f"x/clusters/prod/{prefix}")
    return [found["StorageClass"] for found in listed.get("Contents", ())]


def test_a_monthly_archive_stands_alone_is_thawed_and_expires(s3, new_cluster, monkeypatch):
    cluster = new_cluster({"repository": "s3://cold/x", "archive_months": 12, **KEY})
    for data in (b"first", b"later"):
        cluster.nodes["a"].hold(data)
        cluster.back_up()
    first = min(cluster.held)
    archived = [upkeep.make_copies(cluster.settings, print)["archived"] for _ in range(2)]
    assert archived == [first, None]
    cluster.prune()
    assert first not in cluster.repository.backup_ids()
    archive = cluster.repository.holding(first)
    assert [(a["id"], a["month"]) for a in overview(cluster.repository)["archives"]] == [
        (first, f"{now():%Y-%m}")
    ]
    # The data and its bundle are cold. The schema and the file list are not.
    assert (
        sorted(classes(s3, f"archives/{archive.month}/objects"))
        == ["GLACIER"] * 2 + ["STANDARD"] * 2
    )

    def verify(depth):
        return upkeep.verify(cluster.settings, first, depth, print, copy=False, archive=False)

    assert verify("size").problems == []
    with pytest.raises(MessinaError, match="cold storage"):
        cluster.restore(first, archive)
    with pytest.raises(InconclusiveError, match=r"2 object\(s\) .* being thawed"):
        verify("bytes")
    listed = archive.objects.read_document(FileList, archive.manifest(first).shares["a"].files)
    cold.thaw(archive, [piece for *_, piece in listed.pieces()], 0, print)
    assert verify("bytes").problems == []
    cluster.assert_all_restore(archive)

    for days, is_kept in ((330, True), (430, False)):
        monkeypatch.setattr(prune, "now", lambda days=days: now() + timedelta(days=days))
        cluster.prune()
        assert bool(classes(s3, "archives")) == is_kept


@pytest.mark.parametrize(
    "how",
    [
        {"server_side_encryption": "AES256"},
        {"server_side_encryption": "aws:kms", "kms_key": "alias/backups"},
    ],
)
def test_the_store_is_asked_to_encrypt_every_object(s3, new_cluster, how):
    cluster = new_cluster({"repository": "s3://cold/x", **how})
    cluster.nodes["a"].hold(b"rows")
    cluster.back_up()
    heads = [
        s3.head_object(Bucket="cold", Key=found["Key"])
        for found in s3.list_objects_v2(Bucket="cold")["Contents"]
    ]
    assert {bool(head.get("BucketKeyEnabled")) for head in heads} == {"kms_key" in how}
    assert {(head.get("ServerSideEncryption"), head.get("SSEKMSKeyId")) for head in heads} == {
        (how["server_side_encryption"], how.get("kms_key"))
    }


def test_a_pin_in_the_copy_alone_holds(with_copy):
    cluster = with_copy()
    [first] = upkeep.make_copies(cluster.settings, print)["copied"]
    upkeep.pin(cluster.settings, first, "", copy=True)
    newest = cluster.back_up().id
    upkeep.make_copies(cluster.settings, print)
    upkeep.prune(cluster.settings, dry_run=False)
    assert copy_of(cluster).backup_ids() == [newest, first]


def test_a_lost_file_of_events_is_a_gap_in_the_copy(with_copy):
    cluster = with_copy()
    index = EventIndex.read(cluster.repository, "ks.t")
    for start in (0, 10, 20):
        index.add(b"%d" % start, start, start + 9, 1)
    index.cover([Span(start=0, end=30)])
    index.commit()
    cluster.repository.store.delete(index.objects.key(index.head.files[1].blob))
    upkeep.make_copies(cluster.settings, print)
    assert EventIndex.read(copy_of(cluster), "ks.t").head.spans == (Span(start=20, end=30),)


def test_an_unfinished_archive_outlasts_prune_and_its_month(s3, new_cluster, monkeypatch):
    cluster = new_cluster({"repository": "s3://cold/x", "archive_months": 12})
    cluster.nodes["a"].hold(b"first")
    first, real = cluster.back_up(), clock.now
    turn = (first.started_at.replace(day=1) + timedelta(days=32)).replace(day=1)

    def set_clock(to):
        shift = clock.from_datetime(to) - real()
        monkeypatch.setattr(clock, "now", lambda: real() + shift)

    def archive(store):
        source = replace(cluster.repository, store=store)
        return Copier(source, cluster.settings.backup, print).archive_this_month()

    def problems():
        return [found.problem for found in store_checks.check(cluster.settings) if not found.ok]

    monkeypatch.setattr(store_checks, "_TIME_TO_COPY", timedelta(0))
    set_clock(max(turn - timedelta(days=1), now()))
    month, store = f"{now():%Y-%m}", cluster.repository.store
    assert is_killed(archive, store, 2, lambda how, key: how == "put" and "objects" in key)
    cluster.free_the_lock()
    assert problems() == [f"There is no archive of {month} yet"]
    sent = set(keys(store, f"archives/{month}/objects"))
    set_clock(turn)
    cluster.nodes["a"].hold(b"later")
    later = cluster.back_up()
    cluster.prune()
    assert archive(store) == later.id
    assert [found.backup_ids() for found in cluster.repository.archives()] == [
        [later.id],
        [first.id],
    ]
    assert set() < sent < set(keys(store, f"archives/{month}/objects"))
    assert classes(s3, f"archives/{month}/objects").count("GLACIER") == len(
        first_files(cluster, first)
    )
    assert problems() == []


def first_files(cluster, manifest):
    archive = cluster.repository.archives()[-1]
    listed = archive.objects.read_document(
        FileList, archive.manifest(manifest.id).shares["a"].files
    )
    return {piece for *_, piece in listed.pieces()}

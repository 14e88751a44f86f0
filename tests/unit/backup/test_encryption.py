import hashlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.lab import REPOSITORY
from tests.support.small_cluster import SmallCluster

from messina.backup import upkeep
from messina.backup.repository.cipher import Encrypted, ForgedError
from messina.backup.verify import verify
from messina.core.errors import DataError, MessinaError
from messina.health.doctor import safety_checks

OLD, NEW = "the first passphrase, é", "the second passphrase"
SECRET = b"account 1001 holds 42 BTC"


@pytest.fixture
def cluster(tmp_path):
    cluster = SmallCluster(tmp_path, {"encryption_key": OLD})
    cluster.nodes["a"].hold(SECRET)
    cluster.back_up()
    return cluster


def stored(cluster):
    root = Path(cluster.repository.url)
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def reopened(cluster, name, **backup):
    return SmallCluster(cluster.root.parent, backup, hosts=[name])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.binary(max_size=40)), st.integers(1, 90), st.integers(0))
def test_any_chunking_opens_and_any_change_is_noticed(chunks, step, place):
    cipher = Encrypted(bytes(32))

    def opened(body, name="k"):
        parts = [body[start : start + step] for start in range(0, len(body), step)]
        return b"".join(cipher.unseal(name, parts))

    sealed = b"".join(cipher.seal("k", chunks, bytes(32)))
    assert opened(sealed) == b"".join(chunks)
    at = place % len(sealed)
    flipped = sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :]
    for forged in ((flipped,), (sealed[:at],), (sealed + b"\0",), (sealed, "other")):
        with pytest.raises(ForgedError):
            opened(*forged)


def test_neither_content_nor_its_plain_hash_shows(cluster):
    everything = b"".join(key.encode() + body for key, body in stored(cluster).items())
    for telltale in (SECRET, hashlib.sha256(SECRET).hexdigest().encode(), b"ks.t", b"Data.db"):
        assert telltale not in everything
    cluster.assert_all_restore()
    assert cluster.back_up().shares["a"].bytes_sent == 0


def test_the_documented_script_decrypts_it(cluster):
    manual = (REPOSITORY / "docs/backup-format.md").read_text()
    [script] = re.findall(r"```python\n(.*?)```", manual, re.S)
    objects = [key for key in stored(cluster) if key.startswith("objects/")]
    opened = [
        subprocess.run(
            [sys.executable, "-c", script, key],
            input=Path(cluster.repository.url, key).read_bytes(),
            cwd=cluster.repository.url,
            env={"PASSPHRASE": OLD},
            capture_output=True,
            check=True,
        ).stdout
        for key in objects
    ]
    assert SECRET in opened


def test_a_flipped_byte_is_damage(cluster):
    [manifest] = cluster.repository.manifests().values()
    key, body = next(
        found for found in stored(cluster).items() if len(found[1]) == len(SECRET) + 48
    )
    Path(cluster.repository.url, key).write_bytes(body[:40] + bytes([body[40] ^ 1]) + body[41:])
    assert verify(cluster.repository, manifest, "size").problems == []
    assert key in verify(cluster.repository, manifest, "bytes").problems[0]


@pytest.mark.parametrize(
    ("backup", "why"), [({"encryption_key": NEW}, "is not its key"), ({}, "is not set")]
)
def test_a_wrong_key_or_none_opens_nothing(cluster, backup, why):
    with pytest.raises(MessinaError, match=f"is encrypted, and backup.encryption_key {why}"):
        reopened(cluster, "b", **backup)


def test_encryption_is_never_half_on(new_cluster):
    plain = new_cluster()
    plain.back_up()
    with pytest.raises(MessinaError, match="made without encryption"):
        reopened(plain, "b", encryption_key=OLD)
    with pytest.raises(MessinaError, match="fewer than 16"):
        new_cluster({"encryption_key": "short"}).back_up()


def test_a_lost_descriptor_is_not_replaced_by_a_new_key(cluster):
    cluster.repository.store.delete("repository.json")
    with pytest.raises(DataError, match=r"repository\.json is missing"):
        reopened(cluster, "b", encryption_key=OLD).back_up()


def test_rotation_rewrites_only_the_descriptor(cluster):
    before = stored(cluster)
    both = reopened(cluster, "b", encryption_key=NEW, previous_encryption_key=OLD)
    assert [*upkeep.rotate_key(both.settings).values()] == [True]
    assert [*upkeep.rotate_key(both.settings).values()] == [False]
    assert [key for key, body in stored(cluster).items() if before[key] != body] == [
        "repository.json"
    ]
    cluster.assert_all_restore(reopened(cluster, "c", encryption_key=NEW).repository)
    with pytest.raises(MessinaError, match="is not its key"):
        reopened(cluster, "d", encryption_key=OLD)


def test_a_key_that_comes_later_leaves_a_plain_repository_in_use(tmp_path):
    plain = SmallCluster(tmp_path)
    plain.nodes["a"].hold(SECRET)
    first = plain.back_up()
    with pytest.raises(MessinaError, match="messina_backup_allow_unencrypted"):
        reopened(plain, "b", encryption_key=NEW)

    upgraded = reopened(plain, "c", encryption_key=NEW, allow_unencrypted=True)
    second = upgraded.back_up()
    assert not upgraded.repository.keyring.is_encrypted
    assert set(reopened(plain, "d").repository.backup_ids()) == {first.id, second.id}
    [named] = safety_checks.check(upgraded.settings.model_copy(update={"scylla": None}))
    assert (named.name, bool(named.problem)) == ("encryption", True)


def test_a_new_repository_is_encrypted_all_the_same(tmp_path):
    cluster = SmallCluster(tmp_path, {"encryption_key": NEW, "allow_unencrypted": True})
    cluster.nodes["a"].hold(SECRET)
    cluster.back_up()
    assert SECRET not in b"".join(stored(cluster).values())

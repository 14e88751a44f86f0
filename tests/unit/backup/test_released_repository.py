"""A repository that a release wrote is added to, pruned and restored, by hand too."""

import os
import re
import shutil
import subprocess

import pytest
from tests.formats import sample
from tests.support.lab import REPOSITORY
from tests.support.small_cluster import SmallCluster, unbundled

from messina.backup import upkeep
from messina.backup.repository.manifest import FileList
from messina.backup.verify import verify

pytestmark = pytest.mark.parametrize("folder", sample.FOLDERS, ids=lambda folder: folder.name)


@pytest.fixture
def released(folder, tmp_path):
    """The cluster, whose node has the id that it had, with the backup and its files by name."""
    shutil.copytree(folder / "repository", tmp_path / "store")
    [manifest] = SmallCluster(tmp_path, name="lab").repository.manifests().values()
    [(host, share)] = manifest.shares.items()
    cluster = SmallCluster(tmp_path, hosts=[host], name="lab")
    objects = cluster.repository.objects
    listed = objects.read_document(FileList, share.files).tables["ks.t"]
    files = unbundled({name: b"".join(map(objects.read_bytes, listed[name])) for name in listed})
    cluster.held[manifest.id] = {host: files}
    return cluster, manifest, files


def test_it_is_added_to_pruned_and_restored(released):
    cluster, old, files = released
    [node] = cluster.nodes.values()
    for name, content in files.items():
        (node.directory / name).write_bytes(content)
    cluster.back_up()
    node.hold(b"new rows")
    new = cluster.back_up()
    assert cluster.prune().objects
    assert cluster.repository.backup_ids() == [new.id, old.id]
    cluster.assert_all_restore()
    assert verify(cluster.repository, old, "bytes").problems == []

    upkeep.unpin(cluster.settings, old.id, copy=False)
    cluster.prune()
    assert cluster.repository.backup_ids() == [new.id]
    cluster.assert_all_restore()
    cluster.assert_no_orphans()


@pytest.mark.skipif(not shutil.which("jq"), reason="The manual's script needs jq")
def test_the_manuals_script_gives_the_components(released, tmp_path):
    cluster, manifest, files = released
    repository = cluster.repository
    manual = (REPOSITORY / "docs/backup-format.md").read_text()
    [script] = re.findall(r"```sh\n(.*?)```", manual, re.S)
    (work := tmp_path / "by hand").mkdir()
    variables = {"PASSPHRASE": "", "ROOT": repository.url, "ID": manifest.id, "TABLE": "ks.t"}
    subprocess.run(
        ["bash", "-c", f'aws() {{ cp "$4" "$5"; }}\n{script}'],
        cwd=work,
        env=os.environ | variables,
        check=True,
        timeout=60,
    )
    assert {path.name: path.read_bytes() for path in work.glob("*/*")} == files

"""A restore fits where it says that it will, and goes on after an interruption."""

from collections import Counter

import pytest

from messina.backup.repository.manifest import FileList
from messina.core.errors import DataError, MessinaError
from messina.health.doctor import restore_checks


def peak(site):
    return max(node.peak for node in site.nodes)


def spoil_the_last_file(site, backup):
    objects = site.repository.objects
    files = objects.read_document(FileList, backup.shares["n2"].files).tables["ks.t"]
    site.repository.store.delete(objects.key(files["me-9-big-Data.db"][0]))


def count_loads(site, fail_at=None):
    """The load with that number fails, after ScyllaDB has taken its rows."""
    loaded, first = Counter(), site.nodes[0]
    real = type(first).load_and_stream

    def load(*arguments, **options):
        loaded.update(p.name for p in first.settings.data_directory.glob("*/*/upload/*Data.db"))
        real(first, *arguments, **options)
        if fail_at and len(loaded) >= fail_at:
            raise MessinaError("Killed")

    first.load_and_stream = load
    return loaded


@pytest.mark.parametrize(("nodes", "replicas"), [(1, 1), (3, 2), (3, 3)])
def test_empty_nodes_need_little_more_than_their_share(make_site, nodes, replicas):
    site = make_site(nodes=nodes, replicas=replicas)
    site.back_up()
    site.cluster.disk_bytes = 1.3 * site.share
    site.restore()
    assert site.is_whole()
    assert peak(site) <= site.cluster.disk_bytes
    assert not list(site.cluster.root.glob("*/staging/**/*.object"))


def test_with_room_nothing_is_compacted(make_site):
    (site := make_site()).back_up()
    site.restore(into="ks.t")
    assert site.is_whole()
    assert max(site.nodes[0].rows.values()) == 3


def test_fewer_nodes_need_room_for_every_copy_that_they_get(make_site):
    (prod := make_site()).back_up()
    source = {"cluster_name": "prod", "repository": prod.settings.backup.repository}
    site = make_site("small", nodes=1, replicas=1, backup_source=source)
    site.cluster.disk_bytes = 2 * site.share
    with pytest.raises(MessinaError, match="bytes free"):
        site.restore(origin="prod")
    site.cluster.disk_bytes = 2.9 * site.share
    site.restore(origin="prod")
    assert site.is_whole()
    assert peak(site) <= site.cluster.disk_bytes


@pytest.mark.parametrize("shares", [2.3, 9], ids=["read through", "kept"])
def test_in_place_every_byte_is_verified_first(make_site, shares):
    (site := make_site()).fill()
    site.back_up()
    site.cluster.disk_bytes = shares * site.share
    result = site.restore()
    assert site.is_whole()
    assert peak(site) <= site.cluster.disk_bytes

    site.statements.clear()
    site.cluster.disk_bytes += site.nodes[0].pinned
    spoil_the_last_file(site, site.repository.manifest(result.fresh_backup))
    with pytest.raises(DataError, match="before changing anything"):
        site.restore()
    assert site.statements == []


def test_in_place_is_refused_if_the_old_files_leave_no_room_and_doctor_says_so(make_site):
    (site := make_site()).fill()
    backup = site.back_up()
    site.cluster.disk_bytes = 1.9 * site.share
    with pytest.raises(MessinaError, match=r"before changing anything.*bytes free.*way back"):
        site.restore()
    assert site.statements == []
    free = {"full": round(0.9 * site.share), "roomy": 2 * site.share}
    full, roomy = restore_checks.of_space(site.settings, backup.id, free)
    assert ("too little to roll back ks.t" in full.problem, roomy.problem) == (True, None)


@pytest.mark.parametrize("is_filled", [False, True])
def test_a_rerun_loads_only_the_rest_in_the_same_space(make_site, is_filled):
    (site := make_site()).back_up()
    if is_filled:
        site.fill()
    site.cluster.disk_bytes = (1.3 + is_filled) * site.share
    first = count_loads(site, fail_at=30)
    with pytest.raises(MessinaError, match="Killed"):
        site.restore()
    second = count_loads(site)
    site.restore()
    assert site.is_whole()
    assert len(first & second) == 1
    assert peak(site) <= site.cluster.disk_bytes


@pytest.mark.parametrize("meanwhile", ["a write", "a truncation", "tombstones are collected"])
def test_a_rerun_starts_again_if_the_table_has_changed(make_site, meanwhile):
    (site := make_site(nodes=1, replicas=1)).back_up()
    count_loads(site, fail_at=30)
    with pytest.raises(MessinaError, match="Killed"):
        site.restore()
    if meanwhile == "a write":
        site.nodes[0].writes = site.nodes[0].rows[10**6] = 1
    elif meanwhile == "a truncation":
        site.execute("TRUNCATE ks.t")
    else:
        site.execute("ALTER TABLE ks.t WITH tombstone_gc = %s", [{"mode": "timeout"}])
    second = count_loads(site)
    site.restore()
    assert site.is_whole()
    assert len(second) == site.SSTABLES

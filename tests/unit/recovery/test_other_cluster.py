"""Restoring from another cluster's repository, which is only read."""

import pytest
from tests.support.repositories import record_restore

from messina.backup import timeline
from messina.backup.repository import drills, erasures, restores
from messina.backup.repository.documents import now
from messina.backup.repository.manifest import FileList
from messina.backup.repository.repository import manifest_key
from messina.config.settings import Settings, parse
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.erasure import Erasure, erased_key
from messina.recovery.drill_elsewhere import drill_elsewhere
from messina.recovery.origin import open_origin

KEYS = {"encryption_key": "the passphrase of prod", "hash_key": "the hash key of prod"}


@pytest.fixture
def prod(make_site):
    site = make_site(nodes=1, replicas=1, backup=KEYS)
    site.backup = site.back_up()
    return site


@pytest.fixture
def staging(make_site, prod):
    def make(name="staging", **changes):
        place = {"cluster_name": "prod", "repository": prod.settings.backup.repository}
        return make_site(name, 1, 1, "lab", backup_source=place | KEYS | changes)

    return make


def everything_in(site):
    store = site.cluster.root.with_name("store")
    return {path: path.stat().st_mtime_ns for path in store.rglob("*")}


def test_it_reads_there_and_writes_here(prod, staging):
    site, before = staging(), everything_in(prod)
    site.has_keyspace = False
    result = site.restore(origin="prod", confirm=None)
    assert site.is_whole()
    assert everything_in(prod) == before
    assert "'lab': '1'" in site.statements[0]
    assert "dc1" not in site.statements[0]
    assert "datacenters here are others" in result.warnings[0]
    assert site.repository.backup_ids() == [result.fresh_backup]
    [record] = restores.into(site.repository, "ks.t")
    assert "--from prod" in record.completing_command("staging")
    # No earlier backup of this cluster leads to the table as it now is.
    [stretch] = timeline.lineage([record], clock.now())
    assert stretch.first == clock.from_datetime(record.resumed_at)


def test_no_call_can_write_there(staging):
    found = open_origin(staging().settings.backup_source, "prod")
    for store in (found.store, found.archive("2026-01").store):
        for call in ("put", "put_if", "delete", "delete_many", "tidy", "thaw", "extend_lock"):
            with pytest.raises(MessinaError, match="only read"):
                getattr(store, call)("key")


def test_its_erasures_apply_under_its_own_hash_key(prod, staging):
    key = prod.repository.hash_key
    erased = erased_key(key, bytes(24), "7", 1, was_found=True)
    erasures.save(prod.repository, Erasure("ks.t", "1", now(), "", "", "", key.id, keys=(erased,)))
    (site := staging()).restore(origin="prod")
    assert site.erased == [1, 0]
    with pytest.raises(MessinaError, match="hash_key in messina_backup_source"):
        staging("other", hash_key=None).restore(origin="prod")


def test_a_backup_that_one_of_its_restores_undid_is_passed_over(prod, staging):
    reached = now()
    undone = prod.back_up()
    moment = now()
    ended = {"reached": reached, "resumed_at": moment, "finished_at": moment}
    record_restore(prod.repository, prod.backup.id, moment, **ended)
    assert prod.repository.backup_ids()[0] == undone.id
    assert staging().restore(origin="prod", until="latest").tables[0].backup == prod.backup.id


def test_a_column_is_dropped_before_the_load_and_comes_back_empty(staging):
    site, columns_at_load = staging(), set()
    node = site.nodes[0]

    def load(*arguments, **options):
        columns_at_load.update(site.table.columns)
        type(node).load_and_stream(node, *arguments, **options)

    node.load_and_stream = load
    for _ in ("first", "over the first"):
        site.restore(origin="prod", without_columns=["v"])
        assert (columns_at_load, {*site.table.columns}) == ({"id"}, {"id", "v"})
    site.restore(origin="prod")
    assert "DROP" not in site.text


def test_a_backup_that_is_pruned_meanwhile_is_named(prod, staging):
    site = staging()

    def load(*arguments, **options):
        prod.repository.store.delete(manifest_key(prod.backup.id))
        prod.repository.delete_folder("objects")
        type(site.nodes[0]).load_and_stream(site.nodes[0], *arguments, **options)

    site.nodes[0].load_and_stream = load
    with pytest.raises(MessinaError, match=f"prod pruned its backup {prod.backup.id}"):
        site.restore(origin="prod")


def test_a_drill_elsewhere_tells_whether_the_backup_loads(prod, staging):
    site = staging()
    [trial] = drill_elsewhere(site.settings, "prod")
    assert (trial.is_restored, site.is_whole(), site.table) == (True, True, None)
    assert drills.latest(site.repository) is None
    objects = prod.repository.objects
    files = objects.read_document(FileList, prod.backup.shares["n0"].files).tables["ks.t"]
    prod.repository.store.delete(objects.key(files["me-3-big-Data.db"][0]))
    [trial] = drill_elsewhere(site.settings, "prod")
    assert (trial.is_restored, "is missing" in trial.detail) == (False, True)


@pytest.mark.parametrize(
    ("source", "asked", "message"),
    [
        ({}, {"origin": "other"}, "no repository of the cluster 'other', but one of 'prod'"),
        ({}, {"origin": ""}, "is empty"),
        ({"cluster_name": "typo"}, {"origin": "typo"}, "There is no repository"),
        ({"encryption_key": "another passphrase"}, {}, "backup_source.encryption_key is not"),
        ({}, {"without_columns": ["id"]}, "in the primary key"),
        ({}, {"without_columns": ["w"]}, "has the column w"),
        ({}, {"origin": None, "without_columns": ["v"]}, "only of a copy"),
        ({}, {"keys": ["id=1"]}, "cannot be restored from another cluster"),
    ],
)
def test_refusals_change_nothing(prod, staging, source, asked, message):
    site, before = staging(**source), everything_in(prod)
    with pytest.raises(MessinaError, match=message):
        site.restore(**{"origin": "prod", **asked})
    assert (site.statements, everything_in(prod)) == ([], before)


def test_the_source_is_checked_like_any_store():
    with pytest.raises(MessinaError, match="backup_source: write s3://BUCKET"):
        parse(Settings, {"backup_source": {"cluster_name": "a", "repository": "b"}}, "It")

import time

import pytest
from tests.support.repositories import (
    KEY,
    TEXT,
    catalog,
    open_repository,
    publish,
    statement,
    table,
)

from messina.backup.repository import restores
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, Span
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName
from messina.recovery.abandon import abandon_restore
from messina.recovery.result import JoinedRestore, RestoreResult
from messina.recovery.table.plan import make_plans
from messina.recovery.table.request import Request

VIEW = statement("view", "by_v")
CDC = {"enabled": "true", "ttl": "600"}
SAVED = table(cdc=CDC, tombstone_gc={"mode": "repair"}, derived=[VIEW])
SCHEMA = [
    statement("keyspace", "ks", "CREATE KEYSPACE ks WITH replication = {};"),
    statement("type", "pair", "CREATE TYPE ks.pair (a int);"),
    statement("table", "other", "CREATE TABLE ks.other (id int);"),
    statement("table", "t", "CREATE TABLE ks.t (id int) WITH ID = 1; ALTER TABLE ks.t DROP old;"),
    statement("grant_permission", "app", "GRANT SELECT ON ks.t TO app;", keyspace=None),
    statement("grant_permission", "app", "GRANT SELECT ON ks.other TO app;", keyspace=None),
]


@pytest.fixture
def repository(tmp_path):
    repository = open_repository(tmp_path)
    publish(repository, "1", catalog(SAVED, statements=SCHEMA))
    return repository


@pytest.fixture
def plan(repository):
    def make(live=None, name="ks.t", dry_run=False, **asked):
        request = Request.parse(name, **{"until": "backup", "confirm": "prod", **asked})
        [made] = make_plans(repository, live or catalog(SAVED), request, dry_run=dry_run)
        return made

    return make


def interrupt(repository, plan, **more):
    record = restores.RestoreRecord(
        id="1",
        backup="1",
        source="ks.t",
        target="ks.t",
        until="backup",
        reached=now(),
        started_at=now(),
        put_back=plan.put_back,
        replaced=plan.definitions.replaced,
        **more,
    )
    restores.save(repository, record)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"confirm": None}, "replaces every row.*recovery_confirm"),
        ({"confirm": "yes"}, "this cluster is 'prod'"),
        ({"confirm": "yes", "dry_run": True}, "this cluster is 'prod'"),
        ({"until": None}, "recovery_until"),
        ({"until": "yesterday"}, "not a point"),
        ({"until": "2020-03-14T09:00:00Z"}, "oldest backup, 1, is from after"),
        ({"until": "2020-03-14T09:00:00Z", "backup": "1"}, "holds writes up to"),
        ({"until": "2020-03-14T09:00:00"}, "no time zone"),
        ({"until": "2999-03-14T09:00:00Z"}, "has not come yet"),
        ({"keys": []}, "one key or more"),
        ({"keys": ""}, "one key or more"),
        ({"keys": [{}]}, "one key or more"),
        ({"keys": "[{"}, "cannot be read"),
        ({"keys": [{"id": None}]}, "id is null"),
        ({"keys": ["id=1"]}, "last time at which they were right"),
        ({"keys": ["id=1"], "into": "ks.u"}, "in place"),
        ({"keys": ["id=1"], "name": "ks.*"}, "one table"),
        ({"mistake_until": "2020-03-14T09:00:00Z"}, "only for keys"),
        ({"name": "other.*"}, "holds a table of other"),
        ({"name": "*.*", "into": "ks"}, "cannot go under another name"),
        ({"backup": "7"}, "no backup '7'"),
        ({"backup": ""}, "no backup ''"),
        ({"name": "ks.u"}, "has: ks.t"),
        ({"name": "ks.by_v"}, "restore its base table"),
        ({"into": "ks.by_v"}, "is a view"),
        ({"into": ""}, "not a table name"),
        ({"name": "ks.t_scylla_cdc_log"}, "CDC log"),
    ],
)
def test_refusals(plan, asked, message):
    with pytest.raises(MessinaError, match=message):
        plan(**asked)


def test_latest_says_that_it_stops_at_the_backup(plan):
    assert plan().warnings == []
    assert "stops at the backup" in plan(until="latest").warnings[0]


def test_a_time_is_refused_for_a_table_without_events(plan):
    with pytest.raises(MessinaError, match="has no archived events"):
        plan(until=now().isoformat())


@pytest.mark.parametrize(
    "keys",
    [
        [{"a": 1, "b": "x y"}, {"a": 2}],
        '[{"a": 1, "b": "x y"}, {"a": 2}]',
        ["a=1", "b=x y", "a=2"],
        "a=1 'b=x y' a=2",
    ],
)
def test_keys_can_be_written_in_several_ways(keys):
    request = Request.parse("ks.t", until="2020-03-14T09:00:00Z", keys=keys)
    assert request.keys == (("a=1", "b=x y"), ("a=2",))


def test_a_keyspace_warns_when_its_tables_reach_different_instants(repository):
    saved = catalog(SAVED, table("u"))
    publish(repository, "2", saved)
    index = EventIndex.read(repository, "ks.t")
    index.cover([Span(start=0, end=clock.now() + 60 * clock.SECOND)])
    index.commit()
    time.sleep(1.1)
    point = now()
    request = Request.parse("ks.*", until=point.isoformat(), confirm="prod")
    live = catalog(*saved.tables.values(), table("newer"))
    planned = RestoreResult.planned(
        make_plans(repository, live, request, dry_run=False), []
    ).as_json()
    reached = [entry["point_reached"] for entry in planned["tables"]]
    assert reached == [point.isoformat(), repository.manifest("2").started_at.isoformat()]
    for warning in ("different instants", "ks.u has no archived events", "left alone: ks.newer"):
        assert warning in " ".join(planned["warnings"])


def test_a_lost_keyspace_gets_no_more_replicas_than_there_are_nodes(repository, plan):
    made = "CREATE KEYSPACE ks WITH replication = {'dc1': '3'} AND durable_writes = true;"
    schema = [statement("keyspace", "ks", made), *SCHEMA[1:]]
    publish(repository, "2", catalog(SAVED, hosts="abc", factor=3, statements=schema, tablets=True))
    smaller = plan(catalog(hosts="xy", factor=0))
    assert smaller.schema.create[0] == (
        'CREATE KEYSPACE "ks" WITH durable_writes = true'
        " AND replication = {'class': 'NetworkTopologyStrategy', 'dc1': '2'}"
    )
    assert "too few nodes" in smaller.warnings[0]
    assert "{'dc1': '3'}" in plan(catalog(hosts="wxyz", factor=0)).schema.create[0]


def test_a_lost_keyspace_names_only_racks_that_the_cluster_has(repository, plan):
    made = "CREATE KEYSPACE ks WITH replication = {'dc1': ['r']} AND durable_writes = true;"
    publish(
        repository,
        "2",
        catalog(SAVED, statements=[statement("keyspace", "ks", made)], tablets=True),
    )
    same = catalog(factor=0)
    elsewhere = {"a": same.nodes["a"].model_copy(update={"rack": "other"})}
    assert "{'dc1': ['r']}" in plan(same).schema.create[0]
    assert (
        plan(same.model_copy(update={"nodes": elsewhere})).schema.create[0].endswith("'dc1': '1'}")
    )


def test_a_table_is_created_without_a_tombstone_mode_that_one_replica_refuses(repository, plan):
    made = "CREATE TABLE ks.t (id int) WITH comment = '' AND tombstone_gc = {'mode': 'repair'};"
    publish(repository, "2", catalog(SAVED, statements=[statement("table", "t", made)]))
    assert plan(catalog()).schema.create == ["""CREATE TABLE "ks"."t" (id int) WITH comment = ''"""]


def test_a_new_table_needs_no_consent_and_gets_neither_cdc_nor_views(plan):
    made = plan(catalog(SAVED, statements=SCHEMA), into="ks.copy", confirm=None, until=None)
    assert made.schema.create == [
        'CREATE TABLE "ks"."copy" (id int)',
        'ALTER TABLE "ks"."copy" DROP old',
    ]
    assert (made.put_back.cdc, made.put_back.derived, made.put_back.optional) == (None, (), ())


def test_a_dropped_keyspace_comes_back_with_types_views_cdc_and_grants(plan):
    made = plan(catalog(factor=0))
    assert [text.split()[1] for text in made.schema.create] == [
        "KEYSPACE",
        "TYPE",
        "TABLE",
        "TABLE",
    ]
    assert (made.put_back.cdc, made.put_back.tombstone_gc) == (CDC, {"mode": "repair"})
    assert [row.name for row in made.put_back.optional] == ["by_v", "GRANT SELECT ON ks.t TO app"]


def test_cdc_comes_from_the_backup_only_for_a_recreated_table(plan):
    assert plan(catalog(table())).put_back.cdc == CDC
    assert plan(catalog(table(ref=SAVED.ref))).put_back.cdc is None


def test_a_rerun_puts_back_what_the_first_attempt_took_off(repository, plan):
    newer = statement("view", "made_after_the_backup")
    live = table(ref=SAVED.ref, cdc=CDC, tombstone_gc={"mode": "immediate"}, derived=[newer])
    first = plan(catalog(live))
    interrupt(repository, first)
    again = plan(catalog(table(ref=SAVED.ref, tombstone_gc={"mode": "disabled"})))
    assert again.put_back == restores.PutBack(
        cdc=CDC, tombstone_gc={"mode": "immediate"}, derived=[newer], optional=[VIEW]
    )


def test_the_completing_command_touches_no_row_once_the_table_was_whole(repository, plan):
    interrupt(repository, plan(), resumed_at=now())
    reruns = plan(backup="1"), plan(), plan(until="latest")
    assert [(made.size, bool(made.filled)) for made in reruns] == [(0, True), (0, True), (4, False)]


@pytest.mark.parametrize(
    ("name", "asked", "rerun"),
    [
        ("ks.t", {"into": 'ks."U"'}, 'ks.t --into ks."U" --backup 1 --until backup'),
        ("ks.*", {}, "ks.* --backup 1 --until backup"),
        ("*.*", {"until": "latest", "accept_inexact": True}, "*.* --until latest --accept-inexact"),
    ],
)
def test_a_rerun_is_for_every_table_that_was_asked_for(plan, name, asked, rerun):
    assert " ".join(plan(name=name, **asked).request.rerun("1")) == rerun


def test_after_an_abandoned_restore_only_a_later_backup_serves(tmp_path, repository, plan):
    interrupt(repository, plan())
    settings = Settings(cluster_name="prod", backup={"repository": str(tmp_path)})
    with pytest.raises(MessinaError, match="--backup 1 --until backup --confirm prod` completes"):
        abandon_restore(settings, TableName("ks", "t"), None)
    abandon_restore(settings, TableName("ks", "t"), "prod")
    assert restores.unfinished(repository) == []
    with pytest.raises(MessinaError, match="No complete backup holds"):
        plan(until="latest")
    publish(repository, "2", catalog(SAVED))
    assert (plan().manifest.id, plan().interrupted) == ("2", None)


def test_the_default_passes_over_backups_without_the_table_or_a_quorum(repository, plan):
    publish(repository, "2", catalog(SAVED))
    publish(
        repository, "3", catalog(SAVED), missing={"b": "Node b is down"}, short_keyspaces=["ks"]
    )
    publish(repository, "4", catalog())
    assert plan().manifest.id == "2"
    with pytest.raises(MessinaError, match="lacks a node"):
        plan(backup="3")
    publish(repository, "5", catalog(SAVED), missing={"b": "Node b is down"})
    assert (plan().manifest.id, plan().warnings[0][:26]) == ("5", "The backup lacks 1 node(s)")


def test_a_backup_of_the_emptied_table_is_used_only_when_named(repository, plan):
    publish(repository, "2", catalog(SAVED), content=b"")
    with pytest.raises(MessinaError, match="empty in the newest backup"):
        plan()
    assert plan(backup="2").size == 0


def test_latest_serves_a_table_that_has_always_been_empty(tmp_path):
    publish(repository := open_repository(tmp_path), "1", catalog(SAVED), content=b"")
    request = Request.parse("ks.t", until="latest", confirm="prod")
    assert make_plans(repository, catalog(SAVED), request, dry_run=False)[0].size == 0


def test_a_backup_of_a_half_restored_table_is_passed_over_by_the_rerun_alone(repository, plan):
    interrupt(repository, plan())
    publish(repository, "2", catalog(SAVED))
    assert plan().manifest.id == "1"
    with pytest.raises(
        MessinaError, match=r"restore ks.t --backup 1 --until backup --confirm prod"
    ):
        plan(until="latest")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": KEY}, "it lacks v"),
        ({"id": KEY, "v": TEXT.model_copy(update={"type": "int"})}, "v has another type"),
        ({"id": KEY, "v": TEXT, "c": KEY}, "c is not in the backup's key"),
    ],
)
def test_a_table_that_could_not_load_the_files_is_refused(plan, columns, message):
    with pytest.raises(MessinaError, match=message):
        plan(catalog(table(columns=columns)))


@pytest.mark.parametrize("hosts", ["abc", "ab", "abd", "x", "vwxyz"])
def test_every_source_node_is_loaded_once_on_any_topology(repository, plan, hosts):
    shares = publish(repository, "2", catalog(SAVED, hosts="abc")).shares
    dealt = plan(catalog(SAVED, hosts=hosts)).file_lists()
    loaded = [blob.hash for blobs in dealt.values() for blob in blobs]
    assert sorted(loaded) == sorted(share.files.hash for share in shares.values())
    assert set(dealt) == set(hosts)


@pytest.mark.parametrize(("hosts", "factor", "repair"), [("a", 3, 0), ("ab", 1, 0), ("ab", 2, 1)])
def test_repair_follows_a_load_onto_several_replicas(plan, hosts, factor, repair):
    assert plan(catalog(SAVED, hosts=hosts, factor=factor)).needs_repair == repair


def test_a_rollback_warns_of_later_writes_that_a_stalled_archive_lacks(
    repository, plan, monkeypatch
):
    index, present = EventIndex.read(repository, "ks.t"), clock.now()
    index.cover([Span(start=0, end=present + 60 * clock.SECOND)])
    index.commit()
    assert plan().all_warnings() == []
    monkeypatch.setattr(clock, "now", lambda: present + 600 * clock.SECOND)
    [warning] = plan().all_warnings()
    assert "not counted or exported" in warning


def test_each_table_comes_from_the_newest_backup_that_can_restore_it(repository, plan):
    saved = catalog(SAVED, table("u"), table("never"))
    failed = dict.fromkeys(("ks.t", "ks.never"), "Its file is damaged")
    publish(repository, "2", saved, failed=failed, short_tables=[*failed], left_out=["ks.cache"])
    with pytest.raises(MessinaError, match=r"2 cannot restore ks.t. Its file is damaged"):
        plan(backup="2")
    request = Request.parse("*.*", until="backup", confirm="prod")
    plans = make_plans(repository, catalog(), request, dry_run=False)
    result = RestoreResult.planned(plans, [])
    assert [(entry.table, entry.backup) for entry in result.tables] == [
        ("ks.t", "1"),
        ("ks.u", "2"),
    ]
    assert result.lacking == {"ks.never": "Backup 2: Its file is damaged"}
    assert result.problem == result.as_lines()[-1] == JoinedRestore("", result.as_lines()).problem
    assert "leave out: ks.cache" in " ".join(result.warnings)
    assert "--backup" not in plans[0].request.rerun("1")


def test_a_rerun_of_a_keyspace_to_latest_leaves_its_finished_tables(repository, plan):
    interrupt(repository, plan(), resumed_at=now())
    [record] = restores.into(repository, "ks.t")
    restores.save(repository, record.model_copy(update={"until": "latest"}))
    assert plan(name="ks.*", until="latest").filled
    assert not plan(until="latest").filled


def test_exclusions_spare_tables_of_a_keyspace_and_a_misspelt_one_is_refused(repository):
    publish(repository, "2", saved := catalog(SAVED, table("tmp_a"), table("tmp_b")))

    def restored(tables):
        request = Request.parse(tables, until="backup", confirm="prod")
        plans = make_plans(repository, saved, request, dry_run=False)
        return [str(plan.request.target) for plan in plans]

    assert restored("ks.*,!ks.tmp_*") == restored("*.*,!*.tmp_?") == ["ks.t"]
    with pytest.raises(MessinaError, match=r"'!ks\.tpm_a' matches no table of backup 2"):
        restored("ks.*,!ks.tpm_a")

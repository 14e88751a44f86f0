"""An edit to history is found, whatever Messina itself does to history before and afterwards."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from tests.support.promoting import END, HASH_KEY, table_of
from tests.support.writes import TABLE, microseconds

from messina import __version__
from messina.backup.repository.repository import Repository
from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.config.settings import load
from messina.core.errors import DataError
from messina.health.exporter import metrics
from messina.health.readings import replicas
from messina.health.verification import records, seal_copies
from messina.pipeline import next_version
from messina.pipeline.history import mending
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.promote.first_seal import seal_if_inherited
from messina.pipeline.promote.retention import prune_journal, remove_expired_versions
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, history, seals

NAME, DAY = TABLE.name, 86400
COLUMNS = {"id": "*int", "v": "int", "f": "float", "at": "timestamp", "note": "text"}
EDIT = "UPDATE ks_history.t SET v = 99 WHERE id = 1 AND v = 2"
EDITED = "versions were edited, added or removed outside Messina"


@pytest.fixture
def pipeline(pipeline):
    pipeline.reset(table_of(**COLUMNS))
    others = {"f": 0.1, "at": 5, "note": "it's"}
    pipeline.promote(*(pipeline.event(s, id=n, v=s, **others) for s in (2, 4, 6) for n in (1, 2)))
    return pipeline


@pytest.mark.parametrize(
    "edit",
    [
        "v = 99",
        "v = NULL",
        "f = 0.10000001",
        "at = at + '1 us'",
        "note = note || ' '",
        """_exact = '{"v": "1"}'""",
        "_deleted = true",
        "_origin = 'undo'",
        "_correlation_id = gen_random_uuid()",
        "_valid_from = _valid_from - interval '1 us'",
        "id = 3 - id, _valid_from = _valid_from - interval '1 s'",
    ],
)
def test_an_edit_to_a_closed_version_is_found_with_its_day(pipeline, edit):
    pipeline.assert_sound()
    pipeline.query(f"UPDATE ks_history.t SET {edit} WHERE id = 1 AND v = 2")
    found = pipeline.failed_checks()["seal"]
    assert found == f"{EDITED}, among those that began on 2023-11-14 (UTC)"


def test_an_edit_that_is_put_back_leaves_it_sound(pipeline):
    pipeline.query(f"{EDIT}; UPDATE ks_history.t SET v = 2 WHERE v = 99")
    pipeline.assert_sound()


def late_event(pipeline):
    pipeline.promote(pipeline.event(1, id=1, v=1), pipeline.event(3, "UPDATE", id=1, note="late"))


def retention(pipeline):
    pipeline.promoter.reach(microseconds(END))
    prune_journal(pipeline.db, NAME, microseconds(END))
    history.configure(pipeline.db, NAME, keep=True, retention=END - 5)
    remove_expired_versions(pipeline.db, NAME)
    assert pipeline.query("SELECT min(v) FROM ks_history.t") == [(4,)]


def new_and_wider_columns(pipeline):
    pipeline.follow(table_of(**COLUMNS | {"v": "bigint", "f": "double", "a": "text", "s": "~int"}))
    pipeline.promote(pipeline.event(9, id=1, a="new"))


def retyped_columns(pipeline):
    retyped = table_of(**COLUMNS | {"v": "varint", "note": "int", "at": "text"})
    next_version.begin(pipeline.db, pipeline.entry, retyped)
    assert pipeline.query("SELECT DISTINCT note_v1 FROM ks_history.t") == [("it's",)]


def purged_column(pipeline):
    with seals.rewriting(pipeline.db, layout.targets(pipeline.shape)[0]):
        pipeline.query("UPDATE ks_history.t SET v = NULL; UPDATE ks.t SET v = NULL")


def moved_tables(pipeline):
    moved = replace(pipeline.entry.table.destination, history=replace(NAME, keyspace="elsewhere"))
    catalog.move_tables(pipeline.db, NAME, moved)


def restart_of_promote(pipeline):
    seal_if_inherited(pipeline.db, NAME)


@pytest.mark.parametrize("is_edited", [False, True], ids=["sound", "edited"])
@pytest.mark.parametrize(
    "change",
    [
        late_event,
        retention,
        new_and_wider_columns,
        retyped_columns,
        purged_column,
        moved_tables,
        restart_of_promote,
    ],
)
def test_messinas_own_changes_neither_break_a_seal_nor_hide_an_edit(pipeline, change, is_edited):
    if is_edited:
        pipeline.query(EDIT)
    change(pipeline)
    assert set(pipeline.failed_checks()) == ({"seal"} if is_edited else set())


def test_retention_does_not_remove_a_version_whose_end_was_moved(pipeline):
    pipeline.query("UPDATE ks_history.t SET _valid_to = _valid_from + '1 us' WHERE v = 4")
    retention(pipeline)
    assert set(pipeline.failed_checks()) == {"no gaps"}


def test_mend_needs_consent_to_an_edit_and_as_of_then_refuses_from_its_day(pipeline):
    pipeline.promote(*(pipeline.event(days * DAY, id=1, v=-days) for days in (2, 4)))
    pipeline.promoter.reach(microseconds(5 * DAY))
    pipeline.query("UPDATE ks_history.t SET note = 'edited' WHERE v = -2")
    with pytest.raises(DataError, match=r"does not match its seal.* 2023-11-16"):
        mending.begin(pipeline.db, NAME, accept_loss=False)
    mending.begin(pipeline.db, NAME, accept_loss=True)
    pipeline.finish_backfill()
    pipeline.promoter.reach(microseconds(6 * DAY))
    pipeline.assert_sound()
    refused = """SELECT history_unknown @> timestamptz '2023-11-15 23:59Z',
        history_unknown @> timestamptz '2023-11-16Z' FROM cdc_metadata.table_list"""
    assert pipeline.query(refused) == [(False, True)]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ("UPDATE cdc_metadata.seals SET total = $1", "its seal was altered"),
        ("DELETE FROM cdc_metadata.seals WHERE total <> $1", "its seal was deleted"),
    ],
)
def test_a_seal_that_was_made_to_fit_stays_wrong(pipeline, change, problem):
    pipeline.query(EDIT)
    with pipeline.db.transaction():
        pipeline.query(change, seals.measure(pipeline.db, pipeline.shape).total())
    late_event(pipeline)
    restart_of_promote(pipeline)
    assert pipeline.failed_checks() == {"seal": problem}


def test_another_key_writes_nothing(pipeline, database):
    pipeline.stage([pipeline.event(9, id=1, v=9)])
    with (
        connect(PostgresSettings(dsn=database.dsn, hash_key="another")) as db,
        pytest.raises(seals.OtherKeyError),
    ):
        Promoter(db, NAME).promote_batch()
    pipeline.promote()
    assert pipeline.query("SELECT v FROM ks.t WHERE id = 1") == [(9,)]
    pipeline.assert_sound()


@pytest.fixture
def repository(config, tmp_path):
    backup = {"cluster_name": "c", "backup": {"repository": str(tmp_path), "hash_key": HASH_KEY}}
    config.write_text(json.dumps(json.loads(config.read_text()) | backup))
    return Repository.open(load(config))


KEPT = ("ks.t", "ks_history.t", 'ks_stage."t$journal"', "cdc_metadata.seals")
KEPT += ("cdc_metadata.sealed_days",)


def go_on_and_back(pipeline, repository):
    """Every table is then as it once was, so PostgreSQL alone cannot tell."""
    seal_copies.update(pipeline.db, repository, NAME)
    for n, table in enumerate(KEPT):
        pipeline.query(f"CREATE TABLE ks.old_{n} AS TABLE {table}")
    pipeline.promote(pipeline.event(DAY, id=1, v=7))
    seal_copies.update(pipeline.db, repository, NAME)
    for n, table in enumerate(KEPT):
        pipeline.query(f"TRUNCATE {table}; INSERT INTO {table} TABLE ks.old_{n}")
    history.adjust_version_count(pipeline.db, NAME, -1)
    pipeline.assert_sound()


def as_if_restarted(repository):
    """The copy is of a server that was started at another time."""
    (path,) = stored(repository, "*.json")
    copy = json.loads(path.read_text())
    copy["server"]["started_at"] = "2001-01-01T00:00:00Z"
    path.write_text(json.dumps(copy))


def stored(repository, pattern):
    return list(Path(repository.url, "seals").glob(pattern))


def verified(messina):
    status, found = messina("verify-history")
    return status, found["verifications"][0]["problems"]


@pytest.mark.parametrize("how", ["put back", "sealed afresh"])
def test_the_copy_tells_a_seal_that_went_back(pipeline, repository, messina, how):
    if how == "put back":
        go_on_and_back(pipeline, repository)
    else:
        seal_copies.update(pipeline.db, repository, NAME)
        pipeline.query(f"{EDIT}; UPDATE cdc_metadata.seals SET basis = 'unsealed'")
        restart_of_promote(pipeline)
    pipeline.promote(pipeline.event(2 * DAY, id=2, v=8))
    for _ in range(2):
        with pytest.raises(DataError, match="does not follow from the one that was copied"):
            seal_copies.update(pipeline.db, repository, NAME)
        as_if_restarted(repository)
    assert verified(messina) == (1, ["seal's copy"])
    mending.begin(pipeline.db, NAME, accept_loss=True)
    seal_copies.update(pipeline.db, repository, NAME)
    assert verified(messina) == (0, [])


def test_a_restore_of_postgresql_breaks_nothing_and_leaves_the_old_copy(
    pipeline, repository, config
):
    def check():
        (found,) = seal_copies.checks(load(config), pipeline.db, NAME)
        return found.ok, (found.detail or "").partition(",")[0]

    go_on_and_back(pipeline, repository)
    as_if_restarted(repository)
    assert check()[0]
    for _ in range(2):
        seal_copies.update(pipeline.db, repository, NAME)
        assert check() == (True, "PostgreSQL was restored")
    assert len(stored(repository, "ks.t/*.json")) == 1


def test_each_verification_is_kept_without_keys_and_shows_in_metrics(
    pipeline, repository, config, messina, monkeypatch
):
    def shown():
        metrics.add_replicas(page := metrics.MetricsPage(), replicas.read(settings, [NAME]), 0)
        found = {family.name: family.samples[0].value for family in page.collect()}
        age = found["messina_history_verification_age_seconds"]
        return 0 < age < 600, found["messina_history_verification_failed"]

    settings = load(config)
    monkeypatch.setenv("MESSINA_OPERATOR", "ann")
    assert shown() == (True, 0)  # though replication began in 1970
    pipeline.query("UPDATE cdc_metadata.migrations SET applied_at = 'epoch'")
    assert shown() == (False, 0)
    assert (verified(messina), shown()) == ((0, []), (True, 0))
    pipeline.query("UPDATE ks_history.t SET note = 'edited'")
    assert (verified(messina), shown()) == ((1, ["seal", "replica agrees"]), (True, 1))

    records.copy_to_repository(pipeline.db, repository)
    assert len(records.read(settings)) == 2
    pipeline.query("TRUNCATE cdc_metadata.verifications")
    kept = records.read(settings)
    assert [record.verdict for record in kept] == ["passed", "failed"]
    assert {(r.kind, r.subject, r.operator, r.version) for r in kept} == {
        ("history", "ks.t", "ann", __version__)
    }

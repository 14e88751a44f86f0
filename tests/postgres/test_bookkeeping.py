"""`cdc_metadata`: the logs, the lists, their retention and its migrations."""

import logging

import pytest
from tests.support.promoting import table_of
from tests.support.writes import TABLE, Write

from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.pipeline.state import diagnostic_log, housekeeping, migrate


def test_a_batch_has_one_row_for_each_step_and_its_errors_join_it(pipeline, database):
    pipeline.query("ALTER TABLE ks.t ADD CHECK (a <> 37)")
    pipeline.promote(Write(1, "insert", cells={"a": 1}))
    same, other = Write(3, "update", cells={"a": 2}), Write(1, "insert", p=2)
    with diagnostic_log.recording(database):
        logging.getLogger("messina.test").info("Too slight to keep")
        refused = Write(1, "insert", p=3, cells={"a": 37})
        pipeline.promote(Write(2, "update", cells={"a": 2}), same, other, refused)
    steps = pipeline.query(
        """SELECT step, rows, seconds > 0, level, message FROM cdc_metadata.event_log
        JOIN cdc_metadata.diagnostic_log USING (batch_id, table_name)"""
    )
    message = "ks.t: 1 set aside in quarantine (CheckViolation); see `messina dlq show 1`"
    assert {step[2:] for step in steps} == {(True, "ERROR", message)}
    assert sorted(step[:2] for step in steps) == [
        ("check", 2),
        ("history", 2),
        ("promote", 4),
        ("replay", 3),
        ("replica", 2),
    ]
    assert pipeline.last_run()[1] == {
        "quarantined": 1,
        "update_ratio": 0.3333,
        "schema_migration": False,
    }
    assert len(pipeline.query("TABLE cdc_metadata.diagnostic_log")) == 1


def test_null_keys_and_malformed_rows_are_filtered_counted_and_kept(pipeline):
    def keyless(second, operation):
        return pipeline.event(second, operation, p=0, c=0) | {"primary_key": {"p": 0, "c": None}}

    good = pipeline.event(1, p=1, c=1)
    odd = [pipeline.event(2, scope="STATIC", p=1)]
    odd.append(pipeline.event(3, p=1, c=1) | {"commit_timestamp": None})
    pipeline.promote(good, keyless(1, "INSERT"), keyless(2, "DELETE"), *odd)
    rows, details = pipeline.last_run()
    assert (rows, details["null_keys"], details["malformed"]) == (5, 2, 2)
    assert pipeline.query("SELECT exception_class FROM cdc_metadata.quarantine ORDER BY 1") == [
        ("MalformedEventError",),
        ("MalformedEventError",),
        ("NullKeyError",),
    ]
    assert (list(pipeline.replica()), pipeline.query("TABLE ks_stage.t")) == ([(1, 1)], [])


def test_a_spike_of_updates_warns_unless_the_schema_migrated(pipeline, caplog):
    def write_all(second):
        caplog.clear()
        pipeline.promote(*(pipeline.event(second, id=n, v=second) for n in range(1200)))
        details = pipeline.last_run()[1]
        return details["update_ratio"], details["schema_migration"], "is usual" in caplog.text

    pipeline.reset(table_of(id="*int", v="int"))
    assert write_all(1) == (0, False, False)
    pipeline.follow(table_of(id="*int", v="int", w="int"))
    assert write_all(2) == (1, True, False)
    assert write_all(3) == (1, False, True)
    write_all(4)
    assert write_all(5) == (1, False, False)  # it has become the usual


def test_the_column_list_follows_the_source(pipeline):
    pipeline.reset(table_of(id="*uuid", at="+timestamp", v="decimal"))
    listed = """SELECT column_name, sql_type, key_position, cardinality(indexes)
        FROM cdc_metadata.column_list WHERE layer = $1 ORDER BY ordinal"""
    assert pipeline.query(listed, "replica") == [
        ("id", "uuid", 1, 1),
        ("at", "timestamptz", 2, 1),
        ("v", "numeric", None, 0),
        ("_exact", "jsonb", None, 0),
        ("_variant", "bytea", None, 1),
    ]
    assert pipeline.query(listed, "stage")[-2:] == [
        ("primary_key_at", "bigint", 2, 0),
        ("after_v", "text", None, 0),
    ]
    assert pipeline.query(listed, "history")[5][0] == "_valid_from"


def test_each_record_has_its_retention_and_open_entries_stay(pipeline):
    pipeline.query("""
        INSERT INTO cdc_metadata.event_log
        SELECT n, 'ks.t', 'promote', now() - n * interval '1 day', 0, 0
        FROM generate_series(0, 5) n;
        INSERT INTO cdc_metadata.diagnostic_log (logged_at, level, host, logger, message)
        SELECT logged_at, '', '', '', '' FROM cdc_metadata.event_log;
        INSERT INTO cdc_metadata.quarantine
            (table_name, queue, fingerprint, exception_class, error, first_failed_at, resolved_at)
        SELECT 'ks.t', '', batch_id, '', '', '2000-01-01', CASE WHEN batch_id < 5 THEN logged_at END
        FROM cdc_metadata.event_log""")
    keep = {"event_log": "12h", "diagnostic_log": "36h", "quarantine": "60h"}
    settings = Settings.model_validate({"bookkeeping": {f"{t}_retention": keep[t] for t in keep}})

    def left():
        assert not housekeeping.purge(pipeline.db, settings)
        return [len(pipeline.query(f"TABLE cdc_metadata.{t}")) for t in (*keep, "table_list")]

    assert left() == [1, 2, 4, 1]
    pipeline.query("DROP SCHEMA ks, ks_history, ks_stage CASCADE")
    assert left() == [1, 2, 0, 0]


def test_migrations_apply_in_turn_and_a_newer_schema_is_refused(pipeline, monkeypatch):
    pipeline.promote(Write(1, "insert"))
    scripts = migrate._scripts()
    with monkeypatch.context() as newer:
        newer.setattr(migrate, "_scripts", lambda: [*scripts, "CREATE TABLE cdc_metadata.next ()"])
        with pytest.raises(MessinaError, match="not set up for this version"):
            migrate.require_current(pipeline.db)
        for _ in range(2):
            migrate.migrate(pipeline.db)
        assert (pipeline.query("TABLE cdc_metadata.next"), pipeline.entry.table) == ([], TABLE)
    with pytest.raises(MessinaError, match="written by a newer Messina"):
        migrate.migrate(pipeline.db)

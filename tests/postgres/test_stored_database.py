"""A database of every release is migrated, and promoted into."""

from decimal import Decimal

import psycopg
import pytest
from tests.formats import sample
from tests.support.promoting import HASH_KEY
from tests.support.writes import microseconds

from messina.clients.postgres.connection import connect, value
from messina.model import clock
from messina.model.erasure import Register
from messina.model.hash_key import HashKey
from messina.model.row_keys import partition_prefix, token_of
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.promote.first_seal import seal_if_inherited
from messina.pipeline.schema import indexes
from messina.pipeline.state import erasures, evidence, migrate


def load(folder, database, change):
    with connect(database) as db:  # of its own, since a dump changes the session's settings
        db.execute("DROP SCHEMA ks, ks_history, ks_stage, cdc_metadata CASCADE")
        db.execute((folder / "postgres.sql").read_text() + change)


def load_and_migrate(folder, database, pipeline, change=""):
    load(folder, database, change)
    migrate.migrate(pipeline.db)
    pipeline.shape = pipeline.entry.table
    pipeline.promoter = Promoter(pipeline.db, pipeline.shape.name)
    seal_if_inherited(pipeline.db, pipeline.shape.name)


@pytest.mark.parametrize("folder", sample.FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_database_goes_on(folder, database, pipeline):
    load_and_migrate(folder, database, pipeline)
    now = (clock.now() - microseconds(0)) // clock.SECOND
    pipeline.promote(pipeline.event(now, "UPDATE", p=1, c=1, amount="12"))

    pipeline.assert_sound()
    assert pipeline.query("SELECT p, c, amount, note, tags FROM ks.t ORDER BY c") == [
        (1, 1, 12, "é", None),
        (1, 2, -3, None, ["a", "b"]),
    ]
    assert pipeline.query("SELECT p, owner FROM ks.t_static") == [(1, "desk")]
    amounts = "SELECT p, c, array_agg(amount ORDER BY _valid_from) FROM ks_history.t GROUP BY p, c"
    assert sorted(pipeline.query(amounts)) == [
        (1, 1, [Decimal("10.50"), Decimal("11.25"), 12]),
        (1, 2, [-3, -3]),
        (2, 1, [7, None]),
    ]


def test_the_migration_reads_no_large_table_while_it_holds_its_locks(database, pipeline):
    many = """;INSERT INTO ks_history.t (p, c, _valid_from, _deleted, _origin)
        SELECT n, 1, to_timestamp(n), false, 'backfill' FROM generate_series(10, 30000) AS n;
        INSERT INTO ks_stage."t$journal" (row_key, ts) SELECT int4send(n), n
        FROM generate_series(10, 30000) AS n;
        ANALYZE ks_history.t, ks_stage."t$journal\""""
    load(sample.FOLDERS[0], database, many)
    with connect(database) as db, db.transaction():
        migrate.migrate(db)
        read = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_xact_user_tables"
        assert value(db, read) < 3000
    for _ in range(2):
        indexes.index_journals(pipeline.db, pipeline.entry.table)
    by_time = "SELECT tablename FROM pg_indexes WHERE indexdef ~ 'brin' ORDER BY 1"
    assert pipeline.query(by_time) == [("t$journal",), ("t_static$journal",)]


def test_the_latest_reconciliations_become_evidence(database, pipeline):
    runs = """;DELETE FROM cdc_metadata.reconciliation_checkpoints;
        INSERT INTO cdc_metadata.reconciliation_checkpoints (
            table_name, source_table, last_reconciled_key, status, discrepancies_found, holder,
            reconciliation_started_at, reconciliation_completed_at
        ) SELECT *, 'process 7 on desk', cdc_metadata.local_now(), cdc_metadata.local_now() FROM (
            VALUES ('ks.T', 'ks.T', '{"p": 1001}', 'completed', 2),
                ('ks.t shard 1/2', 'ks.t', '', 'completed', 0)
        ) AS made"""
    load_and_migrate(sample.FOLDERS[0], database, pipeline, runs)
    kept = evidence.since(pipeline.db, clock.as_datetime(clock.ago(60)))
    assert {(e.subject, e.details["scope"], e.result, e.host) for e in kept} == {
        ('ks."T"', None, "differs", "desk"),
        ("ks.t", "shard 1/2", "equal", "desk"),
    }


def test_a_row_that_was_dated_in_the_far_future_can_be_corrected(database, pipeline):
    absurd = """;UPDATE ks_stage."t$journal" SET ts = ts + 1e15 WHERE primary_key_c = 2;
        UPDATE ks_history.t SET _valid_from = _valid_from + interval '30 years',
            _valid_to = _valid_to + interval '30 years' WHERE c = 2"""
    load_and_migrate(sample.FOLDERS[0], database, pipeline, absurd)
    assert set(pipeline.rechecks()) == {(1, 2)}
    now = (clock.now() - microseconds(0)) // clock.SECOND
    pipeline.promote(pipeline.event(now, p=1, c=2, amount="5"), origin="repair")
    pipeline.assert_sound()
    assert pipeline.query("SELECT amount FROM ks_history.t WHERE c = 2") == [(5,)]
    assert pipeline.query("SELECT amount FROM ks.t WHERE c = 2") == [(5,)]


def test_an_erasure_of_the_first_release_still_holds_under_keyed_hashes(database, pipeline):
    prefix = partition_prefix([(9).to_bytes(4, "big")])
    unkeyed = f""";INSERT INTO cdc_metadata.erasures VALUES (
        'ks.t', '\\x{prefix.hex()}', 20, sha256('\\x{prefix.hex()}'), sha256('[9]'), {clock.now()}
    )"""
    load_and_migrate(sample.FOLDERS[0], database, pipeline, unkeyed)
    now = (clock.now() - microseconds(0)) // clock.SECOND
    pipeline.promote(*(pipeline.event(now - 9, p=p, c=1, amount="1") for p in (8, 9)))
    assert pipeline.query("SELECT p FROM ks.t WHERE p > 7") == [(8,)]
    register = Register(erasures.read(pipeline.db), HashKey(HASH_KEY))
    assert list(register.by_token) == [token_of(prefix)]
    assert register.covers(prefix + b"row", None, microseconds(now - 9))


def as_of(pipeline, instant, table="t"):
    return pipeline.query(f"SELECT amount FROM ks_history.{table}_as_of({instant}) ORDER BY 1")


LAST_INSTANT = "(SELECT watermark - interval '1 us' FROM cdc_metadata.table_list)"


def test_a_stored_history_answers_only_since_it_began_and_is_sealed(database, pipeline):
    load_and_migrate(sample.FOLDERS[0], database, pipeline)
    assert as_of(pipeline, LAST_INSTANT) == [(-3,), (Decimal("11.25"),)]
    with pytest.raises(psycopg.errors.RaiseException, match="before its first backfill ended"):
        as_of(pipeline, f"{LAST_INSTANT} - interval '1 day'")
    with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
        pipeline.query("""SELECT
            FROM generate_series(timestamptz '2001-01-01Z', '2001-01-02Z', '1 day') at
            JOIN LATERAL ks_history.t_static_as_of(at) ON p = 1""")
    pipeline.query("UPDATE ks_history.t SET amount = 1 WHERE amount = 10.50")
    assert set(pipeline.failed_checks()) == {"seal"}


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ("UPDATE cdc_metadata.backfill_ranges SET next_token = 0", "first backfill has not ended"),
        (
            """UPDATE cdc_metadata.backfill_ranges SET resync_at = 1;
            UPDATE cdc_metadata.tables SET resync_reason = 'CDC was off',
                resync_requested_at = cdc_metadata.to_timestamptz(watermark)""",
            "gap: CDC was off",
        ),
    ],
)
def test_what_a_stored_history_does_not_know_is_refused(database, pipeline, change, why):
    load_and_migrate(sample.FOLDERS[0], database, pipeline, f";{change}")
    with pytest.raises(psycopg.errors.RaiseException, match=why):
        as_of(pipeline, LAST_INSTANT)


def test_a_stored_history_from_an_older_key_ends(database, pipeline):
    kept = """;CREATE TABLE ks_history."t'v1" AS TABLE ks_history.t;
        UPDATE ks_history."t'v1" SET _valid_to = '2099-01-01Z' WHERE _valid_to IS NULL;
        CREATE FUNCTION ks_history."t'v1_as_of"(timestamptz) RETURNS SETOF ks_history."t'v1"
        LANGUAGE sql AS $$TABLE ks_history."t'v1"$$;
        UPDATE cdc_metadata.tables
        SET kept_tables = ARRAY['"ks"."t''v1"', '"ks_history"."t''v1"']"""
    load_and_migrate(sample.FOLDERS[0], database, pipeline, kept)
    asked = """SELECT count(*) FROM ks_history."t'v1_as_of"($1)"""
    assert pipeline.query(asked, "2098-01-01Z") == [(2,)]
    for instant in ("2001-01-01Z", "2099-01-01Z"):
        with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
            pipeline.query(asked, instant)

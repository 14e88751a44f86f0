"""`KS.T_changes`, and the manual's dbt model on it."""

import json
import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from threading import Event as Flag

import jinja2
import pytest
from benchmarks.history import peers
from psycopg.conninfo import conninfo_to_dict
from tests.support.lab import REPOSITORY
from tests.support.promoting import END, Pipeline, table_of
from tests.support.readers import estate_on, reader
from tests.support.writes import TABLE, Write, microseconds, random_write

from messina.clients.postgres.connection import connect, value
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.model import key_text
from messina.pipeline import next_version
from messina.pipeline.history.erasure import erasing
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.state import housekeeping, run_lock

(MODEL,) = re.findall(
    r"^```sql\n(\{\{ config.*?)^```", (REPOSITORY / "docs/reading.md").read_text(), re.M | re.S
)
COLUMNS = {"user_id": "*bigint", "asset_id": "*text", "seq": "+bigint"}
PLACE = TableSettings.model_validate({"name": "ks.t", "replica_table": "trading.balance_ledger"})
LEDGER = replace(
    table_of(**COLUMNS, avail="decimal", frozen="decimal"), chosen_destination=PLACE.destination
)


def cursor_of(pipeline):
    return value(pipeline.db, "SELECT _cursor FROM ks.t_changes(NULL)")


def listed(pipeline, cursor):
    return sorted(pipeline.query("SELECT p, c FROM ks.t_changes($1)", cursor))


def let_days_pass(pipeline):
    brief = {"tables": [{"name": "ks.t"}], "bookkeeping": {"changes_retention": "0.001s"}}
    pipeline.query("SELECT pg_sleep(0.01)")
    while housekeeping.purge(pipeline.db, Settings.model_validate(brief)):
        pass


def erase(pipeline, *words):
    with erasing(pipeline.db, TABLE.name) as eraser:
        eraser.erase_key(key_text.parse(pipeline.shape, words))


class Imitation:
    """Runs the model as dbt does."""

    def __init__(self, estate, _):
        self._estate = estate

    def run(self):
        this, config = "analytics.balances", {}
        with self._estate.log_in() as db, db.transaction():
            exists = db.execute("SELECT to_regclass(%s)", [this]).fetchone()[0]
            select = jinja2.Template(MODEL).render(
                this=this, is_incremental=lambda: exists, config=lambda **c: config.update(c) or ""
            )
            keys = ", ".join(config["unique_key"])
            db.execute(
                f"""CREATE TEMP TABLE fresh AS {select};
                DELETE FROM {this} WHERE ({keys}) IN (SELECT {keys} FROM fresh);
                INSERT INTO {this} TABLE fresh"""
                if exists
                else f"CREATE TABLE {this} AS {select}"
            )
            db.execute(jinja2.Template(config["post_hook"]).render(this=this))


class Dbt:
    def __init__(self, estate, folder):
        self._folder, self._programs = folder, peers.install("dbt")
        login = conninfo_to_dict(estate.dsn("analyst"))
        self._password = login["password"]
        login |= {"type": "postgres", "port": int(login["port"]), "schema": "analytics"}
        login["password"] = "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
        (folder / "models").mkdir()
        (folder / "models/balances.sql").write_text(MODEL)
        (folder / "dbt_project.yml").write_text(json.dumps({"name": "books", "profile": "books"}))
        profiles = {"books": {"target": "test", "outputs": {"test": login}}}
        (folder / "profiles.yml").write_text(json.dumps(profiles))

    def run(self):
        done = subprocess.run(
            [self._programs / "dbt", "run"],
            cwd=self._folder,
            env=os.environ | peers.SILENT | {"DBT_ENV_SECRET_PASSWORD": self._password},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("kind", [Imitation, pytest.param(Dbt, marks=pytest.mark.long)])
def test_the_manuals_model_stays_exact_and_writes_only_what_changed(server, tmp_path, kind):
    def entry(second, user, operation="INSERT", **cells):
        return pipeline.event(second, operation, user_id=user, asset_id="BTC", seq=1, **cells)

    def written_by_a_run():
        rows = "SELECT user_id, xmin::text FROM analytics.balances"
        before = set(estate.ask(rows))
        model.run()
        found = estate.ask("SELECT user_id, total FROM analytics.balances")
        assert sorted(found) == sorted(totals.items())
        return {user for user, _ in set(estate.ask(rows)) - before}

    with estate_on(server) as estate, connect(estate.settings) as db:
        (pipeline := Pipeline(db)).reset(LEDGER)
        estate.declare(reader("ks.t", schema="analytics"))
        model, totals = kind(estate, tmp_path), dict.fromkeys(range(10), 11)
        pipeline.promote(*(entry(10, user, avail="10", frozen="1") for user in totals))
        model.run()

        pipeline.promote(entry(50, 0, "UPDATE", avail="20"), entry(50, 1, "DELETE"))
        pipeline.promote(entry(50, 2, avail="10", frozen="1"))  # which changes nothing
        del totals[1]
        totals[0] = 21
        assert written_by_a_run() == {0}

        pipeline.promote(entry(20, 3, "UPDATE", frozen="5"), entry(2, 10, avail="1", frozen="1"))
        pipeline.promote(entry(30, 4, avail="4", frozen="4"), origin="repair")
        totals |= {3: 15, 10: 2, 4: 8}
        assert written_by_a_run() == {3, 10, 4}

        pipeline.promote(entry(51, 5, "UPDATE", avail="0"), entry(51, 6, "UPDATE", avail="0"))
        erase(pipeline, "user_id=5", "asset_id=BTC")
        del totals[5]
        totals[6] = 1
        assert written_by_a_run() == {6}

        pipeline.promote(entry(52, 7, "DELETE"), entry(52, 8, "UPDATE", avail="0"))
        let_days_pass(pipeline)
        del totals[7]
        totals[8] = 1
        assert written_by_a_run() == set(totals)
        assert written_by_a_run() == set()


def test_a_batch_that_began_first_and_commits_last_is_not_missed(pipeline, database):
    """A trigger holds one writer after it has written the replica."""
    pipeline.promote(Write(1, "insert", p=7))
    pipeline.query("""
        CREATE FUNCTION ks.hold() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE TRIGGER hold AFTER INSERT ON ks_history.t
        FOR EACH ROW WHEN (NEW.p = 1) EXECUTE FUNCTION ks.hold();
        SELECT pg_advisory_lock(1)""")
    pipeline.stage([Write(2, "insert", p=1)])
    with connect(database) as db, ThreadPoolExecutor(1) as thread:
        slow = thread.submit(Promoter(db, TABLE.name).promote_batch)
        try:
            for _ in attempts(30, interval=0.02):
                if pipeline.query("SELECT FROM pg_locks WHERE NOT granted"):
                    break
            pipeline.promote(Write(3, "insert", p=3))
            assert listed(pipeline, None) == [(3, 1), (7, 1)]
            cursor = cursor_of(pipeline)
        finally:
            pipeline.query("SELECT pg_advisory_unlock(1)")
        slow.result()
    assert listed(pipeline, cursor) == [(1, 1)]


def test_a_follower_of_several_writers_ends_with_the_replica(pipeline, database):
    rng, stop, copy, cursors = random.Random(1), Flag(), {}, [None]
    writes = [replace(random_write(rng), p=rng.randrange(30)) for _ in range(240)]

    def write():
        with connect(database) as db:
            promoter = Promoter(db, TABLE.name)
            while not stop.wait(0.005):
                with suppress(run_lock.TableBusyError):
                    promoter.promote_batch(limit=6)

    def follow():
        changes = """SELECT _cursor, t.p IS NULL, p, c, a, b, s
            FROM ks.t_changes($1) LEFT JOIN ks.t USING (p, c)"""
        for cursor, is_gone, p, c, *cells in pipeline.query(changes, cursors[-1]):
            copy[p, c] = None if is_gone else tuple(cells)
            cursors.append(cursor)

    pipeline.stage(writes)
    with ThreadPoolExecutor(3) as threads:
        running = [threads.submit(write) for _ in range(3)]
        try:
            for _ in attempts(120, interval=0.01):
                follow()
                if not pipeline.query("SELECT FROM ks_stage.t"):
                    break
        finally:
            stop.set()
        for writer in running:
            writer.result()
    pipeline.promoter.reach(microseconds(END))
    follow()
    assert len(set(cursors)) > 5
    pipeline.assert_equals_model(writes)
    assert {key: row for key, row in copy.items() if row} == pipeline.replica()


def test_a_recent_cursor_reads_neither_the_replica_nor_older_keys(pipeline, database):
    pipeline.promote(Write(1, "insert", p=1))
    pipeline.query("""INSERT INTO ks.t SELECT generate_series(10, 20000), 1;
        INSERT INTO ks_stage."t$changes" SELECT -p / 100, p, c FROM ks.t WHERE p > 100;
        ANALYZE ks.t, ks_stage."t$changes\"""")
    cursor = cursor_of(pipeline)
    pipeline.promote(Write(2, "insert", p=2))
    with connect(database) as db, db.transaction():
        assert db.execute("SELECT p FROM ks.t_changes($1)", [cursor]).fetchall() == [(2,)]
        read = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_xact_user_tables"
        assert value(db, read) < 50


def test_old_keys_are_removed_and_a_cursor_that_had_them_all_stays_good(pipeline):
    pipeline.promote(Write(1, "insert", p=1), Write(1, "insert", p=2))
    cursor = cursor_of(pipeline)
    let_days_pass(pipeline)
    assert pipeline.query('TABLE ks_stage."t$changes"') == []
    assert pipeline.query("TABLE cdc_metadata.changing_batches") == []
    pipeline.promote(Write(2, "delete", p=2))
    assert listed(pipeline, cursor) == [(2, 1)]


def test_a_first_load_lists_no_keys_and_gives_every_row(pipeline):
    pipeline.query("""UPDATE cdc_metadata.tables SET known_from = NULL;
        UPDATE cdc_metadata.backfill_ranges SET next_token = first_token""")
    pipeline.promote(Write(1, "insert", p=1), origin="backfill")
    cursor = cursor_of(pipeline)
    pipeline.promote(Write(1, "insert", p=2), origin="backfill")
    assert pipeline.query('TABLE ks_stage."t$changes"') == []
    assert listed(pipeline, cursor) == [(1, 1), (2, 1)]


def purge(pipeline):
    with erasing(pipeline.db, TABLE.name) as eraser:
        eraser.purge_column("v")


@pytest.mark.parametrize(
    "change",
    [
        purge,
        lambda pipeline: pipeline.follow(table_of(p="*int", c="+int", v="double")),
        lambda pipeline: next_version.begin(
            pipeline.db, pipeline.entry, table_of(p="*int", c="+int", v="text")
        ),
    ],
    ids=["purged", "widened", "retyped"],
)
def test_a_change_to_a_whole_column_gives_every_row(pipeline, change):
    pipeline.reset(table_of(p="*int", c="+int", v="float"))
    pipeline.promote(pipeline.event(1, p=1, c=1, v=0.1))
    cursor = cursor_of(pipeline)
    change(pipeline)
    assert listed(pipeline, cursor) == [(1, 1)]


def test_static_rows_and_awkward_keys_are_listed(pipeline):
    shape = {"listed": "*decimal", "_cursor": "+int", "entry": "+text", "changed_at": "~int"}
    pipeline.reset(table_of(**shape))
    cursor = value(pipeline.db, "SELECT now()")
    pipeline.promote(
        *(pipeline.event(1, listed=p, _cursor=5, entry="e") for p in ("1.0", "1.00")),
        pipeline.event(1, "UPDATE", "STATIC", listed="2", changed_at=1),
    )
    keys = "SELECT listed::text, _cursor, __cursor > $1 FROM ks.t_changes($1) ORDER BY 1"
    assert pipeline.query(keys, cursor) == [("1.0", 5, True), ("1.00", 5, True)]
    assert pipeline.query("SELECT listed FROM ks.t_static_changes($1)", cursor) == [(2,)]


def test_a_view_on_the_function_stops_a_change_of_key(pipeline):
    pipeline.query("CREATE VIEW ks.mine AS SELECT * FROM ks.t_changes(now())")
    with pytest.raises(MessinaError, match=r"view ks.mine depends on function ks.t_changes"):
        next_version.begin(pipeline.db, pipeline.entry, table_of(name="*text", v="int"))
    assert pipeline.entry.topic_version == 1

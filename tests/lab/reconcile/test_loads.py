"""Tables with `capture: compare`, through the real scan and promote services."""

import json
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone

import pytest
import yaml
from tests.support.comparing import counts, running, until
from tests.support.random_tables import RandomTable

from messina.clients.scylla.cdc import read_cdc_options
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.pages import PageSession
from messina.clients.scylla.rows import range_statement, token_values
from messina.config.settings import load
from messina.model.row_keys import MAX_TOKEN, MIN_TOKEN
from messina.pipeline import evolution
from messina.pipeline.compare import extraction
from messina.pipeline.compare.hashing import Hasher
from messina.pipeline.compare.kernel import CompiledHasher
from messina.pipeline.compare.mirror import of_replica
from messina.pipeline.compare.native import library
from messina.pipeline.state import migrate
from messina.provision.tables import replicated

LAYOUTS = {
    "a_partition_a_day": "(at date, id int, v int, PRIMARY KEY (at, id))",
    "clustered_by_time": "(at timestamp, id int, v int, PRIMARY KEY (id, at))",
    "any_column": "(at timestamp, id int PRIMARY KEY, v int)",
}


def ago(days):
    today = datetime.now(timezone.utc).replace(hour=0, minute=0, second=0, microsecond=0)
    return today - timedelta(days)


class Loads:
    def __init__(self, tables, config):
        self.tables, self.config = tables, config

    def declare(self, *entries, rate=50_000):
        lab = self.tables.lab
        values = yaml.safe_load(lab.config.read_text()) | {
            "postgres": {"dsn": self.tables.dsn},
            "backfill": {"max_rows_per_second": rate},
            "tables": [{"capture": "compare", **entry} for entry in entries],
        }
        self.config.write_text(yaml.safe_dump(values))
        return replicated.ensure(load(self.config), "messina_sink", print, check=False)

    def service(self, name):
        return running(self.tables.lab, name, "--config", self.config)

    @contextmanager
    def services(self):
        with self.service("scan"), self.service("promote"):
            yield

    def run(self, *words):
        done = self.tables.lab.messina(*words, "--config", self.config, "--json", check=False)
        return done.returncode, json.loads(done.stdout)

    def load(self, name, *options):
        status, found = self.run("load", name, "--timeout", "90s", *options)
        return status, found["tables"][0]["blocked"] if "tables" in found else found

    def days(self, name):
        days = "SELECT day, loaded_at FROM cdc_metadata.load_days WHERE table_name = %s"
        return dict(self.tables.sql(days, name))


@pytest.fixture
def loads(tables, tmp_path):
    return Loads(tables, tmp_path / "messina.yml")


def history_of(name):
    return name.replace(".", "_history.")


def test_a_small_table_is_compared_whole_and_its_counts_are_guarded(tables, loads):
    name = tables.new_source("(id int PRIMARY KEY, v int)")
    tables.insert(name, "id, v", [(n, 0) for n in range(40)])
    flows = loads.declare({"name": name}).flows
    assert flows == []
    assert loads.declare({"name": name})[0].as_result()["changed"] is False
    versions = f"SELECT id, v, _deleted, _origin FROM {history_of(name)} WHERE id IN (1, 2, 3, 40)"
    with loads.services():
        assert loads.load(name) == (0, None)
        tables.insert(name, "id, v", [(1, 7), (3, 0), (40, 0)])
        tables.cql.execute(f"DELETE FROM {name} WHERE id = 2")
        tables.cql.execute(f"ALTER TABLE {name} ADD later text")
        assert loads.load(name) == (0, None)
        expected = [(1, 0, False), (1, 7, False), (2, 0, False), (2, None, True)]
        expected = [(*v, "compare") for v in [*expected, (3, 0, False), (40, 0, False)]]
        assert tables.sql(f"{versions} ORDER BY id, _valid_from") == expected
        assert loads.run("resync", name)[0] == loads.run("doctor", name, "--deep")[0] == 0
        assert tables.sql(f"{versions} ORDER BY id, _valid_from") == expected

        tables.insert(name, "id, v", [(n, 0) for n in range(100, 300)])
        assert "has grown from 40 rows to 240" in loads.load(name)[1]
        tables.cql.execute(f"TRUNCATE {name}")
        status, refusal = loads.load(name)
        assert (status, tables.sql(f"SELECT count(*) FROM {name}")) == (1, [(40,)])
        assert "is empty, and the replica has 40 rows" in refusal
        assert loads.run("reconcile", name)[0] == 3
        assert loads.load(name, "--accept-counts") == (0, None)
        assert tables.sql(f"SELECT count(*) FROM {name}") == [(0,)]
    settings = load(loads.config)
    with Cql(settings.scylla) as cql:
        assert read_cdc_options(cql, settings.tables[0].name) is None


def test_a_load_comes_by_itself_and_follows_a_ttl_that_is_renewed(tables, loads):
    name = tables.new_source("(id int PRIMARY KEY, v int)")
    tables.cql.execute(f"INSERT INTO {name} (id, v) VALUES (1, 1) USING TTL 3600")
    loads.declare({"name": name, "compare_interval": "1s"})
    with loads.services():
        until(lambda: tables.sql(f"SELECT id FROM {name}"))
        tables.insert(name, "id, v", [(1, 1), (2, 2)])
        until(lambda: tables.sql(f"SELECT id FROM {name} WHERE id = 2"))
    assert not tables.sql(f'TABLE {tables.cql.keyspace}_stage."{name.split(".")[1]}$expiries"')


def test_days_lookback_gaps_and_deletes_in_each_layout(tables, loads):
    names = {layout: tables.new_source(definition) for layout, definition in LAYOUTS.items()}
    rows = [(ago(day), 10 * day + n, 0) for day in range(-1, 9) for n in range(3)]
    window = {"window_column": "at", "first_load_date": ago(7).date(), "lookback_days": 2}
    for name in names.values():
        tables.insert(name, "at, id, v", rows)
    loads.declare(*({"name": name, **window} for name in names.values()))
    expected = {key: v for _, key, v in rows if 0 <= key < 80}

    def held():
        assert loads.run("wait")[0] == 0
        return [dict(tables.sql(f"SELECT id, v FROM {name}")) for name in names.values()]

    with loads.services():
        assert held() == [expected] * 3
        for layout, name in names.items():
            tables.insert(name, "at, id, v", [(ago(day), 10 * day, 1) for day in (1, 4, 5)])
            delete = f"DELETE FROM {name} WHERE id = ?" + (
                " AND at = ?" if layout != "any_column" else ""
            )
            for day in (2, 5):
                values = [10 * day + 1, ago(day)][: delete.count("?")]
                tables.cql.execute(tables.cql.prepare(delete), values)
        tables.sql("DELETE FROM cdc_metadata.load_days WHERE day = %s", ago(4).date())
        del expected[21]
        expected |= {10: 1, 40: 1}
        assert held() == [expected] * 3

        # What changed before the lookback is for reconciliation to find.
        time.sleep(load(loads.config).capture.confidence_window)  # a newer row counts as in flight
        status, found = loads.run("reconcile", "--repair")
        assert (status, [counts(r)[1:] for r in found["tables"]]) == (0, [[0, 1, 1]] * 3)
        del expected[51]
        tables.insert(names["any_column"], "at, id, v", [(ago(6), 12, 5)])  # to a closed day
        assert held() == [expected | {50: 1}] * 2 + [expected | {50: 1, 12: 5}]

        # A day that is empty because its rows have moved on has lost nothing.
        tables.insert(names["any_column"], "at, id, v", [(ago(0), 20, 6), (ago(0), 22, 6)])
        assert held()[2] == expected | {50: 1, 12: 5, 20: 6, 22: 6}


@pytest.mark.parametrize("layout", ["a_partition_a_day", "any_column"])
def test_a_load_killed_on_day_15_keeps_the_first_14(tables, loads, layout):
    name = tables.new_source(LAYOUTS[layout])
    rows = [(ago(day), 100 * day + n, n) for day in range(30) for n in range(20)]
    tables.insert(name, "at, id, v", rows)
    loads.declare({"name": name, "window_column": "at", "first_load_date": ago(29).date()})
    fifteenth = "INSERT INTO cdc_metadata.load_days VALUES (%s, %s, 0, 0, now())"
    waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND locktype = 'transactionid'"
    with tables.db.transaction(force_rollback=True):
        tables.sql(fifteenth, name, ago(15).date())  # holds the load up just there
        with loads.service("scan"):
            ((backend,),) = until(lambda: tables.sql(waiting))
        tables.sql("SELECT pg_terminate_backend(%s, 10000)", backend)
    kept = loads.days(name)
    assert sorted(kept) == [ago(day).date() for day in range(29, 15, -1)]

    with loads.services():
        assert loads.load(name) == (0, None)
    assert loads.days(name).items() >= kept.items()
    assert len(loads.days(name)) == 30
    for table in (name, history_of(name)):
        assert tables.sql(f"SELECT id, v FROM {table} ORDER BY id") == [row[1:] for row in rows]


def test_random_tables_arrive_whole_and_the_kernel_equals_its_twin(tables, loads):
    models = {}
    for seed in range(100, 108):
        model = RandomTable(seed, 300)
        for user_type, fields in model.user_types.items():
            tables.cql.execute(f"CREATE TYPE {user_type} {fields}")
        models[tables.new_source(tables.lab.server.fitted(model.definition))] = model
    loads.declare(*({"name": name, "min_row_ratio": 0, "max_row_ratio": 999} for name in models))
    with loads.services():
        for _ in range(2):
            for name, model in models.items():
                for _ in range(120):
                    tables.cql.execute(model.statement(name, ()))
            assert loads.run("wait")[0] == 0
        assert loads.run("reconcile")[0] == 0
    for name, model in models.items():
        for static in (False, True)[: 1 + bool(model.static)]:
            expected = Counter(map(tuple, model.in_source(tables.cql, name, static)))
            assert Counter(map(tuple, model.in_replica(tables.sql, name, static))) == expected

    assert library.load()
    settings, whole = load(loads.config), (MIN_TOKEN, MAX_TOKEN)
    with Cql(settings.scylla) as cql, migrate.database(settings) as db:
        session = PageSession(cql, "QUORUM")
        for shape in (s for t in settings.tables for s in evolution.follow(db, cql, t.name).shapes):
            mirror = of_replica(db, shape)
            query = session.prepare(range_statement(shape), 1000)
            query.page(token_values(*whole), None)  # the first is short
            page = query.page(token_values(*whole), None)
            select = f"SELECT {mirror.selected} FROM {mirror.relation} AS mirror"
            copied = b"".join(extraction.copy_batches(db, select))
            kernel, twin = (kind(mirror, 5, [whole]) for kind in (CompiledHasher, Hasher))
            assert kernel.sort(kernel.records(copied)) == twin.sort(twin.records(copied))
            ours, theirs = (hasher.digest_page(page.data, page.rows) for hasher in (kernel, twin))
            assert ours._replace(offsets=list(ours.offsets)) == theirs

"""Repairing a table that another tool fills, while that tool and the application go on."""

from datetime import datetime, timezone
from decimal import Decimal
from unittest import mock
from uuid import UUID

import psycopg
import pytest

from messina.config.settings import load
from messina.model.names import TableName
from messina.pipeline.reconcile import commands
from messina.pipeline.reconcile.foreign import Against
from messina.pipeline.reconcile.repair import Consent
from messina.pipeline.reconcile.row_pairs import RowPairReader

AUDIT = "cdc_metadata.reconciliation"


def moment(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc)


def outcome(done):
    names = ("inserted", "updated", "deleted", "healed", "skipped", "failed")
    return {name: done[name] for name in names if done[name]}


def test_a_dry_run_then_the_repair_and_its_audit_trail(numbered):
    pair = numbered(range(12), [*range(2, 12), 99])
    pair.sql("UPDATE {t} SET v = 'wrong' WHERE id = 5")
    pair.cql("UPDATE {t} SET v = 'it''s $1 %s \\ ; --' WHERE id = 0")
    assert pair.reconcile()[0] == pair.reconcile()[0] == 1
    pair.sql("INSERT INTO {t} VALUES (1, '1')")
    before, expected = pair.rows(), {"inserted": 1, "updated": 1, "deleted": 1, "healed": 1}

    status, done = pair.run("repair", "--dry-run")
    assert (status, outcome(done), pair.rows()) == (1, expected, before)
    assert "may delete 0" in pair.run("repair", "--max-delete", "0%")[1]["refused"]
    status, done = pair.run("repair")
    assert (status, outcome(done)) == (0, expected)
    assert pair.rows() == [(0, "it's $1 %s \\ ; --"), *((n, str(n)) for n in range(1, 12))]
    assert pair.sql(f"""
        SELECT log.primary_key_json, repair_action, left(repair_query, 6), resolution_method,
            success AND resolved AND now() - resolved_at BETWEEN '0s' AND '1min'
        FROM {AUDIT}_log AS log LEFT JOIN {AUDIT}_repairs ON reconciliation_log_id = log.id
        WHERE log.table_name = {{name}} ORDER BY 1
    """) == [
        ({"id": 0}, "insert", "INSERT", "auto_repair", True),
        ({"id": 1}, "skip", None, "healed", True),
        ({"id": 5}, "update", "UPDATE", "auto_repair", True),
        ({"id": 99}, "delete", "DELETE", "auto_repair", True),
    ]


def test_what_changed_since_it_was_logged_or_is_being_written_is_left_alone(tables, numbered):
    pair = numbered(range(20), range(1, 20))
    pair.sql("UPDATE {t} SET v = 'wrong' WHERE id < 4")
    pair.reconcile()
    pair.cql("DELETE FROM {t} WHERE id = 0")
    pair.sql("UPDATE {t} SET v = 'newer' WHERE id = 1")
    with psycopg.connect(tables.dsn) as other_tool:
        other_tool.execute(f"UPDATE {pair.target} SET v = 'newest' WHERE id = 2")
        status, done = pair.run("repair")
    assert (status, outcome(done)) == (3, {"updated": 1, "healed": 1, "skipped": 2})
    assert pair.rows()[:3] == [(1, "newer"), (2, "newest"), (3, "3")]


@pytest.mark.parametrize("reads_before", [1, 2], ids=["before_the_write", "before_the_commit"])
def test_a_change_in_the_middle_of_a_repair_stands(lab, tables, numbered, reads_before):
    pair = numbered(range(20), range(1, 20))
    pair.sql("UPDATE {t} SET v = 'wrong' WHERE id < 3")
    pair.reconcile()
    read_source, reads = RowPairReader.read_source, []

    def read_then_race(looker, keys):
        rows = read_source(looker, keys)
        reads.append(keys)
        if len(reads) == reads_before:
            pair.cql("DELETE FROM {t} WHERE id = 0")
            pair.sql("DELETE FROM {t} WHERE id = 0")  # it cannot see an uncommitted row
            if reads_before == 1:  # later, the repair has the row locked
                pair.sql("UPDATE {t} SET v = 'newer' WHERE id = 1")
        return rows

    settings = load(lab.config)
    postgres = settings.postgres.model_copy(update={"dsn": tables.dsn, "password": None})
    request = commands.ReconcileRequest(
        settings.model_copy(update={"postgres": postgres}),
        [TableName.parse(pair.source)],
        against=Against(pair.target),
    )
    with mock.patch.object(RowPairReader, "read_source", read_then_race):
        commands.repair(request, Consent())
    assert pair.rows()[:2] == [(1, "newer" if reads_before == 1 else "1"), (2, "2")]


def test_a_value_that_the_table_cannot_hold_fails_alone(tables):
    pair = tables.pair(
        "(id int PRIMARY KEY, v text, n double)",
        "(id int PRIMARY KEY, v varchar(3), n numeric(3, 1))",
        "id, v, n",
        [(1, "too long", 1.5), (2, "\0", 1.5), (3, "ok", 1.55), (4, "ok", 1.5)],
        [],
    )
    status, report = pair.reconcile("--repair")
    assert (status, outcome(report["repair"])) == (1, {"inserted": 1, "failed": 3})
    assert "The column n cannot hold the source's value exactly" in report["repair"]["errors"]
    assert [row[0] for row in pair.rows()] == [4]


@pytest.mark.parametrize(
    ("in_cql", "in_sql", "altered", "others"),
    [
        ("text", "uuid", str(UUID(int=0xABC)).upper(), [str(UUID(int=n)) for n in range(21)]),
        ("timestamp", "timestamptz(0)", moment(99.123), list(map(moment, range(21)))),
    ],
)
def test_a_row_whose_key_postgresql_altered_is_not_deleted(tables, in_cql, in_sql, altered, others):
    stray, *rows = [(key,) for key in (*others, altered)]
    keyed = "(id {} PRIMARY KEY)".format
    pair = tables.pair(keyed(in_cql), keyed(in_sql), "id", rows)
    status, report = pair.reconcile("--repair", "--max-delete", "100%")
    assert (status, len(pair.rows())) == (1, 21)
    assert "The type of id can alter a key" in report["repair"]["errors"][-1]

    tables.cql.execute(tables.cql.prepare(f"DELETE FROM {pair.source} WHERE id = ?"), [altered])
    tables.insert(pair.source, "id", [stray])
    assert outcome(pair.reconcile("--repair")[1]["repair"]) == {"inserted": 1, "deleted": 1}


def test_other_types_and_a_deferred_constraint(tables):
    ref = str(UUID(int=0xABC))
    pair = tables.pair(
        "(id int PRIMARY KEY, ref text, doc text, n decimal)",
        "(id int PRIMARY KEY, ref uuid, doc json, n bigint UNIQUE DEFERRABLE INITIALLY DEFERRED)",
        "id, ref, doc, n",
        [(1, ref.upper(), '{"a":  1}', Decimal("100.00"))],
        [],
    )
    assert pair.reconcile("--repair")[0] == pair.reconcile()[0] == 0
    assert pair.sql("SELECT ref::text, doc::text, n FROM {t}") == [(ref, '{"a":  1}', 100)]


def test_an_empty_source_deletes_nothing_a_part_at_a_time(numbered):
    pair = numbered([], range(300))
    status, report = pair.reconcile("--shard", "3/20", "--repair", "--max-delete", "0%")
    assert "The source is empty in this part" in report["warnings"][0]
    assert (status, pair.run("repair")[0], len(pair.rows())) == (1, 1, 300)

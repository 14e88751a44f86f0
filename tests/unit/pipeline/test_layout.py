from dataclasses import replace

import pytest
from tests.support.writes import TABLE

from messina.config.pipeline import TableSettings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.table import Column, Kind
from messina.model.types import parse_type
from messina.pipeline import evolution
from messina.pipeline.schema.limits import check_loggable, check_replicable


def with_columns(*names, kind="int"):
    added = tuple(Column(name, parse_type(kind)) for name in names)
    return replace(TABLE, columns=tuple(c for c in TABLE.columns if c.name not in names) + added)


def placed(replica):
    declared = TableSettings.model_validate({"name": "ks.t", "replica_table": replica})
    return replace(TABLE, chosen_destination=declared.destination)


def changed(name, **how):
    columns = tuple(replace(c, **how) if c.name == name else c for c in TABLE.columns)
    return replace(TABLE, columns=columns)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (with_columns("deep", kind="list<" * 33 + "int" + ">" * 33), "nests 33 levels"),
        (replace(TABLE, name=TableName("k" * 56, "t")), "longer than 55"),
        (replace(TABLE, name=TableName("ks", "t" * 47)), "longer than 46"),
        (with_columns("xmin"), "xmin is reserved"),
        (with_columns("_valid_to"), '"_valid_to" is reserved'),
        (with_columns("é" * 32), "63 bytes"),
        (with_columns("A"), 'cannot tell the columns a and "A" apart'),
        (with_columns(*(f"c{n}" for n in range(300))), "305 columns"),
        (replace(TABLE, name=TableName("pg_things", "t")), "pg_things is reserved"),
        (replace(TABLE, name=TableName("ks", "t_scylla_cdc_log")), "it is a CDC log"),
        (placed("cdc_metadata.t"), "cdc_metadata is reserved"),
        (placed("ks." + "t" * 47), "limited to 63 and 46"),
    ],
)
def test_a_table_that_cannot_be_held_is_refused_with_the_reason(table, reason):
    with pytest.raises(MessinaError, match=reason):
        check_replicable(table)


def test_a_counter_is_refused_only_a_log_and_is_told_what_works():
    counted = with_columns("hits", kind="counter")
    check_replicable(counted)
    with pytest.raises(MessinaError, match=r"it has a counter.*`capture: compare`"):
        check_loggable(counted)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (with_columns("a", kind="smallint"), "a was int and is now smallint"),
        (with_columns("a", kind="double"), "a was int and is now double"),
        (with_columns("b", kind="ascii"), "b was text and is now ascii"),
        (changed("c", type=parse_type("bigint")), "another primary key"),
        (replace(TABLE, columns=TABLE.columns[:1] + TABLE.columns[2:]), "another primary key"),
        (changed("c", descending=True), "another primary key"),
        (changed("p", type=parse_type("text")), "another primary key"),
        (changed("a", kind=Kind.STATIC), "a changed role"),
    ],
)
def test_a_change_that_the_replica_cannot_follow_is_named(source, reason):
    with pytest.raises(evolution.SchemaEvolutionError, match=reason):
        evolution.check_can_follow(TABLE, source)

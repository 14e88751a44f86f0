from dataclasses import replace

import pytest
from tests.support.writes import TABLE

from messina.errors import MessinaError
from messina.model.names import TableName
from messina.model.table import Column
from messina.model.types import parse_type
from messina.stage import catalog
from messina.stage.layout import check_replicable


def with_columns(*names, kind="int"):
    added = tuple(Column(name, parse_type(kind)) for name in names)
    return replace(TABLE, columns=tuple(c for c in TABLE.columns if c.name not in names) + added)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (with_columns("hits", kind="counter"), "hits is a counter"),
        (with_columns("xmin"), "xmin is reserved"),
        (with_columns("_valid_to"), '"_valid_to" is reserved'),
        (with_columns("é" * 32), "63 bytes"),
        (with_columns("A"), 'cannot tell the columns a and "A" apart'),
        (with_columns(*(f"c{n}" for n in range(300))), "305 columns"),
        (replace(TABLE, name=TableName("pg_things", "t")), "pg_things is reserved"),
        (replace(TABLE, name=TableName("ks", "t_scylla_cdc_log")), "it is a CDC log"),
    ],
)
def test_a_table_that_cannot_be_held_is_refused_with_the_reason(table, reason):
    with pytest.raises(MessinaError, match=reason):
        check_replicable(table)


def test_a_retyped_column_is_refused():
    entry = catalog.Entry(TABLE, frozenset(), revision=0, capture_from=0)
    with pytest.raises(catalog.SchemaEvolutionError, match="a was int and is now bigint"):
        catalog.check_can_follow(entry, with_columns("a", kind="bigint"))

"""Reconciliation finds a replica's row by any key, and reads back what promote was given."""

from decimal import Decimal

import pytest
from cassandra.util import Date, Duration, Time
from tests.support.promoting import table_of
from tests.support.type_matrix import AT, AWKWARD, PAID, PAYMENT, REF, SPAN, encode

from messina.model.row_keys import row_key_of
from messina.pipeline.compare.mirror import of_replica

KEYS = {
    "text": [AWKWARD, "\0E"],
    "blob": [b"\xee", b"\0"],
    "boolean": [True, False],
    "inet": ["192.0.2.1", "::ffff:1:2"],
    "timeuuid": [REF, REF],
    "varint": [-1, 10**40],
    "decimal": [Decimal("1E+3"), Decimal("1E+999999")],
    "float": [0.1, float("nan")],
    "double": [-0.0, 1e300],
    "timestamp": [AT, 2**62],
    "date": [Date(-800_000), Date(2**31 - 1)],
    "time": [Time(1000), Time(1)],
    f"frozen<{PAYMENT}>": [PAID, (None, 0, ["\0"])],
}


@pytest.mark.parametrize("which", [0, 1], ids=["usual", "extreme"])
def test_a_row_is_found_by_a_key_of_every_type(pipeline, which):
    table = table_of(**{f"k{n}": f"*{kind}" for n, kind in enumerate(KEYS)}, span="duration")
    values = [*(pair[which] for pair in KEYS.values()), (SPAN, Duration(-1, 0, -1))[which]]
    row = [encode(column.type, value) for column, value in zip(table.columns, values, strict=True)]
    pipeline.reset(table)
    wire = {c.name: c.codec.read(cell) for c, cell in zip(table.columns, row, strict=True)}
    pipeline.promote(pipeline.event(1, **wire))

    mirror, key = of_replica(pipeline.db, table.shape(static=False)), tuple(row[:-1])
    (held,) = mirror.fetch(pipeline.db, [key])[row_key_of(table, key)]
    assert held.row == row

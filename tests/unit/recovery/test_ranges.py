import itertools
import operator

import pytest

from messina.model.table import Column, Kind
from messina.model.types import parse_type
from messina.recovery.replay.statements import Bound, range_conditions

SIGNS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
PREFIXES = [p for n in range(4) for p in itertools.product((b"\1", b"\2"), repeat=n)]
ROWS = list(itertools.product((b"\0", b"\1", b"\2", b"\3"), repeat=3))


@pytest.mark.parametrize("descending", [(0, 0, 0), (1, 0, 1), (0, 1, 1)])
def test_the_conditions_select_just_the_rows_between_the_bounds(descending):
    columns = [
        Column(str(i), parse_type("tinyint"), Kind.CLUSTERING, bool(down))
        for i, down in enumerate(descending)
    ]

    def place(values, *end):
        return [-v[0] if down else v[0] for v, down in zip(values, descending, strict=False)] + [
            *end
        ]

    bounds = [Bound(p, inclusive) for p in PREFIXES for inclusive in {True, not p}]
    for start, end in itertools.product(bounds, [Bound(*b) for b in bounds]):
        low = place(start.values, -9 if start.inclusive else 9)
        high = place(end.values, 9 if end.inclusive else -9)
        if low >= high:
            continue
        found = list(range_conditions(columns, start, end))
        selected = [
            row
            for row in ROWS
            if any(all(SIGNS[s](row[int(c.name)], v) for c, s, v in one) for one in found)
        ]
        assert selected == [row for row in ROWS if low < place(row, 0) < high], (start, end)
        assert all(len({c for c, sign, _ in one if sign != "="}) <= 1 for one in found)

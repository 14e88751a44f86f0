"""A range of rows as conditions that DELETE takes: equal columns, then one with bounds.

CQL's own form for several columns at once means something else where some are descending.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from messina.model.ordering import sort_key
from messina.model.table import Column

Condition = list[tuple[Column, str, bytes]]


class Bound(NamedTuple):
    values: Sequence[bytes]
    """Of the leading clustering columns. None of them leaves that end open."""
    inclusive: bool


def conditions(clustering: Sequence[Column], start: Bound, end: Bound) -> Iterator[Condition]:
    """`start` must not come after `end` in clustering order."""
    shared = 0
    for column, one, other in zip(clustering, start.values, end.values, strict=False):
        if sort_key(column.type, one) != sort_key(column.type, other):
            break
        shared += 1

    def equal(bound: Bound, count: int) -> Condition:
        return [(clustering[i], "=", bound.values[i]) for i in range(count)]

    def inside(bound: Bound, at: int) -> Condition:
        if at >= len(bound.values):
            return []
        sign = ">" if (bound is start) != clustering[at].descending else "<"
        is_last = at == len(bound.values) - 1
        return [(clustering[at], sign + "=" * (is_last and bound.inclusive), bound.values[at])]

    yield equal(start, shared) + inside(start, shared) + inside(end, shared)
    for bound in (start, end):
        for at in range(shared + 1, len(bound.values)):
            yield equal(bound, at) + inside(bound, at)

"""Which of a table's rows a run is about."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from messina.core.errors import MessinaError
from messina.model import key_text
from messina.model.row_keys import AFTER_ALL, MAX_TOKEN, MIN_TOKEN, split_ring, token_prefix
from messina.model.table import RowShape, Table
from messina.pipeline.compare import cells

MOST_SHARDS = 10_000
_SPANS = 32
_PAST = AFTER_ALL * 32
_WHOLE_RING = (MIN_TOKEN, MAX_TOKEN)

Span = tuple[int, int]
"""A first and a last token."""
RowKeyRange = tuple[bytes, bytes]
"""From the one, and up to the other."""


@dataclass(frozen=True)
class Scope:
    keys: Sequence[str] = ()
    """COLUMN=VALUE. A column that comes again begins the next key."""
    token_range: Span = _WHOLE_RING
    sample: float = 1.0
    shard: tuple[int, int] = (1, 1)
    """Which, counting from 1, of how many."""

    def __post_init__(self) -> None:
        first, last = self.token_range
        if self.keys and (self.token_range, self.sample, self.shard) != (_WHOLE_RING, 1, (1, 1)):
            raise MessinaError(
                "Keys do not go with --token-range, --sample or --shard",
                "Give either keys or those options.",
            )
        if not MIN_TOKEN <= first <= last <= MAX_TOKEN:
            raise MessinaError(
                f"{first}:{last} is not a range of tokens",
                "Give two signed 64-bit tokens, the lower first. Split a range that wraps around"
                " into two runs.",
            )
        if not 1 <= self.shard[0] <= self.shard[1] <= MOST_SHARDS:
            raise MessinaError(
                f"There is no shard {self.shard[0]} of {self.shard[1]}",
                f"Count from 1/N to N/N, with N up to {MOST_SHARDS}.",
            )
        if not 0 < self.sample <= 1:
            raise MessinaError("A sample is more than 0% and at most 100%", "Write it as 1%.")

    @property
    def is_partial(self) -> bool:
        """Even all its shards together leave rows out."""
        return bool(self.keys) or self.sample < 1 or self.token_range != _WHOLE_RING

    @property
    def shard_name(self) -> str:
        return "shard {}/{}".format(*self.shard) if self.shard[1] > 1 else ""

    def __str__(self) -> str:
        """Without the keys, which are a row's values."""
        parts = ["some keys" if self.keys else "", self.shard_name]
        if self.token_range != _WHOLE_RING:
            parts.append("tokens {}:{}".format(*self.token_range))
        if self.sample < 1:
            parts.append(f"a sample of {self.sample * 100:g}%")
        return ", ".join(filter(None, parts))

    def spans(self) -> list[Span]:
        """A sample takes its share of each span, from a place that is new each time."""
        if self.keys:
            return []
        index, count = self.shard
        shard = split_ring(count, *self.token_range)[index - 1]
        spans = [(first, last) for first, last in split_ring(_SPANS, *shard) if first <= last]
        return [_sampled(span, self.sample) for span in spans] if self.sample < 1 else spans

    def prefixes(self, table: Table) -> list[tuple[bytes, ...]]:
        """The keys, each a partition's and then any of the clustering columns."""
        return list(key_text.outermost(table, key_text.split_keys(self.keys)).values())

    def row_keys(self, shape: RowShape, spans: Sequence[Span]) -> list[RowKeyRange]:
        """Those under its keys, or in the `spans` that it gave."""
        fitting = [key for key in self.prefixes(shape.table) if len(key) <= len(shape.key)]
        starts = [cells.row_key(shape, key) for key in fitting]
        ranges = [(token_prefix(first), token_prefix(last) + _PAST) for first, last in spans]
        return ranges + [(start, start + _PAST) for start in starts]

    def unsampled(self, shape: RowShape) -> list[RowKeyRange]:
        return self.row_keys(shape, replace(self, sample=1).spans())


def _sampled(span: Span, share: float) -> Span:
    size = span[1] - span[0] + 1
    taken = min(max(round(size * share), 1), size)
    first = span[0] + random.randint(0, size - taken)
    return first, first + taken - 1

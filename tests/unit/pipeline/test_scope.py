from itertools import pairwise

import pytest
from tests.support.promoting import table_of

from messina.pipeline.reconcile.scope import Scope


@pytest.mark.parametrize("tokens", [(-(2**63), 2**63 - 1), (-3, 40), (5, 5)])
@pytest.mark.parametrize("shards", [1, 3, 7])
def test_shards_have_each_token_once(tokens, shards):
    spans = [s for i in range(shards) for s in Scope((), tokens, 1, (i + 1, shards)).spans()]
    assert (spans[0][0], spans[-1][1]) == tokens
    assert all(before[1] + 1 == after[0] for before, after in pairwise(spans))


def test_a_sample_is_its_share_of_the_ring_and_differs_each_time():
    scope = Scope(sample=0.02)
    assert sum(last - first + 1 for first, last in scope.spans()) / 2**64 == pytest.approx(0.02)
    assert scope.spans() != scope.spans()


def test_a_repeated_column_begins_a_key_and_none_is_taken_twice():
    words = ["p=a", "c=x", "p=b", "c=y", "p=a", "p=b", "c=y"]
    found = Scope(words).prefixes(table_of(p="*text", c="+text"))
    assert sorted(found) == [(b"a",), (b"b", b"y")]

"""Steady writes to a table `(id int PRIMARY KEY, v int)`, and the check that each arrived once."""

import itertools
from contextlib import contextmanager

from tests.support.background import repeating
from tests.support.consumer import committed_events

from messina.core.waiting import attempts

_KEYS = 50
_numbers = itertools.count()


@contextmanager
def steady_writes(cql, table, pause=0.01):
    """Yield the list of acknowledged writes, as (id, v). No two have the same v."""
    written = []

    def write():
        n = next(_numbers)
        cql.execute(f"UPDATE {table} SET v = {n} WHERE id = {n % _KEYS}")
        written.append((n % _KEYS, n))

    with repeating(write, pause):
        yield written


def await_every_key(written):
    """Until each has been written again, which takes longer on a busy machine."""
    enough = len(written) + _KEYS
    assert any(len(written) >= enough for _ in attempts(90))


def assert_arrived_once(keyspace, replica, table, written, *, in_order=True):
    """`wait` exits 0 only if nothing is set aside; the origins show that nothing was repaired."""
    assert len(written) > _KEYS
    keyspace.wait(table, "5m")
    schema, name = keyspace.qualified(table).split(".")
    first = written[0][1]
    assert dict(replica(f"SELECT id, v FROM {schema}.{name}")) == dict(written)
    versions = f"SELECT id, v, _origin FROM {schema}_history.{name} WHERE v >= {first}"
    assert replica(f"{versions} ORDER BY _valid_from") == [(*w, "stream") for w in written]
    events = committed_events(keyspace.lab, keyspace.topic(table))
    published = [(e["after"]["id"], e["after"]["v"]) for e in events if e["after"]["v"] >= first]
    assert sorted(published, key=(lambda w: w[0]) if in_order else None) == sorted(written)

"""Generations and stream sets, read with the queries that the vendor's readers use."""

import struct
import time
from datetime import timezone

import pytest
from cassandra import ConsistencyLevel, InvalidRequest
from cassandra.cluster import NoHostAvailable
from cassandra.query import SimpleStatement

TABLE = "(k int PRIMARY KEY) WITH cdc = {'enabled': true}"
KEYS = range(40)


def at_one(query):
    return SimpleStatement(query, consistency_level=ConsistencyLevel.ONE)


def millis(moment):
    return round(moment.replace(tzinfo=timezone.utc).timestamp() * 1000)


def write(run, table, key, milliseconds):
    run(f"INSERT INTO {table} (k) VALUES ({key}) USING TIMESTAMP {milliseconds * 1000}")


def streams_used(run, table, milliseconds):
    """Write some keys, and return the stream of each one's token."""
    run(f"TRUNCATE {table}_scylla_cdc_log")
    for key in KEYS:
        write(run, table, key, milliseconds)
    tokens = {row["k"]: row["t"] for row in run(f"SELECT k, token(k) AS t FROM {table}")}
    log = run(f"SELECT * FROM {table}_scylla_cdc_log")
    assert len(log) == len(KEYS)
    return {tokens[row["k"]]: row["cdc$stream_id"] for row in log}


def vnode_ranges(run, start):
    query = "SELECT * FROM system_distributed.cdc_streams_descriptions_v2 WHERE time = %s"
    return {row["range_end"]: row["streams"] for row in run(at_one(query), [start])}


def tablet_streams(run, table, start, state=0):
    query = (
        "SELECT stream_id FROM system.cdc_streams WHERE keyspace_name = %s AND table_name = %s"
        " AND timestamp = %s AND stream_state = %s"
    )
    return {row["stream_id"] for row in run(query, [*table.split("."), start, state])}


@pytest.mark.needs_standin
def test_the_first_generation_has_64_streams_with_the_vendors_ids(run):
    query = "SELECT min(time) AS time FROM system_distributed.cdc_generation_timestamps"
    [first] = run(at_one(f"{query} WHERE key = 'timestamps' AND time > 0"))
    ranges = vnode_ranges(run, first["time"])
    assert len({stream for streams in ranges.values() for stream in streams}) == 64
    previous = -(2**63)
    for index, (end, streams) in enumerate(ranges.items()):
        for token, rest in (struct.unpack(">qQ", stream) for stream in streams):
            assert previous < token <= end
            assert (rest >> 4 & (2**22 - 1), rest & 15) == (index, 1)
        previous = end


@pytest.mark.needs_standin
def test_a_new_generation_takes_writes_by_token_and_closes_the_past(run, node, make_table, vnodes):
    table = make_table(TABLE, vnodes)
    start = node.call("POST", "/standin/cdc/generation", streams=48, delay_ms=0)
    ranges = vnode_ranges(run, start)
    assert sum(map(len, ranges.values())) == 48
    for token, stream in streams_used(run, table, start).items():
        assert stream in ranges[min((end for end in ranges if end >= token), default=min(ranges))]
    with pytest.raises(InvalidRequest, match="from the past"):
        write(run, table, 0, start - 6000)


@pytest.mark.needs_standin
def test_a_new_stream_set_takes_only_the_writes_from_its_start(run, node, make_table):
    table = make_table(TABLE)
    path = f"/standin/cdc/stream_set/{table.replace('.', '/')}"
    start = node.call("POST", path, streams=4, delay_ms=0)
    query = "SELECT timestamp FROM system.cdc_timestamps WHERE keyspace_name=%s AND table_name=%s"
    newest, oldest = (millis(row["timestamp"]) for row in run(query, table.split(".")))
    assert newest == start

    old, new = tablet_streams(run, table, oldest), tablet_streams(run, table, start)
    assert tablet_streams(run, table, start, state=1) == old
    assert tablet_streams(run, table, start, state=2) == new
    assert set(streams_used(run, table, start - 1).values()) <= old
    by_end = {struct.unpack(">qQ", stream)[0]: stream for stream in new}
    assert sorted(by_end) == [-(2**62) - 1, -1, 2**62 - 1, 2**63 - 1]
    for token, stream in streams_used(run, table, start).items():
        assert stream == by_end[min(end for end in by_end if end >= token)]


@pytest.mark.needs_release(2025, 4)
def test_a_write_older_than_a_tablet_tables_streams_needs_cdc_off(run, make_table):
    table = make_table(TABLE)
    minute_ago = int(time.time() - 60) * 1000
    with pytest.raises(NoHostAvailable, match="could not find any CDC streams"):
        write(run, table, 1, minute_ago)
    run(f"ALTER TABLE {table} WITH cdc = {{'enabled': false}}")
    write(run, table, 2, minute_ago)
    assert run(f"SELECT k FROM {table}") == [{"k": 2}]


@pytest.mark.parametrize("layout", ["tablets", "vnodes"])
def test_a_write_from_the_future_is_refused_whole(request, run, make_table, layout):
    table = make_table(TABLE, request.getfixturevalue(layout))
    ahead = int(time.time() + 600) * 10**6
    with pytest.raises(InvalidRequest, match="from the future"):
        run(
            f"BEGIN BATCH INSERT INTO {table} (k) VALUES (1);"
            f" INSERT INTO {table} (k) VALUES (2) USING TIMESTAMP {ahead}; APPLY BATCH"
        )
    assert run(f"SELECT k FROM {table}") == run(f"SELECT k FROM {table}_scylla_cdc_log") == []


@pytest.mark.needs_release(2025, 4)
def test_tablets_are_the_default_and_are_listed(run, node, make_keyspace, vnodes):
    default = make_keyspace()
    in_cql = {row["keyspace_name"] for row in run("SELECT * FROM system_schema.scylla_keyspaces")}
    in_rest = node.call("GET", "/storage_service/keyspaces", replication="tablets")
    assert {default, vnodes} & in_cql == {default, vnodes} & set(in_rest) == {default}

"""Vnode generations and tablet stream sets, as they change under a running capture."""

import time

import pytest
from cassandra.query import ConsistencyLevel, SimpleStatement
from tests.support.traffic import assert_arrived_once, await_every_key, steady_writes

from messina.clients.scylla.raw import SharedSource
from messina.config.settings import load
from messina.model import clock
from messina.model.checkpoint import Slice
from messina.model.names import TableName
from messina.pipeline.capture.shared import Shared
from messina.pipeline.capture.slice_capture import SliceCapture

pytestmark = pytest.mark.lane("alone")

CHANGING = ["on_vnodes", "tablets.splitting"]
TABLES = dict.fromkeys([*CHANGING, "tablets.quiet"], "(id int PRIMARY KEY, v int)")
SETTINGS = {"tablets.splitting": {"slices": 2}}
TIMES = "system_distributed.cdc_generation_timestamps"


def publish_streams(lab, path, streams, delay_ms):
    url = f"http://127.0.0.1:10000/standin/cdc/{path}?streams={streams}&delay_ms={delay_ms}"
    post = "import sys, urllib.request as r; r.urlopen(sys.argv[1], b'', timeout=60)"
    lab.exec("scylla1", "python3", "-c", post, url)
    time.sleep(2)


def test_a_day_of_empty_windows_takes_a_few_steps(lab, keyspace, replica):
    settings, name = load(lab.config), TableName.parse(keyspace.qualified("tablets.quiet"))
    part, now, hour = Slice(name, 1, 3), clock.now(), 3600 * 10**6  # no service has this slice
    with SharedSource(settings.scylla) as source:
        shared = Shared(settings, source)
        with lab.stopped("warehouse1", "messina-promote"):
            rewind = "UPDATE cdc_metadata.tables SET watermark = %s WHERE table_name = %s"
            replica(rewind, now - 23 * hour, name.dotted)
            capture = SliceCapture(shared, part)
        capture.step()
        assert shared.checkpoints.of(str(part)).time < now - 22 * hour
        for _ in range(4):
            capture.step()
        assert shared.checkpoints.of(str(part)).time > now - 10 * 10**6


@pytest.mark.needs_standin
@pytest.mark.parametrize("table", CHANGING)
def test_the_streams_change_twice_and_capture_restarts(lab, keyspace, source, replica, table):
    name = keyspace.qualified(table)
    path = "generation" if table == "on_vnodes" else f"stream_set/{name.replace('.', '/')}"
    with steady_writes(source, name) as written:
        # With no delay the node hears of them late, and meanwhile writes to the old ones.
        for streams, delay_ms in ((256, 0), (64, 1000)):
            await_every_key(written)
            publish_streams(lab, path, streams, delay_ms)
        await_every_key(written)
        lab.exec("warehouse1", "systemctl", "restart", "messina-capture")
    assert_arrived_once(keyspace, replica, table, written)
    streams = source.execute(f'SELECT DISTINCT "cdc$stream_id" FROM {name}_scylla_cdc_log')
    assert len(list(streams)) > 70  # more than 50 keys can have in one generation


def test_with_no_generation_the_health_check_fails_and_says_why(keyspace, source):
    def execute(statement, values=None):
        one = SimpleStatement(statement, consistency_level=ConsistencyLevel.ONE)
        return list(source.execute(one, values))

    published = execute(f"SELECT key, time, expired FROM {TIMES}")
    execute(f"DELETE FROM {TIMES} WHERE key = 'timestamps'")
    try:
        assert keyspace.await_problem("on_vnodes", "has published no CDC streams") == 3
    finally:
        for row in published:
            execute(f"INSERT INTO {TIMES} (key, time, expired) VALUES (%s, %s, %s)", row)
    keyspace.wait("on_vnodes")
    assert keyspace.run("status", "on_vnodes")[0] == 0

"""What it costs that the production profile syncs each write before it acknowledges it."""

import json
import os
import secrets
from statistics import median

from cassandra.concurrent import execute_concurrent_with_args
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from benchmarks.labs import NODE, Labs, converge
from benchmarks.result import Result, at_most, timed
from benchmarks.source_ledger import create_keyspace
from messina.clients.kafka import topics
from messina.clients.kafka.client import REQUEST_SECONDS, client_config, connect_admin
from messina.clients.scylla.cql import Cql
from messina.config.services import KafkaSettings, ScyllaSettings
from messina.config.settings import load, need
from messina.core.errors import DataError
from messina_lab import info

_ROUNDS = 3
_TABLE = "bench.synced"
_LONE_WRITES, _WRITES, _WRITERS = 500, 10_000, 64
_PARTITIONS, _WINDOWS, _EVENTS_IN_A_WINDOW, _EVENT_BYTES = 8, 50, 1000, 200


def of_scylla(labs: Labs) -> list[Result]:
    """It ends with the lab's own mode."""
    lab, found = labs.node(), []
    for mode in ("batch", "periodic"):
        variables = json.dumps({"scylla_settings": {"commitlog_sync": mode}})
        converge(lab, "--limit", NODE, "--extra-vars", variables)
        found.append(write_seconds(need(load(lab.config).scylla, "scylla")))
    (lone, busy), (peer_lone, peer_busy) = found
    return [
        at_most("sync_scylla", None, lone / peer_lone, ms=lone * 1000, peer_ms=peer_lone * 1000),
        at_most("sync_scylla_busy", None, busy / peer_busy, seconds=busy, peer_seconds=peer_busy),
    ]


def write_seconds(settings: ScyllaSettings) -> tuple[float, float]:
    """For one write on its own, and for all those of many writers."""
    with Cql(settings) as cql:
        create_keyspace(cql)
        cql.execute(f"DROP TABLE IF EXISTS {_TABLE}")
        columns = "(id bigint PRIMARY KEY, v blob)"
        cql.execute(f"CREATE TABLE {_TABLE} {columns} WITH cdc = {{'enabled': true}}")
        insert = cql.session.prepare(f"INSERT INTO {_TABLE} (id, v) VALUES (?, ?)")
        rows = [(key, os.urandom(100)) for key in range(_WRITES)]

        def write_all() -> None:
            execute_concurrent_with_args(cql.session, insert, rows, concurrency=_WRITERS)

        busy = [timed(write_all) for _ in range(_ROUNDS + 1)][1:]  # the first one warms up
        lone = [timed(lambda: cql.execute(insert, rows[0])) for _ in range(_LONE_WRITES)]
        if cql.execute(f"SELECT count(*) FROM {_TABLE}") != [(_WRITES,)]:
            raise DataError("Not every row was written")
        cql.execute(f"DROP TABLE {_TABLE}")
    return median(lone), median(busy)


def of_kafka(labs: Labs) -> list[Result]:
    kafka = KafkaSettings(client=info.describe(labs.whole())["kafka"])
    configs: list[dict[str, str]] = [{"flush.messages": "1"}, {}]
    rounds = [[_publishing_seconds(kafka, c) for c in configs] for _ in range(_ROUNDS + 1)]
    ours, peer = map(median, zip(*rounds[1:], strict=True))
    return [at_most("sync_kafka", None, ours / peer, seconds=ours, peer_seconds=peer)]


def _publishing_seconds(kafka: KafkaSettings, config: dict[str, str]) -> float:
    """As capture does it: each window's events in one transaction."""
    admin, topic = connect_admin(kafka), f"synced-{secrets.token_hex(3)}"
    admin.create_topics([NewTopic(topic, _PARTITIONS, config=config)])[topic].result(
        REQUEST_SECONDS
    )
    producer = Producer(client_config(kafka, {"transactional.id": topic, "linger.ms": 50}))
    producer.init_transactions(REQUEST_SECONDS)
    events = [(os.urandom(8), os.urandom(_EVENT_BYTES)) for _ in range(_EVENTS_IN_A_WINDOW)]

    def publish(windows: int) -> None:
        for _ in range(windows):
            producer.begin_transaction()
            for key, value in events:
                producer.produce(topic, value, key)
            producer.commit_transaction(REQUEST_SECONDS)

    publish(1)
    seconds = timed(lambda: publish(_WINDOWS))
    if sum(topics.committed_ends(admin, topic).values()) < _WINDOWS * _EVENTS_IN_A_WINDOW:
        raise DataError("Not every event was published")
    admin.delete_topics([topic])[topic].result(REQUEST_SECONDS)
    return seconds

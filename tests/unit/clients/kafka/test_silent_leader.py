"""The real client, against librdkafka's own mock broker in a process that can be frozen."""

import signal
import subprocess
import sys
from functools import partial
from unittest.mock import Mock

import pytest
from confluent_kafka.admin import AdminClient

from messina.clients.kafka import topics
from messina.core.errors import UnavailableError

BROKER = """
import time
from confluent_kafka import Producer
producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
producer.produce("t", b"", partition=0)
producer.flush(10)
(broker,) = producer.list_topics("t", timeout=10).brokers.values()
print(f"{broker.host}:{broker.port}", flush=True)
time.sleep(120)
"""


@pytest.fixture
def broker():
    with subprocess.Popen([sys.executable, "-c", BROKER], stdout=subprocess.PIPE) as process:
        yield process
        process.kill()


@pytest.mark.parametrize(
    "ask",
    [
        topics.ends,
        topics.committed_ends,
        topics.first_offsets,
        partial(topics.offsets_since, milliseconds=1),
    ],
)
def test_a_leader_that_does_not_answer_gives_no_offset(broker, ask):
    address = broker.stdout.readline().decode().strip()
    admin = AdminClient({"bootstrap.servers": address, "socket.timeout.ms": 2000, "log_level": 0})
    assert topics.ends(admin, "t")[0] == 1
    # In a cluster, another broker still lists the topics.
    listing = Mock(return_value=admin.list_topics(timeout=10))
    broker.send_signal(signal.SIGSTOP)
    with pytest.raises(UnavailableError, match="a broker did not answer"):
        ask(Mock(wraps=admin, list_topics=listing), "t")

"""A firewall often passes 9042 alone, so no session may depend on the shard-aware port."""

import socket
import struct
import threading
import uuid
from itertools import count
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.config.services import ScyllaSettings
from messina.core.waiting import attempts

SHARDS = 3
OPTIONS, QUERY, READY, SUPPORTED, RESULT = 5, 7, 2, 6, 8
TEXT, UUID, INET = 13, 12, 16
LOCAL = {
    "cluster_name": (TEXT, b"mock"),
    "data_center": (TEXT, b"dc1"),
    "rack": (TEXT, b"rack1"),
    "release_version": (TEXT, b"3.0.8"),
    "partitioner": (TEXT, b"org.apache.cassandra.dht.Murmur3Partitioner"),
    "host_id": (UUID, uuid.uuid4().bytes),
    "schema_version": (UUID, uuid.uuid4().bytes),
    "rpc_address": (INET, socket.inet_aton("127.0.0.1")),
}


def string(text):
    return struct.pack(">H", len(text)) + text.encode()


def rows(columns, present):
    described = b"".join(string(n) + struct.pack(">H", kind) for n, (kind, _) in columns.items())
    cells = b"".join(struct.pack(">i", len(cell)) + cell for _, cell in columns.values())
    head = struct.pack(">iii", 2, 1, len(columns)) + string("system") + string("local")
    return head + described + struct.pack(">i", present) + cells * present


class ShardedNode(StreamRequestHandler):
    """Enough of the protocol for a driver to connect. Each connection gets the next shard."""

    def handle(self):
        offered = {
            "CQL_VERSION": "3.3.1",
            "COMPRESSION": "none",
            "SCYLLA_SHARD": str(next(self.server.connections) % SHARDS),
            "SCYLLA_NR_SHARDS": str(SHARDS),
            "SCYLLA_PARTITIONER": "org.apache.cassandra.dht.Murmur3Partitioner",
            "SCYLLA_SHARDING_ALGORITHM": "biased-token-round-robin",
            "SCYLLA_SHARDING_IGNORE_MSB": "12",
            "SCYLLA_SHARD_AWARE_PORT": str(self.server.shard_port),
        }
        while head := self.rfile.read(9):
            stream, opcode, length = struct.unpack(">xxhBi", head)
            request, kind, body = self.rfile.read(length), READY, b""
            if opcode == OPTIONS:
                pairs = (string(key) + b"\0\1" + string(value) for key, value in offered.items())
                kind, body = SUPPORTED, struct.pack(">H", len(offered)) + b"".join(pairs)
            elif opcode == QUERY:
                kind, body = RESULT, rows(LOCAL, b"system.local" in request)
            self.wfile.write(struct.pack(">BBhBi", 0x84, 0, stream, kind, len(body)) + body)


def test_every_shard_is_reached_through_the_usual_port():
    with (
        socket.create_server(("127.0.0.1", 0)) as unanswered,
        ThreadingTCPServer(("127.0.0.1", 0), ShardedNode) as node,
    ):
        node.daemon_threads, node.connections = True, count()
        node.shard_port = unanswered.getsockname()[1]
        threading.Thread(target=node.serve_forever, args=[0.01], daemon=True).start()
        with Cql(ScyllaSettings(hosts=["127.0.0.1"], port=node.server_address[1])) as cql:
            RawSession(cql)
            [pool] = cql.session.get_pools()
            assert any(pool.open_count == SHARDS for _ in attempts(5))
        node.shutdown()
        unanswered.setblocking(False)
        with pytest.raises(BlockingIOError):
            unanswered.accept()

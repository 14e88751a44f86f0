"""Enough of the CQL protocol for the driver to connect, for faults that a test must place."""

import socket
import struct
import threading
import uuid
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

from messina.config.services import ScyllaSettings

STARTUP, OPTIONS, QUERY, AUTH_RESPONSE = 1, 5, 7, 15
ERROR, READY, AUTHENTICATE, SUPPORTED, RESULT, AUTH_SUCCESS = 0, 2, 3, 6, 8, 16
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


class MockNode(ThreadingTCPServer):
    """Each connection gets the next shard."""

    daemon_threads = True

    def __init__(self, shards, shard_port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.shards, self.shard_port = shards, shard_port
        self.connections = []
        self.tls = None
        """A server's SSLContext."""
        self.local = dict(LOCAL)
        self.login_error = None
        self.logins_before_error = 0
        self.failed_logins = 0
        self.unavailable_at = set()
        """Consistency levels."""

    @property
    def settings(self):
        port = self.server_address[1]
        return ScyllaSettings(hosts=["127.0.0.1"], port=port, user="any", password="any", tls=False)

    def finish_request(self, request, client_address):
        if not self.tls:
            return super().finish_request(request, client_address)
        secured = self.tls.wrap_socket(request.dup(), True, do_handshake_on_connect=False)
        with secured, suppress(OSError):
            try:
                secured.do_handshake()
            except OSError:  # closing with a request unread would lose the alert in a reset
                request.settimeout(1)
                while request.recv(4096):
                    pass
                return None
            return super().finish_request(secured, client_address)

    def check_login(self):
        self.logins_before_error -= 1
        if not self.login_error or self.logins_before_error >= 0:
            return AUTH_SUCCESS, struct.pack(">i", 0)
        self.failed_logins += 1
        return ERROR, struct.pack(">i", 0x100) + string(self.login_error)

    def hang_up(self, connections):
        for connection in connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Connection(StreamRequestHandler):
    def handle(self):
        self.server.connections.append(self.connection)
        self.shard = self.server.connections.index(self.connection) % self.server.shards
        with suppress(OSError):
            while head := self.rfile.read(9):
                if head[0] != 4:  # as a TLS client's greeting, which a node answers in CQL
                    self.wfile.write(struct.pack(">BBhBi", 0x84, 0, 0, ERROR, 0))
                    continue
                stream, opcode, length = struct.unpack(">xxhBi", head)
                kind, body = self.answer(opcode, self.rfile.read(length))
                self.wfile.write(struct.pack(">BBhBi", 0x84, 0, stream, kind, len(body)) + body)

    def answer(self, opcode, request):
        if opcode == OPTIONS:
            return SUPPORTED, self.offers()
        if opcode == STARTUP:
            return AUTHENTICATE, string("org.apache.cassandra.auth.PasswordAuthenticator")
        if opcode == AUTH_RESPONSE:
            return self.server.check_login()
        if opcode == QUERY:
            (level,) = struct.unpack_from(">H", request, 4 + struct.unpack_from(">i", request)[0])
            if level in self.server.unavailable_at:
                detail = struct.pack(">Hii", level, 2, 1)
                return ERROR, struct.pack(">i", 0x1000) + string("Too few replicas") + detail
            return RESULT, rows(self.server.local, b"system.local" in request)
        return READY, b""

    def offers(self):
        offered = {
            "CQL_VERSION": "3.3.1",
            "COMPRESSION": "none",
            "SCYLLA_SHARD": str(self.shard),
            "SCYLLA_NR_SHARDS": str(self.server.shards),
            "SCYLLA_PARTITIONER": "org.apache.cassandra.dht.Murmur3Partitioner",
            "SCYLLA_SHARDING_ALGORITHM": "biased-token-round-robin",
            "SCYLLA_SHARDING_IGNORE_MSB": "12",
            "SCYLLA_SHARD_AWARE_PORT": str(self.server.shard_port),
        }
        pairs = (string(key) + b"\0\1" + string(value) for key, value in offered.items())
        return struct.pack(">H", len(offered)) + b"".join(pairs)


@contextmanager
def mock_node(shards=1, shard_port=1):
    with MockNode(shards, shard_port) as node:
        threading.Thread(target=node.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield node
        finally:
            node.shutdown()

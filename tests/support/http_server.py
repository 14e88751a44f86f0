"""A loopback HTTP server that gives scripted answers, for failures a real one will not stage."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Handler(BaseHTTPRequestHandler):
    def _answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        status, answer = self.server.answer(self.command, self.path, json.loads(body or "null"))
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = _answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """Set `answer(method, path, body) -> (status, bytes or JSON)`; read `url` and `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as running:
        running.url = f"http://127.0.0.1:{running.server_port}"
        running.requests = []
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()

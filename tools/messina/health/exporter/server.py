"""The exporter's listener: TLS, one password, and nothing but GET."""

import base64
import hmac
import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

from messina.config.exporter import EXPORTER_USER, ExporterSettings
from messina.core.errors import MessinaError
from messina.health.exporter.pages import Exporter

_log = logging.getLogger(__name__)


class _Server(ThreadingHTTPServer):
    def __init__(self, settings: ExporterSettings) -> None:
        self.exporter = Exporter(settings)
        login = f"{EXPORTER_USER}:{settings.password.reveal()}"
        self.authorization = b"Basic " + base64.b64encode(login.encode())
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(settings.identity)
        super().__init__(("", settings.port), _Handler, bind_and_activate=False)
        self.socket.close()
        both = socket.has_dualstack_ipv6()
        listener = socket.create_server(
            ("", settings.port),
            family=socket.AF_INET6 if both else socket.AF_INET,
            dualstack_ipv6=both,
        )
        # Each handshake runs in its request's thread, so a silent client holds up no other.
        self.socket = tls.wrap_socket(listener, server_side=True, do_handshake_on_connect=False)

    def handle_error(self, request: Any, client_address: Any) -> None:
        _log.debug("A request from %s failed", client_address[0], exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_GET(self) -> None:
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, self.server.authorization):
            return self._send(HTTPStatus.UNAUTHORIZED)
        try:
            page = self.server.exporter.page(self.path.partition("?")[0])
        except Exception as error:
            _log.warning("%s: %s", self.path, error, exc_info=not isinstance(error, MessinaError))
            return self._send(HTTPStatus.SERVICE_UNAVAILABLE, body=str(error).encode())
        return self._send(HTTPStatus.OK, *page) if page else self._send(HTTPStatus.NOT_FOUND)

    def _send(self, status: HTTPStatus, kind: str = "text/plain", body: bytes = b"") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if status is HTTPStatus.UNAUTHORIZED:
            self.send_header("WWW-Authenticate", 'Basic realm="messina"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Prometheus comes every few seconds."""


@contextmanager
def serving(settings: ExporterSettings) -> Iterator[int]:
    """Yield the port."""
    try:
        server = _Server(settings)
    except OSError as error:
        raise MessinaError(
            f"Cannot serve on port {settings.port} with {settings.identity}: {error}",
            "Check messina_exporter_port, and run site.yml.",
        ) from error
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.socket.getsockname()[1]
        finally:
            server.shutdown()

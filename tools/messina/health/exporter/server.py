"""The pages that a host's exporter serves, behind TLS and one password, to nothing but GET."""

import base64
import hmac
import json
import logging
import socket
import ssl
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from typing import Any

import httpx

from messina.config.exporter import EXPORTER_USER, ExporterSettings
from messina.core.errors import SITE, MessinaError, UnavailableError
from messina.health.exporter import metrics
from messina.health.exporter.pipeline_metrics import ANSWER_SECONDS, Sample, fetch
from messina.health.readings import host
from messina.health.readings.poller import Poller

_RELAY_SECONDS = 30
# The text format's version is named, or Prometheus 3 refuses the page.
_METRICS = "text/plain; version=0.0.4; charset=utf-8"

_log = logging.getLogger(__name__)


class _Exporter:
    """It asks when it is asked, so it costs nothing while nobody watches."""

    def __init__(self, settings: ExporterSettings) -> None:
        self._settings = settings
        self._host = Poller("systemd", partial(host.read, settings))
        api = settings.scylla_api
        self._scylla = Poller("ScyllaDB", partial(host.require_serving, api)) if api else None
        self._threads = ThreadPoolExecutor()
        self._asking = Lock()
        self._loopback = httpx.Client(timeout=_RELAY_SECONDS, trust_env=False)

    def page(self, path: str) -> tuple[str, bytes] | None:
        """The type and the content."""
        if path == "/metrics":
            return _METRICS, self._metrics()
        if path == "/host":
            found = self._read_host(time.monotonic() + ANSWER_SECONDS).model_dump()
            return "application/json", json.dumps(found | {"time": time.time()}).encode()
        if url := self._settings.relays.get(path.removeprefix("/metrics/")):
            return self._relay(url)
        return None

    def _metrics(self) -> bytes:
        deadline, page = time.monotonic() + ANSWER_SECONDS, metrics.MetricsPage()
        of_pipeline = self._threads.submit(self._pipeline_samples)
        found = self._read_host(deadline)
        metrics.add_host(page, found)
        if self._scylla:
            page.add("service_up", found.scylla_problem is None, service="scylla")
        for name, value, labels in of_pipeline.result():
            page.add(name, value, **labels)
        from_agent = host.agent_metrics(self._settings)
        if self._settings.agent_metrics:
            page.add("service_up", bool(from_agent), service="agent")
        return page.encode() + from_agent.encode()

    def _pipeline_samples(self) -> list[Sample]:
        if self._settings.pipeline is None:
            return []
        try:
            samples = fetch(self._settings.pipeline)
        except UnavailableError as error:
            _log.warning("%s", error)
            return [("service_up", False, {"service": "metrics"})]
        return [("service_up", True, {"service": "metrics"}), *samples]

    def _read_host(self, deadline: float) -> host.Host:
        with self._asking:
            self._host.ask()
            if self._scylla:
                self._scylla.ask()
        if isinstance(found := self._host.answer(deadline), MessinaError):
            raise found
        problem = self._scylla and self._scylla.answer(deadline)
        return found.model_copy(update={"scylla_problem": str(problem) if problem else None})

    def _relay(self, url: str) -> tuple[str, bytes]:
        try:
            answer = self._loopback.get(url, headers={"Accept": "text/plain"}).raise_for_status()
        except httpx.HTTPError as error:
            raise UnavailableError(f"{url} did not answer: {error}") from error
        return answer.headers.get("Content-Type", _METRICS), answer.content


class _Server(ThreadingHTTPServer):
    def __init__(self, settings: ExporterSettings) -> None:
        self.exporter = _Exporter(settings)
        login = f"{EXPORTER_USER}:{settings.password.reveal()}"
        self.authorization = b"Basic " + base64.b64encode(login.encode())
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(settings.identity)
        super().__init__(("", settings.port), _RequestHandler, bind_and_activate=False)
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


class _RequestHandler(BaseHTTPRequestHandler):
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
            f"Check messina_exporter_port, and run {SITE}.",
        ) from error
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.socket.getsockname()[1]
        finally:
            server.shutdown()

"""The pipeline's metrics, from a process that has its logins to the exporter, which has none.

They go through a Unix socket, and only outwards: the process reads nothing that a caller sends.
"""

import json
import logging
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingUnixStreamServer
from threading import Lock, Thread
from typing import Any

from messina.config.settings import load
from messina.core.errors import SITE, MessinaError, UnavailableError
from messina.health.exporter import metrics
from messina.health.status import PIPELINE, StatusReader

Sample = tuple[str, float | None, dict[str, str]]
ANSWER_SECONDS = 5  # half of Prometheus's usual patience
_SPARE_SECONDS = 2

_log = logging.getLogger(__name__)


class _Samples(metrics.MetricsPage):
    def __init__(self) -> None:
        super().__init__()
        self.added: list[Sample] = []

    def add(self, name: str, value: float | None, /, **labels: str) -> None:
        self.added.append((name, value, labels))


class _Server(ThreadingUnixStreamServer):
    """It asks when it is asked, so it costs nothing while nobody watches."""

    daemon_threads = True

    def __init__(self, config: Path, path: Path) -> None:
        self._config = config
        self._reader: StatusReader | None = None
        self._asking = Lock()
        super().__init__(str(path), _RequestHandler)

    def samples(self) -> list[Sample]:
        deadline, page = time.monotonic() + ANSWER_SECONDS, _Samples()
        reader = self._ask()
        metrics.add_pipeline(page, reader.settings, reader.status(deadline))
        # Through an outage too, which is when a log or a topic runs out.
        if known := reader.last_known("postgres"):
            metrics.add_replicas(page, *known)
        if known := reader.last_known("kafka"):
            metrics.add_stream(page, *known)
        return page.added

    def _ask(self) -> StatusReader:
        settings = load(self._config)  # each time, as the list of tables changes
        with self._asking:
            if not (self._reader and self._reader.settings == settings):
                self._reader = StatusReader(settings, settings.tables, PIPELINE)
            self._reader.ask()
            return self._reader

    def handle_error(self, request: Any, client_address: Any) -> None:
        _log.exception("Cannot give the pipeline's metrics")


class _RequestHandler(BaseRequestHandler):
    server: _Server

    def handle(self) -> None:
        self.request.settimeout(ANSWER_SECONDS)
        self.request.sendall(json.dumps(self.server.samples(), default=float).encode())


@contextmanager
def serving(config: Path, path: Path) -> Iterator[None]:
    """To whoever is in this process's group."""
    try:
        path.unlink(missing_ok=True)
        server = _Server(config, path)
        path.chmod(0o660)
    except OSError as error:
        raise MessinaError(f"Cannot serve on {path}: {error}", f"Run {SITE}.") from error
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def fetch(path: Path) -> list[Sample]:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(ANSWER_SECONDS + _SPARE_SECONDS)
            connection.connect(str(path))
            with connection.makefile("rb") as answer:
                return [(name, value, labels) for name, value, labels in json.load(answer)]
    except (OSError, ValueError) as error:
        raise UnavailableError(
            f"messina-metrics did not answer: {error}", "Read `journalctl -u messina-metrics`."
        ) from error

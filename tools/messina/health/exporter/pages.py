"""The pages that a host's exporter serves."""

import json
import time
from functools import partial
from threading import Lock

import httpx

from messina.config.exporter import ExporterSettings
from messina.config.settings import load
from messina.core.errors import MessinaError, UnavailableError
from messina.health.exporter import metrics
from messina.health.readings import host
from messina.health.readings.asking import Source
from messina.health.status import PIPELINE, Observer

_ANSWER_SECONDS = 5  # half of Prometheus's usual patience
_RELAY_SECONDS = 30
# The text format's version is named, or Prometheus 3 refuses the page.
_METRICS = "text/plain; version=0.0.4; charset=utf-8"


class Exporter:
    """It asks when it is asked, so it costs nothing while nobody watches."""

    def __init__(self, settings: ExporterSettings) -> None:
        self._settings = settings
        self._host = Source("systemd", partial(host.read, settings))
        api = settings.scylla_api
        self._scylla = Source("ScyllaDB", partial(host.require_serving, api)) if api else None
        self._observer: Observer | None = None
        self._asking = Lock()
        self._loopback = httpx.Client(timeout=_RELAY_SECONDS, trust_env=False)

    def page(self, path: str) -> tuple[str, bytes] | None:
        """The type and the content."""
        if path == "/metrics":
            return _METRICS, self._metrics()
        if path == "/host":
            found = self._read_host(time.monotonic() + _ANSWER_SECONDS).model_dump()
            return "application/json", json.dumps(found | {"time": time.time()}).encode()
        if url := self._settings.relays.get(path.removeprefix("/metrics/")):
            return self._relay(url)
        return None

    def _metrics(self) -> bytes:
        deadline, page = time.monotonic() + _ANSWER_SECONDS, metrics.Page()
        observer = self._ask_pipeline()
        found = self._read_host(deadline)
        metrics.add_host(page, found)
        if self._scylla:
            page.add("service_up", found.scylla_problem is None, service="scylla")
        if observer:
            metrics.add_pipeline(page, observer.settings, observer.picture(deadline))
            # Through an outage too, which is when a log or a topic runs out.
            if known := observer.last_known("postgres"):
                metrics.add_replicas(page, *known)
            if known := observer.last_known("kafka"):
                metrics.add_stream(page, *known)
        from_agent = host.agent_metrics(self._settings)
        if self._settings.agent_metrics:
            page.add("service_up", bool(from_agent), service="agent")
        return page.encode() + from_agent.encode()

    def _ask_pipeline(self) -> Observer | None:
        if self._settings.pipeline is None:
            return None
        settings = load(self._settings.pipeline)  # each time, as the list of tables changes
        with self._asking:
            if not (self._observer and self._observer.settings == settings):
                self._observer = Observer(settings, settings.tables, PIPELINE)
            self._observer.ask()
            return self._observer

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

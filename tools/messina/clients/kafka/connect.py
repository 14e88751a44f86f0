"""Kafka Connect's REST API."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from messina.clients.kafka.http import RestClient, segment
from messina.core.errors import APPLY_TABLES, SITE, MessinaError


@dataclass(frozen=True)
class ConnectorStatus:
    state: str
    tasks: tuple[str, ...]
    """The state of each task."""
    failures: tuple[str, ...]
    """The root cause from each part that is FAILED."""

    @property
    def running(self) -> bool:
        return bool(self.tasks) and {self.state, *self.tasks} == {"RUNNING"}


class Connect(RestClient):
    service = "Kafka Connect"
    passing_statuses = (408, 409, 429)  # 409: the workers are rebalancing

    def names(self) -> list[str]:
        return sorted(self._json(self._request("GET", "/connectors")))

    def config(self, name: str) -> dict[str, str] | None:
        """Return the connector's settings, without the `name` that Connect adds."""
        response = self._request("GET", f"/connectors/{segment(name)}/config", accept=[404])
        if response.status_code == 404:
            return None
        return {key: value for key, value in self._json(response).items() if key != "name"}

    def validate(self, name: str, config: Mapping[str, str]) -> None:
        if "connector.class" not in config:
            raise MessinaError(
                f"The connector {name} has no connector.class",
                "Add connector.class to the connector's settings.",
            )
        path = f"/connector-plugins/{segment(config['connector.class'])}/config/validate"
        try:
            report = self._json(self._request("PUT", path, {**config, "name": name}))
        except MessinaError as error:
            if "Failed to find any class" not in error.cause:
                raise
            raise MessinaError(
                f"The workers have no {config['connector.class']}, which {name} needs",
                f"List the directory with its jar in kafka_connect_plugins, and run {SITE}.",
            ) from error
        if report["error_count"]:
            values = [entry["value"] for entry in report["configs"] if entry["value"]]
            problems = [f"{value['name']}: {text}" for value in values for text in value["errors"]]
            raise MessinaError(
                f"The connector {name} has invalid settings: {'; '.join(problems)}", "Correct them."
            )

    def put_config(self, name: str, config: Mapping[str, str]) -> None:
        self._request("PUT", f"/connectors/{segment(name)}/config", dict(config))

    def delete(self, name: str) -> None:
        self._request("DELETE", f"/connectors/{segment(name)}", accept=[404])

    def status(self, name: str) -> ConnectorStatus | None:
        response = self._request("GET", f"/connectors/{segment(name)}/status", accept=[404])
        return None if response.status_code == 404 else _status(self._json(response))

    def statuses(self) -> dict[str, ConnectorStatus]:
        found = self._json(self._request("GET", "/connectors?expand=status"))
        return {name: _status(entry["status"]) for name, entry in found.items()}

    def source_offsets(self, name: str) -> list[dict[str, Any]]:
        """Those that it has committed, each with its `partition` and its `offset`."""
        response = self._request("GET", f"/connectors/{segment(name)}/offsets", accept=[404])
        if response.status_code == 404:
            raise MessinaError(f"Connect has no connector {name}", APPLY_TABLES)
        return list(self._json(response)["offsets"])

    def delete_offsets(self, name: str) -> None:
        """Of a connector that is stopped. They would outlast it, and its successor resume there."""
        self._request("DELETE", f"/connectors/{segment(name)}/offsets")

    def restart(self, name: str) -> None:
        self._request("POST", f"/connectors/{segment(name)}/restart?includeTasks=true")

    def restart_failed(self, name: str) -> None:
        path = f"/connectors/{segment(name)}/restart?includeTasks=true&onlyFailed=true"
        self._request("POST", path)

    def pause(self, name: str) -> None:
        self._request("PUT", f"/connectors/{segment(name)}/pause")

    def stop(self, name: str) -> None:
        """Unlike a pause, this ends its tasks, which then leave their consumer group."""
        self._request("PUT", f"/connectors/{segment(name)}/stop")

    def resume(self, name: str) -> None:
        self._request("PUT", f"/connectors/{segment(name)}/resume")


def _status(found: Mapping[str, Any]) -> ConnectorStatus:
    parts = [found["connector"], *found["tasks"]]
    return ConnectorStatus(
        state=found["connector"]["state"],
        tasks=tuple(task["state"] for task in found["tasks"]),
        failures=tuple(_root_cause(p.get("trace")) for p in parts if p["state"] == "FAILED"),
    )


def _root_cause(trace: str | None) -> str:
    lines = (trace or "no trace was recorded").splitlines()
    causes = [line.removeprefix("Caused by: ") for line in lines if line.startswith("Caused by: ")]
    return causes[-1] if causes else lines[0]

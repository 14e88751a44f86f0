"""The leader's side of a run: post a step, and gather the nodes' reports."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from messina.backup.cluster.lock import Lock
from messina.backup.cluster.orders import Health, Order, Survey
from messina.backup.cluster.run_record import RunRecord, RunStep, StepReport, report_key
from messina.backup.repository.catalog import Catalog
from messina.core.errors import DataError, MessinaError, UnavailableError
from messina.core.retry import retried
from messina.core.waiting import attempts

SILENCE_SECONDS = 45.0

Tell = Callable[[str], None]


@dataclass
class Answers:
    """Both are by host id. A failure's text names its node."""

    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    failures: dict[str, MessinaError] = field(default_factory=dict)

    def from_all(self) -> dict[str, dict[str, Any]]:
        if self.failures:
            raise combine(self.failures)
        return self.results


def combine(failures: Mapping[str, MessinaError], preface: str = "") -> MessinaError:
    errors = list(failures.values())
    kind = DataError if any(isinstance(error, DataError) for error in errors) else MessinaError
    return kind(preface + "; ".join(error.cause for error in errors), errors[0].hint)


@dataclass
class Leader:
    lock: Lock
    time_limit: float
    tell: Tell
    """Reports progress to whoever is watching."""
    serve_locally: Callable[[RunRecord], object] | None = None
    """Does this host's share, if it is a node."""
    _addresses: dict[str, str] = field(default_factory=dict)
    _steps: int = 0

    def survey(self, catalog: Catalog) -> tuple[dict[str, Health], dict[str, MessinaError]]:
        """Return the nodes that are fit to work, and what is wrong with every other."""
        self._addresses = {host: node.address for host, node in catalog.nodes.items()}
        answers = self.ask(dict.fromkeys(catalog.nodes, Survey()))
        fit = {host: Health.model_validate(result) for host, result in answers.results.items()}
        for health in fit.values():
            for host in health.members.keys() - catalog.nodes.keys():
                answers.failures[host] = UnavailableError(
                    f"Node {health.members[host]} owns data but is not visible through CQL",
                    "Check `nodetool status`.",
                )
        return fit, answers.failures

    def ask(self, orders: Mapping[str, Order]) -> Answers:
        """Give each node its order, all of one kind, and wait until each has answered or failed."""
        answers = Answers()
        if not orders:
            return answers
        self._steps += 1
        step = RunStep(
            number=self._steps,
            action=type(next(iter(orders.values()))).__name__,
            orders={host: order.model_dump(mode="json") for host, order in orders.items()},
        )
        self.lock.update(step=step)
        heard: dict[str, tuple[StepReport | None, float]] = {}
        waiting = set(orders)
        for _ in attempts(self.time_limit, 0.1):
            if self.serve_locally:
                self.serve_locally(self.lock.record)
            for host in sorted(waiting):
                key = report_key(self.lock.record.id, step, host)
                report = retried(self.lock.repository.read)(StepReport, key)
                if host not in heard or heard[host][0] != report:
                    heard[host] = report, time.monotonic()
                self._note(answers, host, report, time.monotonic() - heard[host][1])
            waiting -= {*answers.results, *answers.failures}
            if not waiting:
                break
        for host in waiting:
            answers.failures[host] = MessinaError(
                f"Node {self._address(host)} did not finish {step.action} in time",
                "Run this again, or raise backup.time_limit.",
            )
        self.lock.update(step=None)
        return answers

    def _note(self, answers: Answers, host: str, report: StepReport | None, silence: float) -> None:
        node = f"Node {self._address(host)}"
        if report and report.state == "done":
            answers.results[host] = report.result
        elif report and report.state == "failed":
            kind = DataError if report.data_problem else MessinaError
            answers.failures[host] = kind(f"{node}: {report.cause}", report.hint)
        elif silence > SILENCE_SECONDS:
            answers.failures[host] = UnavailableError(
                f"{node} has not answered for {SILENCE_SECONDS:.0f} seconds",
                "Check `systemctl status messina-agent scylla-server` there.",
            )

    def _address(self, host: str) -> str:
        return self._addresses.get(host, host)

"""The leader's side of a run: post a step, and gather the nodes' reports."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from messina.backup.cluster import pace
from messina.backup.cluster.heartbeat import beating
from messina.backup.cluster.lock import Lock
from messina.backup.cluster.meter import Meter
from messina.backup.cluster.orders import Health, Order, Survey
from messina.backup.cluster.run_record import (
    LongOrder,
    RunRecord,
    RunStep,
    StepReport,
    order_key,
    report_key,
)
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.repository import Repository
from messina.backup.repository.transfers import in_parallel
from messina.core.errors import DataError, MessinaError, UnavailableError
from messina.core.retry import retried

SILENCE_SECONDS = 45.0
_SHORT_ORDERS_BYTES = 4096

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


class _Reports:
    """The latest of each node on one step."""

    def __init__(self, repository: Repository, run: str, step: RunStep, show: Tell | None) -> None:
        self.awaited = set(step.orders)
        self.heard: dict[str, tuple[StepReport | None, float]] = {}
        """By host, with when it last changed."""
        self._read = retried(lambda host: repository.read(StepReport, report_key(run, step, host)))
        self._show, self._meter = show, Meter()

    def read(self) -> None:
        hosts = sorted(self.awaited)
        reports = in_parallel(self._read, hosts) if hosts[1:] else map(self._read, hosts)
        for host, report in zip(hosts, reports, strict=True):
            if host not in self.heard or self.heard[host][0] != report:
                self.heard[host] = report, time.monotonic()
        if self._show and (line := self._meter.news([r for r, _ in self.heard.values()])):
            self._show(line)


@dataclass
class Leader:
    lock: Lock
    time_limit: float
    tell: Tell
    """Reports progress to whoever is watching."""
    serve_locally: Callable[[RunRecord], object] | None = None
    """Does this host's share, if it is a node."""
    show: Tell | None = None
    """Is told how far a long step has come, every few seconds and from any thread."""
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
        # More than once only if the run has let another in, and has taken the lock anew.
        while waiting := orders.keys() - {*answers.results, *answers.failures}:
            self._gather(self._post({host: orders[host] for host in sorted(waiting)}), answers)
        if orders:
            self.lock.update(step=None)
        return answers

    def _post(self, orders: Mapping[str, Order]) -> RunRecord:
        self._steps += 1
        bodies = {host: order.model_dump(mode="json") for host, order in orders.items()}
        is_long = len(json.dumps([*bodies.values()])) > _SHORT_ORDERS_BYTES
        step = RunStep(
            number=self._steps,
            action=type(next(iter(orders.values()))).__name__,
            orders={host: None if is_long else body for host, body in bodies.items()},
        )
        self.lock.check()
        run, write = self.lock.record, retried(self.lock.repository.write)
        in_parallel(
            lambda host: write(order_key(run.id, step, host), LongOrder(order=bodies[host])),
            bodies if is_long else (),
        )
        self.lock.update(step=step)
        return run.model_copy(update={"step": step})

    def _gather(self, run: RunRecord, answers: Answers) -> None:
        assert run.step
        step, reports = run.step, _Reports(self.lock.repository, run.id, run.step, self.show)
        for _ in pace.polls(self.time_limit, len(step.orders)):
            if self.serve_locally and self.lock.record.id == run.id:
                with beating(reports.read if self.show else lambda: None):
                    self.serve_locally(run)
            reports.read()
            self.lock.check()
            if self.lock.record.id != run.id:
                return
            for host in sorted(reports.awaited):
                report, since = reports.heard[host]
                self._note(answers, host, report, time.monotonic() - since)
            reports.awaited -= {*answers.results, *answers.failures}
            if not reports.awaited:
                return
        for host in sorted(reports.awaited):
            answers.failures[host] = MessinaError(
                f"Node {self._address(host)} did not finish {step.action} in time",
                "Run this again, or raise backup.time_limit.",
            )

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
                "Check `systemctl status messina-agent scylla-server` on that node.",
            )

    def _address(self, host: str) -> str:
        return self._addresses.get(host, host)

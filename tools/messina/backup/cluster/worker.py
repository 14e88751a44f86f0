"""A node's side of a run: carry out the step that is addressed to it, once."""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from messina.backup.cluster import running_repair
from messina.backup.cluster.heartbeat import beating
from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.orders import Health, Order, Survey
from messina.backup.cluster.run_record import RUN_KEY, RunRecord, RunStep, StepReport, report_key
from messina.backup.repository.documents import Part
from messina.backup.repository.progress import Progress
from messina.backup.repository.repository import Repository
from messina.clients.scylla.rest import Rest
from messina.config.backup import BackupSettings, NodeSettings
from messina.core.errors import DataError, MessinaError
from messina.core.files import lock_if_free
from messina.core.retry import retried

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NodeContext:
    """What an order is carried out with."""

    node: NodeSettings
    rest: Rest
    repository: Repository
    host_id: str
    settings: BackupSettings
    withdrawn: threading.Event = field(default_factory=threading.Event)
    progress: Progress = field(default_factory=Progress)

    def stop_if_withdrawn(self) -> None:
        """Call between pieces of long work, so that a dead run does not hold the node."""
        if self.withdrawn.is_set():
            raise MessinaError("The run ended before this node had finished", "Run it again.")


Handlers = Mapping[type[Order], Callable[[NodeContext, Any], Part | None]]


@dataclass(frozen=True)
class Worker:
    node: NodeSettings
    rest: Rest
    repository: Repository
    settings: BackupSettings
    handlers: Handlers

    def serve(self, run: RunRecord) -> None:
        """Do this node's part of the run's step, unless it is done or another process is at it."""
        if run.step is None:
            return
        with lock_if_free(self.state.file("work.lock")) as is_our_turn:
            if is_our_turn:
                self._serve_alone(run, run.step)

    @property
    def state(self) -> NodeState:
        return NodeState(self.node.state_directory)

    def _serve_alone(self, run: RunRecord, step: RunStep) -> None:
        host_id = self.rest.host_id()
        if host_id not in step.orders:
            return
        key = report_key(run.id, step, host_id)
        earlier = self.repository.read(StepReport, key)
        if (earlier and earlier.state != "working") or not self._is_posted(run):
            return
        context = NodeContext(self.node, self.rest, self.repository, host_id, self.settings)

        def beat() -> None:
            if self._is_posted(run):
                self.repository.write(key, StepReport(state="working"))
            else:
                context.withdrawn.set()

        _log.info("%s: %s", run, step.action, extra={"run_id": run.id})
        with beating(beat):
            report = self._carry_out(context, step)
        retried(self.repository.write)(key, report)

    def _is_posted(self, run: RunRecord) -> bool:
        current = self.repository.read(RunRecord, RUN_KEY)
        return current is not None and (current.id, current.step) == (run.id, run.step)

    def _carry_out(self, context: NodeContext, step: RunStep) -> StepReport:
        handlers: Handlers = {Survey: _survey, **self.handlers}
        kind = next((kind for kind in handlers if kind.__name__ == step.action), None)
        if kind is None:
            return _failure(MessinaError(f"{step.action} is unknown here", "Run site.yml."))
        try:
            result = handlers[kind](context, kind.model_validate(step.orders[context.host_id]))
        except MessinaError as error:
            return _failure(error)
        except OSError as error:
            return _failure(MessinaError(str(error), "Check that node's disk and permissions."))
        except Exception as error:
            _log.exception("%s failed", step.action)
            return _failure(MessinaError(f"Unexpected failure: {error!r}", "See that node's log."))
        return StepReport(state="done", result=result.model_dump(mode="json") if result else {})


def _failure(error: MessinaError) -> StepReport:
    _log.info("%s", error)
    problem = isinstance(error, DataError)
    return StepReport(state="failed", cause=error.cause, hint=error.hint, data_problem=problem)


def _survey(context: NodeContext, _: Survey) -> Health:
    members = context.rest.members()
    return Health(
        scylla_version=context.rest.version(),
        members=members,
        down=tuple(set(context.rest.down_addresses()) & set(members.values())),
        tablet_keyspaces=tuple(context.rest.tablet_keyspaces()),
        repairing=running_repair.table_on(context.node),
    )

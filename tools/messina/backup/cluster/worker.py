"""A node's side of a run: carry out the step that is addressed to it, once."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

from messina.backup.cluster import running_repair
from messina.backup.cluster.heartbeat import beating
from messina.backup.cluster.interruptible import InterruptibleRest
from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.orders import Health, Order, Survey
from messina.backup.cluster.run_record import (
    RUN_KEY,
    LongOrder,
    RunRecord,
    RunStep,
    StepReport,
    order_key,
    report_key,
)
from messina.backup.repository.documents import Part
from messina.backup.repository.progress import Progress
from messina.backup.repository.repository import Repository
from messina.clients.scylla.rest import Rest
from messina.config.backup import BackupSettings, NodeSettings
from messina.core.errors import SITE, DataError, MessinaError
from messina.core.files import lock_if_free
from messina.core.retry import retried

_SIZE_SECONDS = 300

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
            raise MessinaError(
                "The run ended before this node had finished", "Run the command again."
            )


Handlers = Mapping[type[Order], Callable[[NodeContext, Any], Part | None]]


@dataclass
class Worker:
    node: NodeSettings
    rest: Rest
    repository: Repository
    settings: BackupSettings
    handlers: Handlers
    _settled: tuple[str, int] | None = field(default=None, init=False)
    """The latest step that is known to need nothing more of this node."""
    _size: int = field(default=1, init=False)
    _sized_at: float | None = field(default=None, init=False)

    def serve(self, run: RunRecord) -> None:
        """Do this node's part of the run's step, unless it is done or another process is at it."""
        if run.step is None or (run.id, run.step.number) == self._settled:
            return
        with lock_if_free(self.state.file("work.lock")) as is_our_turn:
            if is_our_turn:
                self._serve_alone(run, run.step)
                self._settled = run.id, run.step.number

    def cluster_size(self) -> int:
        """As last heard, since it only sets the pace."""
        if self._sized_at is None or time.monotonic() - self._sized_at > _SIZE_SECONDS:
            self._sized_at = time.monotonic()
            with suppress(MessinaError):
                self._size = len(self.rest.members())
        return self._size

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
        if run.gives_way:  # or the run that displaces it would wait hours for this node
            rest = InterruptibleRest(self.rest, context.stop_if_withdrawn)
            context = replace(context, rest=cast("Rest", rest))
        if (order := step.orders[host_id]) is None:
            long = self.repository.read(LongOrder, order_key(run.id, step, host_id))
            if long is None:  # the run has just ended
                return
            order = long.order

        def beat() -> None:
            if self._is_posted(run):
                done, total = context.progress.done, context.progress.total
                working = StepReport(state="working", bytes_done=done, bytes_in_all=total)
                self.repository.write(key, working)
            else:
                context.withdrawn.set()

        _log.info("%s: %s", run, step.action, extra={"run_id": run.id})
        with beating(beat):
            report = self._carry_out(context, step, order)
        if not context.withdrawn.is_set():
            total = context.progress.total
            report = report.model_copy(update={"bytes_done": total, "bytes_in_all": total})
            retried(self.repository.write)(key, report)

    def _is_posted(self, run: RunRecord) -> bool:
        current = self.repository.read(RunRecord, RUN_KEY)
        if current is None or current.displaced_by:
            return False
        return (current.id, current.step) == (run.id, run.step)

    def _carry_out(self, context: NodeContext, step: RunStep, order: dict[str, Any]) -> StepReport:
        handlers: Handlers = {Survey: _survey, **self.handlers}
        kind = next((kind for kind in handlers if kind.__name__ == step.action), None)
        if kind is None:
            return _failure(
                MessinaError(
                    f"{step.action} is an order that this node's release of Messina does not know",
                    f"Run {SITE}.",
                )
            )
        try:
            result = handlers[kind](context, kind.model_validate(order))
        except MessinaError as error:
            return _failure(error)
        except OSError as error:
            return _failure(MessinaError(str(error), "Check that node's disk and permissions."))
        except Exception as error:
            _log.exception("%s failed", step.action)
            return _failure(
                MessinaError(
                    f"Unexpected failure: {error!r}",
                    "Read `journalctl -u messina-agent` on that node.",
                )
            )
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

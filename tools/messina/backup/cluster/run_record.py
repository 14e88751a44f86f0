"""The documents through which a run's leader and the nodes talk."""

import os
import socket
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from messina import __version__
from messina.backup.repository.documents import Document, Part, now, spell_time
from messina.core import operator

RUN_KEY = "run.json"
BEAT_SECONDS = 3.0
LEASE_SECONDS = 30.0


class Holder(Part):
    user: str
    host: str
    pid: int
    pid_space: str
    """Equal for two processes only if they see the same process ids."""
    version: str = ""
    """Messina's. The first release did not keep it."""

    @classmethod
    def this_process(cls) -> "Holder":
        return cls(
            user=operator.name(),
            host=socket.gethostname(),
            pid=os.getpid(),
            pid_space=_pid_space(),
            version=__version__,
        )

    def is_known_dead(self) -> bool:
        if not self.pid_space or self.pid_space != _pid_space():
            return False
        try:
            os.kill(self.pid, 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
        return False

    def __str__(self) -> str:
        return f"{self.user}@{self.host} (pid {self.pid})"


class RunStep(Part):
    number: int
    action: str
    orders: dict[str, dict[str, Any]]
    """By host id."""


class RunRecord(Document):
    """The latest run. While it is live, it is also the cluster's lock."""

    id: str
    purpose: str
    scheduled: bool = False
    unasked: bool = False
    """An agent began it, so nobody knows to keep clear of it."""
    gives_way: bool = False
    """It can be taken up again, so a more urgent run may end it."""
    holder: Holder
    started_at: datetime
    deadline: datetime
    """The holder moves this forward for as long as it lives."""
    state: Literal["running", "done", "failed"] = "running"
    error: str = ""
    progress: str = ""
    summary: tuple[str, ...] = ()
    """What came of it, in words."""
    step: RunStep | None = None
    events_wanted: tuple[str, ...] = ()
    """The tables whose latest events it is waiting to see in the archive."""
    balancing_paused: bool = False
    writes_paused: bool = False
    """These two are passed on from run to run, until one has resumed what was paused."""
    last_scheduled: "RunRecord | None" = None
    """The scheduled backup before this run, for a node whose cron is late."""

    def handed_on(self) -> dict[str, Any]:
        """What the next run inherits."""
        alone = self.model_copy(update={"last_scheduled": None, "step": None})
        return {
            "balancing_paused": self.balancing_paused,
            "writes_paused": self.writes_paused,
            "last_scheduled": alone if self.scheduled else self.last_scheduled,
        }

    def last_heard_at(self) -> datetime:
        return self.deadline - timedelta(seconds=LEASE_SECONDS)

    def is_live(self) -> bool:
        return self.state == "running" and now() < self.deadline and not self.holder.is_known_dead()

    def __str__(self) -> str:
        return f"{self.purpose} by {self.holder}, since {spell_time(self.started_at)}"


class StepReport(Document):
    """A node's answer to a step. It is rewritten during the work, to tell slow from dead."""

    state: Literal["working", "done", "failed"]
    at: datetime = Field(default_factory=now)
    result: dict[str, Any] = Field(default_factory=dict)
    cause: str = ""
    hint: str = ""
    data_problem: bool = False


def report_key(run_id: str, step: RunStep, host_id: str) -> str:
    return f"reports/{run_id}/{step.number}-{host_id}.json"


def _pid_space() -> str:
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return ""

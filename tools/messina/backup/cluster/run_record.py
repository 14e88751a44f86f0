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
BACKUPS = ("backup", "partial backup", "snapshot", "upload")
DRILL = "drill"
"""The purposes that the lock tells apart. Any other run that does not give way is a recovery."""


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
    orders: dict[str, dict[str, Any] | None]
    """By host id. Long ones are None here, and each is a `LongOrder`."""


class LongOrder(Document):
    """Kept out of the run's record, which every node reads again and again."""

    order: dict[str, Any]


class RunRecord(Document):
    """The latest run. While it is live, it is also the cluster's lock."""

    id: str
    purpose: str
    scheduled: bool = False
    unasked: bool = False
    """An agent began it, so nobody knows to keep clear of it."""
    gives_way: bool = False
    """It can be taken up again, so a more urgent run may end it."""
    insists: bool = False
    """Backups keep ending its step, so the next one must wait until that is done."""
    displaced_by: str = ""
    """The purpose of the run that has told it to end."""
    holder: Holder
    started_at: datetime
    deadline: datetime
    """The holder moves this forward for as long as it lives."""
    state: Literal["running", "done", "failed", "displaced"] = "running"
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
    tables_last_used_by: str = ""
    """The latest run before this that may have changed a table, a scratch copy or a download."""

    def handed_on(self) -> dict[str, Any]:
        """What the next run inherits."""
        alone = self.model_copy(update={"last_scheduled": None, "step": None})
        return {
            "balancing_paused": self.balancing_paused,
            "writes_paused": self.writes_paused,
            "last_scheduled": alone if self.scheduled else self.last_scheduled,
            "tables_last_used_by": self.id if self._uses_tables else self.tables_last_used_by,
        }

    @property
    def _uses_tables(self) -> bool:
        return self.purpose == DRILL or not (self.gives_way or self.purpose in BACKUPS)

    def yields_to(self, purpose: str, *, gives_way: bool) -> bool:
        """A drill can last days, so it lets the prune and the copy after a backup in too."""
        if self.insists and purpose in BACKUPS:
            return False
        return self.gives_way and (not gives_way or self.purpose == DRILL != purpose)

    def last_heard_at(self) -> datetime:
        return max(self.deadline - timedelta(seconds=LEASE_SECONDS), self.started_at)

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
    bytes_done: int = 0
    bytes_in_all: int = 0


def order_key(run_id: str, step: RunStep, host_id: str) -> str:
    return f"reports/{run_id}/{step.number}-{host_id}-order.json"


def report_key(run_id: str, step: RunStep, host_id: str) -> str:
    return f"reports/{run_id}/{step.number}-{host_id}.json"


def _pid_space() -> str:
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return ""

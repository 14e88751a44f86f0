"""A restore is a list of steps. The plan that is printed is that list, and so is what runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from messina.backup.cluster.leader import Leader, Tell
from messina.backup.repository import cold
from messina.model.names import TableName
from messina.recovery.table.plan import Plan


@dataclass(frozen=True)
class Step:
    """It runs under the cluster's lock."""

    text: str
    run: Callable[[Leader], None]
    table: TableName | None = None
    """The table that is restored by it, or None if it serves them all."""


@dataclass(frozen=True)
class Thaw:
    """It runs before the lock is taken, which would keep backups out for hours."""

    plan: Plan

    @property
    def text(self) -> str:
        return f"Thaw the archive of {self.plan.holder.month}, which can take hours"

    @property
    def table(self) -> TableName:
        return self.plan.request.target

    def run(self, seconds: float, tell: Tell) -> None:
        cold.thaw(self.plan.holder, self.plan.pieces(), seconds, tell)


def thaws(plans: Sequence[Plan]) -> list[Thaw]:
    return [Thaw(plan) for plan in plans if plan.holder.month and not plan.request.origin]


def texts_for(table: TableName, steps: Sequence[Thaw | Step]) -> list[str]:
    return [step.text for step in steps if step.table in (None, table)]

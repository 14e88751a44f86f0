"""Keeping a table's replica in step with a restore. An outage of the replica never stops one."""

from contextlib import suppress

from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.leader import Leader
from messina.clients.scylla.cdc import read_cdc_options, set_cdc_options
from messina.core.errors import InconclusiveError, MessinaError
from messina.pipeline import commands
from messina.recovery.table.plan import Plan

_DRAIN_SECONDS = 60
_REALIGN_SECONDS = 900
_REALIGN_SECONDS_IF_STALLED = 10


class RestoredReplica:
    def __init__(
        self, cluster: Cluster, plan: Plan, warnings: list[str], *, is_cut_off: bool
    ) -> None:
        self._settings, self._cql, self._name = cluster.settings, cluster.cql, plan.request.target
        self._warnings, self._is_stalled = warnings, is_cut_off
        self.exists = bool(self._settings.postgres and self._settings.find_table(self._name))
        self.has_log = bool(self.exists and plan.existing and plan.existing.cdc)

    def drain(self, leader: Leader) -> None:
        leader.tell(f"Waiting for the pipeline to take the last changes of {self._name}")
        try:
            self._is_stalled = not commands.drain(self._settings, self._name, _DRAIN_SECONDS)
        except MessinaError:
            self._is_stalled = True
        if self._is_stalled:
            self._warnings.append(
                f"The pipeline had not caught up, so the history of {self._name} may lack the"
                " last changes."
            )

    def announce(self) -> None:
        """At once, in case the restore is cut short. `realign` says so again, or warns."""
        if self.exists:
            with suppress(MessinaError):
                commands.announce_restore(self._settings, self._name)

    def realign(self, leader: Leader) -> None:
        self._switch_cdc_on()
        leader.tell(f"Bringing the replica of {self._name} in line")
        seconds = _REALIGN_SECONDS_IF_STALLED if self._is_stalled else _REALIGN_SECONDS
        try:
            commands.realign(self._settings, self._name, seconds)
        except InconclusiveError:
            self._warnings.append(
                "The replica is still behind, and will catch up by itself. `messina wait"
                f" {self._name}` returns when it has."
            )
        except MessinaError as error:
            self._warnings.append(
                f"The replica was not brought in line: check it with `messina reconcile`. {error}"
            )

    def _switch_cdc_on(self) -> None:
        """The backup may be from before the table was replicated."""
        current = read_cdc_options(self._cql, self._name) or {}
        if (wanted := self._settings.table(self._name).cdc_options(current)) != current:
            set_cdc_options(self._cql, self._name, wanted)

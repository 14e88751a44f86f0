"""Keeping a slice's audit: which tallies to count next, and what to make of the findings.

Those are published by the slice, in the transactions that also keep the books, so a crash at any
point repeats no event.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from threading import Semaphore

from messina.core.service import Job
from messina.model import clock
from messina.model.audit import Audit, Tally
from messina.model.checkpoint import Slice
from messina.model.event import Event
from messina.pipeline.capture.audit_round import Checked, Late, Round
from messina.pipeline.capture.follower import Follower
from messina.pipeline.capture.recount import Recount
from messina.pipeline.capture.shared import Shared

_MOST_SPLIT = 64


class Auditor:
    def __init__(self, shared: Shared, part: Slice, follower: Follower) -> None:
        self._shared, self._name, self._follower = shared, part.table, follower
        self._clock = follower.session.cql.clock
        # Apart, since an old tally can take hours, and a new one is owed within minutes.
        self._lanes = [_Lane(shared, part, follower, turns) for turns in shared.audit_turns]

    @property
    def is_busy(self) -> bool:
        return any(lane.round for lane in self._lanes)

    def stop(self) -> None:
        for lane in self._lanes:
            lane.stop()

    def begin_rounds(self, audit: Audit) -> None:
        """Call after a commit: a recount asks the topic what is published."""
        now, ttl = self._clock.now(), self._ttl
        due = audit.due(now, ttl, self._shared.control_of(self._name).asked)
        new = [tally for tally in due if tally.start and not tally.is_settled]
        old = [tally for tally in due if tally not in new]
        for lane, tallies in zip(self._lanes, (new, old), strict=True):
            owed = [
                tally for tally in tallies if not tally.is_settled and tally.settles_at(ttl) <= now
            ]
            lane.begin(tallies, owed, audit.since)

    def take_findings(
        self, audit: Audit, send: Callable[[Event], None], on_loss: Callable[[int, str], None]
    ) -> Audit:
        """Call inside a transaction. `on_loss` hears since when writes may be lost, and why."""
        now = self._clock.now()
        for found in (finding for lane in self._lanes for finding in lane.findings()):
            tally = audit.tally_from(found.tally.start)
            if isinstance(found, Late):
                for event in found.events:
                    event["arrived_at"] = event["arrived_at"] or event["commit_timestamp"]
                    send(event)
                audit = audit.having(tally._replace(published_until=clock.now()))
            else:
                audit = audit.having(tally.checked(found.at, found.rows, self._ttl))
                if found.loss:
                    on_loss(tally.start, found.loss)
                    audit = audit.after_loss(now)
        if self.is_busy:
            return audit
        audit = audit.tidied(now, self._ttl)
        if audit.is_overdue(now):
            on_loss(audit.audited.full, "the CDC log expired before every replica was audited")
            return audit.after_loss(now)
        return audit

    @property
    def _ttl(self) -> int:
        return self._follower.log_ttl * clock.SECOND


class _Lane:
    """One round after another. While a replica is away, a quorum finds most late writes."""

    def __init__(self, shared: Shared, part: Slice, follower: Follower, turns: Semaphore) -> None:
        self.round: Round | None = None
        self._shared, self._slice, self._follower, self._turns = shared, part, follower, turns
        self._job = Job("audit", part.table)
        self._recounts: dict[bool, Recount] = {}
        self._is_on_all = True
        self._retry_at = 0.0
        self._failures = 0
        self._counted_at_quorum_until = 0

    def stop(self) -> None:
        if self.round:
            self.round.stop()
        self.round = None

    def begin(self, due: Sequence[Tally], owed: Sequence[Tally], since: int) -> None:
        """Those that are `owed` their first recount are among those that are `due`."""
        if self.round or not due or time.monotonic() < self._retry_at:
            return
        unseen = [tally for tally in reversed(owed) if tally.end > self._counted_at_quorum_until]
        self._is_on_all = not (self._failures and self._is_on_all and unseen)
        split = min(2**self._failures, _MOST_SPLIT)  # a count may have failed by taking too long
        tallies = due if self._is_on_all else unseen
        self.round = Round(self._recount(), tallies, since, split, self._turns)

    def findings(self) -> Iterator[Late | Checked]:
        if self.round and not self._is_current(self.round.recount):
            self.stop()
        if not self.round:
            return
        for found in self.round.findings():
            if isinstance(found, Late):
                yield found
            elif self._is_on_all:
                self._failures = 0
                self._job.progressed()
                yield found
            else:  # the tally stays open
                self._counted_at_quorum_until = found.tally.end
        if self.round.is_over:
            if self.round.error:
                self._failures += 1
                self._retry_at = time.monotonic() + self._job.failed(self.round.error)
            self.round = None

    def _is_current(self, recount: Recount) -> bool:
        now = self._follower
        return (recount.table, recount.topic, recount.log_ttl) == (
            now.table,
            now.topic,
            now.log_ttl,
        )

    def _recount(self) -> Recount:
        now, known = self._follower, self._recounts.get(self._is_on_all)
        if known is None or not self._is_current(known):
            session = now.session.at("ALL") if self._is_on_all else now.session
            known = Recount(self._shared, session, self._slice, now.table, now.topic, now.log_ttl)
            self._recounts[self._is_on_all] = known
        return known

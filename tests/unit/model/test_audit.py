"""The audit's schedule, held for days to a log that is only a list of stamps and arrivals."""

from random import Random

import pytest

from messina.model.audit import Asked, Audit, Audited
from messina.model.checkpoint import Checkpoint

SECOND = 10**6
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
START, STEP = 1000 * DAY, 20 * SECOND


class Capture:
    def __init__(self, ttl):
        self.ttl, self.now, self.audit = ttl, START, Audit.beginning_at(START, Audited())
        self.late, self.found_at, self.recounts = [], {}, 0

    def run(self, duration, asked=(), *, can_count=True):
        for _ in range(duration // STEP):
            self.now += STEP
            now, ttl, wanted = self.now, self.ttl, Asked(*asked)
            self.audit = self.audit.read_until(now - 5 * SECOND, now, ttl, wanted)
            for tally in self.audit.due(now, ttl, wanted) if can_count else ():
                self._recount(tally)
            self.audit = self.audit.tidied(now, ttl)

    def _recount(self, tally):
        if tally.can_be_counted(self.now, self.ttl):
            self.recounts += tally.end - tally.start
        for stamp, landed in self.late:
            is_there = landed <= self.now < landed + (self.ttl or 10**18)
            if is_there and tally.start <= stamp < tally.end:
                self.found_at.setdefault((stamp, landed), self.now)
        self.audit = self.audit.having(tally.checked(self.now, 0, self.ttl))


@pytest.mark.parametrize("ttl", [DAY, HOUR, 0])
def test_every_late_row_is_found_before_it_expires(ttl):
    random, capture, life = Random(1), Capture(ttl), ttl or DAY
    for most in (MINUTE, HOUR, life, 3 * life):
        for _ in range(25):
            landed = START + random.randrange(2 * life)
            capture.late.append((landed - random.randrange(most), landed))
    capture.run(3 * life)

    assert capture.found_at.keys() == set(capture.late)
    for (stamp, landed), found in capture.found_at.items():
        assert found - stamp <= 3 * MINUTE or landed - stamp > MINUTE
        assert found - landed < 0.35 * life
    assert not capture.audit.is_overdue(capture.now)
    assert capture.now - capture.audit.audited.recent < 3 * MINUTE
    assert capture.recounts < (4 if ttl else 8) * 3 * life
    stored = Checkpoint(capture.now, audit=capture.audit).to_json()
    assert len(stored) < 2500
    assert Checkpoint.from_json(stored.encode()).audit == capture.audit


def test_asking_brings_all_of_it_up_to_date():
    capture = Capture(DAY)
    capture.run(30 * HOUR)
    capture.late = [(capture.now - hours * HOUR, capture.now) for hours in range(1, 40)]
    moment = capture.now + SECOND
    capture.run(STEP, (moment, 0))
    assert capture.audit.audited.full < moment <= capture.audit.audited.recent
    capture.run(STEP, (moment, moment))
    assert capture.found_at.keys() == set(capture.late)
    assert capture.audit.audited.full >= moment


def test_a_replica_that_stays_away_for_the_logs_life_is_a_loss_once():
    capture = Capture(DAY)
    capture.run(23 * HOUR, can_count=False)
    assert not capture.audit.is_overdue(capture.now)
    assert len(capture.audit.tallies) < 30
    capture.run(HOUR, can_count=False)
    assert capture.audit.is_overdue(capture.now)
    assert not capture.audit.after_loss(capture.now).is_overdue(capture.now + HOUR)


def test_new_books_go_on_from_where_lost_ones_had_come():
    capture = Capture(DAY)
    capture.audit = Audit.beginning_at(START, Audited(START - MINUTE, START - 5 * HOUR))
    assert (capture.audit.audited.full, capture.audit.since) == (START - 5 * HOUR, START - MINUTE)


def test_capture_can_be_away_for_two_thirds_of_the_logs_life():
    capture = Capture(DAY)
    for _ in range(30):
        capture.run(HOUR - STEP)
        assert not capture.audit.is_overdue(capture.now + 15 * HOUR + 55 * MINUTE)


def test_lowering_the_ttl_is_no_loss():
    capture = Capture(DAY)
    capture.run(6 * HOUR)
    assert not capture.audit.tidied(capture.now, HOUR).is_overdue(capture.now)

import time

import pytest

from messina.clients.scylla.source_clock import SourceClock


@pytest.fixture
def world(monkeypatch):
    """The source has the true time. This host's clock is `skew` from it."""
    state = {"now": 1000.0, "skew": 0, "answer_takes": 0.002, "questions": 0}
    monkeypatch.setattr(time, "monotonic", lambda: state["now"] - 900)
    monkeypatch.setattr(time, "time_ns", lambda: round((state["now"] + state["skew"]) * 1e9))

    def ask():
        state["questions"] += 1
        state["now"] += state["answer_takes"]
        return int(state["now"] * 1000)

    return state, SourceClock(ask)


@pytest.mark.parametrize(("skew", "shown"), [(0, 0), (-60, -60), (4, 0), (3600, 0)])
def test_a_host_that_jumps_ahead_keeps_to_the_sources_time(world, skew, shown):
    state, clock = world
    clock.now()
    state["skew"] = skew
    for _ in range(100):
        state["now"] += 0.3
        assert clock.ago(5) / 1e6 == pytest.approx(state["now"] + shown - 5, abs=0.004)
    assert state["questions"] <= 7


def test_a_slow_answer_is_not_taken_for_an_old_one(world):
    state, clock = world
    state.update(skew=60, answer_takes=15)
    assert 0 <= clock.now() / 1e6 - state["now"] < 0.3

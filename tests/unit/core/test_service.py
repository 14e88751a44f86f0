import logging
from threading import Event

from messina.core.errors import UnavailableError
from messina.core.service import Job, take_turns


def test_retries_back_off_from_1_to_30_seconds_and_start_again_after_progress():
    job, error = Job("a job"), UnavailableError("Away")
    assert [job.failed(error) for _ in range(7)] == [1, 2, 4, 8, 16, 30, 30]
    job.progressed()
    assert job.failed(error) == 1


def test_a_job_that_others_wait_for_retries_at_its_own_pace_and_complains_once(caplog):
    job = Job("a job", retry_seconds=0.5)
    with caplog.at_level(logging.ERROR):
        assert [job.failed(UnavailableError(why)) for why in "AAAB"] == [0.5] * 4
    assert caplog.messages == ["a job: A. Retrying in 0.5 s.", "a job: B. Retrying in 0.5 s."]


def test_a_failing_job_holds_up_no_other():
    stop, taken = Event(), []

    def fail():
        taken.append("fail")
        raise UnavailableError("Away")

    def work():
        taken.append("work")
        if taken.count("work") == 3:
            stop.set()

    take_turns({Job("failing", retry_seconds=600): fail, Job("working"): work}, stop)
    assert taken == ["fail", "work", "work", "work"]


def test_with_threads_a_slow_job_holds_up_no_other_and_runs_once_at_a_time():
    stop, taken = Event(), []

    def slow():
        taken.append("slow")
        stop.wait(30)

    def quick():
        if "slow" in taken:
            taken.append("quick")
        if taken.count("quick") == 50:
            stop.set()

    take_turns({Job("slow"): slow, Job("quick"): quick}, stop, threads=lambda: 3)
    assert (taken.count("slow"), taken.count("quick")) == (1, 50)

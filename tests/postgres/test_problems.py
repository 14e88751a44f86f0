"""The problem that one job on two hosts shares."""

import pytest

from messina.core.errors import UnavailableError
from messina.model.names import TableName
from messina.pipeline import jobs
from messina.pipeline.state import problems

TABLE = TableName("ks", "t")


@pytest.fixture
def hosts(database, pipeline, monkeypatch):
    """One is at work, and the other has just failed."""
    monkeypatch.setattr(jobs, "_ABANDONED_SECONDS", 0)
    working, failing = (jobs.table_job("capture", database, TABLE) for _ in range(2))
    working.progressed()
    failing.failed(UnavailableError("Kafka is away"))
    return working, failing


def test_a_problem_stands_while_one_host_keeps_failing(hosts, pipeline):
    working, failing = hosts
    for _ in range(3):
        working.progressed()
        assert problems.of(pipeline.db, TABLE) == ["capture: Kafka is away."]
        failing.failed(UnavailableError("Kafka is away"))


def test_a_problem_goes_when_the_host_that_reported_it_has_died(hosts, pipeline):
    working, _ = hosts
    working.progressed()
    working.progressed()
    assert problems.of(pipeline.db, TABLE) == []

"""What a real worker does only by chance. tests/lab/provision covers the rest."""

import pytest

from messina.config.services import HttpSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.provision.kafka import connectors

CONFIG = {"connector.class": "Sink", "topics": "t"}
TRACE = "ConnectException: gave up\n\tat here\nCaused by: SQLException: no table\n\tat there"


class Worker:
    def __init__(self):
        self.config = None
        self.state = "RUNNING"
        self.tasks = [{"state": "RUNNING"}]
        self.put_statuses = [201]

    def __call__(self, method, path, body):
        if path.endswith("/validate"):
            return 200, {"error_count": 0}
        if path.endswith("/resume"):
            self.state = "RUNNING"
        elif method == "PUT":
            status = self.put_statuses.pop(0)
            if status != 409:
                self.config = body
            return status, {"message": "as scripted"}
        if self.config is None:
            return 404, {}
        if path.endswith("/status"):
            return 200, {"connector": {"state": self.state}, "tasks": self.tasks}
        return 200, self.config | {"name": "sink"}


@pytest.fixture
def worker(server, monkeypatch):
    monkeypatch.setattr(connectors, "_SETTLE_SECONDS", 0)
    server.answer = Worker()
    return server.answer


def ensure(server, config=CONFIG, **options):
    wanted = [connectors.declare({"name": "sink", "config": config})]
    return connectors.ensure(HttpSettings(url=server.url), wanted, **{"check": False} | options)


@pytest.mark.parametrize("statuses", [[409, 201], [500]])
def test_outlasts_a_rebalance_and_an_error_that_took_effect(server, worker, statuses):
    worker.put_statuses = list(statuses)
    assert ensure(server).changed
    assert worker.config == CONFIG
    assert server.requests.count(("PUT", "/connectors/sink/config")) == len(statuses)


def test_a_task_that_fails_again_is_reported_by_its_root_cause(server, worker):
    worker.tasks = [{"state": "FAILED", "trace": TRACE}]
    with pytest.raises(MessinaError, match="sink failed: SQLException: no table"):
        ensure(server)


def test_a_connector_without_tasks_is_not_running(server, worker):
    worker.tasks = []
    with pytest.raises(UnavailableError, match="not running"):
        ensure(server, timeout=0.1)


def test_resumes_a_paused_connector(server, worker):
    worker.config, worker.state = CONFIG, "PAUSED"
    assert ensure(server).before["sink"]["state"] == "PAUSED"
    assert worker.state == "RUNNING"


def test_a_changed_password_is_a_change_that_shows_neither(server, worker):
    worker.config = CONFIG | {"connection.password": "sesame1"}
    change = ensure(server, CONFIG | {"connection.password": "sesame2"}, check=True)
    assert change.changed
    assert "sesame" not in str(change.as_result())


def test_only_the_fixed_password_of_our_stores_is_no_secret():
    secret = {"ssl.keystore.password": "their own", "connection.password": "messina"}
    config = secret | {"ssl.truststore.password": "messina"}
    assert connectors.declare({"name": "sink", "config": config}).secrets == secret

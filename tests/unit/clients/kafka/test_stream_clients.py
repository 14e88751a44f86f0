import socket

import pytest
from confluent_kafka import KafkaError

from messina.clients.kafka.client import LoginRefusedError, client_config, connect_admin, translate
from messina.clients.kafka.connect import Connect
from messina.clients.kafka.registry import Registry
from messina.config.services import HttpSettings, KafkaSettings
from messina.core.errors import MessinaError, UnavailableError


@pytest.fixture
def refusing_address():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


def test_the_callers_settings_outrank_the_users_and_those_ours():
    settings = KafkaSettings(client={"log_level": 7, "acks": 1}, password="secret")
    config = client_config(settings, {"acks": "all"})
    assert (config["log_level"], config["acks"], config["sasl.password"]) == (7, "all", "secret")


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        (KafkaError._TRANSPORT, UnavailableError),
        (KafkaError.OFFSET_NOT_AVAILABLE, UnavailableError),
        (KafkaError.THROTTLING_QUOTA_EXCEEDED, UnavailableError),
        (KafkaError._AUTHENTICATION, LoginRefusedError),
        (KafkaError.INVALID_CONFIG, MessinaError),
    ],
)
def test_only_what_may_pass_is_unavailable(code, kind):
    assert type(translate(KafkaError(code), "try")) is kind


def test_a_broker_that_is_down_is_named_and_prints_nothing(refusing_address, capfd):
    with pytest.raises(UnavailableError, match=refusing_address):
        connect_admin(KafkaSettings(client={"bootstrap.servers": refusing_address}), seconds=0.3)
    assert capfd.readouterr().err == ""


def test_a_registry_that_is_down_is_unavailable(refusing_address):
    with pytest.raises(UnavailableError, match=refusing_address):
        Registry(HttpSettings(url=f"http://{refusing_address}")).schema(1)


def test_the_next_instance_is_asked_when_one_is_down(refusing_address, server):
    server.answer = lambda *_: (200, ["a"])
    settings = HttpSettings(url=f"http://{refusing_address}/one, {server.url}/other/")
    assert Connect(settings).names() == ["a"]
    assert server.requests == [("GET", "/other/connectors")]


@pytest.mark.parametrize(
    ("answer", "kind", "message"),
    [
        ((401, b""), MessinaError, "login"),
        ((404, {"message": "no such id"}), MessinaError, "no such id"),
        ((503, b"<html>"), UnavailableError, "503"),
        ((200, b"<html>"), MessinaError, "JSON"),
    ],
)
def test_http_failures(server, answer, kind, message):
    server.answer = lambda *_: answer
    with pytest.raises(MessinaError, match=message) as raised:
        Connect(HttpSettings(url=server.url)).names()
    assert raised.type is kind


@pytest.mark.parametrize(("subject", "step"), [("a/b?c", "a%2Fb%3Fc"), ("..", "%2E%2E")])
def test_a_subject_stays_one_step_of_the_path(server, subject, step):
    server.answer = lambda *_: (404, {})
    assert Registry(HttpSettings(url=f"{server.url}/api")).lookup(subject, "{}") is None
    assert server.requests == [("POST", f"/api/subjects/{step}")]


@pytest.mark.parametrize("status", [404, 500, 503])
def test_the_next_instance_is_asked_when_one_does_not_serve(server, status):
    server.answer = lambda _, path, __: (200, ["a"]) if "other" in path else (status, b"<html>")
    assert Connect(HttpSettings(url=f"{server.url}/one,{server.url}/other")).names() == ["a"]


@pytest.mark.parametrize("body", [b"", b"<html>", b"404 page not found"])
def test_only_the_service_itself_can_say_that_something_is_absent(server, body):
    server.answer = lambda *_: (404, body)
    settings = HttpSettings(url=server.url)
    with pytest.raises(UnavailableError, match="404"):
        Registry(settings).schema(1)
    with pytest.raises(UnavailableError, match="404"):
        Connect(settings).delete("sink")


def test_a_schema_may_show_a_moment_after_it_was_registered(server):
    absent = 404, {"error_code": 40403}
    answers = iter([absent, (200, {"id": 7}), absent, (200, {"id": 7, "version": 2})])
    server.answer = lambda *_: next(answers)
    assert Registry(HttpSettings(url=server.url)).register("s", "{}").version == 2

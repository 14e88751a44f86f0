"""librdkafka's settings, and its errors in Messina's terms."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient

from messina.config.services import KafkaSettings
from messina.core.errors import SITE_TABLES, MessinaError, UnavailableError

REQUEST_SECONDS = 30.0

# Below this syslog level librdkafka prints a line for every attempt to reconnect.
_CRITICAL = 2
_DEFAULTS: dict[str, Any] = {
    "log_level": _CRITICAL,
    "enable.metrics.push": False,
    # Producers would have an outside broker remake a deleted topic, with none of its settings.
    "allow.auto.create.topics": False,
    # A host that dies closes no connection. Left alone, a client waits a minute or more for it.
    "socket.timeout.ms": 15_000,
    "socket.connection.setup.timeout.ms": 5_000,
    "topic.metadata.refresh.interval.ms": 10_000,
    "metadata.max.age.ms": 900_000,  # or it would follow the interval down
}
_REFUSED_LOGIN = {KafkaError._AUTHENTICATION, KafkaError.SASL_AUTHENTICATION_FAILED}
_MAY_PASS = {
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._MSG_TIMED_OUT,
    KafkaError._RESOLVE,
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._TRANSPORT,
    KafkaError._WAIT_COORD,
    KafkaError.BROKER_NOT_AVAILABLE,
    KafkaError.CONCURRENT_TRANSACTIONS,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.KAFKA_STORAGE_ERROR,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NETWORK_EXCEPTION,
    KafkaError.NOT_CONTROLLER,
    KafkaError.NOT_COORDINATOR,
    KafkaError.NOT_ENOUGH_REPLICAS,
    KafkaError.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError.REPLICA_NOT_AVAILABLE,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.THROTTLING_QUOTA_EXCEEDED,
    KafkaError.UNKNOWN_LEADER_EPOCH,
}


class LoginRefusedError(MessinaError):
    """Kafka answered, and did not accept the user or the password."""


class NotAuthorizedError(MessinaError):
    """Kafka accepted the login, and its ACLs refuse the request."""


def client_config(settings: KafkaSettings, extra: Mapping[str, Any] = {}) -> dict[str, Any]:
    """Return librdkafka's settings: ours, then the user's, then the caller's `extra`."""
    config = {**_DEFAULTS, **settings.client}
    if settings.password is not None:
        config["sasl.password"] = settings.password.reveal()
    return {**config, **extra}


def translate(error: KafkaError, doing: str) -> MessinaError:
    """Word `error` as a failure to do `doing`, such as "list the topics"."""
    cause = f"Cannot {doing}: {error.str()}"
    if error.code() in _REFUSED_LOGIN:
        return LoginRefusedError(cause, "Check the Kafka user and its password.")
    if error.name().endswith("_AUTHORIZATION_FAILED"):
        hint = f"Run {SITE_TABLES}. On an outside Kafka, see docs/existing-systems.md."
        return NotAuthorizedError(cause, hint)
    if error.code() == KafkaError.MSG_SIZE_TOO_LARGE:
        return MessinaError(cause, "Raise the topic's max.message.bytes: docs/existing-systems.md.")
    if error.code() in (KafkaError._FENCED, KafkaError._FATAL):
        hint = "Another host may have taken the work over. If this repeats, check the broker's log."
        return MessinaError(cause, hint)
    if error.code() in _MAY_PASS or error.retriable():
        return UnavailableError(cause, "Check that Kafka is running and can be reached from here.")
    return MessinaError(cause, "Check the settings, and the broker's log.")


@contextmanager
def kafka_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise translate(error.args[0], doing) from error


def connect_admin(settings: KafkaSettings, seconds: float = REQUEST_SECONDS) -> AdminClient:
    """Return a client that has logged in. Left alone, librdkafka would retry a wrong password."""
    reported: list[KafkaError] = []
    doing = f"connect to Kafka at {settings.client.get('bootstrap.servers')}"
    with kafka_errors(doing):
        admin = AdminClient(client_config(settings, {"error_cb": reported.append}))
        answer = admin.describe_cluster(request_timeout=seconds)
        while not answer.done():
            admin.poll(0.02)
            for error in reported:
                # A broker that is stopping also breaks off a login, with the same code.
                is_refused = error.code() in _REFUSED_LOGIN and "Disconnected" not in error.str()
                if is_refused or "certificate verify failed" in error.str():
                    raise translate(error, doing)
        answer.result()
    return admin

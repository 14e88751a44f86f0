"""Kafka's SCRAM-SHA-512 users."""

from confluent_kafka.admin import (
    AdminClient,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from messina.clients.kafka.client import (
    REQUEST_SECONDS,
    LoginRefusedError,
    connect_admin,
    kafka_errors,
)
from messina.config.fields import Secret
from messina.config.services import KafkaSettings

_ITERATIONS = 4096


def names(admin: AdminClient) -> set[str]:
    with kafka_errors("list Kafka's users"):
        answer = admin.describe_user_scram_credentials(request_timeout=REQUEST_SECONDS)
        return set(answer.result())  # type: ignore[union-attr]


def can_log_in(settings: KafkaSettings, name: str, password: str) -> bool:
    """Try the password, since Kafka reveals nothing to compare it with."""
    client = {**settings.client, "sasl.mechanism": "SCRAM-SHA-512", "sasl.username": name}
    try:
        connect_admin(KafkaSettings(client=client, password=Secret.model_validate(password)))
    except LoginRefusedError:
        return False
    return True


def set_password(admin: AdminClient, name: str, password: str) -> None:
    kind = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, _ITERATIONS)
    request = UserScramCredentialUpsertion(name, kind, password.encode())
    with kafka_errors(f"set the password of the Kafka user {name}"):
        admin.alter_user_scram_credentials([request], request_timeout=REQUEST_SECONDS)[
            name
        ].result()

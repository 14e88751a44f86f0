"""Declared Kafka users. Those not listed are left alone."""

from collections.abc import Mapping, Sequence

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
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.provision.change import Change, require_distinct

_VISIBLE_SECONDS = 30
_ITERATIONS = 4096


def ensure(
    settings: KafkaSettings,
    wanted: Sequence[Mapping[str, str]],
    *,
    check: bool,
    servers: str | None = None,
) -> Change:
    """Give each entry's `name` its `password`. `servers` is where users log in, if elsewhere."""
    moved = {"bootstrap.servers": servers, "security.protocol": "SASL_SSL"} if servers else {}
    trial = settings.model_copy(update={"client": settings.client | moved})
    require_distinct("user", (user["name"] for user in wanted))
    passwords = {user["name"]: user["password"] for user in wanted}
    for name, password in passwords.items():
        if not password:
            raise MessinaError(
                f"The Kafka user {name} has an empty password", "Give the user a password."
            )
    admin = connect_admin(settings)
    existing = _user_names(admin)
    differing = [
        name
        for name, password in passwords.items()
        if name not in existing or not _can_log_in(trial, name, password)
    ]
    if not check:
        for name in differing:
            set_password(admin, name, passwords[name])
        for name in differing:
            _await_login(trial, name, passwords[name])
    return Change(
        {name: {"password": "another"} for name in differing if name in existing},
        {name: {"password": "as declared"} for name in differing},
    )


def _await_login(settings: KafkaSettings, name: str, password: str) -> None:
    for _ in attempts(_VISIBLE_SECONDS):
        if _can_log_in(settings, name, password):
            return
    raise UnavailableError(
        f"The Kafka user {name} was stored but cannot log in",
        "Check that the listener offers SCRAM-SHA-512.",
    )


def _user_names(admin: AdminClient) -> set[str]:
    with kafka_errors("list Kafka's users"):
        answer = admin.describe_user_scram_credentials(request_timeout=REQUEST_SECONDS)
        return set(answer.result())  # type: ignore[union-attr]


def _can_log_in(settings: KafkaSettings, name: str, password: str) -> bool:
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

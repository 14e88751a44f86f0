"""Declared Kafka users. Those not listed are left alone."""

from collections.abc import Mapping, Sequence

from messina.clients.kafka import users
from messina.clients.kafka.client import connect_admin
from messina.config.services import KafkaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.provision.change import Change
from messina.provision.declared import require_distinct

_VISIBLE_SECONDS = 30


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
            raise MessinaError(f"The Kafka user {name} has an empty password", "Give it one.")
    admin = connect_admin(settings)
    existing = users.names(admin)
    differing = [
        name
        for name, password in passwords.items()
        if name not in existing or not users.can_log_in(trial, name, password)
    ]
    if not check:
        for name in differing:
            users.set_password(admin, name, passwords[name])
        for name in differing:
            _await_login(trial, name, passwords[name])
    return Change(
        {name: {"password": "another"} for name in differing if name in existing},
        {name: {"password": "as declared"} for name in differing},
    )


def _await_login(settings: KafkaSettings, name: str, password: str) -> None:
    for _ in attempts(_VISIBLE_SECONDS):
        if users.can_log_in(settings, name, password):
            return
    raise UnavailableError(
        f"The Kafka user {name} was stored but cannot log in",
        "Check that the listener offers SCRAM-SHA-512.",
    )

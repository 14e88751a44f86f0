"""The inventory's consumers: a login for each, which reads the events of its own tables."""

import re
from collections.abc import Callable, Mapping, Sequence
from secrets import token_hex
from typing import Any

from messina.clients.kafka import names as kafka_names
from messina.clients.kafka.client import connect_admin
from messina.config.services import KafkaSettings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.patterns import Patterns, parse_patterns
from messina.provision.change import Change, require_distinct
from messina.provision.kafka import acls, users

# With a dot, one consumer's groups could be among another's.
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,62}")
# The services' own logins and groups, in Kafka and in the registry.
_TAKEN = re.compile(r"admin|reader|messina([_-].*)?|connect-.*")


def check(consumers: Sequence[Mapping[str, Any]], brokers: Sequence[str]) -> None:
    if _patterns_of(consumers) and not brokers:
        raise MessinaError(
            "messina_consumers needs a host in the group kafka",
            "In a Kafka of your own, make the logins yourself: docs/events.md lists their rights.",
        )


def _patterns_of(consumers: Sequence[Mapping[str, Any]]) -> dict[str, Patterns]:
    """Each one's tables, by its name. Raises at a mistake in the list."""
    require_distinct("consumer", (consumer["name"] for consumer in consumers))
    found = {}
    for consumer in consumers:
        name, tables = consumer["name"], consumer["tables"]
        if not _NAME.fullmatch(name):
            raise MessinaError(
                f"messina_consumers: {name!r} cannot be a consumer's name",
                "Use up to 63 lower-case letters, digits, _ and -, and begin with a letter.",
            )
        if _TAKEN.fullmatch(name):
            raise MessinaError(
                f"messina_consumers: the name {name} is kept for Messina's own services",
                "Choose another.",
            )
        if not tables:  # no pattern at all would choose every table
            raise MessinaError(
                f"messina_consumers: {name} has no tables",
                "List the consumer's tables, or remove the consumer.",
            )
        try:
            found[name] = parse_patterns(
                tables if isinstance(tables, str) else ",".join(map(str, tables))
            )
        except MessinaError as error:
            raise MessinaError(f"messina_consumers: {name}: {error.cause}", error.hint) from error
    return found


def ensure(
    settings: KafkaSettings,
    consumers: Sequence[Mapping[str, Any]],
    tables: Sequence[TableName],
    warn: Callable[[str], None],
    *,
    check: bool,
) -> Change:
    """`tables` are those that have topics. A consumer that is no longer listed is shut out."""
    names, chosen = kafka_names.of(settings), _patterns_of(consumers)
    wanted: set[acls.Grant] = set()
    for name, patterns in chosen.items():
        readable = [table for table in tables if patterns.chooses(table.dotted)]
        for pattern in patterns.unmatched([table.dotted for table in tables]):
            problem = f"The consumer {name} lists {pattern}, which matches no table that has events"
            # A misspelt exclusion would open the topic that it was meant to hide.
            if meant := patterns.misspelling_of(pattern, tables):
                raise MessinaError(
                    f"{problem} (did you mean {meant}?)",
                    "Correct the exclusion, or take it out of messina_consumers.",
                )
            warn(f"{problem}.")
        wanted |= acls.of_consumer(names, name, readable)

    admin = connect_admin(settings)
    found = acls.read_grants(admin)
    gone = {grant.user for grant in found if grant == acls.mark(names, grant.user)} - set(chosen)
    unwanted = {
        grant
        for grant in found
        if grant.user in gone or (grant.user in chosen and grant.reads_a_topic)
    }
    if not (chosen or gone):
        return Change({}, {})
    # Before their marks go, so that a run which ends here is finished by the next. They are not
    # deleted, since a broker can lose every login when it replays a deletion.
    for name in () if check else gone:
        users.set_password(admin, name, token_hex())
    rights = acls.ensure(settings, wanted, unwanted, check=check)
    logins = users.ensure(settings, consumers, check=check)
    return Change(
        {**rights.before, "logins": {**logins.before, **dict.fromkeys(gone, "open")}},
        {**rights.after, "logins": {**logins.after, **dict.fromkeys(gone, "locked")}},
    )

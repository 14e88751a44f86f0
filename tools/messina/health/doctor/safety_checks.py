"""Settings that are less safe than the production profile's, as someone else's service may have."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from messina.backup.repository.repository import Repository
from messina.clients.kafka import names, topics
from messina.clients.kafka.client import connect_admin
from messina.clients.postgres.connection import connect
from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.config.nodes import is_cql_only
from messina.config.settings import Settings, need
from messina.core.errors import UnavailableError
from messina.health.doctor.check import Check, judge
from messina.health.readings.poller import Poller

_PATIENCE_SECONDS, _NODE_SECONDS = 15, 5
_DURABILITY = "durability"
_COMMIT_LOG = "SELECT value FROM system.config WHERE name = 'commitlog_sync'"
_SAFE_TOPIC = {"flush.messages": "1", "unclean.leader.election.enable": "false"}
# Those whom we let insert are the sinks. A login's setting outranks the database's.
_HASTY_SINKS = """
    SELECT format('ALTER ROLE %I IN DATABASE %I SET synchronous_commit = on;', rolname, datname)
    FROM pg_roles AS sink, pg_database AS here
    WHERE datname = current_database() AND sink.oid IN (
        SELECT grantee FROM pg_class, aclexplode(relacl)
        WHERE privilege_type = 'INSERT' AND grantee <> relowner AND relowner = (
            SELECT nspowner FROM pg_namespace WHERE nspname = 'cdc_metadata'
        )
    ) AND lower(coalesce(
        (
            SELECT split_part(entry, '=', 2) FROM pg_db_role_setting, unnest(setconfig) AS entry
            WHERE entry LIKE 'synchronous_commit=%'
                AND setrole IN (sink.oid, 0) AND setdatabase IN (here.oid, 0)
            ORDER BY setrole = 0, setdatabase = 0 LIMIT 1
        ),
        (SELECT reset_val FROM pg_settings WHERE name = 'synchronous_commit')
    )) IN ('off', 'false', 'no', '0')
    ORDER BY rolname"""


def check(settings: Settings) -> list[Check]:
    """Other checks name a service that does not answer."""
    if settings.profile != "production":
        return []
    looks: list[tuple[str, Callable[[Settings], Check]]] = [
        ("scylla", _of_scylla),
        ("kafka", _of_kafka),
        ("postgres", _of_postgres),
        ("postgres", _of_sinks),
        ("backup", _of_repository),
    ]
    asked = [Poller(s, partial(look, settings)) for s, look in looks if getattr(settings, s)]
    for source in asked:
        source.ask()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    return [found for source in asked if isinstance(found := source.answer(deadline), Check)]


def _of_scylla(settings: Settings) -> Check:
    late = []
    with Cql(need(settings.scylla, "scylla")) as cql:
        nodes = [host for host in cql.cluster.metadata.all_hosts() if host.is_up]
        answers = {host.address: cql.ask_node(host, _COMMIT_LOG, _NODE_SECONDS) for host in nodes}
        try:
            for address, rows in sorted(answers.items()):
                with suppress(UnavailableError):
                    late += [address for (value,) in rows() if json.loads(value) != "batch"]
        except CqlRefusedError:  # that table also has the superuser's hash
            if is_cql_only(settings):
                detail = "not checked with this login; ask its owner for `commitlog_sync`"
            else:
                detail = "not checked with this login; run this on a node or the controller"
            return Check(_DURABILITY, "ScyllaDB", ok=True, detail=detail)
    problem = f"A power cut can lose writes that {', '.join(late)} acknowledged" if late else ""
    fix = "Set `commitlog_sync: batch` in scylla.yaml, and restart the nodes one at a time."
    return judge(_DURABILITY, "ScyllaDB", problem, fix, ok=True)


def _of_kafka(settings: Settings) -> Check:
    kafka = need(settings.kafka, "kafka")
    admin, named = connect_admin(kafka), names.of(kafka)
    ours = {named.checkpoints, *(named.topic(table.name, 1) for table in settings.tables)}
    later = tuple(named.topic(table.name, 2).removesuffix("2") for table in settings.tables)
    risky = {}
    for topic in sorted(topics.retentions(admin)):
        if topic in ours or topic.startswith(later):
            config = topics.effective_config(admin, topic)
            if unsafe := [k for k, safe in _SAFE_TOPIC.items() if config.get(k, safe) != safe]:
                risky[topic] = unsafe
    keys = sorted({key for unsafe in risky.values() for key in unsafe})
    problem = f"These topics can lose acknowledged events: {', '.join(risky)}" if risky else ""
    fix = f"Give those topics {' and '.join(f'{key}={_SAFE_TOPIC[key]}' for key in keys)}."
    return judge(_DURABILITY, "Kafka", problem, fix, ok=True)


def _of_postgres(settings: Settings) -> Check:
    with connect(need(settings.postgres, "postgres")) as db:
        off = db.execute(
            "SELECT name FROM pg_settings WHERE name IN ('fsync', 'full_page_writes')"
            " AND setting = 'off' ORDER BY name"
        ).fetchall()
    listed = " and ".join(name for (name,) in off)
    problem = listed and f"With {listed} off, a power cut can corrupt the database"
    fix = f"Switch {listed} on, unless its storage makes that needless."
    return judge(_DURABILITY, "PostgreSQL", problem, fix, ok=True)


def _of_sinks(settings: Settings) -> Check:
    """Messina's own sessions see to this themselves. A pooler may refuse the sink's request."""
    with connect(need(settings.postgres, "postgres")) as db:
        statements = " ".join(statement for (statement,) in db.execute(_HASTY_SINKS))
    problem = statements and "The sink has synchronous_commit off, so a crash can lose events"
    return judge("sink's commits", "PostgreSQL", problem, f"Run {statements} Restart Connect.")


def _of_repository(settings: Settings) -> Check:
    keyring = Repository.open(settings).keyring
    will_be = need(settings.backup, "backup").encryption_key is not None
    is_encrypted = keyring.is_encrypted if keyring.exists else will_be
    problem = "" if is_encrypted else "Whoever can read the store can read every row"
    fix = "Run `messina secrets init`, and move to a new prefix: docs/backup-hardening.md."
    return judge("encryption", "Backups", problem, fix, ok=True)

"""Mistakes in an inventory that can be found without asking any host."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from messina.clients.kafka import names as kafka_names
from messina.config.mistakes import first_few
from messina.config.settings import Settings, parse
from messina.core.errors import SITE, MessinaError
from messina.core.spelling import did_you_mean
from messina.provision.kafka import consumers
from messina.provision.readers import declared
from messina.provision.secrets.variables import OTHERS, PASSWORDS
from messina.provision.tables.stream_plan import refuse_clashes
from messina.provision.tables.table_list import with_stand_ins

_NEEDED_GROUPS = {
    "schema_registry": ["postgres"],
    "kafka_connect": ["kafka"],
    "pipeline": ["scylla", "kafka", "schema_registry", "kafka_connect", "postgres"],
}
# For each messina_outside_ variable, the group that it replaces and the key that it needs.
_OUTSIDE = {
    "kafka": ("kafka", "servers"),
    "registry": ("schema_registry", "url"),
    "postgres": ("postgres", "host"),
}
# Where the inventory sets each part of the settings.
_VARIABLES = {
    "tables": "messina_tables",
    **{
        section: f"messina_{section}_settings"
        for section in ("backfill", "backup", "bookkeeping", "capture", "limits", "node")
    },
    **{
        f"messina_backup_settings.{key}": f"messina_backup_{key}"
        for key in ("repository", "endpoint", "region", "keyspaces", "datacenters")
    },
    "messina_capture_settings.confidence_window": "messina_confidence_window",
}
_SECRET_KEY = re.compile("password|secret|key.pem")


@dataclass(frozen=True)
class Inventory:
    """The module `inventory_check` describes these. None may hold a secret."""

    hosts: dict[str, dict[str, list[str]]]
    groups: dict[str, list[str]]
    managed_nodes: list[str]
    plugins: dict[str, int]
    settings: dict[str, Any]
    readers: list[dict[str, Any]]
    topic_defaults: dict[str, Any]
    topics: list[dict[str, Any]]
    connectors: list[str]
    consumers: list[dict[str, Any]]
    replication_factors: dict[str, object]

    def outside_keys(self, host: str, service: str) -> list[str]:
        return self.hosts[host].get(f"messina_outside_{service}", [])

    def replaced_groups(self, host: str) -> list[str]:
        groups = [group for name, (group, _) in _OUTSIDE.items() if self.outside_keys(host, name)]
        return [*groups, "scylla"] if self.is_cql_only(host) else groups

    def is_cql_only(self, host: str) -> bool:
        """Without `hosts`, messina_outside_scylla describes the nodes in the group."""
        return "hosts" in self.outside_keys(host, "scylla")

    def role_hosts(self) -> dict[str, list[str]]:
        """A cluster that something else manages has that tool's `scylla_` variables."""
        everywhere = [host for hosts in self.groups.values() for host in hosts]
        roles = {group: hosts for group, hosts in self.groups.items() if group != "drill"}
        return roles | {
            "messina": everywhere,
            "recovery": everywhere,
            "scylla": self.managed_nodes,
            "backup": self.groups["scylla"] if "backup" in self.settings else [],
        }


def check(inventory: Inventory) -> None:
    """All but the variables' names."""
    listed = {"tables": with_stand_ins(inventory.settings.get("tables"))}
    settings = parse(Settings, inventory.settings | listed, "The inventory", _VARIABLES)
    tables, topics = [t.name for t in settings.tables], [t["name"] for t in inventory.topics]
    refuse_clashes(kafka_names.of(settings.kafka), tables, topics, inventory.connectors)
    refuse_too_few_brokers(_replication_factors(inventory), inventory.groups["kafka"])
    require_groups(inventory)
    consumers.check(inventory.consumers, inventory.groups["kafka"])
    declared.check(inventory.readers, is_our_server=bool(inventory.groups["postgres"]))
    for host in inventory.hosts:
        _check_outside_services(inventory, host)
        _require_a_word_on_tls(inventory, host)
        _keep_secrets_out_of_the_client(inventory, host)
    if any(table.capture == "connector" for table in settings.tables):
        _require_plugins(inventory)
    _keep_drill_hosts_apart(inventory)


def require_groups(inventory: Inventory) -> None:
    groups = inventory.groups
    for host in inventory.hosts:
        present = {*inventory.replaced_groups(host), *(group for group in groups if groups[group])}
        own = (group for group in _NEEDED_GROUPS if host in groups[group])
        needed = dict.fromkeys(other for group in own for other in _NEEDED_GROUPS[group])
        if missing := [group for group in needed if group not in present]:
            raise MessinaError(
                f"The services on {host} need a host in each of these groups: {', '.join(missing)}",
                "Add a host to each of those groups in the inventory."
                + (
                    " If you can reach ScyllaDB only by CQL, give messina_outside_scylla.hosts."
                    * ("scylla" in missing)
                ),
            )


def _check_outside_services(inventory: Inventory, host: str) -> None:
    if doubled := [group for group in inventory.replaced_groups(host) if inventory.groups[group]]:
        raise MessinaError(
            f"The inventory has both hosts and an outside service for: {', '.join(doubled)}",
            "Empty each such group, or remove its messina_outside_ variable.",
        )
    for name, (_, needed) in _OUTSIDE.items():
        if (keys := inventory.outside_keys(host, name)) and needed not in keys:
            raise MessinaError(
                f"messina_outside_{name} needs `{needed}`", "Add that key to the variable."
            )
    if inventory.is_cql_only(host) and inventory.groups["drill"]:
        raise MessinaError(
            "A drill restores backups, and those need the nodes in the group scylla",
            "Empty the group drill.",
        )
    first_nodes = inventory.groups["scylla"][:1]
    if inventory.outside_keys(host, "scylla") and set(first_nodes) & set(inventory.managed_nodes):
        raise MessinaError(
            "messina_outside_scylla is for nodes that have scylla_managed set to false",
            "Set scylla_managed to false, or remove messina_outside_scylla.",
        )


def _require_a_word_on_tls(inventory: Inventory, host: str) -> None:
    """Silence once meant plain text. To take it for TLS would stop backups that work."""
    nodes = inventory.groups["scylla"]
    is_outside = nodes[0] not in inventory.managed_nodes if nodes else inventory.is_cql_only(host)
    logs_in = host in (*nodes, *inventory.groups["pipeline"])
    if is_outside and logs_in and {"ca", "tls"}.isdisjoint(inventory.outside_keys(host, "scylla")):
        raise MessinaError(
            "The inventory does not say whether ScyllaDB's nodes have TLS",
            "In messina_outside_scylla, give their authority as `ca`, or `tls: true` if the system"
            " trusts it. To send the password as plain text, give `tls: false`.",
        )


def _keep_secrets_out_of_the_client(inventory: Inventory, host: str) -> None:
    if any(map(_SECRET_KEY.search, inventory.hosts[host].get("messina_kafka_client", []))):
        raise MessinaError(
            "messina_kafka_client is logged, and readable on the hosts",
            "Put the password in messina_kafka_pipeline_password.",
        )


def _require_plugins(inventory: Inventory) -> None:
    if not all(map(inventory.plugins.get, inventory.groups["kafka_connect"])):
        raise MessinaError(
            "A table has the vendor's connector",
            f"List the directory with its jars in kafka_connect_plugins, and run {SITE}.",
        )


def _keep_drill_hosts_apart(inventory: Inventory) -> None:
    for host in set(inventory.groups["drill"]) & set(inventory.hosts):
        if sum(host in hosts for hosts in inventory.groups.values()) > 1:
            raise MessinaError(
                f"{host} is in the group drill and in another group",
                "Give the drill a machine of its own.",
            )


def _replication_factors(inventory: Inventory) -> dict[str, object]:
    factors = {"messina_topic_defaults": inventory.topic_defaults.get("replication_factor")}
    for topic in inventory.topics:
        factors[f"The topic {topic['name']}"] = topic.get("replication_factor")
    return {**factors, **inventory.replication_factors}


def refuse_too_few_brokers(factors: Mapping[str, object], brokers: Sequence[str]) -> None:
    """`factors` has each replication factor, by where the inventory sets it."""
    for origin, factor in factors.items():
        if brokers and str(factor).isdecimal() and int(str(factor)) > len(brokers):
            raise MessinaError(
                f"{origin} asks for {factor} replicas, and the group kafka has"
                f" {len(brokers)} broker(s)",
                "Add brokers, or lower the replication factor.",
            )


def documented_variables(roles: Path) -> set[str]:
    specs = (yaml.safe_load(path.read_bytes()) for path in roles.glob("*/meta/argument_specs.yml"))
    entries = (entry for spec in specs for entry in spec["argument_specs"].values())
    return {name for entry in entries for name in entry.get("options", {})}


def refuse_unknown_variables(
    variables: Mapping[str, Collection[str]],
    roles: Mapping[str, Collection[str]],
    documented: Collection[str],
    others: Collection[str],
) -> None:
    """Ansible ignores a misspelt variable, and its default then applies in silence.

    `variables` has each host's names, and `roles` the hosts on which each role claims its prefix.
    """
    known = {*documented, *PASSWORDS, *OTHERS}
    unknown: dict[str, str] = {}
    for host, names in variables.items():
        prefixes = tuple(f"{role}_" for role, hosts in roles.items() if host in hosts)
        for name in names:
            is_anothers = any(fnmatchcase(name, pattern) for pattern in others)
            if name.startswith(prefixes) and name not in known and not is_anothers:
                unknown.setdefault(name, host)
    if unknown:
        mistakes = [
            f"{name}, which {host} has{did_you_mean(name, known, likeness=0.8)}"
            for name, host in sorted(unknown.items())
        ]
        raise MessinaError(
            f"Messina has no variable {first_few(mistakes, '; nor ')}",
            "Correct the name. If it belongs to something else, list it in"
            " messina_other_variables.",
        )

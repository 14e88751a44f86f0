"""Waiting, before and after a host restarts, until its service can spare one."""

import socket
from collections.abc import Callable, Sequence
from contextlib import closing

from messina.clients.kafka import topics
from messina.clients.kafka.client import connect_admin
from messina.clients.scylla.rest import Rest
from messina.config.services import KafkaSettings
from messina.core.errors import UnavailableError
from messina.core.waiting import attempts

_CONNECT_SECONDS = 5
_MOST_NAMED = 5


def await_service(
    hosts: Sequence[str], port: int, kafka: KafkaSettings | None, seconds: float
) -> None:
    """Every host takes connections, and with `kafka`, every replica is in sync."""

    def faults() -> list[str]:
        silent = [f"{host}:{port} does not answer" for host in hosts if not _answers(host, port)]
        if silent or not kafka:
            return silent
        return [f"{name} lacks a replica" for name in topics.under_replicated(connect_admin(kafka))]

    _await_none(faults, seconds)


def await_ring(api_url: str, seconds: float) -> None:
    """This ScyllaDB node sees every member as up."""
    with closing(Rest(api_url)) as rest:
        _await_none(lambda: [f"the node {down} is down" for down in rest.down_members()], seconds)


def _await_none(faults: Callable[[], list[str]], seconds: float) -> None:
    for _ in attempts(seconds, interval=1):
        try:
            found = faults()
        except UnavailableError as error:
            found = [error.cause]
        if not found:
            return
    more = f", and {len(found) - _MOST_NAMED} more" if len(found) > _MOST_NAMED else ""
    raise UnavailableError(
        f"No more hosts were restarted, since after {seconds:g} s"
        f" {'; '.join(found[:_MOST_NAMED])}{more}",
        "Correct the cause and run again, or raise messina_health_timeout. To restart the hosts"
        " all the same, at the risk of an outage, pass -e messina_health_gates=false.",
    )


def _answers(host: str, port: int) -> bool:
    try:
        with socket.create_connection((host, port), _CONNECT_SECONDS):
            return True
    except OSError:
        return False

"""Declared connectors: their whole configuration, and that they run."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from messina.clients.kafka.connect import Connect, ConnectorStatus
from messina.config.services import HttpSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.retry import once_it_answers
from messina.core.waiting import attempts
from messina.provision.change import Change, require_distinct
from messina.provision.kafka.options import java_settings
from messina.provision.tls.pem import STORE_PASSWORD

_HALTED = ("PAUSED", "STOPPED")
# For a moment after a change, Connect still reports the status from before it.
_SETTLE_SECONDS = 3.0
_SECRET_KEY = re.compile(r"password|secret|jaas|user\.info$|token$|(api|private)\.?key$", re.I)
_IN_A_URL = re.compile(r"[?&;]password=(?!\$\{)|://[^/@:]*:(?!\$\{)[^/@]+@", re.I)


@dataclass(frozen=True)
class Connector:
    name: str
    config: Mapping[str, str] | None
    """None if it is absent."""
    state: str = "RUNNING"

    @property
    def secrets(self) -> dict[str, str]:
        """The settings that hold one as it is, and not as a reference to a file."""
        return {
            key: value
            for key, value in (self.config or {}).items()
            if value
            and not value.startswith("${")
            # Our stores' password is no secret, and Ansible would blank that word in every message.
            and not (key.endswith("store.password") and value == STORE_PASSWORD)
            and (_SECRET_KEY.search(key) or _IN_A_URL.search(value))
        }


def declare(entry: Mapping[str, Any]) -> Connector:
    if entry.get("state") == "absent":
        return Connector(entry["name"], None)
    config = java_settings(entry.get("config") or {})
    config.pop("name", None)
    return Connector(entry["name"], config)


def ensure(
    settings: HttpSettings,
    wanted: Sequence[Connector],
    *,
    check: bool,
    timeout: float = 120,
    remove_others: str | None = None,
) -> Change:
    """Connectors that are not listed are left alone, unless they begin with `remove_others`."""
    require_distinct("connector", (connector.name for connector in wanted))
    with Connect(settings) as connect:
        if remove_others:
            others = set(once_it_answers(connect.names, timeout)) - {new.name for new in wanted}
            wanted = [*wanted, *(Connector(n, None) for n in others if n.startswith(remove_others))]
        found = [
            (once_it_answers(partial(_observe, connect, new.name), timeout), new) for new in wanted
        ]
        differing = [(old, new) for old, new in found if old != new]
        for old, new in differing:
            if new.config is not None and new.config != old.config:
                once_it_answers(partial(connect.validate, new.name, new.config), timeout)
        if not check:
            for _, new in differing:
                once_it_answers(partial(_apply, connect, new), timeout)
            settled_at = time.monotonic() + (_SETTLE_SECONDS if differing else 0)
            for new in wanted:
                if new.config is not None:
                    _await_running(connect, new.name, settled_at, timeout)
    return Change(
        {old.name: _shown(old, old) for old, _ in differing if old.config is not None},
        {new.name: _shown(new, old) for old, new in differing if new.config is not None},
    )


def _observe(connect: Connect, name: str) -> Connector:
    config = connect.config(name)
    status = None if config is None else connect.status(name)
    if status and status.state in _HALTED:
        return Connector(name, config, status.state)
    # One that is on its way to a worker needs no change, only time.
    return Connector(name, config, "FAILED" if status and status.failures else "RUNNING")


def _apply(connect: Connect, wanted: Connector) -> None:
    """Look again on each try: a request that ended in an error may still have taken effect."""
    found = _observe(connect, wanted.name)
    if wanted.config is None:
        connect.delete(wanted.name)
    elif found.config != wanted.config:
        connect.put_config(wanted.name, wanted.config)
    elif found.state == "FAILED":
        connect.restart_failed(wanted.name)
    if wanted.config is not None and found.state in _HALTED:
        connect.resume(wanted.name)


def _await_running(connect: Connect, name: str, settled_at: float, seconds: float) -> None:
    status: ConnectorStatus | None = None
    restarted = False
    for _ in attempts(seconds, 0.25):
        status = once_it_answers(partial(connect.status, name), seconds)
        if status is None or time.monotonic() < settled_at:
            continue
        if status.running:
            return
        if status.failures and restarted:
            raise MessinaError(
                f"The connector {name} failed: {status.failures[0]}",
                "Remove the cause and run again; the worker's log has the whole trace.",
            )
        if status.failures:
            # The failure may date from the old settings.
            once_it_answers(partial(connect.restart_failed, name), seconds)
            restarted, settled_at = True, time.monotonic() + _SETTLE_SECONDS
    seen = f"{status.state}, with tasks {list(status.tasks)}" if status else "without a status"
    raise UnavailableError(
        f"The connector {name} is not running after {seconds:g} s: it is {seen}",
        "Read the log of Kafka Connect's worker.",
    )


def _shown(connector: Connector, old: Connector) -> dict[str, Any]:
    config = dict(connector.config or {})
    for key, value in connector.secrets.items():
        config[key] = "(hidden)" if value == (old.config or {}).get(key) else "(hidden, new)"
    return {"config": config, "state": connector.state}

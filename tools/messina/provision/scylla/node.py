"""Keep this host's ScyllaDB node running with its present configuration."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.rest import Rest, SnapshotExistsError
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.programs import run_program
from messina.core.waiting import attempts
from messina.provision import gates
from messina.provision.change import Change

_UNIT = "scylla-server.service"
_LINES_SHOWN = 20
_BACKTRACE_FRAME = re.compile(r"\s*(\S+\+)?0x[0-9a-f]+")
# A handler is forgotten when a run dies. This digest of the files it started with is not.
_RECORD = Path("/var/lib/messina-started/scylla-server")
_SYSTEMCTL_SECONDS = 1000  # The vendor's unit allows 900 s for a stop.
_SUPERUSER_SECONDS = 60
_POLL_SECONDS = 0.5
_APT_SECONDS = 1800
_APT = (
    *("env", "DEBIAN_FRONTEND=noninteractive", "LC_ALL=C", "apt-get", "--yes"),
    *("--option=DPkg::Lock::Timeout=300", "--option=Dpkg::Options::=--force-confold"),
)


def ensure_running(
    login: ScyllaSettings,
    files: Sequence[Path],
    timeout: float,
    *,
    api_url: str,
    gate_seconds: float | None,
    check: bool,
    package: str | None = None,
) -> Change:
    """Start or restart the node if need be, and return once it accepts `login`.

    One that serves restarts only while the whole ring is up, unless `gate_seconds` is None.
    With `package`, it is upgraded to that while it is down.
    """
    digest = _digest(files)
    running = _is_alive(_unit_state())
    current = _RECORD.exists() and _RECORD.read_text() == digest
    upgrade = package if package and _packages_are_outdated(package) else None
    found = {"running": running, "configuration_loaded": running and current}
    change = Change(found | {"upgraded": not upgrade}, dict.fromkeys([*found, "upgraded"], True))
    if check:
        return change

    def pass_gate() -> None:
        if gate_seconds is not None:
            gates.await_ring(api_url, gate_seconds)

    if upgrade:
        _download_packages(upgrade)
    is_live_restart = change.changed and running and _listens(login.port)
    if is_live_restart:
        # A wrong password changes the files too, and is no reason to disturb the node.
        with suppress(UnavailableError):
            _log_in(login)
        pass_gate()
        if upgrade:
            _snapshot_own_tables(api_url)
        _drain(api_url)
    if change.changed:
        _restart(digest, upgrade)
    _wait_for_cql(login, timeout)
    if is_live_restart:
        pass_gate()
    return change


def _listens(port: int) -> bool:
    return bool(_run("ss", "-Hltn", f"sport = :{port}"))


def _drain(api_url: str) -> None:
    """It only spares the clients errors and the node a replay, so the restart goes on without."""
    with suppress(MessinaError), closing(Rest(api_url)) as rest:
        rest.drain(_SYSTEMCTL_SECONDS)


def _restart(digest: str, upgrade: str | None) -> None:
    _run("systemctl", "stop", _UNIT)
    if upgrade:
        _install_packages(upgrade)
    _run("systemctl", "daemon-reload")
    _RECORD.parent.mkdir(exist_ok=True)
    _RECORD.write_text(digest)
    # The vendor's unit allows a year for a start, so the waiting is ours.
    _run("systemctl", "start", "--no-block", _UNIT)


def _wait_for_cql(login: ScyllaSettings, timeout: float) -> None:
    """Wait as long as a joining node may need, but give up at once on a dead one."""
    restarts = None
    for _ in attempts(timeout, _POLL_SECONDS):
        state = _unit_state()
        if not _is_alive(state) or restarts not in (None, state["NRestarts"]):
            raise MessinaError(
                f"{_UNIT} stopped while it was starting",
                f"Correct the cause and run again. Its log ends:\n{_log_tail()}",
            )
        if not state["Job"]:
            restarts = state["NRestarts"]
        if state["ActiveState"] == "active":
            with suppress(UnavailableError):
                return _wait_for_superuser(login)
    raise UnavailableError(
        f"{_UNIT} is running, but does not serve CQL after {timeout:.0f} s",
        "If the node is still streaming or replaying its commit log, run this again, which will"
        f" not restart the node. Its log ends:\n{_log_tail()}",
    )


def _wait_for_superuser(login: ScyllaSettings) -> None:
    """A new cluster may open its port before it has created its superuser."""
    for _ in attempts(_SUPERUSER_SECONDS, _POLL_SECONDS):
        try:
            return _log_in(login)
        except UnavailableError:
            raise
        except MessinaError:
            continue
    return _log_in(login)


def _log_in(login: ScyllaSettings) -> None:
    try:
        with Cql(login):
            pass
    except UnavailableError:
        raise
    except MessinaError as error:
        raise MessinaError(
            f"The node refuses the password of {login.user}",
            "Restore messina_scylla_admin_password. To change the password, list the old password"
            " in messina_scylla_admin_previous_passwords.",
        ) from error


def _unit_state() -> dict[str, str]:
    shown = _run("systemctl", "show", "--property=ActiveState,SubState,NRestarts,Job", _UNIT)
    return {"Job": ""} | dict(line.split("=", 1) for line in shown.splitlines())


def _is_alive(state: dict[str, str]) -> bool:
    if state["SubState"].startswith("auto-restart"):
        return False
    return state["ActiveState"] in ("active", "activating") or bool(state["Job"])


def _digest(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        digest.update(hashlib.sha256(path.read_bytes() if path.exists() else b"").digest())
    return digest.hexdigest()


def _log_tail() -> str:
    log = _run("journalctl", f"--unit={_UNIT}", "--lines=400", "--output=cat", "--no-pager")
    return last_words(log)


def last_words(log: str) -> str:
    """A crash ends with a backtrace of bare addresses, which would hide its cause."""
    lines = [line for line in log.splitlines() if not _BACKTRACE_FRAME.fullmatch(line)]
    return "\n".join(lines[-_LINES_SHOWN:])


def _run(*command: str) -> str:
    return run_program(*command, seconds=_SYSTEMCTL_SECONDS)


def _packages_are_outdated(package: str) -> bool:
    """`package` is as apt takes it, such as `scylla=2026.1.*`."""
    run_program(*_APT, "update", "--error-on=any", seconds=_APT_SECONDS)
    return "\nInst " in _install("--simulate", package)


def _download_packages(package: str) -> None:
    _install("--download-only", package)


def _install_packages(package: str) -> None:
    _install(package)


def _snapshot_own_tables(api_url: str) -> None:
    """The vendor's way back from an upgrade needs these, and no backup has them."""
    with closing(Rest(api_url)) as rest:
        tag = f"before_upgrade_from_{rest.version().partition('-')[0]}"
        for keyspace in ("system", "system_schema"):
            with suppress(SnapshotExistsError):
                rest.take_snapshot(tag, keyspace, ())


def _install(*words: str) -> str:
    return run_program(*_APT, "--allow-downgrades", "install", *words, seconds=_APT_SECONDS)

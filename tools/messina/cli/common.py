"""The options and the output that every command shares."""

import json
import os
import sys
import syslog
from dataclasses import asdict, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from messina.config.live import LiveSettings
    from messina.config.settings import Settings

_DEFAULT_CONFIG = Path("/etc/messina/messina.yml")
_CONFIG_VARIABLE = "MESSINA_CONFIG"

Config = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        help=f"The configuration file. Default: ${_CONFIG_VARIABLE}, then {_DEFAULT_CONFIG}.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def remember_config(config: Path | None) -> None:
    """Let `--config` also stand before the command's name."""
    if config is not None:
        os.environ[_CONFIG_VARIABLE] = str(config)


def config_path(config: Path | None) -> Path:
    return config or Path(os.environ.get(_CONFIG_VARIABLE) or _DEFAULT_CONFIG)


def load_settings(config: Path | None) -> "Settings":
    from messina.config.settings import load

    return load(config_path(config))


def load_live_settings(config: Path | None) -> "LiveSettings":
    from messina.config.live import LiveSettings

    return LiveSettings.load(config_path(config))


def emit(result: object, text: str, *, as_json: bool) -> None:
    """Print a command's result: `result` for programs, or `text` for people."""
    if as_json:
        print(json.dumps(result, default=_plain, indent=2))
    elif text:
        print(text)


def note(message: str) -> None:
    """Tell the person watching what is happening, without disturbing the result."""
    print(message, file=sys.stderr, flush=True)


def log_for_cron(job: str, message: str, *, critical: bool = False) -> None:
    """Cron discards a job's output on a host that cannot send mail."""
    syslog.openlog(f"messina-{job}")
    syslog.syslog(syslog.LOG_CRIT if critical else syslog.LOG_ERR, message)


def printable(text: str) -> str:
    """Text from the data, with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return str(value)

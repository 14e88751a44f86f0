"""Shell commands that tell whether a host already is as a task of one of Ansible's modules asks.

Each function takes that module's arguments. It gives None unless it can vouch for all of them.
"""

import hashlib
import re
import stat
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from shlex import join, quote
from typing import Any

Arguments = Mapping[str, Any]

_MARK = "messina-output:"
_ACCESS = {"mode", "owner", "group"}
_UNIT_STATES: dict[tuple[str, object], str] = {
    ("state", "started"): "active",
    ("enabled", True): "enabled",
    ("masked", True): "masked",
}


@dataclass(frozen=True)
class Probe:
    command: str
    """It changes nothing, and holds no secret, nor the hash of one."""
    lines: tuple[str, ...]
    """A regular expression for each line that it must print. A login may print others."""

    def result(self, output: str) -> dict[str, Any] | None:
        """What the module would return, given that the command succeeded; None if it must run."""
        printed = output.splitlines()
        is_met = all(any(re.fullmatch(wanted, line) for line in printed) for wanted in self.lines)
        return {"changed": False} if is_met else None


class _Query(Probe):
    def result(self, output: str) -> dict[str, Any] | None:
        if not (found := re.search(f"^{_MARK}([0-9A-Za-z+/=]*)\r?$", output, re.MULTILINE)):
            return None
        text = b64decode(found[1]).decode(errors="replace")
        return {"changed": False, "rc": 0, "stdout": text, "stdout_lines": text.splitlines()}


class _Presence(Probe):
    def result(self, output: str) -> dict[str, Any]:
        return {"changed": False, "stat": {"exists": True}}


def file(arguments: Arguments, content: bytes) -> Probe | None:
    """For `copy` and `template`. Neither validates a file that it leaves alone."""
    if arguments.keys() - {"dest", "src", "content", "validate", "directory_mode", *_ACCESS}:
        return None
    if (dest := arguments["dest"]).endswith("/"):
        dest += PurePosixPath(arguments.get("src", "")).name
    found = _entry(stat.S_IFREG, dest, arguments)
    path, digest = quote(dest), hashlib.sha256(content).hexdigest()
    return found and Probe(
        f"{found.command} && test -f {path} && sha256sum < {path}", (*found.lines, f"{digest}  -")
    )


def directory(arguments: Arguments) -> Probe | None:
    if arguments.get("state") != "directory" or arguments.keys() - {"path", "state", *_ACCESS}:
        return None
    return _entry(stat.S_IFDIR, arguments["path"], arguments)


def user(arguments: Arguments) -> Probe | None:
    """`system` only matters when the user is created."""
    if arguments.keys() != {"name", "home", "shell", "system", "create_home"}:
        return None
    name, home, shell = (re.escape(arguments[key]) for key in ("name", "home", "shell"))
    probe = Probe(f"getent passwd {quote(arguments['name'])}", (f"{name}:.*:{home}:{shell}",))
    return probe if arguments["create_home"] is False else None


def service(arguments: Arguments) -> Probe | None:
    asked = {key: value for key, value in arguments.items() if key != "name" and value is not False}
    if arguments.get("enabled") is False or arguments.get("masked") is False:
        return None
    lines = [_UNIT_STATES.get(pair) for pair in asked.items()]
    # Not `systemctl show`, which remembers a link that has since been removed.
    name = quote(arguments["name"])
    command = f"systemctl is-enabled -- {name}; systemctl is-active -- {name}; true"
    return Probe(command, tuple(filter(None, lines))) if all(lines) else None


def package(arguments: Arguments) -> Probe | None:
    only_installs = arguments.keys() == {"name", "install_recommends", "fail_on_autoremove"}
    if not (only_installs and isinstance(arguments["name"], str)):
        return None
    status = join(["dpkg-query", "--show", "--showformat=${db:Status-Status}", arguments["name"]])
    return Probe(status, ("installed",))


def presence(arguments: Arguments) -> Probe | None:
    """For `stat`, of which the task may then read only `exists`."""
    return _Presence(f"test -e {quote(arguments['path'])}", ())


def query(arguments: Arguments) -> Probe | None:
    """For a `command` that only reads. If it fails, the module runs it again, and reports that."""
    if arguments.keys() - {"argv", "expand_argument_vars"}:
        return None
    # Encoded, since a terminal changes the ends of lines.
    run = f"out=$({join(map(str, arguments['argv']))} 2>/dev/null </dev/null)"
    return _Query(f'{run} && echo && echo {_MARK}$(printf %s "$out" | base64 --wrap=0)', ())


def _entry(kind: int, path: str, arguments: Arguments) -> Probe | None:
    """A link is of another kind, so it is left to the module."""
    if not re.fullmatch("0[0-7]{3,4}", str(arguments.get("mode"))):
        return None
    owner, group = (re.escape(str(arguments.get(key, ""))) or r"\S+" for key in ("owner", "group"))
    mode = kind | int(arguments["mode"], 8)
    return Probe(f"stat --format='%f %U %G' -- {quote(path)}", (f"{mode:x} {owner} {group}",))

"""The hosts' only way to packages: apt-cacher-ng, on this machine's address in the lab."""

import os
import re
import shlex

from messina_lab import files, image
from messina_lab.daemons import Daemon, listens
from messina_lab.programs import run
from messina_lab.state import Engine, Lab

# Not apt-cacher-ng's usual port, which a system-wide one would hold on every address.
_PORT = 13142
_WARM_SECONDS = 600
_VENDOR = "https://downloads.scylladb.com"


def client_settings(lab: Lab) -> str:
    url = f"http://{lab.machine_address}:{_PORT}"
    return (
        f'Acquire::http::Proxy "{url}";\n'
        f'Acquire::https::Proxy "{url}";\n'
        f'Acquire::http::Proxy::{lab.bridge_address} "DIRECT";\n'
        'Acquire::http::Pipeline-Depth "0";\n'
        'Acquire::http::Timeout "30";\n'
        'Acquire::Retries "3";\n'
    )


def ensure(lab: Lab) -> None:
    directory = lab.directory / "apt-proxy"
    (directory / "cache").mkdir(parents=True, exist_ok=True)
    sources = (image.path(lab) / "etc/apt/sources.list").read_text()
    settings = {
        "BindAddress": lab.machine_address,
        "Port": _PORT,
        "ForeGround": 1,
        "CacheDir": directory / "cache",
        "LogDir": directory,
        "SocketPath": directory / "socket",
        "PassThroughPattern": tunnel_pattern(lab, sources),
        "AllowUserPorts": 0 if lab.mirror else None,  # 0 is any port, and a mirror may use any
        "Proxy": _upstream_proxy(),
    }
    text = "".join(
        f"{key}: {value}\n" for key, value in settings.items() if value not in (None, "")
    )
    changed = files.write(directory / "acng.conf", text, 0o600)
    daemon = Daemon(lab.name, "apt-proxy")
    if changed or not daemon.pids():
        daemon.start(["apt-cacher-ng", "-c", directory])
    daemon.wait_until(lambda: listens(lab.machine_address, _PORT))


def warm(lab: Lab, on_a_host: list[str]) -> None:
    """Fetch the indexes through one host, once. Hosts that share a download can stall in it."""
    done = lab.directory / "apt-proxy" / "warm"
    if not done.exists():
        run(*on_a_host, "apt-get", "update", "--error-on=any", timeout=_WARM_SECONDS)
        done.touch()


def tunnel_pattern(lab: Lab, sources: str) -> str:
    """HTTPS cannot be cached, only tunnelled. Allow that to package repositories alone."""
    if lab.engine is Engine.SCYLLADB:
        sources += f" {lab.packages or _VENDOR}"
    found = re.findall(r"https://(?:[^/@\s]*@)?([\w.-]+)(?::(\d+))?", sources)
    targets = {f"{host}:{port or 443}" for host, port in found}
    return f"^({'|'.join(sorted(targets))})$".replace(".", r"\.") if targets else "^$"


def _upstream_proxy() -> str:
    """The proxy that this machine's own apt goes through, if any."""
    setting = shlex.split(run("apt-config", "shell", "PROXY", "Acquire::http::Proxy"))
    proxy = setting[0].removeprefix("PROXY=") if setting else os.environ.get("http_proxy", "")
    return proxy if proxy.startswith("http") else ""

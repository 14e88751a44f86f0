"""Whether each host runs what it should, and will go on doing so."""

import time
from collections.abc import Iterator, Mapping

from messina import __version__
from messina.core.errors import MessinaError
from messina.health.doctor.check import Check
from messina.health.doctor.verdicts import judge, size
from messina.health.readings.host import Host

_FULL = 0.9
_RENEW_SECONDS = 30 * 86400
_SKEW_SECONDS = 1


def check(hosts: Mapping[str, Host | MessinaError]) -> Iterator[Check]:
    for name, host in hosts.items():
        if isinstance(host, MessinaError):
            fix = "Check that the host is up, and `systemctl status messina-exporter` there."
            yield judge("answers", name, host.cause, fix)
        else:
            yield from _of_host(name, host)


def _of_host(name: str, host: Host) -> Iterator[Check]:
    down = [unit for unit, is_active in host.units.items() if not is_active]
    yield judge(
        "services",
        name,
        f"Not running: {', '.join(down)}" if down else host.scylla_problem,
        f"Read `journalctl -u {down[0]}` there, and start it." if down else "Restart the node.",
    )
    failed = ", ".join(job for job, has_failed in host.failed_jobs.items() if has_failed)
    fix = "Read its log with `journalctl -t NAME` there, and run it again."
    yield judge("scheduled jobs", name, failed and f"The last run failed: {failed}", fix)

    full = ", ".join(
        f"{path} is {used:.0%} full" for path, used in host.disks.items() if used > _FULL
    )
    if full and host.snapshot_bytes:
        full += f", and snapshots hold {size(host.snapshot_bytes)}"
    yield judge(
        "disks", name, full, "Add space. On a node, `nodetool listsnapshots` may free some."
    )

    soon = time.time() + _RENEW_SECONDS
    ending = ", ".join(holder for holder, expiry in host.certificates.items() if expiry < soon)
    problem = ending and f"These are missing, or expire within 30 days: {ending}"
    yield judge("certificates", name, problem, "Run site.yml. For `ca`, see docs/security.md.")

    problem = f"It has Messina {host.version}, and this is {__version__}"
    yield judge("version", name, problem * (host.version != __version__), "Run site.yml.", ok=True)
    problem = f"Its clock is {host.clock:+.1f} s from this machine's"
    fix = "Run NTP on both. Capture misses writes that are stamped too far in the past."
    yield judge("clock", name, problem * (abs(host.clock) > _SKEW_SECONDS), fix)

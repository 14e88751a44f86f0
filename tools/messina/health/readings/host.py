"""What a host's exporter sees of it."""

import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from cryptography import x509
from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel, ValidationError

from messina import __version__
from messina.backup.create.disk import used_share
from messina.clients.kafka.http import RestClient
from messina.clients.scylla.rest import Rest
from messina.config.exporter import EXPORTER_USER, ExporterSettings, ExportersSettings
from messina.config.services import HttpSettings
from messina.core.errors import SITE, ExitStatus, MessinaError
from messina.core.programs import run_program
from messina.pipeline.compare.native import library

_SYSTEMCTL_SECONDS = 20
# That status means that they ran, and found differences, which have an alert of their own.
_COMPARING_JOBS = ("messina-reconcile", "messina-repair-sources", "messina-verify-history")


class Host(BaseModel):
    """Other versions read this too, so fields may be added and not changed."""

    version: str
    units: dict[str, bool]
    """Whether each is active."""
    failed_jobs: dict[str, bool]
    certificates: dict[str, float]
    """When each expires. 0 for one that cannot be read."""
    disks: dict[str, float]
    """The share in use."""
    snapshot_bytes: int | None
    succeeded_at: dict[str, float] = {}
    """When each weekly job last succeeded, or if it never has, when it was scheduled."""
    data_free_bytes: int | None = None
    """On a ScyllaDB node."""
    scylla_problem: str | None = None
    slow_scans: str | None = None
    """On a pipeline host, why they have fallen back to Python."""
    clock: float = 0
    """How many seconds its clock is at least ahead of the reader's, or if negative behind."""


def read(settings: ExporterSettings) -> Host:
    timed = [job for job, record in settings.jobs.items() if record is None]
    states = _unit_states([*settings.units, *timed])
    return Host(
        version=__version__,
        units={
            unit: states[unit]["ActiveState"] == "active"
            for unit in settings.units
            # An empty schedule disables its timer.
            if not (unit.endswith(".timer") and states[unit]["UnitFileState"] == "disabled")
        },
        failed_jobs={
            job: _cron_job_failed(record) if record else _unit_failed(job, states[job])
            for job, record in settings.jobs.items()
        },
        succeeded_at=dict(_successes(settings.successes)),
        certificates={path.stem: _expiry(path) for path in settings.certificates},
        disks=dict(_disks(settings.disks)),
        data_free_bytes=_data_free_bytes(settings),
        snapshot_bytes=_snapshot_bytes(agent_metrics(settings)),
        slow_scans=library.why_slow() if "messina-scan" in settings.units else None,
    )


def agent_metrics(settings: ExporterSettings) -> str:
    try:
        return settings.agent_metrics.read_text() if settings.agent_metrics else ""
    except OSError:
        return ""


def require_serving(api_url: str) -> None:
    with closing(Rest(api_url)) as rest:
        if (mode := rest.operation_mode()) != "NORMAL":
            raise MessinaError(
                f"The node is {mode}", "See `journalctl -u scylla-server` on that node."
            )
        # After a disk error ScyllaDB cuts itself off, and stays both active and NORMAL.
        if not rest.serves_clients():
            raise MessinaError(
                "The node runs but serves no clients, as after a full or failing disk",
                "Fix the disk first: `journalctl -u scylla-server` on that node has the error.",
            )


class _ExporterClient(RestClient):
    service = "the host's exporter"

    def host(self) -> Host:
        asked = time.time()
        found = self._json(self._request("GET", "/host"))
        try:
            host = Host.model_validate(found)
        except ValidationError:
            raise MessinaError(f"{self._url} is not Messina's exporter", f"Run {SITE}.") from None
        told = found.get("time", asked)
        return host.model_copy(update={"clock": told - min(max(told, asked), time.time())})


def fetch(exporters: ExportersSettings, name: str) -> Host:
    reach = HttpSettings.model_construct(
        url=exporters.urls[name], user=EXPORTER_USER, password=exporters.password, ca=exporters.ca
    )
    with _ExporterClient(reach) as exporter:
        return exporter.host()


def _unit_states(units: Sequence[str]) -> dict[str, dict[str, str]]:
    if not units:
        return {}
    asked = "--property=ActiveState,UnitFileState,Result,ExecMainStatus"
    shown = run_program("systemctl", "show", asked, "--", *units, seconds=_SYSTEMCTL_SECONDS)
    return {
        unit: dict(line.split("=", 1) for line in block.splitlines())
        for unit, block in zip(units, shown.split("\n\n"), strict=True)
    }


def _unit_failed(unit: str, state: dict[str, str]) -> bool:
    found_differences = state["ExecMainStatus"] == str(ExitStatus.DATA_PROBLEM.value)
    return state["Result"] != "success" and not (unit in _COMPARING_JOBS and found_differences)


def _cron_job_failed(record: Path) -> bool:
    return record.exists() and record.read_text().strip() not in ("", "0")


def _successes(jobs: Mapping[str, Sequence[Path]]) -> Iterator[tuple[str, float]]:
    for job, paths in jobs.items():
        if found := next(filter(Path.exists, paths), None):
            yield job, found.stat().st_mtime


def _expiry(path: Path) -> float:
    try:
        chain = x509.load_pem_x509_certificates(path.read_bytes())
    except (OSError, ValueError):
        return 0
    # A bundle for an outside service may hold authorities that it stopped using long ago.
    pick = max if path.stem.endswith("-ca") else min
    return pick(certificate.not_valid_after_utc for certificate in chain).timestamp()


def _disks(paths: Sequence[Path]) -> Iterator[tuple[str, float]]:
    for path in paths:
        with suppress(OSError):
            yield str(path), used_share(path)


def _data_free_bytes(settings: ExporterSettings) -> int | None:
    """A node's data directory is its second disk, after the root."""
    with suppress(OSError, IndexError):
        return shutil.disk_usage(settings.disks[1]).free if settings.scylla_api else None
    return None


def _snapshot_bytes(metrics: str) -> int | None:
    for family in text_string_to_metric_families(metrics):
        if family.name == "snapshot_pinned_bytes":
            return int(family.samples[0].value)
    return None

"""The exporters: each one's own private file, and how the commands reach them."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from messina.config.fields import Secret, Section

EXPORTER_USER = "messina"


class ExporterSettings(Section):
    version: Literal[1] = 1
    port: int
    identity: Path
    password: Secret
    units: tuple[str, ...] = ()
    """Those that should be active."""
    jobs: dict[str, Path | None] = Field(default_factory=dict)
    """A unit that a timer starts, or a cron job and the file that gets its exit status."""
    successes: dict[str, tuple[Path, ...]] = Field(default_factory=dict)
    """For a job, the file that it touches when it succeeds, and then the one that schedules it."""
    certificates: tuple[Path, ...] = ()
    disks: tuple[Path, ...] = ()
    scylla_api: str | None = None
    agent_metrics: Path | None = None
    pipeline: Path | None = None
    """The socket of `messina-metrics`, on the pipeline's hosts."""
    relays: dict[str, str] = Field(default_factory=dict)
    """The URLs of metrics that have no login, and so stay on loopback."""


class ExportersSettings(Section):
    urls: dict[str, str]
    """By host."""
    password: Secret
    ca: Path | None = None

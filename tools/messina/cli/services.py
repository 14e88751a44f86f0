"""The commands that systemd and cron run."""

import signal
from collections.abc import Callable
from pathlib import Path
from threading import Event as Flag
from threading import Thread
from typing import TYPE_CHECKING

import typer

from messina.cli.common import Config, Json, config_path, emit, load_live_settings

if TYPE_CHECKING:
    from messina.config.live import LiveSettings

app = typer.Typer()


@app.command()
def capture(config: Config = None, as_json: Json = False) -> None:
    """Publish the CDC logs to Kafka, until stopped."""
    from messina.pipeline.capture.service import serve

    _serve(serve, load_live_settings(config), as_json)


@app.command()
def promote(config: Config = None, as_json: Json = False) -> None:
    """Move staged events into replica and history, until stopped."""
    from messina.pipeline.promote.service import serve

    _serve(serve, load_live_settings(config), as_json)


@app.command()
def scan(config: Config = None, as_json: Json = False) -> None:
    """Carry out backfills, rechecks and loads by comparison, until stopped."""
    from messina.pipeline.scan.service import serve

    _serve(serve, load_live_settings(config), as_json)


@app.command()
def archive(config: Config = None, as_json: Json = False) -> None:
    """Keep the events and history's seals in the backup repository, until stopped."""
    from messina.backup.events.service import serve
    from messina.health.verification import service as copying

    live, stop = load_live_settings(config), _until_signalled()
    if live.current.postgres and live.current.backup:
        Thread(target=copying.serve, args=(live, stop), daemon=True).start()
    serve(live, stop)
    emit({"stopped": True}, "", as_json=as_json)


@app.command(hidden=True)
def exporter(config: Config = None, as_json: Json = False) -> None:
    """Serve this host's metrics, until stopped. It has a configuration file of its own."""
    from messina.config.exporter import ExporterSettings
    from messina.config.settings import load_as
    from messina.health.exporter.server import serving

    with serving(load_as(ExporterSettings, config_path(config))):
        _until_signalled().wait()
    emit({"stopped": True}, "", as_json=as_json)


@app.command(hidden=True)
def pipeline_metrics(socket: Path, config: Config = None, as_json: Json = False) -> None:
    """Give the pipeline's metrics to this host's exporter, until stopped."""
    from messina.health.exporter.pipeline_metrics import serving

    with serving(config_path(config), socket):
        _until_signalled().wait()
    emit({"stopped": True}, "", as_json=as_json)


@app.command(hidden=True)
def check_postgres_backup(config: Config = None, as_json: Json = False) -> None:
    """Fail if pgBackRest found damaged pages in its newest backup."""
    from messina.clients.postgres import pgbackrest

    pgbackrest.listing().require_newest_sound()
    emit({"sound": True}, "", as_json=as_json)


@app.command(hidden=True)
def check_postgres_wal(config: Config = None, as_json: Json = False) -> None:
    """Fail if a hole in PostgreSQL's archived WAL calls for a backup now."""
    from messina.clients.postgres import wal_archive

    wal_archive.require_no_hole()
    emit({"backup_is_due": False}, "", as_json=as_json)


def _serve(
    serve: Callable[["LiveSettings", Flag], None], live: "LiveSettings", as_json: bool
) -> None:
    from messina.pipeline import service

    service.run(serve, live, _until_signalled())
    emit({"stopped": True}, "", as_json=as_json)


def _until_signalled() -> Flag:
    from messina.cli import journal

    journal.log_as_service()
    stop = Flag()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop

"""`messina backup`."""

import syslog
from typing import Annotated, Any

import typer

from messina.cli.common import Config, Json, emit, load_settings, note
from messina.errors import ExitStatus, MessinaError

app = typer.Typer(help="Take, list and verify backups.", no_args_is_help=True)


@app.command()
def create(
    scheduled: Annotated[
        bool,
        typer.Option(
            "--scheduled",
            help="For cron on every node: share one backup, clear old snapshots, print nothing.",
        ),
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Back up the whole cluster, and return when the backup is complete."""
    from messina.operations import backup

    if scheduled:
        try:
            emit(backup.create_scheduled(load_settings(config)), "", as_json=as_json)
        except MessinaError as error:
            # Cron discards a job's output on a host that cannot send mail.
            syslog.openlog("messina-backup")
            syslog.syslog(syslog.LOG_ERR, str(error))
            raise
        return
    made = backup.create(load_settings(config), note)
    text = f"Backup {made['id']} is complete: {_contents(made)}, {made['bytes_sent']:,} sent."
    emit(made, text, as_json=as_json)


@app.command("list")
def list_(config: Config = None, as_json: Json = False) -> None:
    """List the cluster's backups, newest first."""
    from messina.backup.listing import list_backups
    from messina.repository.repository import Repository

    backups = list_backups(Repository.open(load_settings(config)))
    lines = (
        f"{found['id']}  {found['status']:8}  {' '.join(found['problems']) or _contents(found)}"
        for found in backups
    )
    emit({"backups": backups}, "\n".join(lines) or "There is no backup yet.", as_json=as_json)


@app.command()
def verify(
    backup: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Default: the newest backup.")
    ] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Read and hash every byte.")] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Check that each object of a backup is in the repository, at its size."""
    from messina.backup.verify import verify as verify_backup
    from messina.repository.repository import Repository

    found = verify_backup(Repository.open(load_settings(config)), backup, deep=deep)
    verdict = "cannot be relied on" if found.problems else "is whole"
    checked = f"{'every byte' if deep else 'the sizes'} of {found.objects:,} objects"
    text = "\n".join([*found.problems, f"Backup {found.backup} {verdict}: checked {checked}."])
    emit(found, text, as_json=as_json)
    if found.problems:
        raise typer.Exit(ExitStatus.DATA_PROBLEM)


def _contents(summary: dict[str, Any]) -> str:
    tables, nodes = len(summary["tables"]), len(summary["snapshots"])
    return f"{tables} table(s) on {nodes} node(s), {summary['bytes']:,} bytes"

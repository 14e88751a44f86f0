"""`messina backup`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated, Literal

import typer

from messina.cli import backup_output
from messina.cli.common import Config, Json, emit, load_settings, log_for_cron, note
from messina.core.errors import SITE, ExitStatus, MessinaError

app = typer.Typer(help="Take, list, verify and prune backups.", no_args_is_help=True)

_Id = Annotated[
    str, typer.Argument(metavar="ID", help="The backup's id, as `messina backup list` shows it.")
]
_Copy = Annotated[bool, typer.Option("--copy", help="Use the second copy of the repository.")]


@app.command()
def create(
    scheduled: Annotated[
        bool,
        typer.Option(
            "--scheduled",
            help="For cron on every node: the nodes take one backup between them, prune, and print"
            " nothing.",
        ),
    ] = False,
    keyspace: Annotated[
        list[str] | None,
        typer.Option(
            "--keyspace",
            "-K",
            metavar="PATTERNS",
            help="Take a partial backup of these keyspaces and tables: 'shop,!shop.tmp_*'.",
        ),
    ] = None,
    dc: Annotated[
        list[str] | None,
        typer.Option(
            "--dc", metavar="PATTERNS", help="Take a partial backup of these datacenters."
        ),
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Back up the whole cluster, and return when the backup is complete."""
    from messina.backup.create import run
    from messina.backup.create.choice import Only

    only = Only(keyspace or (), dc or ())
    if scheduled and only:
        raise MessinaError(
            "--keyspace and --dc take a partial backup, which cannot be the scheduled one",
            f"Set messina_backup_keyspaces or messina_backup_datacenters, and run {SITE}.",
        )
    if scheduled:
        with _logged_for_cron("backup"):
            emit(run.create_scheduled(load_settings(config)), "", as_json=as_json)
        return
    settings = load_settings(config)
    made = run.create_partial(settings, only, note) if only else run.create(settings, note)
    emit(made, backup_output.created(made), as_json=as_json)


@app.command("list")
def list_(copy: _Copy = False, config: Config = None, as_json: Json = False) -> None:
    """List the backups, newest first, and the span of time that their events cover."""
    from messina.backup.listing import overview
    from messina.backup.repository.repository import Repository
    from messina.config.nodes import need_nodes

    settings = load_settings(config)
    if not settings.backup:
        need_nodes(settings)
    found = overview(Repository.open(settings, copy=copy), (t.name for t in settings.tables))
    if not found["backups"]:
        need_nodes(settings)  # or it would advise taking one
    emit(found, backup_output.overview(found), as_json=as_json)


@app.command()
def verify(
    backup: Annotated[
        str | None, typer.Argument(metavar="ID", help="Default: the newest backup.")
    ] = None,
    depth: Annotated[
        Literal["present", "size", "bytes"],
        typer.Option(
            help="What to check of each object: its presence, its size, or all its bytes."
        ),
    ] = "size",
    deep: Annotated[bool, typer.Option("--deep", help="The same as --depth bytes.")] = False,
    copy: _Copy = False,
    archive: Annotated[bool, typer.Option("--archive", help="Use the monthly archives.")] = False,
    scheduled: Annotated[
        bool,
        typer.Option(
            "--scheduled", help="For cron: also read an older backup, and only log damage."
        ),
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Check a backup's objects, and the events that were archived after it."""
    from messina.backup import upkeep

    depth = "bytes" if deep else depth
    with _logged_for_cron("verify-backup") if scheduled else nullcontext():
        settings = load_settings(config)
        found = upkeep.verify(settings, backup, depth, note, copy=copy, archive=archive)
        older = upkeep.verify_longest_unverified(settings, note) if scheduled else None
    emit(found, "" if scheduled else backup_output.verified(found), as_json=as_json)
    damaged = [one for one in (found, older) if one and one.problems]
    for one in damaged if scheduled else ():
        log_for_cron("verify-backup", backup_output.verified(one), critical=True)
    if damaged:
        raise typer.Exit(ExitStatus.DATA_PROBLEM)


@app.command()
def prune(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say which backups stay, and why.")
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Delete the backups and events that the retention no longer keeps."""
    from messina.backup import upkeep

    done = upkeep.prune(load_settings(config), dry_run=dry_run)
    text = backup_output.pruned(done, dry_run=dry_run)
    emit({"dry_run": dry_run, "repositories": done}, text, as_json=as_json)


@app.command()
def pin(
    backup: _Id,
    reason: Annotated[
        str,
        typer.Option(
            metavar="TEXT", help="Why the backup is kept. `messina backup list` shows this text."
        ),
    ] = "",
    copy: _Copy = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Keep a backup whatever its age."""
    from messina.backup import upkeep

    upkeep.pin(load_settings(config), backup, reason, copy=copy)
    emit({"pinned": backup}, f"Prune will keep {backup}.", as_json=as_json)


@app.command()
def unpin(backup: _Id, copy: _Copy = False, config: Config = None, as_json: Json = False) -> None:
    """Remove a backup's pin, so that prune may delete the backup."""
    from messina.backup import upkeep

    upkeep.unpin(load_settings(config), backup, copy=copy)
    emit({"unpinned": backup}, f"{backup} is no longer pinned.", as_json=as_json)


@app.command()
def log(config: Config = None, as_json: Json = False) -> None:
    """Print who ran each backup, prune, restore and drill, when, and with which result."""
    from messina.backup.cluster import run_log
    from messina.backup.cluster.lock import read_lock
    from messina.backup.repository.repository import Repository

    repository = Repository.open(load_settings(config))
    runs = run_log.export(repository, read_lock(repository).record)
    emit({"runs": runs}, backup_output.runs(runs), as_json=as_json)


@app.command("copy")
def copy_(config: Config = None, as_json: Json = False) -> None:
    """Bring the second copy and the monthly archive up to date, as each backup does."""
    from messina.backup import upkeep
    from messina.config.settings import need

    settings = load_settings(config)
    if not (settings.backup_copy or need(settings.backup, "backup").archive_months):
        raise MessinaError(
            "No second copy or monthly archive is set up",
            "Set messina_backup_copy, or backup.archive_months.",
        )
    made = upkeep.make_copies(settings, note)
    emit(made, backup_output.copied(made) or "The copies are up to date.", as_json=as_json)


@app.command("rotate-key")
def rotate_key(config: Config = None, as_json: Json = False) -> None:
    """Encrypt the repository's key with encryption_key, so that the previous key stops working."""
    from messina.backup import upkeep

    changed = upkeep.rotate_key(load_settings(config))
    lines = (f"{url}: {'rewrapped' if done else 'nothing to do'}" for url, done in changed.items())
    emit({"rewrapped": changed}, "\n".join(lines), as_json=as_json)


@contextmanager
def _logged_for_cron(job: str) -> Iterator[None]:
    try:
        yield
    except MessinaError as error:
        log_for_cron(job, str(error))
        raise

"""`messina recover` and `messina drill`."""

from typing import Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, log_for_cron, note, printable
from messina.cli.table_options import TABLES_HELP
from messina.core.errors import ExitStatus, MessinaError

app = typer.Typer(help="Rebuild a view, or look at a recovery.", no_args_is_help=True)
drill_app = typer.Typer()

_DRILL_STATUS = {"failed": ExitStatus.DATA_PROBLEM, "inconclusive": ExitStatus.INCONCLUSIVE}


@app.command()
def view(
    name: Annotated[str, typer.Argument(metavar="KS.VIEW", help="The materialized view.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the plan.")] = False,
    compare_only: Annotated[
        bool,
        typer.Option(
            "--compare-only",
            help="Only compare, and exit 1 if the view differs from its base table.",
        ),
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Build a materialized view anew, and compare it with its base table."""
    from messina.model.names import TableName
    from messina.recovery.view import check_view, rebuild_view

    settings, parsed = load_settings(config), TableName.parse(name)
    if compare_only:
        result = check_view(settings, parsed)
    else:
        result = rebuild_view(settings, parsed, dry_run=dry_run, tell=note)
    emit(result, "\n".join(result["summary"]), as_json=as_json)


@app.command()
def watch(config: Config = None, as_json: Json = False) -> None:
    """Follow the cluster's running or latest restore, backup or drill to its end."""
    from messina.backup.cluster import following
    from messina.backup.cluster.lock import read_lock
    from messina.backup.repository.repository import Repository

    repository = Repository.open(load_settings(config))
    if (run := read_lock(repository).record) is None:
        raise MessinaError(f"Nothing has run in {repository.url} yet")
    note(f"Following the {run}")
    run = following.require_success(following.follow(repository, run, note))
    text = "\n".join(run.summary) or "The run has finished."
    emit({"run": str(run), "summary": run.summary}, text, as_json=as_json)


@app.command()
def abandon(
    table: Annotated[str, typer.Argument(metavar="KS.T")],
    confirm: Annotated[
        str | None,
        typer.Option(
            metavar="CLUSTER_NAME", help="The cluster's name. Needed to abandon the restore."
        ),
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """End an unfinished restore of a table that you have dropped, or put right yourself."""
    from messina.model.names import TableName
    from messina.recovery.abandon import abandon_restore

    record = abandon_restore(load_settings(config), TableName.parse(table), confirm)
    text = f"Abandoned the restore {record.id}. If you keep the table, take a backup now."
    emit({"abandoned": record.id}, text, as_json=as_json)


@app.command()
def discarded(
    table: Annotated[str, typer.Argument(metavar="KS.T")],
    restore: Annotated[
        str | None, typer.Option(metavar="ID", help="Which restore. Default: the last.")
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Print the writes that a restore undid, one JSON object to a line."""
    from messina.backup.repository.repository import Repository
    from messina.model.names import TableName
    from messina.recovery.replay.discarded import of_restore

    for line in of_restore(Repository.open(load_settings(config)), TableName.parse(table), restore):
        print(line)


@drill_app.command()
def drill(
    tables: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="KS.T...", help=f"{TABLES_HELP} Default: every table of the newest backup."
        ),
    ] = None,
    scheduled: Annotated[
        bool, typer.Option("--scheduled", help="For cron: print nothing if the drill passes.")
    ] = False,
    origin: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="CLUSTER_NAME",
            help="Only restore, from the repository in `backup_source`, and compare nothing.",
        ),
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Restore the newest backup into a scratch copy, and compare every row with the source."""
    from messina.backup.cluster.connection import quiet
    from messina.model.patterns import parse_choice
    from messina.recovery import drill as drilling

    only = parse_choice(",".join(tables)) if tables else None
    if origin is not None:
        from dataclasses import asdict

        from messina.recovery.drill_elsewhere import drill_elsewhere

        trials = drill_elsewhere(load_settings(config), origin, only, quiet if scheduled else note)
        has_passed = all(trial.is_restored for trial in trials)
        if as_json or not (scheduled and has_passed):
            text = "\n".join(printable(str(trial)) for trial in trials)
            emit({"tables": list(map(asdict, trials))}, text, as_json=as_json)
        raise typer.Exit(ExitStatus.OK if has_passed else ExitStatus.DATA_PROBLEM)
    try:
        result = drilling.drill(load_settings(config), only, quiet if scheduled else note)
    except MessinaError as error:
        if scheduled:
            log_for_cron("drill", str(error))
        raise
    lines = drilling.as_lines(result)
    if scheduled and result.verdict != "passed":
        log_for_cron("drill", " ".join(lines), critical=result.critical)
    text = "" if scheduled and result.verdict == "passed" else "\n".join(lines)
    emit(result.model_dump(mode="json"), text, as_json=as_json)
    raise typer.Exit(_DRILL_STATUS.get(result.verdict, ExitStatus.OK))

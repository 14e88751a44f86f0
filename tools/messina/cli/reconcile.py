"""The commands that prove a copy right, and repair it."""

from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from messina.cli import reconcile_options as options
from messina.cli.common import Config, Json
from messina.cli.table_options import TABLES_HELP, OneTable, Timeout, seconds
from messina.core.errors import ExitStatus, MessinaError

if TYPE_CHECKING:
    from messina.config.settings import Settings
    from messina.model.names import TableName

app = typer.Typer()

_WORST_FIRST = (ExitStatus.DATA_PROBLEM, ExitStatus.COULD_NOT_RUN, ExitStatus.INCONCLUSIVE)


@app.command()
def reconcile(
    table: Annotated[
        str | None,
        typer.Argument(metavar="KS.T...", help=f"{TABLES_HELP} Default: every table."),
    ] = None,
    keys: options.Keys = None,
    token_range: options.TokenRange = None,
    sample: options.Sample = None,
    shard: options.Shard = None,
    rate: options.Rate = None,
    consistency: options.Level = options.Consistency.QUORUM,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=64, help="Cores to use. Default: up to 4.")
    ] = None,
    restart: Annotated[
        bool,
        typer.Option(
            "--restart",
            help="Start from the beginning, even if an interrupted run could be continued.",
        ),
    ] = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="Repair what is found, and exit as `repair` does.")
    ] = False,
    scheduled: Annotated[
        bool,
        typer.Option("--scheduled", help="With --repair, delete only rows that history keeps."),
    ] = False,
    max_delete: options.MaxDelete = None,
    examples: Annotated[
        int, typer.Option(metavar="N", min=0, max=10_000, help="How many differences to show.")
    ] = 20,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every difference to a CSV file.")
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a web page with the first 1,000 differences."),
    ] = None,
    against: options.AgainstTable = None,
    settle: options.Settle = None,
    mapped: options.Map = None,
    ignore: options.Ignore = None,
    soft_delete: options.SoftDelete = None,
    cql: options.CqlAddress = None,
    cql_user: options.CqlUser = None,
    cql_ca: options.CqlCa = None,
    cql_tls: options.CqlTls = None,
    postgres: options.Dsn = None,
    timeout: Timeout = "2m",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Compare tables with their copies in PostgreSQL, while both are written to."""
    from messina.cli import reconcile_output
    from messina.cli.progress import following_steps
    from messina.model.names import TableName
    from messina.model.patterns import parse_choice
    from messina.pipeline.reconcile import commands
    from messina.pipeline.reconcile.repair import Consent

    table, keys = _tables_and_keys(table, keys or [])
    scope = options.scope(keys, token_range, sample, shard)
    other = options.against(against, settle, mapped, ignore, soft_delete)
    consent = Consent(max_delete=options.share(max_delete, "--max-delete"), is_scheduled=scheduled)
    settings = options.settings(config, cql, cql_user, cql_ca, postgres, tls=cql_tls)
    is_list = table is None or not isinstance(parse_choice(table), TableName)
    names = _names(settings, table, is_foreign=other is not None, only_one=bool(keys))
    with following_steps() as watch:
        reports = commands.reconcile(
            commands.ReconcileRequest(
                settings, names, scope, other, seconds(timeout), consistency.value, rate, watch
            ),
            commands.Output(examples, csv, html),
            processes=workers,
            restart=restart,
            then_repair=consent if repair else None,
        )
    reconcile_output.show(reports, is_list=is_list, as_json=as_json)
    statuses = {report.exit_status for report in reports}
    raise typer.Exit(next(filter(statuses.__contains__, _WORST_FIRST), ExitStatus.OK))


@app.command()
def repair(
    table: OneTable,
    keys: options.Keys = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the writes.")] = False,
    max_delete: options.MaxDelete = None,
    shard: options.Shard = None,
    rate: options.Rate = None,
    against: options.AgainstTable = None,
    mapped: options.Map = None,
    ignore: options.Ignore = None,
    soft_delete: options.SoftDelete = None,
    cql: options.CqlAddress = None,
    cql_user: options.CqlUser = None,
    cql_ca: options.CqlCa = None,
    cql_tls: options.CqlTls = None,
    postgres: options.Dsn = None,
    timeout: Timeout = "2m",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Repair the differences that reconcile has logged."""
    from messina.cli import reconcile_output
    from messina.cli.progress import following_steps
    from messina.pipeline.reconcile import commands
    from messina.pipeline.reconcile.repair import Consent

    scope = options.scope(keys, None, None, shard)
    other = options.against(against, None, mapped, ignore, soft_delete)
    consent = Consent(dry_run, options.share(max_delete, "--max-delete"))
    settings = options.settings(config, cql, cql_user, cql_ca, postgres, tls=cql_tls)
    names = _names(settings, table, is_foreign=other is not None, only_one=True)
    with following_steps() as watch:
        request = commands.ReconcileRequest(
            settings, names, scope, other, seconds(timeout), rate=rate, watch=watch
        )
        done = commands.repair(request, consent)
    reconcile_output.show_repair(done, as_json=as_json)
    raise typer.Exit(done.exit_status)


def _tables_and_keys(first: str | None, rest: list[str]) -> tuple[str | None, list[str]]:
    """Further tables may follow the first, before any key."""
    more = [*takewhile(lambda word: "=" not in word, rest)]
    return first and ",".join([first, *more]), rest[len(more) :]


def _names(
    settings: "Settings", table: str | None, *, is_foreign: bool, only_one: bool
) -> list["TableName"]:
    from messina.model.names import TableName

    if is_foreign and table is None:
        raise MessinaError(
            "--against needs the source table", "Name the ScyllaDB table first, as KEYSPACE.TABLE."
        )
    if table and not (is_foreign or settings.tables):
        raise MessinaError(
            "No table is replicated", "To check a table that another tool fills, add --against."
        )
    if table is not None and (is_foreign or only_one):
        return [TableName.parse(table) if is_foreign else settings.one_table(table).name]
    return [chosen.name for chosen in settings.select_tables(table)]

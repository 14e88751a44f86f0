"""The commands that find damage, and get past it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, note, printable
from messina.cli.table_options import (
    AnyTables,
    OneTable,
    Timeout,
    as_one_list,
    seconds,
    table_names,
)
from messina.cli.table_status import describe, exit_if_incomplete, wait_with_bars
from messina.core.errors import ExitStatus

if TYPE_CHECKING:
    from messina.health.doctor.check import Check
    from messina.model.verification import Verification

app = typer.Typer()


@app.command()
def doctor(
    tables: AnyTables = None,
    deep: Annotated[
        bool, typer.Option("--deep", help="Also check every version in history.")
    ] = False,
    preflight: Annotated[
        bool, typer.Option("--preflight", help="Check your own services, before installing.")
    ] = False,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="Capture, back up and restore a scratch table.")
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Run named checks, and say how to fix each failure. Only --self-test writes anything."""
    from messina.health.doctor import preflight as readiness
    from messina.health.doctor import run
    from messina.health.doctor import self_test as trial

    settings, table = load_settings(config), as_one_list(tables)
    checks = readiness.examine(settings, table) if preflight else []
    if self_test:
        checks += trial.run(settings, note)
    elif not preflight:
        checks = run.examine(settings, table, deep=deep)
    ok = all(check.ok for check in checks)
    emit({"ok": ok, "checks": checks}, "\n".join(_lines(checks)), as_json=as_json)
    raise typer.Exit(ExitStatus.OK if ok else ExitStatus.DATA_PROBLEM)


def _lines(checks: Sequence["Check"]) -> Iterator[str]:
    """What passed takes a line for each subject, and the rest comes last, where the eye is."""
    passed: dict[str, list[str]] = {}
    for check in checks:
        if not check.problem:
            shown = f"{check.name} ({check.detail})" if check.detail else check.name
            passed.setdefault(check.subject, []).append(shown)
    yield from (f"ok      {subject}: {', '.join(names)}" for subject, names in passed.items())
    for check in sorted(checks, key=lambda check: not check.ok):
        if check.problem:
            yield f"{'warning' if check.ok else 'FAILED':<8}{check.subject}: {check.name}"
            yield from (f"        {printable(text)}" for text in (check.problem, check.fix) if text)


@app.command()
def verify_history(tables: AnyTables = None, config: Config = None, as_json: Json = False) -> None:
    """Check every version in history against its seal, and record the result."""
    from messina.health.verification import commands

    settings = load_settings(config)
    found = commands.verify_history(settings, table_names(settings, tables))
    _report(found, "`messina doctor --deep` says more.", as_json=as_json)


@app.command(hidden=True)
def verify_postgres_backups(config: Config = None, as_json: Json = False) -> None:
    """Read every byte of PostgreSQL's backups and their WAL, and record the result."""
    from messina.health.verification import commands

    found = commands.verify_postgres_backups(load_settings(config))
    _report([found], "Take a full backup now.", as_json=as_json)


def _report(found: Sequence["Verification"], hint: str, *, as_json: bool) -> None:
    lines = (
        f"FAILED  {one.subject}: {'; '.join(one.problems)}. {hint}"
        if one.problems
        else f"ok      {one.subject}"
        for one in found
    )
    ok = not any(one.problems for one in found)
    emit({"ok": ok, "verifications": found}, "\n".join(lines), as_json=as_json)
    raise typer.Exit(ExitStatus.OK if ok else ExitStatus.DATA_PROBLEM)


@app.command()
def mend(
    table: OneTable,
    accept_loss: Annotated[
        bool,
        typer.Option(
            "--accept-loss",
            help="Mend history even though some of its versions are gone or were edited.",
        ),
    ] = False,
    timeout: Timeout = "24h",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Remake what a replica and its history lack, and give each row a current version."""
    from messina.pipeline.history import commands

    settings, limit = load_settings(config), seconds(timeout)
    name = settings.one_table(table).name
    mended = commands.mend(settings, name, accept_loss=accept_loss)
    tables = wait_with_bars(settings, [name], limit)
    lines = [*(f"Remade {what}" for what in mended.remade), *describe(tables)]
    emit({**asdict(mended), "tables": tables}, "\n".join(lines), as_json=as_json)
    exit_if_incomplete(tables)

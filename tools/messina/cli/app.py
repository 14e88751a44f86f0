"""The `messina` command's entry point.

Commands import their logic when they run, which keeps `--help` quick.
"""

import atexit
import gc
import json
import logging
import sys
import traceback
from typing import Annotated

import typer

from messina import __version__
from messina.cli import (
    backup,
    control,
    dead_letters,
    doctor,
    erasure,
    evidence,
    history,
    node,
    reconcile,
    recover,
    replica,
    restore,
    secrets,
    services,
    trace,
    undo,
)
from messina.cli.common import Config, note, remember_config
from messina.core.errors import MessinaError

app = typer.Typer(
    help="Replicate, check, back up and restore ScyllaDB tables.",
    epilog="Exit status: 0 fine, 1 a problem in the data, 2 could not run, 3 inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(replica.app)
app.add_typer(reconcile.app)
app.add_typer(control.app)
app.add_typer(dead_letters.app, name="dlq")
app.add_typer(history.app)
app.add_typer(undo.app)
app.add_typer(erasure.app)
app.add_typer(evidence.app)
app.add_typer(trace.app)
app.add_typer(doctor.app)
app.add_typer(services.app)
app.add_typer(backup.app, name="backup")
app.add_typer(restore.app)
app.add_typer(recover.app, name="recover")
app.add_typer(recover.drill_app)
app.add_typer(node.app, name="node")
app.add_typer(secrets.app, name="secrets")


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _global_options(
    config: Config = None,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    remember_config(config)


def main() -> None:
    logging.basicConfig(format="%(levelname)s %(message)s", level=logging.WARNING)
    # Or Python would search the clients' many objects for garbage, just before they all go.
    atexit.register(gc.freeze)
    try:
        app()
    except MessinaError as error:
        _fail(error)
    except Exception as error:
        # Python's own exit status for a crash is 1, which here means a problem in the data.
        traceback.print_exc()
        _fail(
            MessinaError(
                f"Unexpected failure: {error!r}", "Report this as a bug, with the traceback above."
            )
        )


def _fail(error: MessinaError) -> None:
    note(f"messina: {error}")
    if "--json" in sys.argv:
        print(json.dumps({"error": error.cause, "hint": error.hint}))
    sys.exit(error.exit_status)

"""The `messina-lab` command. Commands import their logic when they run, to keep `exec` quick."""

import os
import signal
import sys
from typing import Annotated

import typer

from messina.cli.common import Json, emit, note
from messina.core.errors import MessinaError
from messina_lab import machine, state
from messina_lab.programs import SYSTEM_PATH
from messina_lab.state import Choices, Debian, Engine
from messina_lab.topology import MAX_BROKERS, MAX_SCYLLA_NODES

app = typer.Typer(
    help="Run hosts for Messina on this machine, with systemd, SSH and S3.",
    epilog="MESSINA_LAB=NAME chooses a lab. Several can run side by side.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

EngineOption = Annotated[
    Engine | None, typer.Option(help="What the scylla role installs. A new lab's default: standin.")
]
# Also from the environment, which reaches the labs that `make` and the tests start.
DebianOption = Annotated[
    Debian | None,
    typer.Option(envvar="MESSINA_LAB_DEBIAN", help="The hosts' release. A new lab's default: 12."),
]
Packages = Annotated[
    str | None,
    typer.Option(
        envvar="MESSINA_LAB_PACKAGES",
        metavar="DIRECTORY|URL",
        help="Install ScyllaDB from a directory of its .deb files, or from an apt mirror.",
    ),
]
PackagesKey = Annotated[
    str | None,
    typer.Option(
        envvar="MESSINA_LAB_PACKAGES_KEY",
        metavar="URL",
        help="The mirror's armoured key, unless that is the vendor's.",
    ),
]
ScyllaVersion = Annotated[
    str | None,
    typer.Option(
        envvar="MESSINA_LAB_SCYLLA_VERSION",
        help="The release to take from the vendor or a mirror. Default: the scylla role's.",
    ),
]
ScyllaMemory = Annotated[
    str | None,
    typer.Option(
        envvar="MESSINA_LAB_SCYLLA_MEMORY", help="For each node. A new lab's default: 1G."
    ),
]
ScyllaCpus = Annotated[
    int | None,
    typer.Option(
        envvar="MESSINA_LAB_SCYLLA_CPUS", min=1, help="For each node. A new lab's default: 1."
    ),
]


def _choices(options: dict[str, object]) -> Choices:
    chosen = {name: options[name] for name in Choices.model_fields if options.get(name)}
    if chosen.keys() & {"packages", "scylla_version"}:
        chosen.setdefault("engine", Engine.SCYLLADB)
    if directory := Choices.model_validate(chosen).package_directory:
        chosen["packages"] = str(directory.expanduser().resolve())
    return Choices.model_validate(chosen)


@app.command()
def up(
    engine: EngineOption = None,
    debian: DebianOption = None,
    packages: Packages = None,
    packages_key: PackagesKey = None,
    scylla_version: ScyllaVersion = None,
    scylla_memory: ScyllaMemory = None,
    scylla_cpus: ScyllaCpus = None,
    scylla_nodes: Annotated[
        int | None, typer.Option(min=1, max=MAX_SCYLLA_NODES, help="A new lab's default: 1.")
    ] = None,
    brokers: Annotated[
        int | None, typer.Option(min=1, max=MAX_BROKERS, help="A new lab's default: 1.")
    ] = None,
) -> None:
    """Create the lab, or start whatever of it has stopped. Its data is kept."""
    choices = _choices(locals())
    machine.require_root()
    from messina_lab import lifecycle

    lab = lifecycle.up(state.chosen_name(), choices)
    note(f"Lab {lab.name} is up. `messina-lab info` says how to connect.")


@app.command()
def down(
    purge: Annotated[bool, typer.Option("--purge", help=f"Also remove {state.CACHE}.")] = False,
) -> None:
    """Remove the lab and all its data."""
    machine.require_root()
    from messina_lab import lifecycle

    name = state.chosen_name()
    lifecycle.down(name)
    note(f"Lab {name} is gone.")
    if purge:
        lifecycle.purge_cache()


@app.command()
def info(
    as_json: Json = False,
    env: Annotated[bool, typer.Option("--env", help="Print exports for a shell to eval.")] = False,
) -> None:
    """Say how to connect."""
    machine.require_root()
    from messina_lab.info import as_exports, as_text, describe

    if env and as_json:
        raise MessinaError("--env and --json are two forms of output", "Choose one.")
    lab = state.load(state.chosen_name())
    emit(describe(lab), as_exports(lab) if env else as_text(lab), as_json=as_json)


@app.command("exec", context_settings={"allow_interspersed_args": False})
def execute(
    host: str,
    command: Annotated[list[str] | None, typer.Argument(help="Default: a shell.")] = None,
) -> None:
    """Run a command on a host as root, with this terminal's input, output and exit status."""
    machine.require_root()
    from messina_lab.hosts import entry_command

    lab = state.load(state.chosen_name())
    command = command or []
    if command[:1] == ["--"]:
        del command[0]
    words = [*entry_command(lab, lab.host(host)), *(command or ["bash", "--login"])]
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
    os.execvpe(words[0], words, {"PATH": SYSTEM_PATH})


@app.command()
def reboot(
    hosts: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
) -> None:
    """Reboot hosts cleanly, and wait until SSH answers again."""
    machine.require_root()
    from messina_lab import lifecycle

    lifecycle.reboot(state.chosen_name(), hosts or [])


@app.command()
def crash(host: str) -> None:
    """Stop a host as a power cut would: no peer is told. `up` starts it again."""
    machine.require_root()
    from messina_lab import lifecycle

    lifecycle.crash(state.chosen_name(), host)


@app.command()
def demo(
    engine: EngineOption = None,
    debian: DebianOption = None,
    packages: Packages = None,
    packages_key: PackagesKey = None,
    scylla_version: ScyllaVersion = None,
    scylla_memory: ScyllaMemory = None,
    scylla_cpus: ScyllaCpus = None,
    flights: Annotated[int | None, typer.Option(min=1, help="Load only this many flights.")] = None,
) -> None:
    """Provision the lab, replicate and check real data, back up, and recover a dropped table."""
    choices = _choices(locals())
    machine.require_root()
    from messina_lab.demo import job

    job.run(state.chosen_name(), choices, flights)


def main() -> None:
    os.umask(0o022)  # The files written for the hosts are read by their unprivileged users.
    try:
        app()
    except MessinaError as error:
        note(f"messina-lab: {error}")
        sys.exit(error.exit_status)

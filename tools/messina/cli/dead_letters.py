"""`messina dlq`: the events that are set aside."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from messina.cli.common import Config, Json, emit, load_settings, printable
from messina.cli.table_options import AnyTables, Timeout, seconds, table_names
from messina.cli.table_status import describe, exit_if_incomplete, wait_with_bars

if TYPE_CHECKING:
    from messina.model.dead_letter import DeadLetter

app = typer.Typer(
    help="List, replay or discard the events that are set aside.", no_args_is_help=True
)

Entries = Annotated[
    list[str],
    typer.Argument(
        metavar="ID|KS.T",
        help="The ids of dead letters, or a table's name for all of its dead letters.",
    ),
]


@app.command("list")
def list_letters(
    tables: AnyTables = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many dead letters to show, oldest first.")
    ] = 100,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the events that the replica lacks."""
    from messina.pipeline.dead_letters import commands

    settings = load_settings(config)
    letters, total = commands.unresolved(settings, table_names(settings, tables), limit)
    lines = [line for letter in letters for line in _summary(letter)]
    lines.append(f"{len(letters):,} of {total:,} shown." if total else "Nothing is set aside.")
    shown = [{k: v for k, v in _described(d).items() if k != "value"} for d in letters]
    emit({"total": total, "dead_letters": shown}, "\n".join(lines), as_json=as_json)


@app.command()
def show(
    letter_id: Annotated[
        int,
        typer.Argument(metavar="ID", help="The dead letter's id, as `messina dlq list` shows it."),
    ],
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show one dead letter, with its event."""
    from messina.pipeline.dead_letters import commands

    letter = commands.read(load_settings(config), letter_id)
    described = _described(letter)
    lines = [*_summary(letter), f"  key {printable(letter.key or 'null')}"]
    lines += [f"  closed: {letter.resolution}"] if letter.resolution else []
    emit(described, "\n".join([*lines, json.dumps(described["value"], indent=2)]), as_json=as_json)


@app.command()
def replay(
    entries: Entries, timeout: Timeout = "10m", config: Config = None, as_json: Json = False
) -> None:
    """Replay dead letters once their cause is gone. No old value can replace a newer one."""
    from messina.pipeline.dead_letters import commands

    settings, limit = load_settings(config), seconds(timeout)
    choice = commands.choose(settings, entries, by_pattern=True)
    done = commands.replay(settings, choice)
    tables = wait_with_bars(settings, list(choice), limit)
    lines = [f"{count:,} replayed: {way}" for way, count in done.items()] or ["Nothing to replay."]
    emit({"replayed": done, "tables": tables}, "\n".join(lines + describe(tables)), as_json=as_json)
    exit_if_incomplete(tables)


@app.command()
def discard(entries: Entries, config: Config = None, as_json: Json = False) -> None:
    """Close dead letters without replaying them, such as records that were never events."""
    from messina.pipeline.dead_letters import commands

    settings = load_settings(config)
    count = commands.discard(settings, commands.choose(settings, entries))
    emit({"discarded": count}, f"{count:,} discarded.", as_json=as_json)


def _described(letter: "DeadLetter") -> dict[str, Any]:
    return {"id": letter.id, **letter.describe(), "resolution": letter.resolution}


def _summary(letter: "DeadLetter") -> list[str]:
    origin = letter.original_topic or f"{letter.table_name}, not through Kafka"
    if letter.kafka_offset is not None:
        origin += f" partition {letter.kafka_partition} offset {letter.kafka_offset}"
    first, last = (
        moment.isoformat(timespec="seconds")
        for moment in (letter.first_failed_at, letter.last_failed_at)
    )
    return [
        f"{letter.id}  {letter.queue}  from {origin}  {letter.correlation_id or ''}".rstrip(),
        f"  {letter.exception_class}: {printable(letter.error)}",
        f"  attempts: {letter.retry_count + 1}, first {first}, last {last}",
    ]

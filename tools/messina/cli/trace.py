"""`messina trace`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, printable
from messina.cli.table_options import AnyTables, Timeout, seconds, table_names

if TYPE_CHECKING:
    from messina.pipeline.trace import Trace

app = typer.Typer()


@app.command()
def trace(
    correlation_id: Annotated[str, typer.Argument(metavar="ID", help="An event's correlation id.")],
    tables: AnyTables = None,
    timeout: Timeout = "2m",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Follow one correlation id from the log to the topic to history."""
    from messina.pipeline.trace import trace

    settings = load_settings(config)
    found = trace(settings, correlation_id, table_names(settings, tables), seconds(timeout))
    emit(found, "\n".join(_describe(found)), as_json=as_json)


def _describe(found: "Trace") -> list[str]:
    lines = [f"{found.table}: written at {found.written_at.isoformat()}"]
    if found.origin != "stream":
        lines.append(f"source   read by a {found.origin}, so it is in no log or topic")
    else:
        log, topic = found.log, found.topic
        in_log = log and "{table} stream {stream_id} time {time}".format(**log)
        in_topic = topic and "{topic} partition {partition} offset {offset}: {operation}".format(
            **topic
        )
        lines += [f"log      {in_log or 'not found'}", f"topic    {in_topic or 'not found'}"]
    for letter in found.dead_letters:
        state = letter["resolution"] or printable(letter["exception"]["message"])
        lines.append(f"dlq      entry {letter['id']} in {letter['queue']}: {state}")
    if found.staged:
        lines.append("stage    waiting to be promoted")
    lines += [f"history  {json.dumps(version)}" for version in found.history]
    if found.versions > len(found.history):
        lines.append(f"history  and {found.versions - len(found.history):,} more versions")
    if not found.history:
        lines.append(f"history  {'it began no version' if found.promoted else 'not promoted'}")
    return lines + [f"could not search the {problem}" for problem in found.unreachable]

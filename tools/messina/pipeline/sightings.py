"""Where PostgreSQL has one event. No index serves this, since every write would pay for it."""

from dataclasses import dataclass, field
from typing import Any

from messina.clients.postgres.connection import Connection
from messina.model.dead_letter import DeadLetter
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.schema import layout

_VERSIONS_SHOWN = 20


@dataclass
class Sighting:
    table: TableName
    at: int
    """The event's timestamp."""
    origin: str
    staged: bool = False
    promoted: bool = False
    history: list[dict[str, Any]] = field(default_factory=list)
    versions: int = 0
    letters: list[DeadLetter] = field(default_factory=list)


def find(db: Connection, table: Table, event_id: str) -> Sighting | None:
    name, targets = table.name, layout.targets(table)
    its = "WHERE correlation_id = $1::text::uuid"
    places = [
        f"SELECT commit_timestamp, origin, true FROM {layout.stage_table(table)}"
        " WHERE correlation_id = $1::text",
        f"SELECT ts, 'stream', false FROM {layout.deletes_table(name)} {its}",
        *(f"SELECT ts, origin, false FROM {target.journal} {its}" for target in targets),
    ]
    found = db.execute(" UNION ".join(places), [event_id]).fetchall()
    versions = [
        version
        for target in targets
        for version in db.execute(
            f"""SELECT (extract(epoch FROM _valid_from) * 1000000)::bigint, _origin,
                count(*) OVER (), to_json("$version")
            FROM {target.history} AS "$version" WHERE _correlation_id = $1::text::uuid
            LIMIT {_VERSIONS_SHOWN}""",
            [event_id],
        )
    ]
    letters = quarantine.of_event(db, name, event_id)
    lettered = [
        (e["commit_timestamp"], e.get("origin", "stream")) for d in letters if (e := d.event)
    ]
    if not (known := [*found, *versions, *lettered]):
        return None
    at, origin = known[0][:2]
    return Sighting(
        name,
        at,
        origin,
        staged=any(staged for *_, staged in found),
        promoted=bool(versions) or not all(staged for *_, staged in found),
        history=[version[3] for version in versions],
        versions=max((version[2] for version in versions), default=0),
        letters=letters,
    )

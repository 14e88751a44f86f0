"""Looking at dead letters, and making up for them without putting an old value over a new one."""

from collections import Counter
from collections.abc import Sequence

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import commas
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.dead_letter import QUARANTINE, DeadLetter
from messina.model.names import TableName
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.schema import column_list, layout
from messina.pipeline.state import backfills, catalog, history
from messina.pipeline.state.migrate import database

Choice = dict[TableName, list[int] | None]
"""Entries by table. None stands for all of that table's."""
_STAGED, _RECHECKED, _RESYNCED = "staged again", "row read again", "table read again"

# Promote places a logged write by its own timestamp, so history gets it too. But a resync since
# then may have made up for an unlogged delete of that row, which it could not record.
_STILL_HOLDS = f"""queue = '{QUARANTINE}' AND event ->> 'origin' = 'stream'
    AND cdc_metadata.to_timestamptz((event ->> 'commit_timestamp')::bigint)
        > {backfills.LAST_RESYNC}"""


def unresolved(
    settings: Settings, tables: Sequence[TableName], limit: int
) -> tuple[list[DeadLetter], int]:
    with database(settings) as db:
        return quarantine.unresolved(db, tables, limit)


def read(settings: Settings, letter_id: int) -> DeadLetter:
    with database(settings) as db:
        return _read(db, letter_id)


def choose(settings: Settings, words: Sequence[str], *, by_pattern: bool = False) -> Choice:
    """Each word is an entry's id or a table's name, or with `by_pattern` a pattern."""
    by_name = {table.name.dotted: table.name for table in settings.tables}
    spellings = [word for word in words if not word.isdecimal()]
    if by_pattern and spellings:
        tables = settings.select_tables(",".join(spellings))
    else:
        tables = tuple(map(settings.one_table, spellings))
    choice: Choice = {table.name: None for table in tables}
    with database(settings) as db:
        for letter in (_read(db, int(word)) for word in words if word.isdecimal()):
            if letter.resolution:
                raise MessinaError(f"The entry {letter.id} is closed: {letter.resolution}")
            if letter.table_name not in by_name:
                raise MessinaError(f"{letter.table_name} is no longer in messina_tables")
            if (ids := choice.setdefault(by_name[letter.table_name], [])) is not None:
                ids.append(letter.id or 0)
    return choice


def replay(settings: Settings, choice: Choice) -> dict[str, int]:
    """Return how many entries were replayed in each way."""
    done: Counter[str] = Counter()
    with database(settings) as db, db.transaction():
        for name, ids in sorted(choice.items()):
            done.update(redeliver(db, name, ids))
    return dict(done)


def discard(settings: Settings, choice: Choice) -> int:
    with database(settings) as db, db.transaction():
        for name, ids in sorted(choice.items()):
            catalog.lock(db, name)
            _note_loss_to_history(db, name, ids)
        return sum(quarantine.resolve_table(db, t, "discarded", ids) for t, ids in choice.items())


def _note_loss_to_history(db: Connection, name: TableName, ids: Sequence[int] | None) -> None:
    """Call before closing entries whose events will never be promoted."""
    earliest = """SELECT min(written_at) FROM cdc_metadata.quarantine
        WHERE table_name = $1 AND resolution IS NULL AND ($2::bigint[] IS NULL OR id = ANY ($2))"""
    if (since := value(db, earliest, name.dotted, ids)) is not None:
        history.mark_unknown(db, name, since=since, until=max(since, clock.now()))


def _read(db: Connection, letter_id: int) -> DeadLetter:
    if letter := quarantine.find(db, letter_id):
        return letter
    raise MessinaError(f"There is no dead letter {letter_id}", "`messina dlq list` gives the ids.")


def redeliver(db: Connection, name: TableName, ids: Sequence[int] | None) -> dict[str, int]:
    """Replay the table's open entries, or those of them in `ids`. Return how many went each way."""
    with db.transaction():
        catalog.lock(db, name)
        entry = catalog.read(db, name)
        stage = layout.stage_table(entry.table)
        if cause := entry.blocked or column_list.find_drift(db, name):
            raise MessinaError(f"Nothing can be replayed yet: {cause}")

        def take(resolution: str, condition: str, into: str, columns: str) -> int:
            return db.execute(
                f"""WITH taken AS (
                    UPDATE cdc_metadata.quarantine SET resolution = $2, resolved_at = now()
                    WHERE table_name = $1 AND resolution IS NULL AND {condition}
                        AND ($3::bigint[] IS NULL OR id = ANY ($3))
                    RETURNING event
                )
                INSERT INTO {into} SELECT {columns} FROM taken,
                    json_populate_record(NULL::{stage}, event) AS staged""",
                [name.dotted, resolution, ids],
            ).rowcount

        done = {_STAGED: take(_STAGED, _STILL_HOLDS, stage, "staged.*")}
        _note_loss_to_history(db, name, ids)
        done[_RECHECKED] = 0
        for target in layout.targets(entry.table):
            keys, its = commas(target.keys), f"event ->> 'scope' = '{target.scope}'"
            done[_RECHECKED] += take(
                _RECHECKED, its, f"{target.rechecks} (due, {keys})", f"0, {keys}"
            )
        done[_RESYNCED] = quarantine.resolve_table(db, name, _RESYNCED, ids)
        if done[_RESYNCED]:
            backfills.request_resync(db, name, "a dead letter that names no row was replayed")
    return {way: count for way, count in done.items() if count}

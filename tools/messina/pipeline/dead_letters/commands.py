"""Looking at the events that are set aside, and dealing with them."""

from collections import Counter
from collections.abc import Sequence

from messina.clients.postgres.connection import Connection
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model.dead_letter import DeadLetter
from messina.model.names import TableName
from messina.pipeline.dead_letters import quarantine, redelivery
from messina.pipeline.state.migrate import database

Choice = dict[TableName, list[int] | None]
"""Entries by table. None stands for all of that table's."""


def unresolved(
    settings: Settings, tables: Sequence[TableName], limit: int
) -> tuple[list[DeadLetter], int]:
    with database(settings) as db:
        return quarantine.unresolved(db, tables, limit)


def read(settings: Settings, letter_id: int) -> DeadLetter:
    with database(settings) as db:
        return _read(db, letter_id)


def choose(settings: Settings, words: Sequence[str]) -> Choice:
    """Each word is an entry's id or a table's name."""
    by_name = {table.name.dotted: table.name for table in settings.tables}
    choice: Choice = {
        settings.select_tables(word)[0].name: None for word in words if not word.isdecimal()
    }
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
            done.update(redelivery.replay(db, name, ids))
    return dict(done)


def discard(settings: Settings, choice: Choice) -> int:
    with database(settings) as db, db.transaction():
        return sum(quarantine.resolve_table(db, t, "discarded", ids) for t, ids in choice.items())


def _read(db: Connection, letter_id: int) -> DeadLetter:
    if letter := quarantine.find(db, letter_id):
        return letter
    raise MessinaError(f"There is no dead letter {letter_id}", "`messina dlq list` gives the ids.")

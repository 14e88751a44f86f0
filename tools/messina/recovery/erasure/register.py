"""The register's two copies, in PostgreSQL and in the repository, and keeping them alike."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from messina.backup.repository import erasures as in_repository
from messina.backup.repository.repository import Repository
from messina.clients.postgres.connection import Connection
from messina.config.settings import Settings
from messina.core.errors import SITE, MessinaError
from messina.model import clock
from messina.model.erasure import Erasure, Register
from messina.model.hash_key import HashKey
from messina.model.names import TableName
from messina.pipeline.history import erased_keys
from messina.pipeline.history.erasure import erasing
from messina.pipeline.state import catalog, gaps
from messina.pipeline.state import erasures as in_postgres
from messina.pipeline.state.migrate import database


@dataclass(frozen=True)
class Registers:
    """A host may have only one of the two."""

    db: Connection | None
    repository: Repository | None
    settings: Settings

    @property
    def hash_key(self) -> HashKey:
        given = [s.hash_key for s in (self.settings.postgres, self.settings.backup) if s]
        secrets = {secret.reveal() if secret else "" for secret in given}
        if len(secrets) > 1 or "" in secrets:
            raise MessinaError(
                "Erasures need one hash_key, the same under `postgres` and `backup`",
                f"Run `messina secrets init` and {SITE}, or set hash_key in the configuration.",
            )
        return HashKey(secrets.pop())

    def read(self) -> list[Erasure]:
        """Oldest first."""
        found = {_identity(e): e for e in (*self._in_postgres(), *self._in_repository())}
        return [found[identity] for identity in sorted(found)]

    def lacking(self) -> tuple[list[Erasure], list[Erasure]]:
        """What PostgreSQL lacks, and what the repository lacks."""
        if not (self.db and self.repository):
            return [], []
        ours, theirs = (
            {_identity(erasure): erasure for erasure in found}
            for found in (self._in_postgres(), self._in_repository())
        )
        return (
            [theirs[identity] for identity in sorted(theirs.keys() - ours.keys())],
            [ours[identity] for identity in sorted(ours.keys() - theirs.keys())],
        )

    def save(self, erasure: Erasure) -> None:
        """In the repository. PostgreSQL's entry is made by the transaction that erases."""
        if self.repository:
            in_repository.save(self.repository, erasure)

    def update_second_copy(self) -> None:
        """At once, since it may be restored from before the next backup is copied."""
        if self.repository and self.settings.backup_copy:
            copy = Repository.open(self.settings, copy=True)
            copy.keyring.share_key_of(self.repository.keyring)
            in_repository.copy(self.repository, copy)

    def synchronise(self) -> int:
        """Give each what only the other has, erasing it from PostgreSQL. Return how many."""
        for_postgres, for_repository = self.lacking()
        for erasure in for_repository:
            self.save(erasure)
        for table in sorted({erasure.table for erasure in for_postgres}):
            assert self.db
            _apply(self.db, [e for e in for_postgres if e.table == table], self.hash_key)
        return len(for_postgres) + len(for_repository)

    def _in_postgres(self) -> list[Erasure]:
        return in_postgres.read(self.db) if self.db else []

    def _in_repository(self) -> list[Erasure]:
        return in_repository.read(self.repository) if self.repository else []


@contextmanager
def opened(settings: Settings) -> Iterator[Registers]:
    if not (settings.postgres or settings.backup):
        raise MessinaError(
            "The register of erasures needs a `postgres` or a `backup` section",
            "Run this on the controller, a pipeline host or a node.",
        )
    with ExitStack() as stack:
        db = stack.enter_context(database(settings)) if settings.postgres else None
        yield Registers(db, Repository.open(settings) if settings.backup else None, settings)


def read(settings: Settings) -> list[Erasure]:
    with opened(settings) as registers:
        return registers.read()


def _identity(erasure: Erasure) -> tuple[str, str]:
    return erasure.id, erasure.table


def _apply(db: Connection, erasures: list[Erasure], key: HashKey) -> None:
    """Those of one table."""
    name, register = TableName(*erasures[0].table.split(".")), Register(erasures, key)
    if not catalog.find(db, name):
        with db.transaction():
            for erasure in erasures:
                in_postgres.record(db, erasure)
        return
    with erasing(db, name) as eraser:
        for found, through in erased_keys.find(db, eraser, register) if register else ():
            if (eraser.newest_write(found) or 0) > through:
                # Their versions carry the erased values on, so they go too.
                cause = "an erasure was applied after later writes to its key"
                gaps.record(db, name, through, clock.now(), cause)
            eraser.erase_key(found)
        for column in {erasure.column for erasure in erasures if erasure.column}:
            eraser.purge_column(column)
        for erasure in erasures:
            eraser.record(erasure)
    eraser.vacuum()

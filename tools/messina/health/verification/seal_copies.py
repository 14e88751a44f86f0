"""Each seal's copy in the repository, which tells when a seal in PostgreSQL has gone back.

A signature shows that a seal was once true. Only the copy shows that it is the latest.
"""

from datetime import datetime
from urllib.parse import quote

from messina.backup.repository.documents import Document, Part, new_id, now, spell_time
from messina.backup.repository.repository import Repository
from messina.clients.postgres.connection import Connection
from messina.clients.s3.store import PutOptions
from messina.config.settings import Settings
from messina.core.errors import DataError
from messina.health.doctor.check import Check, judge
from messina.model.names import TableName
from messina.pipeline.history import seal_check
from messina.pipeline.state import catalog, seals
from messina.pipeline.state.seals import Seal

_NAME = "seal's copy"
_REASONS = {"empty": "its history began anew", "accepted": "`messina mend` accepted it as it was"}


class _Server(Part):
    """Not through `cdc_metadata.incarnation()`, which the database's owner can replace."""

    started_at: datetime
    catalog: int

    @classmethod
    def of(cls, db: Connection) -> "_Server":
        query = """SELECT pg_catalog.pg_postmaster_start_time(),
            pg_catalog.to_regclass('cdc_metadata.seals')::pg_catalog.oid"""
        ((started_at, oid),) = db.execute(query)
        return cls(started_at=started_at, catalog=oid)


class _Copy(Document):
    copied_at: datetime
    server: _Server
    began_at: int
    copies: int
    total: str
    days: dict[int, str]
    went_back: bool = False
    """Once that was seen, a later restart of PostgreSQL does not explain it."""
    superseded: str | None = None
    """When and why a seal last took the place of one that it does not follow from."""


def update(db: Connection, repository: Repository, name: TableName) -> None:
    """Raises if the seal cannot be trusted, and then leaves the last good copy."""
    copy, version = repository.read_versioned(_Copy, _key(name))  # first: the seal only gets newer
    with db.transaction():
        if breach := seal_check.of_seal(db, catalog.read(db, name).table):
            raise DataError(f"The history of {name} cannot be vouched for: {breach}", _fix(name))
        seal, server = seals.read(db, name, lock=True), _Server.of(db)
        assert seal
        went_back = copy is not None and _went_back(copy, seal, server)
        is_copied = copy and _follows(copy, seal) and not copy.went_back
        is_current = is_copied and copy and (copy.total, copy.server) == (hex(seal.total), server)
        is_due = not (went_back or is_current) and seal.is_genuine(db, name)
        counted = seals.count_copy(db, name, seal) if is_due else None
        days = seals.read_days(db, name) if is_due else seals.Days()
    if copy and went_back:
        if not copy.went_back:
            repository.write_if(_key(name), copy.model_copy(update={"went_back": True}), version)
        raise DataError(f"The history of {name}: {_describe(db, name, copy)}", _fix(name))
    if counted is None:
        return
    superseded = copy.superseded if copy else None
    if copy and not _follows(copy, seal):
        repository.write(_key(name, f"/{new_id()}"), copy, PutOptions(repository.lock_end()))
        reason = _REASONS.get(seal.basis) if seal.began_at > copy.began_at else None
        superseded = f"{reason or 'PostgreSQL was restored'}, by {spell_time(now())}"
    latest = _Copy(
        copied_at=now(),
        server=server,
        began_at=counted.began_at,
        copies=counted.copies,
        total=hex(counted.total),
        days={day: hex(total) for day, total in sorted(days.items())},
        superseded=superseded,
    )
    repository.write_if(_key(name), latest, version)


def checks(settings: Settings, db: Connection, name: TableName) -> list[Check]:
    """None without a repository. It changes nothing."""
    return [_check(db, Repository.open(settings), name)] if settings.backup else []


def _check(db: Connection, repository: Repository, name: TableName) -> Check:
    copy = repository.read(_Copy, _key(name)) if repository.keyring.exists else None
    if copy is None:
        return Check(_NAME, str(name), True, detail="none yet")
    if (seal := seals.read(db, name)) is None or _went_back(copy, seal, _Server.of(db)):
        return judge(_NAME, name, _describe(db, name, copy), _fix(name))
    return Check(_NAME, str(name), True, detail=copy.superseded)


def _follows(copy: _Copy, seal: Seal) -> bool:
    return seal.began_at == copy.began_at and seal.copies >= copy.copies


def _went_back(copy: _Copy, seal: Seal, server: _Server) -> bool:
    if _follows(copy, seal) or (seal.began_at > copy.began_at and seal.basis in _REASONS):
        return False
    if copy.went_back:
        return True
    if server.started_at != copy.server.started_at:
        return False  # no restore of files, and no failover, comes without that
    # A dump brings an earlier seal. Sealing afresh would vouch for any edit.
    is_afresh = seal.basis == "unsealed" or seal.began_at > copy.began_at
    return is_afresh or server.catalog == copy.server.catalog


def _describe(db: Connection, name: TableName, copy: _Copy) -> str:
    copied = seals.Days({day: int(total, 16) for day, total in copy.days.items()})
    problem = (
        f"its seal does not follow from the one that was copied at {spell_time(copy.copied_at)},"
        " and PostgreSQL was not restored: versions may have changed"
    )
    return str(seal_check.Breach(problem, seal_check.differing(copied, seals.read_days(db, name))))


def _fix(name: TableName) -> str:
    return (
        "Find out who changed cdc_metadata.seals, and compare history with a backup of PostgreSQL."
        f" Then run `messina mend {name} --accept-loss`."
    )


def _key(name: TableName, suffix: str = "") -> str:
    return f"seals/{quote(name.dotted, safe='')}{suffix}.json"

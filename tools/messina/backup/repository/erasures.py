"""The repository's copy of the register of erasures. Nothing changes or prunes an entry."""

from messina.backup.repository.documents import Document
from messina.backup.repository.repository import Repository
from messina.clients.s3.store import PutOptions
from messina.model.erasure import Erasure, Register

_FOLDER = "erasures"


class _Entry(Document):
    erasure: Erasure


def save(repository: Repository, erasure: Erasure) -> None:
    key = f"{_FOLDER}/{erasure.table}/{erasure.id}.json"
    repository.write(key, _Entry(erasure=erasure), PutOptions(repository.lock_end()))


def read(repository: Repository, table: str | None = None) -> list[Erasure]:
    found = repository.read_folder(_Entry, f"{_FOLDER}/{table}" if table else _FOLDER)
    return [entry.erasure for entry in found.values()]


def register(repository: Repository, *tables: str) -> Register:
    found = [erasure for table in set(tables) for erasure in read(repository, table)]
    return Register(found, repository.hash_key)


def copy(source: Repository, to: Repository) -> None:
    for erasure in set(read(source)) - set(read(to)):
        save(to, erasure)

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


def register(repository: Repository, table: str) -> Register:
    return Register(read(repository, table), repository.hash_key)

"""Backups that someone has told prune to keep."""

from datetime import datetime
from urllib.parse import quote

from messina.backup.repository.documents import Document
from messina.backup.repository.repository import Repository

_FOLDER = "pins"


class Pin(Document):
    backup: str
    by: str
    at: datetime
    reason: str = ""

    def __str__(self) -> str:
        return f"pinned by {self.by}" + (f": {self.reason}" if self.reason else "")


def read(repository: Repository) -> dict[str, Pin]:
    """By backup id."""
    return {pin.backup: pin for pin in repository.read_folder(Pin, _FOLDER).values()}


def add(repository: Repository, pin: Pin) -> None:
    repository.write(_key(pin.backup), pin)


def remove(repository: Repository, backup_id: str) -> None:
    repository.store.delete(_key(backup_id))


def _key(backup_id: str) -> str:
    return f"{_FOLDER}/{quote(backup_id, safe='')}.json"

"""Backups that prune must keep: someone said so, or a copy of them is unfinished."""

from datetime import datetime
from urllib.parse import quote

from messina.backup.repository.documents import Document, now
from messina.backup.repository.repository import Repository

_FOLDER = "pins"
_HOLDS = "holds"


class Pin(Document):
    backup: str
    by: str
    at: datetime
    reason: str = ""

    def __str__(self) -> str:
        return f"pinned by {self.by}" + (f": {self.reason}" if self.reason else "")


class Hold(Document):
    """It lapses, so that a copy that is given up does not keep a backup for ever."""

    backup: str
    month: str | None
    """Of the archive that the backup is being copied to, or None for the second copy."""
    at: datetime
    until: datetime

    @property
    def key(self) -> str:
        return f"{_HOLDS}/{quote(self.backup, safe='')}.{self.month or 'copy'}.json"


def read(repository: Repository) -> dict[str, Pin]:
    """By backup id, with the holds that have not lapsed."""
    held = {
        hold.backup: Pin(backup=hold.backup, by="Messina", at=hold.at, reason="it is being copied")
        for hold in holds(repository)
        if now() < hold.until
    }
    return held | by_hand(repository)


def by_hand(repository: Repository) -> dict[str, Pin]:
    return {pin.backup: pin for pin in repository.read_folder(Pin, _FOLDER).values()}


def holds(repository: Repository) -> list[Hold]:
    return list(repository.read_folder(Hold, _HOLDS).values())


def add(repository: Repository, pin: Pin) -> None:
    repository.write(_key(pin.backup), pin)


def remove(repository: Repository, backup_id: str) -> None:
    repository.store.delete(_key(backup_id))


def _key(backup_id: str) -> str:
    return f"{_FOLDER}/{quote(backup_id, safe='')}.json"

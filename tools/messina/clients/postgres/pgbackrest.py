"""pgBackRest's backups of the PostgreSQL role's cluster, as seen on that host."""

import json
import os
from dataclasses import dataclass
from datetime import datetime

from messina.core.errors import DataError, MessinaError
from messina.core.programs import run_program

AS_POSTGRES = ("runuser", "--user=postgres", "--")
_LIST_SECONDS = 300


@dataclass(frozen=True)
class Backup:
    label: str
    size: int
    ended: float
    server: int
    """Another number once the repository is given to a new server."""
    is_damaged: bool
    """It has a page whose checksum is wrong. pgBackRest copies such a page, and exits with 0."""


@dataclass(frozen=True)
class Listing:
    backups: list[Backup]
    """Oldest first."""
    status: str

    @classmethod
    def parse(cls, text: str) -> "Listing":
        (stanza,) = json.loads(text)
        backups = [
            Backup(
                label=found["label"],
                size=found["info"]["size"],
                ended=found["timestamp"]["stop"],
                server=found["database"]["id"],
                is_damaged=found.get("error", False),
            )
            for found in stanza.get("backup", [])
        ]
        return cls(backups, stanza["status"]["message"])

    def choose(self, until: datetime | None) -> tuple[Backup, list[str]]:
        """The backup to restore, and what the operator should know of that choice."""
        usable = [b for b in self.backups if until is None or b.ended < until.timestamp()]
        if not usable:
            raise MessinaError(
                f"pgBackRest has no backup{' before that time' if until else ''}"
                f" (its status: {self.status})",
                "Check the repository's settings. With no backup, run site.yml on an empty"
                " PostgreSQL: the replica is read again, and history starts anew.",
            )
        newest = usable[-1]
        if not newest.is_damaged:
            return newest, []
        # The WAL since an older backup writes those pages as they should be.
        if sound := [b for b in usable if b.server == newest.server and not b.is_damaged]:
            return sound[-1], [f"The backups after {sound[-1].label} have damaged pages."]
        return newest, [f"Every backup has damaged pages. {_how_to_see(newest)}"]

    def require_newest_sound(self) -> None:
        if self.backups and (newest := self.backups[-1]).is_damaged:
            raise DataError(
                f"PostgreSQL has damaged pages, which the backup {newest.label} copied",
                f"{_how_to_see(newest)} Check the disk, and run messina.stack.recovery.replica"
                " before the last sound backup expires.",
            )


def run(*words: str, seconds: float) -> str:
    user = AS_POSTGRES if os.geteuid() == 0 else ()
    return run_program(*user, "pgbackrest", "--stanza=messina", *words, seconds=seconds)


def listing() -> Listing:
    return Listing.parse(run("--output=json", "info", seconds=_LIST_SECONDS))


def _how_to_see(backup: Backup) -> str:
    return f"`pgbackrest --stanza=messina --set={backup.label} info` names the files."

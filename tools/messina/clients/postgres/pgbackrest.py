"""pgBackRest's backups of the PostgreSQL role's cluster, as seen on that host."""

import json
import os
from dataclasses import dataclass
from typing import Any

from messina.core.errors import DataError, UnavailableError, playbook
from messina.core.programs import run_program

PROGRAM = ("pgbackrest", "--stanza=messina")
ASK_SECONDS = 300
_UNREADABLE = 99  # `info` gives this status and no backups, and exits with 0
_SEGMENT_SIZES = [megabytes << 20 for megabytes in (16, 1, 2, 4, 8, 32, 64, 128, 256, 512, 1024)]


@dataclass(frozen=True)
class Backup:
    label: str
    size: int
    ended: int
    """The first whole second after its end."""
    repository: int
    archive: str
    """The folder of its WAL, which is another once the repository is given to a new server."""
    timeline: int
    start_lsn: int
    stop_lsn: int
    segment_size: int
    is_damaged: bool
    """It has a page whose checksum is wrong. pgBackRest copies such a page, and exits with 0."""

    @classmethod
    def parse(cls, found: dict[str, Any], servers: list[dict[str, Any]]) -> "Backup":
        server = next(s for s in servers if found["database"].items() <= s.items())
        start_lsn, first_segment = parse_lsn(found["lsn"]["start"]), found["archive"]["start"]
        return cls(
            label=found["label"],
            size=found["info"]["size"],
            ended=found["timestamp"]["stop"] + 1,
            repository=server["repo-key"],
            archive=f"{server['version']}-{server['id']}",
            timeline=int(first_segment[:8], 16),
            start_lsn=start_lsn,
            stop_lsn=parse_lsn(found["lsn"]["stop"]),
            # A backup starts near the beginning of a segment, whose name thus tells the size.
            segment_size=next(
                size
                for size in _SEGMENT_SIZES
                if start_lsn % 2**32 // size == int(first_segment[16:], 16)
            ),
            is_damaged=found.get("error", False),
        )

    @property
    def how_to_see_damage(self) -> str:
        return f"`pgbackrest --stanza=messina --set={self.label} info` names the files."


@dataclass(frozen=True)
class Listing:
    backups: list[Backup]
    """Oldest first."""
    status: str
    is_backing_up: bool = False

    @classmethod
    def parse(cls, text: str) -> "Listing":
        (stanza,) = json.loads(text)
        backups = [Backup.parse(found, stanza["db"]) for found in stanza.get("backup", [])]
        statuses = [repository["status"] for repository in stanza["repo"]]
        if not backups and (failed := [s for s in statuses if s["code"] == _UNREADABLE]):
            raise UnavailableError(
                f"pgBackRest cannot read its repository: {failed[0]['message'].splitlines()[0]}",
                "The backups in the repository may still be sound. Check the store, and the keys"
                " and the passphrase in the inventory. Then run this again.",
            )
        status = stanza["status"]
        return cls(backups, status["message"], status["lock"]["backup"]["held"])

    def require_newest_sound(self) -> None:
        if self.backups and (newest := self.backups[-1]).is_damaged:
            raise DataError(
                f"PostgreSQL has damaged pages, which the backup {newest.label} copied",
                f"{newest.how_to_see_damage} Check the disk, and run"
                f" {playbook('recovery.replica')} before the last sound backup expires.",
            )


def as_postgres(*words: str, seconds: float = ASK_SECONDS, check: bool = True) -> str:
    user = ("runuser", "--user=postgres", "--") if os.geteuid() == 0 else ()
    return run_program(*user, *words, seconds=seconds, check=check)


def run(*words: str, seconds: float = ASK_SECONDS, check: bool = True) -> str:
    return as_postgres(*PROGRAM, *words, seconds=seconds, check=check)


def query(statement: str, *, check: bool = True) -> str:
    return as_postgres("psql", "--no-psqlrc", "-Atc", statement, check=check)


def is_server_open() -> bool:
    """It runs, and is through with any recovery."""
    return query("SELECT pg_is_in_recovery()", check=False) == "f"


def listing() -> Listing:
    return Listing.parse(run("--output=json", "info"))


def parse_lsn(text: str) -> int:
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


def format_lsn(lsn: int) -> str:
    return f"{lsn >> 32:X}/{lsn % 2**32:X}"

"""Restoring the PostgreSQL role's cluster with pgBackRest. It runs as root, on that host."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from messina.backup.repository.documents import new_id
from messina.clients.postgres import pgbackrest
from messina.core.errors import MessinaError
from messina.core.files import lock_if_free, locked, replace_file
from messina.core.programs import run_program
from messina.core.waiting import attempts
from messina.recovery import data_directory

_SIGNS_OF_A_RESTORE = {"backup.manifest", "recovery.signal"}
_LOCK = Path("/run/messina-postgres-restore.lock")
_ASK_SECONDS, _STOP_SECONDS, _RESTORE_SECONDS = 300, 3700, 3 * 24 * 3600
_PSQL = (*pgbackrest.AS_POSTGRES, "psql", "--no-psqlrc", "-Atc")
# Only the timelines' histories, so that it takes a free number and replays nothing of the archive.
_FETCH_HISTORIES = (
    'case %f in *.history) pgbackrest --stanza=messina archive-get %f "%p"'
    " || exit $(($? > 1 ? 126 : 1));; *) false;; esac"  # below 126, an error would mean "absent"
)
_RECOVERY_SETTINGS = {
    "restore_command": f"'{_FETCH_HISTORIES}'",
    "recovery_target_timeline": "current",
    **{f"recovery_target{kind}": "DEFAULT" for kind in ("", "_time", "_lsn", "_name", "_xid")},
}


@dataclass(frozen=True)
class PostgresRestore:
    version: str
    until: datetime | None
    """None is the end of the archived WAL."""

    @property
    def _data(self) -> Path:
        return Path("/var/lib/postgresql", self.version, "main")

    @property
    def _unfinished(self) -> Path:
        """Names where the old files are, until the restore has ended."""
        return self._data.with_name("messina-restoring")

    @property
    def _unit(self) -> str:
        return f"postgresql@{self.version}-main.service"

    def plan(self) -> list[str]:
        backup, remarks = self._choose()
        reach = self.until.isoformat() if self.until else "the end of the archived WAL"
        return [
            f"Stop PostgreSQL, and set the files in {self._data} aside.",
            f"Restore {backup.size:,} bytes of {backup.label}, up to {reach}.",
            *remarks,
        ]

    def apply(self) -> list[str]:
        """If another process is at it, wait for that one, and go on only if it fails."""
        with lock_if_free(_LOCK) as is_ours:
            if is_ours:
                return self._restore()
        with locked(_LOCK, _RESTORE_SECONDS):
            if self._is_promoted() and not self._unfinished.exists():
                return ["The restore that was running has ended."]
            return self._restore()

    def adopt(self) -> list[str]:
        """Give a running server that someone else restored a new timeline, and back it up.

        Files that were put back write WAL under names that the archive has already. pgBackRest
        refuses the first, and PostgreSQL archives nothing after it.
        """
        with locked(_LOCK, _RESTORE_SECONDS):
            for name, value in _RECOVERY_SETTINGS.items():
                run_program(*_PSQL, f"ALTER SYSTEM SET {name} = {value}", seconds=_ASK_SECONDS)
            run_program("systemctl", "stop", self._unit, seconds=_STOP_SECONDS)
            for refused in self._data.glob("pg_wal/archive_status/*.ready"):
                refused.rename(refused.with_suffix(".done"))
            signal = self._data / "recovery.signal"
            signal.touch()
            shutil.chown(signal, "postgres", "postgres")
            self._start_and_await_promotion()
            for name in _RECOVERY_SETTINGS:
                run_program(*_PSQL, f"ALTER SYSTEM RESET {name}", seconds=_ASK_SECONDS)
            pgbackrest.run("--type=full", "backup", seconds=_RESTORE_SECONDS)
        return ["PostgreSQL is on a new timeline, and has a full backup."]

    def _restore(self) -> list[str]:
        backup, remarks = self._choose()
        run_program("systemctl", "stop", self._unit, seconds=_STOP_SECONDS)
        kept_in = self._set_aside()
        # A rerun fetches only the files that differ.
        options = [f"--set={backup.label}", "--delta"]
        if self.until:
            target = self.until.astimezone(timezone.utc).strftime("%Y-%m-%d %H:%M:%S.%f+00")
            options += ["--type=time", f"--target={target}", "--target-action=promote"]
        pgbackrest.run(*options, "restore", seconds=_RESTORE_SECONDS)
        self._start_and_await_promotion()
        self._unfinished.unlink()
        # Later backups are of a timeline that has now been left, or are damaged.
        if self.until or remarks:
            pgbackrest.run("--type=full", "backup", seconds=_RESTORE_SECONDS)
        return [
            f"Restored PostgreSQL from {backup.label}.",
            *remarks,
            f"Whatever it held is in {kept_in}.",
        ]

    def _choose(self) -> tuple[pgbackrest.Backup, list[str]]:
        backup, remarks = pgbackrest.listing().choose(self.until)
        if not self._is_resuming():
            data_directory.require_room(self._data, backup.size)
        return backup, remarks

    def _is_resuming(self) -> bool:
        """Not if someone has since put other files there, which must then be kept too."""
        names = {entry.name for entry in self._data.glob("*")} - {"lost+found"}
        return self._unfinished.exists() and (not names or bool(names & _SIGNS_OF_A_RESTORE))

    def _set_aside(self) -> Path:
        if self._is_resuming():
            return Path(self._unfinished.read_text())
        self._data.mkdir(mode=0o700, exist_ok=True)
        shutil.chown(self._data, "postgres", "postgres")
        # Under a fixed name until it is whole, so that a rerun adds to the same directory.
        moving = self._data.with_name("messina-setting-aside")
        moving.mkdir(mode=0o700, exist_ok=True)
        data_directory.move_content(self._data, moving)
        kept_in = moving.rename(self._data.with_name(f"before_restore_{new_id()}"))
        replace_file(self._unfinished, [str(kept_in).encode()])
        return kept_in

    def _is_promoted(self) -> bool:
        query = "SELECT pg_is_in_recovery()"
        return run_program(*_PSQL, query, seconds=_ASK_SECONDS, check=False) == "f"

    def _start_and_await_promotion(self) -> None:
        run_program("systemctl", "reset-failed", self._unit, seconds=_ASK_SECONDS, check=False)
        run_program("systemctl", "start", self._unit, seconds=_RESTORE_SECONDS, check=False)
        restarts = ("systemctl", "show", "--value", "--property=NRestarts", self._unit)
        for _ in attempts(_RESTORE_SECONDS, interval=1):
            if self._is_promoted():
                return
            if run_program(*restarts, seconds=_ASK_SECONDS) != "0":
                run_program("systemctl", "stop", self._unit, seconds=_STOP_SECONDS)
                break
        raise MessinaError(
            "PostgreSQL did not get through the archived WAL",
            "Its log in /var/log/postgresql says why. If the WAL ends before recovery_until, leave"
            " that out. Then run this again.",
        )

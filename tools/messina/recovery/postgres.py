"""Restoring the PostgreSQL role's cluster with pgBackRest. It runs as root, on that host."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from messina.backup.repository.documents import new_id
from messina.clients.postgres import pgbackrest
from messina.clients.postgres.wal_archive import WalArchive
from messina.core.errors import DataError, MessinaError
from messina.core.files import lock_if_free, locked, replace_file
from messina.core.programs import run_program
from messina.core.waiting import attempts
from messina.model.time_text import parse_instant
from messina.recovery import data_directory, postgres_point
from messina.recovery.postgres_point import Point

_SIGNS_OF_A_RESTORE = {"backup.manifest", "recovery.signal"}
_LOCK = Path("/run/messina-postgres-restore.lock")
_ASK_SECONDS, _STOP_SECONDS, _RESTORE_SECONDS = 300, 3700, 3 * 24 * 3600
_LAST_REPLAYED = "SELECT pg_last_wal_replay_lsn(), to_json(pg_last_xact_replay_timestamp())"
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
        point = self._choose()
        return [
            f"Stop PostgreSQL, and set the files in {self._data} aside.",
            f"Restore {point.backup.size:,} bytes of {point.backup.label}, and the WAL of timeline"
            f" {point.timeline} up to {point.time.isoformat()}.",
            *point.remarks,
        ]

    def apply(self) -> list[str]:
        """If another process is at it, wait for that one, and go on only if it fails."""
        with lock_if_free(_LOCK) as is_ours:
            if is_ours:
                return self._restore()
        with locked(_LOCK, _RESTORE_SECONDS):
            if pgbackrest.is_server_open() and not self._unfinished.exists():
                return ["The restore that was running has ended."]
            return self._restore()

    def adopt(self) -> list[str]:
        """Give a running server that someone else restored a new timeline, and back it up.

        Files that were put back write WAL under names that the archive has already. pgBackRest
        refuses the first, and PostgreSQL archives nothing after it.
        """
        with locked(_LOCK, _RESTORE_SECONDS):
            for name, value in _RECOVERY_SETTINGS.items():
                pgbackrest.query(f"ALTER SYSTEM SET {name} = {value}")
            run_program("systemctl", "stop", self._unit, seconds=_STOP_SECONDS)
            for refused in self._data.glob("pg_wal/archive_status/*.ready"):
                refused.rename(refused.with_suffix(".done"))
            signal = self._data / "recovery.signal"
            signal.touch()
            shutil.chown(signal, "postgres", "postgres")
            self._start_and_await_promotion()
            for name in _RECOVERY_SETTINGS:
                pgbackrest.query(f"ALTER SYSTEM RESET {name}")
            _back_up()
        return ["PostgreSQL is on a new timeline, and has a backup."]

    def _restore(self) -> list[str]:
        point = self._choose()
        run_program("systemctl", "stop", self._unit, seconds=_STOP_SECONDS)
        kept_in = self._set_aside()
        # A rerun fetches only the files that differ.
        pgbackrest.run(*point.options, "--delta", "restore", seconds=_RESTORE_SECONDS)
        self._start_and_await_promotion()
        self._unfinished.unlink()
        summary = [
            f"Restored PostgreSQL from {point.backup.label}.",
            self._check_reach(point, kept_in),
            *point.remarks,
            f"Whatever it held is in {kept_in}.",
            f"That directory is removed after {data_directory.SET_ASIDE_DAYS} days.",
        ]
        # Later backups are of a timeline that has now been left, or are damaged.
        if point.target or point.remarks:
            try:
                _back_up()
            except MessinaError as error:
                raise MessinaError(
                    f"{' '.join(summary)} The backup after that failed: {error.cause}",
                    "Correct the cause, and run this again with -e"
                    " recovery_postgres_restored=true.",
                ) from error
        return summary

    def _choose(self) -> Point:
        backups = postgres_point.backups_before(pgbackrest.listing(), self.until)
        if pgbackrest.is_server_open():
            # Have it archive what it has, with a commit that shows any earlier time to be past.
            pgbackrest.query("SELECT pg_current_xact_id()", check=False)
            pgbackrest.run("--archive-timeout=20", "check", check=False)
        point = postgres_point.find(backups, WalArchive(backups[-1]), self.until)
        if not self._is_resuming():
            data_directory.require_room(self._data, point.backup.size)
        return point

    def _check_reach(self, point: Point, kept_in: Path) -> str:
        """With no target, PostgreSQL takes a record that it cannot read for the end, and opens."""
        lsn, time = pgbackrest.query(_LAST_REPLAYED).replace('"', "").split("|")
        times = [parse_instant(time)] if time else []
        is_short = point.last and pgbackrest.parse_lsn(lsn) <= point.last.lsn
        if point.last and not is_short:
            times.append(point.last.time)  # PostgreSQL does not note that of an LSN it stops at
        reached = "PostgreSQL is as the backup had it."
        if times:
            reached = f"It reached {max(times).isoformat()}, the time of its last transaction."
        if is_short:
            raise DataError(
                f"PostgreSQL opened without the WAL up to {point.time.isoformat()}. {reached}",
                f"Its log in /var/log/postgresql says why, and whatever it held is in {kept_in}."
                f" To try again, add -e recovery_until={point.time.isoformat()}. To go on without"
                " that WAL, add -e recovery_postgres_restored=true.",
            )
        return reached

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

    def _start_and_await_promotion(self) -> None:
        run_program("systemctl", "reset-failed", self._unit, seconds=_ASK_SECONDS, check=False)
        run_program("systemctl", "start", self._unit, seconds=_RESTORE_SECONDS, check=False)
        restarts = ("systemctl", "show", "--value", "--property=NRestarts", self._unit)
        for _ in attempts(_RESTORE_SECONDS, interval=1):
            if pgbackrest.is_server_open():
                return
            if run_program(*restarts, seconds=_ASK_SECONDS) != "0":
                run_program("systemctl", "stop", self._unit, seconds=_STOP_SECONDS)
                break
        raise MessinaError(
            "PostgreSQL did not get through the archived WAL",
            "Its log in /var/log/postgresql says why. Run this again. If a segment is damaged for"
            " good, give a recovery_until before the last transaction that the log names.",
        )


def _back_up() -> None:
    """Not a full one, which would count towards retention: the next try may need the oldest."""
    pgbackrest.run("--type=diff", "--no-expire-auto", "backup", seconds=_RESTORE_SECONDS)

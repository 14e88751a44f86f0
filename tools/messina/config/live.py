"""The settings of a running service, whose list of tables follows the configuration file."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Event as Flag
from threading import Lock
from typing import TypeVar

from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, load
from messina.core.errors import MessinaError

_K = TypeVar("_K")
_V = TypeVar("_V")

_log = logging.getLogger(__name__)


class LiveSettings:
    """All but the tables stay as they were at the start, since connections were made with them."""

    def __init__(self, settings: Settings, path: Path | None = None) -> None:
        self._settings, self._path = settings, path
        self._file_state: object = None
        self._reading = Lock()

    @classmethod
    def load(cls, path: Path) -> "LiveSettings":
        return cls(load(path), path)

    @property
    def current(self) -> Settings:
        """The same object for as long as the list is the same. No thread waits for another."""
        if self._path and self._reading.acquire(blocking=False):
            try:
                self._look_at(self._path)
            finally:
                self._reading.release()
        return self._settings

    def _look_at(self, path: Path) -> None:
        state: object = "missing"
        with suppress(OSError):
            found = path.stat()
            state = found.st_ino, found.st_ctime_ns, found.st_size
        if state == self._file_state:
            return
        self._file_state = state
        try:
            tables = load(path).tables
        except MessinaError as error:
            _log.error("%s Meanwhile, the list of tables stays as it was.", error)
            return
        if tables != self._settings.tables:
            differing = {str(table.name) for table in {*tables} ^ {*self._settings.tables}}
            self._settings = self._settings.model_copy(update={"tables": tables})
            _log.info("The list has changed for: %s", ", ".join(sorted(differing)) or "no table")

    def derive(self, make: Callable[[Settings], _V]) -> Callable[[], _V]:
        """Return a function that gives what `make` made of the present list."""
        made: tuple[Settings, _V] | None = None
        making = Lock()

        def present() -> _V:
            nonlocal made
            with making:
                settings = self.current
                if made is None or made[0] is not settings:
                    made = settings, make(settings)
                return made[1]

        return present

    def for_each_table(
        self, make: Callable[[TableSettings], Mapping[_K, _V]]
    ) -> Callable[[], dict[_K, _V]]:
        """As `derive`, but a table keeps what was made for it until its own entry changes."""
        kept: dict[TableSettings, Mapping[_K, _V]] = {}

        def merge(settings: Settings) -> dict[_K, _V]:
            nonlocal kept
            kept = {t: kept[t] if t in kept else make(t) for t in settings.tables}
            return {key: value for own in kept.values() for key, value in own.items()}

        return self.derive(merge)

    def stop_of(self, table: TableSettings, stop: Flag) -> Flag:
        """For long work on a table: it also counts as set once the entry has changed or gone."""
        return _TableStop(stop, self.derive(lambda settings: table in settings.tables))


class _TableStop(Flag):
    def __init__(self, stop: Flag, is_listed: Callable[[], bool]) -> None:
        super().__init__()
        self._stop, self._is_listed = stop, is_listed

    def is_set(self) -> bool:
        return self._stop.is_set() or not self._is_listed()

    def wait(self, timeout: float | None = None) -> bool:
        """Only the service's own stop cuts the wait short."""
        return self._stop.wait(timeout) or self.is_set()

"""What a node remembers between runs, in its state directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from messina.backup.repository.documents import D, Document, decode
from messina.core.errors import MessinaError
from messina.core.files import replace_file


@dataclass(frozen=True)
class NodeState:
    directory: Path

    def file(self, name: str) -> Path:
        """Return a writable file, created empty if need be."""
        with self._translated_errors():
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            (path := self.directory / name).open("a").close()
        return path

    def read(self, kind: type[D], name: str) -> D | None:
        with self._translated_errors():
            try:
                body = (self.directory / name).read_bytes()
            except FileNotFoundError:
                return None
        return decode(kind, body, str(self.directory / name))

    def read_folder(self, kind: type[D], folder: str) -> list[D]:
        paths = sorted((self.directory / folder).glob("[!.]*.json"))
        return list(filter(None, (self.read(kind, f"{folder}/{path.name}") for path in paths)))

    def write(self, name: str, document: Document) -> None:
        with self._translated_errors():
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(self.directory / name, [document.encode()])

    def delete(self, name: str) -> None:
        with self._translated_errors():
            (self.directory / name).unlink(missing_ok=True)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise MessinaError(
                f"Cannot use {self.directory}: {error.strerror}",
                "Run as root, and check that the directory's disk has room.",
            ) from error

"""The files of one table's snapshot, checked against what ScyllaDB says should be there."""

import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from messina.backup.repository.catalog import TableRef
from messina.backup.repository.transfers import read_file
from messina.core.errors import DataError, MessinaError

_TOC = "TOC.txt"
_DATA = "Data.db"
_DIGEST = "Digest.crc32"
_SCYLLA = "Scylla.db"
_ENCRYPTION_ATTRIBUTE = b"scylla_encryption_options"
_DAMAGE_HINT = "Scrub or replace that node and repair the table, then back up again."


def list_components(data_directory: Path, table: TableRef, tag: str) -> list[Path]:
    """Return every component of every SSTable in the snapshot. An empty table has none."""
    directory = data_directory / table.directory / "snapshots" / tag
    try:
        present = {path.name for path in directory.iterdir()}
        prefixes = _listed_prefixes(directory / "manifest.json")
    except OSError as error:
        raise MessinaError(
            f"Cannot read the snapshot of {table.name}: {error.filename}: {error.strerror}",
            "Check that node.data_directory is ScyllaDB's, and run as root.",
        ) from error
    prefixes |= {prefix_of(name) for name in present if name.endswith((_TOC, _DATA))}
    components = []
    for prefix in sorted(prefixes):
        toc = _readable(directory / (prefix + _TOC)).read_text(errors="replace").split()
        components += [_readable(directory / (prefix + c)) for c in sorted({*toc, _TOC, _DATA})]
    return components


def snapshot_stamp(table_directory: Path, tag: str) -> int | None:
    """When the table's snapshot under that tag was completed, in nanoseconds, if it has one."""
    try:
        return (table_directory / "snapshots" / tag / "manifest.json").stat().st_mtime_ns
    except OSError:
        return None


def read_pieces(path: Path, piece_bytes: int) -> Iterator[Iterator[bytes]]:
    """Yield a component's pieces, each to be read to its end before the next.

    After the last of a Data.db, raise if it fails its own digest.
    """
    digest = path.with_name(prefix_of(path.name) + _DIGEST)
    has_digest, crc = is_data(path) and digest.exists() and not is_encrypted(path), 0

    def summed(start: int) -> Iterator[bytes]:
        nonlocal crc
        for chunk in read_file(path, start, piece_bytes):
            crc = zlib.crc32(chunk, crc) if has_digest else 0
            yield chunk

    yield from map(summed, range(0, path.stat().st_size or 1, piece_bytes))
    if has_digest and digest.read_bytes().strip() != b"%d" % crc:
        raise DataError(f"{path} does not match its {_DIGEST}", _DAMAGE_HINT)


def is_data(component: Path) -> bool:
    return component.name.endswith(_DATA)


def is_encrypted(component: Path) -> bool:
    """Whether it is the Data.db of an SSTable that ScyllaDB encrypted, along with its digest."""
    if not is_data(component):
        return False
    digest, metadata = (
        component.with_name(prefix_of(component.name) + c) for c in (_DIGEST, _SCYLLA)
    )
    if not (digest.exists() and metadata.exists()) or digest.read_bytes().strip().isdigit():
        return False
    return _ENCRYPTION_ATTRIBUTE in metadata.read_bytes()


def _listed_prefixes(manifest: Path) -> set[str]:
    try:
        listed = json.loads(manifest.read_bytes())
        # `files` until ScyllaDB 2025.4, and `sstables` since.
        names = [*listed.get("files", ()), *(s["toc_name"] for s in listed.get("sstables", ()))]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DataError(
            f"{manifest} is not a snapshot's manifest", "Run `messina backup create` again."
        ) from error
    return set(map(prefix_of, names))


def prefix_of(component: str) -> str:
    return component[: component.rfind("-") + 1]


def _readable(path: Path) -> Path:
    if not path.is_file():
        raise DataError(f"{path} is missing from its SSTable", _DAMAGE_HINT)
    if not os.access(path, os.R_OK):
        raise MessinaError(f"Cannot read {path}", "Run as root.")
    return path

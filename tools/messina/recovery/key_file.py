"""A CSV file of keys, as operators give it to `undo` and `erase`."""

import csv
from pathlib import Path

from messina.core.errors import MessinaError

_FILE_HINT = (
    "Save the file as CSV in UTF-8, with commas: a line of the key's column names, then one for"
    " each key."
)


def read_keys(path: Path) -> tuple[tuple[str, ...], ...]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            read = csv.reader(file, strict=True, skipinitialspace=True)
            lines = [line for line in read if any(map(str.strip, line))]
    except OSError as error:
        raise MessinaError(f"Cannot read {path}: {error.strerror}", "Correct --keys.") from None
    except (UnicodeDecodeError, csv.Error) as error:
        raise MessinaError(f"{path} cannot be read: {error}", _FILE_HINT) from None
    # An empty file must never come to mean the whole table.
    if len(lines) < 2:
        raise MessinaError(f"{path} has no key", _FILE_HINT)
    names, *keys = lines
    if any(mark in name for name in names for mark in ";\t\0"):
        raise MessinaError(f"{path} is not separated by commas, or is not in UTF-8", _FILE_HINT)
    for number, key in enumerate(keys, 1):
        if len(key) != len(names):
            raise MessinaError(
                f"Key {number} of {path} has {len(key)} value(s) for {len(names)} column(s)",
                _FILE_HINT,
            )
    pairs = (zip(names, key, strict=True) for key in keys)
    return tuple(tuple(f"{name}={value}" for name, value in key if name or value) for key in pairs)

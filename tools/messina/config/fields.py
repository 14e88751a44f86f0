"""The kinds of value that settings are made of."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    PlainValidator,
    SecretStr,
    model_validator,
)

from messina.config.quantities import checked_size, parse_lifetime, parse_seconds
from messina.core.errors import SITE, MessinaError
from messina.model.names import TableName, parse_identifier


class Section(BaseModel):
    """A group of settings. An unknown key is an error, since it is usually a misspelt one."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )


class Secret(Section):
    """A password given in place, or as `{file: PATH}` or `{env: NAME}` and read when needed."""

    value: SecretStr | None = None
    file: Path | None = None
    env: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_text(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"value": given}
        if isinstance(given, dict) and len(given) == 1 and None not in given.values():
            return given
        raise ValueError("give the secret as quoted text, {file: PATH} or {env: NAME}")

    def reveal(self) -> str:
        """A line end is no part of a secret, wherever it comes from. Spaces are."""
        return self._read().rstrip("\r\n")

    def _read(self) -> str:
        if self.file is not None:
            return _secret_in(self.file)
        if self.env is not None:
            if self.env not in os.environ:
                raise MessinaError(f"{self.env} is not set", "Export the secret under that name.")
            return os.environ[self.env]
        return self.value.get_secret_value() if self.value else ""


def _secret_in(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MessinaError(
            f"Cannot read the secret in {path}: {error.strerror}",
            f"Run as root or as the file's owner. If the file is missing, run {SITE}.",
        ) from error
    except UnicodeDecodeError:  # which holds the secret, so it is not passed on
        text = None
    if text is None:
        raise MessinaError(f"The secret in {path} is not UTF-8 text", "Save the file as UTF-8.")
    return text


def require_once(names: Iterable[object]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{name} is listed {count} times; keep one entry")


def _share(given: Any) -> Any:
    percent = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", str(given))
    return float(percent[1]) / 100 if percent else given


def in_any_case(*spellings: str) -> BeforeValidator:
    usual = {spelling.lower(): spelling for spelling in spellings}
    return BeforeValidator(lambda given: usual.get(str(given).strip().lower(), given))


def _day(given: Any) -> date:
    """Pydantic would take a bare number for seconds since 1970."""
    try:
        return date(*map(int, re.findall(r"^(\d{4})-(\d\d)-(\d\d)$", str(given).strip())[0]))
    except (IndexError, ValueError):
        raise ValueError(f"{str(given)!r} is not a date; write it as 2026-03-01") from None


def _table_name(given: Any) -> TableName:
    try:
        return given if isinstance(given, TableName) else TableName.parse(str(given))
    except MessinaError as error:
        raise ValueError(str(error)) from error


def _relation(given: Any) -> TableName:
    try:
        name = _table_name(given)
    except ValueError:
        raise ValueError(f"{given!r} is not a PostgreSQL table; write schema.table") from None
    # The JDBC sink takes a table's name as a template, and splits it at dots.
    if not re.fullmatch(r"\w+\.\w+", name.dotted, re.ASCII):
        raise ValueError(f"{name} may have only letters, digits and underscores")
    return name


def _column(given: Any) -> str:
    """Messina's own columns begin with an underscore, which CQL would want quoted."""
    return given.strip().lower() if re.fullmatch(r"\s*_\w+\s*", str(given)) else _identifier(given)


def _identifier(given: Any) -> str:
    if given is None or isinstance(given, bool):
        raise ValueError(f"YAML read this name as {given}; put it in single quotes")
    try:
        return parse_identifier(str(given))
    except MessinaError as error:
        raise ValueError(str(error)) from error


Seconds = Annotated[float, BeforeValidator(parse_seconds)]
Lifetime = Annotated[float, BeforeValidator(parse_lifetime)]
Size = Annotated[ByteSize, BeforeValidator(checked_size)]
Share = Annotated[float, BeforeValidator(_share)]
Day = Annotated[date, BeforeValidator(_day)]
CqlTableName = Annotated[TableName, PlainValidator(_table_name)]
CqlIdentifier = Annotated[str, PlainValidator(_identifier)]
PostgresTableName = Annotated[TableName, PlainValidator(_relation)]
PostgresColumnName = Annotated[str, PlainValidator(_column)]

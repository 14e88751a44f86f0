"""Saying briefly where settings are wrong, how, and what was probably meant."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from messina.core.spelling import did_you_mean

_MOST_MISTAKES, _MOST_CHARACTERS = 2, 80


def describe(kind: type[BaseModel], error: ValidationError, places: Mapping[str, str]) -> str:
    """`places` has the name under which the user wrote a part, where that is another."""
    # A misspelt key comes first, since it explains why one is missing.
    problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    return first_few([_describe(kind, dict(problem), places) for problem in problems])


def first_few(mistakes: Sequence[str], between: str = "; ") -> str:
    more = len(mistakes) - _MOST_MISTAKES
    return between.join(mistakes[:_MOST_MISTAKES]) + (f"; and {more} more" if more > 0 else "")


def shown(word: object) -> str:
    text = str(word)[:_MOST_CHARACTERS]
    return text if text.isprintable() else repr(text)


def _describe(kind: type[BaseModel], problem: Mapping[str, Any], places: Mapping[str, str]) -> str:
    path, what = problem["loc"], problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        what = "unknown key" + did_you_mean(path[-1], _keys_at(kind, path[:-1]))
    elif problem["type"] == "literal_error":
        what += did_you_mean(problem["input"], re.findall(r"'(.*?)'", problem["ctx"]["expected"]))
    return f"{_where(path, places)}: {what}" if path else str(what)


def _where(path: Sequence[str | int], places: Mapping[str, str]) -> str:
    where = ""
    for key in path:
        if isinstance(key, int):
            where += f", entry {key + 1},"
        else:
            where += (" " if where.endswith(",") else "." if where else "") + shown(key)
        where = places.get(where, where)
    return where.rstrip(",")


def _keys_at(kind: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    kinds = [kind]
    for key in (key for key in path if isinstance(key, str)):
        fields = (k.model_fields[key] for k in kinds if key in k.model_fields)
        kinds = [found for field in fields for found in _sections_in(field.annotation)]
    return [key for found in kinds for key in found.model_fields]


def _sections_in(annotation: Any) -> list[type[BaseModel]]:
    if parts := get_args(annotation):
        return [section for part in parts for section in _sections_in(part)]
    return [annotation] if hasattr(annotation, "model_fields") else []

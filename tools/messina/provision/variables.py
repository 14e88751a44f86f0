"""Holding an inventory's values to the roles' argument specs, and saying briefly what is wrong."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from messina.config.mistakes import first_few, shown
from messina.core.errors import MessinaError
from messina.core.spelling import did_you_mean

Option = Mapping[str, Any]

_MOST_VALUES, _MOST_LEVELS = 200_000, 32
_KINDS = {
    "bool": "true or false",
    "dict": "a mapping",
    "float": "a number",
    "int": "a whole number",
    "list": "a list",
}


def options_of(roles: Path, pattern: str) -> dict[str, Option]:
    """Those of each role's `main`."""
    paths = sorted(roles.glob(f"{pattern}/meta/argument_specs.yml"))
    specs = (yaml.load(path.read_bytes(), yaml.CSafeLoader)["argument_specs"] for path in paths)
    mains = (spec.get("main", {}).get("options", {}) for spec in specs)
    return {name: option for main in mains for name, option in main.items()}


def refuse_oversize(values: Mapping[str, Any], options: Mapping[str, Option]) -> None:
    """Aliases of aliases let a few lines of YAML stand for gigabytes."""
    for name in (name for name in options if name in values):
        level, count = [values[name]], 0
        for _ in range(_MOST_LEVELS):
            holders = [v.values() if isinstance(v, dict) else v for v in level if _holds_more(v)]
            if (count := count + sum(map(len, holders))) > _MOST_VALUES:
                break
            level = [value for holder in holders for value in holder]
        if level:
            raise MessinaError(
                f"{name} has over {_MOST_VALUES:,} values, or over {_MOST_LEVELS} levels",
                "Look for YAML aliases of aliases in it.",
            )


def _holds_more(value: object) -> bool:
    return isinstance(value, dict | list)


def check(host: str, values: Mapping[str, Any], options: Mapping[str, Option]) -> None:
    mistakes = [m for name, value in values.items() for m in _mistakes(name, value, options[name])]
    if mistakes:
        raise MessinaError(
            f"The inventory is not valid for {host}: {first_few(mistakes)}",
            "docs/reference/variables.md lists every variable.",
        )


def _mistakes(where: str, value: Any, option: Option) -> Iterator[str]:
    """Only a name or a choice is quoted, since any other value may be a secret."""
    keys = option.get("options")
    if keys and option["type"] == "list" and isinstance(value, list):
        for number, entry in enumerate(value, 1):
            name = entry.get("name") if isinstance(entry, dict) else None
            label = f"{where}, entry {number}" + (f" ({shown(name)})" if name else "")
            yield from _mistakes(label, entry, {"type": "dict", "options": keys})
    elif keys and option["type"] == "dict" and isinstance(value, dict):
        yield from _mistakes_in_keys(where, value, keys)
    elif ArgumentSpecValidator({"value": option}).validate({"value": value}).error_messages:
        yield f"{where}: {_expected(value, option)}"


def _mistakes_in_keys(
    where: str, given: Mapping[str, Any], keys: Mapping[str, Option]
) -> Iterator[str]:
    unknown = [key for key in given if key not in keys]
    for key in unknown:
        yield f"{where}: unknown key {shown(key)}{did_you_mean(key, keys)}"
    for key, option in keys.items():
        if key in given:
            yield from _mistakes(f"{where}, {key}", given[key], option)
        elif option.get("required") and not unknown:  # which is most likely that key, misspelt
            yield f"{where}: needs the key {key}"


def _expected(value: Any, option: Option) -> str:
    if choices := option.get("choices"):
        listed = ", ".join(map(str, choices))
        return f"{shown(value)} is none of {listed}{did_you_mean(value, choices)}"
    if "name" in option.get("options", ()):
        if option["type"] == "list":
            return "must be a list, with entries such as `- name: NAME`"
        return "must be a mapping; write `- name: NAME`"
    wanted = _KINDS.get(option.get("type", "str"), "text")
    if each := _KINDS.get(option.get("elements", "")):
        wanted += f" in which each entry is {each}"
    return f"is empty; give it {wanted}, or take it out" if value is None else f"must be {wanted}"

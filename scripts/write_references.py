"""Write docs/reference from the command line, the argument specs, the modules and the playbooks.

Usage: python scripts/write_references.py
"""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import typer
import yaml

from messina.cli.app import app

_REPOSITORY = Path(__file__).parents[1]
_NOTICE = "<!-- `make docs` writes this page. Edit its source instead. -->"
_ON_EVERY_COMMAND = ("--config", "--json")
_PLACEHOLDERS = {"int": "N", "int range": "N", "str": "TEXT"}
_PRIVATE = "It is private to"

_Spec = dict[str, Any]


def pages() -> dict[Path, str]:
    blocks = {
        "commands": _commands(),
        "variables": _variables(),
        "modules": _modules(),
        "playbooks": _playbooks(),
    }
    return {
        _REPOSITORY / f"docs/reference/{name}.md": "\n\n".join([_NOTICE, *filter(None, page)])
        + "\n"
        for name, page in blocks.items()
    }


def _commands() -> Iterator[str]:
    root: Any = typer.main.get_command(app)
    commands = dict(_leaves(root, "messina"))
    yield "# Commands"
    yield (
        "Every command takes `--json`, and `--config FILE` for [its settings](../configuration.md)."
        f" `KS.T` is a keyspace and a table, as CQL spells them. {root.epilog}"
    )
    yield _index(commands)
    for name, command in commands.items():
        own = [p for p in command.params if p.opts[0] not in _ON_EVERY_COMMAND]
        arguments = [_spell_argument(p) for p in own if p.param_type_name == "argument"]
        yield f"## {name}"
        yield _prose(command.help)
        yield f"```text\n{' '.join([name, *arguments])}\n```" if arguments else ""
        rows = [_parameter_row(p, typer.Context(command)) for p in own if p.help]
        yield _table(["Argument", "Default", "Meaning"], rows)


def _leaves(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if hasattr(command, "commands"):
        for word, child in command.commands.items():
            yield from _leaves(child, f"{name} {word}")
    elif not command.hidden:
        yield name, command


def _spell_argument(argument: Any) -> str:
    word: str = argument.metavar.strip("[].")
    return (word if argument.required else f"[{word}]") + ("..." if argument.nargs == -1 else "")


def _parameter_row(parameter: Any, context: typer.Context) -> list[str]:
    if parameter.param_type_name == "argument":
        name = parameter.metavar.strip("[].")
    else:
        spelling, _ = parameter.get_help_record(context)
        name = re.sub(r"<(.*)>", lambda kind: _PLACEHOLDERS.get(kind[1], kind[1]), spelling)
    default = getattr(parameter.default, "value", parameter.default)
    repeats = " Can be repeated." if parameter.multiple else ""
    return [f"`{name}`", f"`{default}`" if default else "", _prose(parameter.help) + repeats]


def _variables() -> Iterator[str]:
    paths = sorted(_REPOSITORY.glob("roles/*/meta/argument_specs.yml"))
    roles = {path.parts[-3]: yaml.safe_load(path.read_bytes())["argument_specs"] for path in paths}
    roles = {"messina": roles.pop("messina"), **roles}
    yield "# Variables"
    yield (
        "The roles' variables. Secrets are not here: see the [passwords](../security.md#passwords)"
        " and [certificates](../security.md#certificates), and the keys for"
        " [backups](../backup.md#set-up), [their hardening](../backup-hardening.md) and"
        " [paging](../monitoring.md#paging). `a.b` is the key `b` of `a`, or of its entries."
    )
    yield _index(roles)
    for role, entry_points in roles.items():
        yield f"## {role}"
        shown: list[_Spec] = [{}]
        for name, spec in entry_points.items():
            if spec.get("options", {}) not in shown:  # some take nothing, or what `main` does
                shown.append(spec["options"])
                yield f"### {role}: {name}" if name != "main" else ""
                yield _summary(spec)
                yield _table(["Variable", "Type", "Default", "Meaning"], _rows(spec["options"]))


def _modules() -> Iterator[str]:
    sources = {path.stem: _constants(path) for path in sorted(_REPOSITORY.glob("library/*.py"))}
    public = {name: s for name, s in sources.items() if _PRIVATE not in s["DOCUMENTATION"]}
    fragments = _constants(_REPOSITORY / "doc_fragments/shared.py")
    yield "# Modules"
    yield (
        "Each is `messina.stack.NAME`, and supports `--check`. On a host it needs"
        " `ansible_python_interpreter: /opt/messina/venv/bin/python`. `ansible-doc` adds an"
        " example. A module that is not on this page is private to the roles."
    )
    yield _index(public)
    for name, source in public.items():
        doc = yaml.safe_load(source["DOCUMENTATION"])
        options = doc.get("options", {})
        for fragment in doc["extends_documentation_fragment"]:
            part = fragment.removeprefix("messina.stack.shared").strip(".") or "documentation"
            for key, option in yaml.safe_load(fragments[part.upper()])["options"].items():
                options[key] = option | options.get(key, {})
        returned = yaml.safe_load(source["RETURN"]) or {}
        yield f"## {name}"
        yield _summary(doc)
        yield _table(["Option", "Type", "Default", "Meaning"], _rows(options))
        rows = [(key, kind, meaning) for key, kind, _, meaning in _rows(returned)]
        yield _table(["Returns", "Type", "Meaning"], rows)


def _constants(path: Path) -> dict[str, str]:
    return {
        ast.unparse(node.targets[0]): node.value.value
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Assign)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    }


def _playbooks() -> Iterator[str]:
    root = _REPOSITORY / "playbooks"
    paths = {
        ".".join(path.relative_to(root).with_suffix("").parts): path
        for path in sorted(root.rglob("[!_]*.yml"))
    }
    yield "# Playbooks"
    yield (
        "Run each as `messina.stack.NAME`, from any directory. The manual writes"
        " `site.yml` for `messina.stack.site`."
        " [Variables](variables.md) describes what they take, and [the runbook](../runbook.md)"
        " when to run a recovery."
    )
    yield _index(paths)
    for name, path in paths.items():
        lines = path.read_text(encoding="utf-8").removeprefix("---\n").splitlines()
        comment = [line[2:] for line in takewhile(lambda line: line.startswith("#"), lines)]
        yield f"## {name}"
        yield "\n".join(["```text", *comment, "```"])


def _rows(options: _Spec, parent: str = "") -> Iterator[list[str]]:
    for key, option in options.items():
        kind = option["type"] + (f" of {option['elements']}" if "elements" in option else "")
        choices = ", ".join(f"`{choice}`" for choice in option.get("choices", ()))
        default = option.get("default")
        shown = default if default and isinstance(default, str) else json.dumps(default)
        yield [
            f"`{parent}{key}`",
            f"{kind}: {choices}" if choices else kind,
            "required" if option.get("required") else "" if default is None else f"`{shown}`",
            _prose(option["description"]),
        ]
        yield from _rows(option.get("options") or option.get("suboptions", {}), f"{parent}{key}.")


def _summary(spec: _Spec) -> str:
    sentences = [f"{spec['short_description']}.", *spec.get("description", ())]
    return _prose([*sentences, *spec.get("notes", ())])


def _prose(text: str | list[str]) -> str:
    """One line, with Ansible's markup as Markdown."""
    line = " ".join((text if isinstance(text, str) else " ".join(text)).split())
    return re.sub(r"\b[CMOV]\(([^)]*)\)", r"`\1`", line)


def _index(headings: Iterable[str]) -> str:
    anchors = {name: name.replace(" ", "-").replace(".", "") for name in headings}
    return ", ".join(f"[{name.removeprefix('messina ')}](#{a})" for name, a in anchors.items())


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    escaped = ([cell.replace("|", r"\|") for cell in row] for row in (headings, *rows))
    lines = [f"| {' | '.join(row)} |" for row in escaped]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) if lines[1:] else ""


if __name__ == "__main__":
    for page, content in pages().items():
        page.parent.mkdir(exist_ok=True)
        page.write_text(content, encoding="utf-8")

"""Each page, command and playbook that a message names exists."""

import ast
import re
from functools import cache

import typer
from tests.support.lab import REPOSITORY
from tests.support.markdown import anchors

from messina.cli.app import app


def strings(node):
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                yield from strings(part)
    elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "playbook":
        yield f"messina.stack.{node.args[0].value}"
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings(child)


@cache
def texts():
    sources = [*REPOSITORY.glob("tools/messina/**/*.py"), *REPOSITORY.glob("library/*.py")]
    found = {path: "\n".join(strings(ast.parse(path.read_bytes()))) for path in sources}
    tasks = REPOSITORY.glob("roles/*/tasks/**/*.yml")
    return found | {path: path.read_text("utf-8") for path in tasks}


def named(pattern):
    found = {(path, name) for path, text in texts().items() for name in re.findall(pattern, text)}
    assert found
    return sorted(found)


def test_each_page_and_anchor_exists():
    for path, (page, anchor) in named(r"\b(docs/[\w/-]+\.md)(?:#([\w-]+))?"):
        assert (REPOSITORY / page).exists(), (path, page)
        assert not anchor or anchor in anchors(REPOSITORY / page), (path, page, anchor)


def test_each_command_and_option_exists():
    root = typer.main.get_command(app)
    for path, line in named(r"(?:`|[Rr]un: )messina ([a-z][^`\n]*)"):
        command, words = root, line.split()
        while words and hasattr(command, "commands"):
            assert words[0] in command.commands, (path, line)
            command = command.commands[words.pop(0)]
        options = {name for param in command.params for name in param.opts + param.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", line)) <= options, (path, line)


def test_each_playbook_exists():
    modules = [*REPOSITORY.glob("library/*.py"), *REPOSITORY.glob("action_plugins/*.py")]
    others = {path.stem for path in (*modules, *REPOSITORY.glob("doc_fragments/*.py"))}
    others |= {path.name for path in REPOSITORY.glob("roles/*")}
    for path, name in named(r"\bmessina\.stack\.((?:recovery\.)?(?!X\b)\w+)"):
        playbook = REPOSITORY / "playbooks" / f"{name.replace('.', '/')}.yml"
        assert playbook.exists() or name in others, (path, name)

"""Reading a YAML file, without the guesses by which YAML changes what a person meant."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from messina.core.errors import SITE, MessinaError

_NO_BREAK_SPACE = "\u00a0".encode()
_MOST_GROWTH = 100
_INTEGER, _FLOAT, _TIME = (f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "timestamp"))


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases of aliases let a few lines stand for gigabytes."""
        if _full_length(node, {}) > _MOST_GROWTH * (node.end_mark.index + 1):
            raise yaml.MarkedYAMLError(problem="its aliases make it far longer than any settings")
        return super().construct_document(node)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """PyYAML would keep the last of two equal keys, and drop the first in silence."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{key.value} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """To YAML, 010 is eight and 1:30 is ninety. As text, each is judged by its setting."""
        if node.tag in (_INTEGER, _FLOAT) and re.fullmatch(r"[-+]?0\d+|.*:.*", str(node.value)):
            return node.value
        return node.value if node.tag == _TIME else super().construct_object(node, deep)


def _full_length(node: yaml.Node, known: dict[yaml.Node, int]) -> int:
    if isinstance(node, yaml.ScalarNode):
        return len(node.value) + 1
    if node not in known:
        parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        known[node] = 1 + sum(_full_length(part, known) for part in parts)
    return known[node]


def read(path: Path) -> Any:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise MessinaError(
            f"Cannot read the configuration file {path}: {error.strerror}",
            "Name the file with --config or MESSINA_CONFIG. To write such a file on each host,"
            f" run {SITE}.",
        ) from error
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, ValueError, LookupError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise MessinaError(
            f"{path} is not YAML{where}: {_problem(error)}", _hint(content)
        ) from None


def _problem(error: Exception) -> str:
    """The error's own text quotes the line, and its `problem` a value: maybe a password."""
    if isinstance(error, yaml.reader.ReaderError):
        return "it is not UTF-8 text, or has a control character"
    problem = getattr(error, "problem", None) or "a value cannot be read"
    if re.search(r"\b(alias|tag)\b", problem):
        return "a value that begins with * or ! needs quotes"
    return problem.replace(r"character '\t'", "a tab")


def _hint(content: bytes) -> str:
    for number, line in enumerate(content.splitlines(), 1):
        if _NO_BREAK_SPACE in line:
            return f"Correct the file. Line {number} has a no-break space."
    return "Correct the file."

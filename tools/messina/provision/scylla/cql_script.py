"""Split the text of a CQL file into statements."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from messina.core.errors import MessinaError
from messina.model.names import TableName, unquote

_TOKEN = re.compile(
    r"""
      (?P<ignored>  [\s\ufeff]+ | (?:--|//)[^\r\n]* | /\*.*?\*/ )
    | (?P<quoted>   (?:'[^']*')+ | (?:"[^"]*")+ | \$\$.*?\$\$ )
    | (?P<unclosed> ' | " | \$\$ | /\* )
    | (?P<foreign>  [\#`] | [^!-~\u00b5] )  # a duration may be in microseconds
    | (?P<plain>    [A-Za-z0-9_\u00b5]+ | . )
    """,
    re.VERBOSE | re.DOTALL,
)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_SUMMARY_LENGTH = 72


@dataclass(frozen=True)
class Statement:
    path: str
    line: int
    text: str
    words: tuple[str, ...]
    """Its tokens, without what CQL ignores: layout, comments and the case of unquoted words."""
    keyspace: str | None
    """The keyspace of the last USE before it, in CQL's spelling."""

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    @property
    def summary(self) -> str:
        """Its opening, up to the first value, which may be a password."""
        return " ".join(re.split(r"['$({=]", self.text)[0].split())[:_SUMMARY_LENGTH]

    @property
    def created_table(self) -> TableName | None:
        if self.words[:2] not in (("create", "table"), ("create", "columnfamily")):
            return None
        name = self.words[5:] if self.words[2:5] == ("if", "not", "exists") else self.words[2:]
        match name:
            case (keyspace, ".", table, *_):
                return TableName(unquote(keyspace), unquote(table))
            case (table, *_) if self.keyspace:
                return TableName(unquote(self.keyspace), unquote(table))
        return None

    @property
    def digest(self) -> str:
        """Identifies the statement in the stored record of applied ones, so it must not change."""
        return hashlib.sha256(json.dumps([self.keyspace, *self.words]).encode()).hexdigest()


def split(path: str, text: str) -> list[Statement]:
    """Return a file's statements. A USE is not one; it sets the `keyspace` of those after it."""
    # Git may give another controller's checkout other line endings.
    text = text.replace("\r\n", "\n")
    if found := _NOT_TEXT.search(text):
        raise MessinaError(f"{_place(path, found)} is not UTF-8 text", "Save the file as UTF-8.")
    statements = []
    keyspace, line, counted = None, 1, 0
    for tokens in _token_groups(path, text):
        start, words = tokens[0].start(), tuple(map(_normalised, tokens))
        line, counted = line + _line_ends(text[counted:start]), start
        if len(words) == 2 and words[0] == "use":
            keyspace = words[1]
        else:
            sent = _TOKEN.sub(_with_plain_spaces, text[start : tokens[-1].end()])
            statements.append(Statement(path, line, sent, words, keyspace))
    return statements


def _token_groups(path: str, text: str) -> Iterator[list[re.Match[str]]]:
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "unclosed":
            raise _never_closed(path, token, token[0])
        if token.lastgroup == "foreign":
            name = unicodedata.name(token[0], "control character").lower()
            raise MessinaError(
                f"{_place(path, token)}: CQL has no {name} outside quotes and comments",
                "Begin a comment with --, and use straight quotes; nothing was applied.",
            )
        if token[0] == ";" and not _inside_batch(tokens):
            if tokens:
                yield tokens
            tokens = []
        elif token.lastgroup != "ignored":
            tokens.append(token)
    if _inside_batch(tokens):
        raise _never_closed(path, tokens[0], "batch")
    if tokens:
        yield tokens


def _inside_batch(tokens: list[re.Match[str]]) -> bool:
    if not tokens or _normalised(tokens[0]) != "begin":
        return False
    return [_normalised(token) for token in tokens[-2:]] != ["apply", "batch"]


def _normalised(token: re.Match[str]) -> str:
    return token[0] if token.lastgroup == "quoted" else token[0].lower()


def _with_plain_spaces(token: re.Match[str]) -> str:
    """Text from a web page has no-break spaces, and joined files have byte-order marks."""
    return re.sub(r"[^\S\t\n]|\ufeff", _plain_space, token[0]) if token["ignored"] else token[0]


def _plain_space(space: re.Match[str]) -> str:
    return "\n" if space[0] == "\r" else " "


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r")


def _place(path: str, found: re.Match[str]) -> str:
    return f"{path}, line {_line_ends(found.string[: found.start()]) + 1}"


def _never_closed(path: str, opening: re.Match[str], what: str) -> MessinaError:
    return MessinaError(
        f"{_place(path, opening)}: the {what} that opens here is never closed",
        "Correct the file; nothing was applied.",
    )

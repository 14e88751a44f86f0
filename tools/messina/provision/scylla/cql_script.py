"""Cutting a CQL file into statements, as cqlsh does."""

import re
import unicodedata
from collections.abc import Iterator

from messina.core.errors import MessinaError
from messina.model.cql_lexer import TOKEN, Token, tokenise
from messina.provision.scylla.cql_statement import Statement

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LEVELS = (
    "ANY",
    "ONE",
    "TWO",
    "THREE",
    "QUORUM",
    "ALL",
    "LOCAL_ONE",
    "LOCAL_QUORUM",
    "EACH_QUORUM",
)
_SERIAL_LEVELS = ("SERIAL", "LOCAL_SERIAL")
_ONLY_PRINT = {
    *("describe", "desc", "show", "help", "?", "clear", "cls", "history"),
    *("tracing", "paging", "expand", "elapsed", "unicode"),
}
_FOLLOWED = {*_ONLY_PRINT, "consistency", "serial", "exit", "quit"}
"""cqlsh's own commands, which need no semicolon."""
_REFUSED = {
    "copy": "Run it with cqlsh, or write the rows as INSERTs",
    "source": "List that file in scylla_cql_files",
    "login": "Take it out: the files run as the administrator",
    "capture": "Take it out",
    "debug": "Take it out",
}


def split_script(path: str, text: str) -> list[Statement]:
    """Return a file's statements. USE and CONSISTENCY are none; they apply to those after them."""
    # Git may give another controller's checkout other line endings.
    text = text.replace("\r\n", "\n")
    if found := _NOT_TEXT.search(text):
        raise MessinaError(f"{_place(path, found)} is not UTF-8 text", "Save the file as UTF-8.")
    statements = []
    keyspace, levels, line, counted = None, ["QUORUM", "SERIAL"], 1, 0
    for tokens in _token_groups(path, text):
        start, words = tokens[0].start(), tuple(map(_normalised, tokens))
        line, counted = line + _line_ends(text[counted:start]), start
        match words:
            case ("exit" | "quit",):
                break
            case ("use", name):
                keyspace = name
            case ("consistency", level) if level.upper() in _LEVELS:
                levels[0] = level.upper()
            case ("serial", "consistency", level) if level.upper() in _SERIAL_LEVELS:
                levels[1] = level.upper()
            case ("consistency",) | ("serial", "consistency"):
                pass
            case (command, *_) if command in _FOLLOWED - _ONLY_PRINT:
                raise MessinaError(
                    f"{path}, line {line}: cannot follow this {command.upper()} command",
                    "Put it on a line of its own, and check its spelling; nothing was applied.",
                )
            case (command, *_) if command not in _ONLY_PRINT:
                sent = TOKEN.sub(_with_plain_spaces, text[start : tokens[-1].end()])
                statements.append(Statement(path, line, sent, words, keyspace, *levels))
    return statements


def _token_groups(path: str, text: str) -> Iterator[list[Token]]:
    tokens: list[Token] = []
    for token in tokenise(text):
        is_command = tokens and _normalised(tokens[0]) in _FOLLOWED
        if is_command and _line_ends(text[tokens[-1].end() : token.start()]):
            yield tokens
            tokens = []
        _refuse_misfit(path, token, is_first=not tokens)
        if token[0] == ";" and not _inside_batch(tokens):
            if tokens:
                yield tokens
            tokens = []
        else:
            tokens.append(token)
    if _inside_batch(tokens):
        raise _never_closed(path, tokens[0], "batch")
    if tokens:
        yield tokens


def _refuse_misfit(path: str, token: Token, *, is_first: bool) -> None:
    if token.lastgroup == "unclosed":
        raise _never_closed(path, token, token[0])
    if token.lastgroup == "foreign":
        name = unicodedata.name(token[0], "control character").lower()
        raise MessinaError(
            f"{_place(path, token)}: CQL has no {name} outside quotes and comments",
            "Begin a comment with --, and use straight quotes; nothing was applied.",
        )
    if is_first and (instead := _REFUSED.get(_normalised(token))):
        raise MessinaError(
            f"{_place(path, token)}: {token[0].upper()} is a command of cqlsh, not CQL",
            f"{instead}; nothing was applied.",
        )


def _inside_batch(tokens: list[Token]) -> bool:
    if not tokens or _normalised(tokens[0]) != "begin":
        return False
    return [_normalised(token) for token in tokens[-2:]] != ["apply", "batch"]


def _normalised(token: Token) -> str:
    return token[0] if token.lastgroup == "quoted" else token[0].lower()


def _with_plain_spaces(token: Token) -> str:
    """Text from a web page has no-break spaces, and joined files have byte-order marks."""
    return re.sub(r"[^\S\t\n]|\ufeff", _plain_space, token[0]) if token["ignored"] else token[0]


def _plain_space(space: re.Match[str]) -> str:
    return "\n" if space[0] == "\r" else " "


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r")


def _place(path: str, found: re.Match[str]) -> str:
    return f"{path}, line {_line_ends(found.string[: found.start()]) + 1}"


def _never_closed(path: str, opening: Token, what: str) -> MessinaError:
    return MessinaError(
        f"{_place(path, opening)}: the {what} that opens here is never closed",
        "Correct the file; nothing was applied.",
    )

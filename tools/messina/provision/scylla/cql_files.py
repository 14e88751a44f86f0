"""Apply each statement of an inventory's CQL files once."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePath

from cassandra import AlreadyExists

from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError
from messina.model.cql_lexer import TOKEN, Token, tokenise
from messina.model.names import TableName, unquote
from messina.provision.change import Change
from messina.provision.scylla.cql_ledger import LEDGER, AppliedStatement, Ledger
from messina.provision.tables.restoring import Restoring, Warn

_STATEMENT_SECONDS = 300
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_SUMMARY_LENGTH = 72
_BEFORE_A_NAME = {
    *("table", "columnfamily", "view", "index", "exists"),
    *("on", "from", "into", "update", "truncate"),
}


@dataclass(frozen=True)
class _ScriptStatement:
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
    def relations(self) -> set[TableName]:
        """The tables, views and indexes that it names."""
        found = set()
        for at, word in enumerate(self.words):
            match self.words[at + 1 : at + 4] if word in _BEFORE_A_NAME else ():
                case (keyspace, ".", name):
                    found.add(TableName(unquote(keyspace), unquote(name)))
                case (name, *_) if self.keyspace and name not in ("if", "on", "table"):
                    found.add(TableName(unquote(self.keyspace), unquote(name)))
        return {name for name in found if re.fullmatch(r"\w+", name.table)}

    @property
    def digest(self) -> str:
        """Identifies the statement in the stored record of applied ones, so it must not change."""
        return hashlib.sha256(json.dumps([self.keyspace, *self.words]).encode()).hexdigest()


def split_script(path: str, text: str) -> list[_ScriptStatement]:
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
            sent = TOKEN.sub(_with_plain_spaces, text[start : tokens[-1].end()])
            statements.append(_ScriptStatement(path, line, sent, words, keyspace))
    return statements


def _token_groups(path: str, text: str) -> Iterator[list[Token]]:
    tokens: list[Token] = []
    for token in tokenise(text):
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
        else:
            tokens.append(token)
    if _inside_batch(tokens):
        raise _never_closed(path, tokens[0], "batch")
    if tokens:
        yield tokens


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


def apply(
    settings: ScyllaSettings,
    files: Sequence[tuple[str, str]],
    restoring: Callable[[], Restoring] = Restoring,
    warn: Warn = print,
    *,
    check: bool,
) -> Change:
    """Run, in order, the statements of `files` (path and text) that have not run before."""
    statements = read(files)
    with Cql(settings) as cql:
        ledger = Ledger(cql)
        known = ledger.read()
        pending = {entry: s for entry, s in statements.items() if not known.get(entry)}
        if pending:
            pending = without_waiting(pending, _held(cql, pending.values(), restoring()), warn)
        if pending and not check:
            ledger.create()
            # A session cannot take back a USE, so each keyspace gets a new one.
            for _, entries in groupby(pending, lambda entry: pending[entry].keyspace):
                with Cql(settings) as session:
                    for entry in entries:
                        _run(session, ledger, entry, pending[entry], resumed=entry in known)
    applied = [f"{statement.place}: {statement.summary}" for statement in pending.values()]
    return Change({"applied": []}, {"applied": applied})


def _held(
    cql: Cql, statements: Iterable[_ScriptStatement], restoring: Restoring
) -> dict[TableName, str]:
    named = {LEDGER, *(name for statement in statements for name in statement.relations)}
    # A host's first run must apply the files, whatever options the tables have.
    suspects = {name: restoring.suspicion(cql, name) for name in named if restoring.is_set_up}
    return {name: why for name, why in suspects.items() if why} | restoring.reasons


def without_waiting(
    pending: Mapping[AppliedStatement, _ScriptStatement], held: Mapping[TableName, str], warn: Warn
) -> dict[AppliedStatement, _ScriptStatement]:
    """A statement waits if it names a `held` table, or one that a waiting statement names."""
    held, ready = dict(held), {}
    for entry, statement in pending.items():
        # While the ledger is half restored, statements that have run seem not to have.
        if why := next((held[n] for n in (LEDGER, *statement.relations) if n in held), None):
            held = dict.fromkeys(statement.relations, why) | held
            warn(f"{statement.place} waits for a later run. {why}")
        else:
            ready[entry] = statement
    return ready


def read(files: Sequence[tuple[str, str]]) -> dict[AppliedStatement, _ScriptStatement]:
    seen: Counter[tuple[str, str]] = Counter()
    entries = {}
    for statement in (s for path, text in files for s in split_script(path, text)):
        key = (PurePath(statement.path).name, statement.digest)
        seen[key] += 1
        entries[AppliedStatement(*key, seen[key])] = statement
    return entries


def _run(
    cql: Cql, ledger: Ledger, entry: AppliedStatement, statement: _ScriptStatement, *, resumed: bool
) -> None:
    ledger.begin(entry)
    try:
        if statement.keyspace and not cql.session.keyspace:
            cql.execute(f"USE {statement.keyspace}")
        cql.execute(statement.text, timeout=_STATEMENT_SECONDS)
    except CqlRefusedError as error:
        exists = isinstance(error.__cause__, AlreadyExists)
        # A run that died between creating something and recording it has done the work.
        if not (exists and resumed):
            ledger.forget(entry)
            raise MessinaError(f"{statement.place}: {error.cause}", _hint(exists)) from error
    except MessinaError as error:
        raise type(error)(f"{statement.place}: {error.cause}", error.hint) from error
    ledger.finish(entry)


def _hint(exists: bool) -> str:
    if exists:
        return "Write IF NOT EXISTS to accept it as it is. To change it, append an ALTER."
    return "Correct the statement and run again; those before it will not be repeated."

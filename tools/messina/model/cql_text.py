"""Small edits to the CQL that DESCRIBE prints, leaving strings and quoted names alone."""

import re
from collections.abc import Collection

from messina.model.cql_lexer import Token, tokenise
from messina.model.names import TableName, parse_identifier, quote, unquote

_NAME = re.compile(r'".+"|[A-Za-z]\w*', re.ASCII)
_BEFORE_A_TABLE = ("TABLE", "COLUMNFAMILY", "EXISTS", "ON", "FROM")


def split_statements(text: str) -> list[str]:
    """Return each statement without its semicolon, or any comment around it."""
    statements: list[list[Token]] = [[]]
    for token in tokenise(text):
        if token[0] == ";":
            statements.append([])
        else:
            statements[-1].append(token)
    return [_span(tokens) for tokens in statements if tokens]


def without_options(statement: str, options: Collection[str]) -> str:
    """Remove options from a statement's WITH clause."""
    head, clauses = split_options(statement)
    kept = [text for name, text in clauses if name not in options]
    return f"{head} WITH {' AND '.join(kept)}" if kept else head


def split_options(statement: str) -> tuple[str, list[tuple[str, str]]]:
    """What comes before WITH, and each clause after it with its first word."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokenise(statement):
        depth += (token[0] in "({") - (token[0] in ")}")
        if depth == 0 and token[0].upper() == ("AND" if parts[1:] else "WITH"):
            parts.append([])
        else:
            parts[-1].append(token)
    head, *clauses = parts
    if not (head and clauses):
        return statement, []
    return _span(head), [(clause[0][0].lower(), _span(clause)) for clause in clauses if clause]


def renamed(statement: str, old: TableName, new: TableName) -> str:
    """Put `new` for `old`, and its keyspace for the old one wherever that is named."""
    tokens = list(tokenise(statement))
    words = ["", *(token[0] for token in tokens), "", ""]
    is_about_a_type = words[2].upper() == "TYPE"
    for index in reversed(range(len(tokens))):
        before, word, after, second = words[index : index + 4]
        if _name(word) != old.keyspace or before == ".":
            continue
        start, end = tokens[index].span()
        # A type may have the same name as a table.
        is_a_table = before.upper() in _BEFORE_A_TABLE and not is_about_a_type
        if after == "." and _name(second) == old.table and is_a_table:
            statement = statement[:start] + new.cql + statement[tokens[index + 2].end() :]
        elif after == "." or before.upper() in ("KEYSPACE", "EXISTS"):
            statement = statement[:start] + quote(new.keyspace) + statement[end:]
    return statement


def real_conditions(where: str) -> list[str]:
    """The conditions of a view's WHERE clause, but for those that say IS NOT NULL."""
    conditions: list[list[Token]] = [[]]
    for token in tokenise(where):
        if token[0].upper() == "AND":
            conditions.append([])
        else:
            conditions[-1].append(token)
    return [
        _span(tokens)
        for tokens in conditions
        if tokens and [token[0].upper() for token in tokens[-3:]] != ["IS", "NOT", "NULL"]
    ]


def granted_on(statement: str) -> TableName | str | None:
    """Return the table or the keyspace that a GRANT is about."""
    words = [token[0] for token in tokenise(statement)]
    if [word.upper() for word in words[:3:2]] != ["GRANT", "ON"] or len(words) < 5:
        return None
    resource = [*words[4 if words[3].upper() == "TABLE" else 3 :], "", ""]
    if resource[0].upper() == "KEYSPACE":
        return _name(resource[1])
    return TableName(_name(resource[0]), _name(resource[2])) if resource[1] == "." else None


def names_in(text: str) -> set[str]:
    """Every name and keyword in it, as stored."""
    return {_name(token[0]) for token in tokenise(text)} - {""}


def type_fields(statement: str) -> list[tuple[str, str]]:
    """The name and the type's spelling of each field of a CREATE TYPE."""
    fields: list[list[Token]] = []
    depth = 0
    for token in tokenise(statement):
        depth += (token[0] in "(<") - (token[0] in ")>")
        if depth == 1 and token[0] in "(,":
            fields.append([])
        elif depth:
            fields[-1].append(token)
    return [(unquote(name[0]), _span(spelling)) for name, *spelling in fields]


def drop_times(text: str) -> dict[str, int]:
    """When each column was dropped, in microseconds, as DESCRIBE's ALTER TABLE statements say."""
    endings = ([token[0] for token in tokenise(one)][-5:] for one in split_statements(text))
    return {
        unquote(words[1]): int(words[4])
        for words in endings
        if [word.upper() for word in (*words[:1], *words[2:4])] == ["DROP", "USING", "TIMESTAMP"]
    }


def with_option(statement: str, option: str, value: str) -> str:
    """Set an option of CREATE KEYSPACE, in place of any value that it had."""
    head = without_options(statement, (option,))
    has_others = any(token[0].upper() == "WITH" for token in tokenise(head))
    return f"{head} {'AND' if has_others else 'WITH'} {option} = {value}"


def _span(tokens: list[Token]) -> str:
    return tokens[0].string[tokens[0].start() : tokens[-1].end()]


def _name(word: str) -> str:
    return parse_identifier(word) if _NAME.fullmatch(word) else ""

"""One statement of a CQL file: what it names, and what it is known by."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from messina.model.names import TableName, spell, unquote

_SUMMARY_LENGTH = 72
_BEFORE_A_NAME = {
    *("table", "columnfamily", "view", "index", "exists"),
    *("on", "from", "into", "update", "truncate"),
}
_SYNONYMS = {"columnfamily": "table", "schema": "keyspace", "user": "role"}
_IN_A_KEYSPACE = ("table", "view", "index", "type", "function", "aggregate")
_WRITES = ("insert", "update", "delete", "begin")


class Subject(NamedTuple):
    """What a statement creates, alters, drops or truncates, however it is spelt."""

    kind: str
    keyspace: str | None
    name: str


@dataclass(frozen=True)
class Statement:
    path: str
    line: int
    text: str
    words: tuple[str, ...]
    """Its tokens, without what CQL ignores: layout, comments and the case of unquoted words."""
    keyspace: str | None
    """The keyspace of the last USE before it, in CQL's spelling."""
    consistency: str = "QUORUM"
    serial_consistency: str = "SERIAL"

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    @property
    def summary(self) -> str:
        """Its opening, up to the first value, which may be a password."""
        return " ".join(re.split(r"['$({=]", self.text)[0].split())[:_SUMMARY_LENGTH]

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
    def subject(self) -> Subject | None:
        return self._parts[0]

    @property
    def created_table(self) -> TableName | None:
        match self.words[0], self.subject:
            case "create", Subject("table", str(keyspace), name):
                return TableName(keyspace, name)
        return None

    @property
    def destroys(self) -> bool:
        subject, rest = self._parts
        return bool(subject) and (self.words[0] in ("drop", "truncate") or rest[:1] == ("drop",))

    def undoes(self, other: "Statement") -> bool:
        """Whether this drops what the other creates, or a column that it adds."""
        ours, theirs = self.subject, other.subject
        if not (self.destroys and ours and theirs):
            return False
        if self.words[0] == "alter":
            added = other._parts[1]
            named = {word for word in self._parts[1] if word[0] not in "(),"}
            return ours == theirs and added[:1] == ("add",) and bool(named & {*added})
        is_inside = ours.kind == "keyspace" and ours.name == theirs.keyspace
        return (self.words[0], other.words[0]) == ("drop", "create") and (
            ours == theirs or is_inside
        )

    @property
    def is_preamble(self) -> bool:
        """Many files begin with the same one, and a repeat touches no row."""
        is_guarded = self.words[2:5] == ("if", "not", "exists")
        return is_guarded and self.words[1] in ("keyspace", "type")

    @property
    def changes_rows(self) -> bool:
        """So a second run would add to them again, or undo what was written since."""
        return self.destroys or self.words[0] in _WRITES

    @property
    def secrets(self) -> list[str]:
        """The literals of a role's password and options, as they are spelt."""
        return [self.words[place] for place in self._secret_places]

    @property
    def password(self) -> str | None:
        """The one that it gives a role, unless that is hashed."""
        for (before, word), (after, second) in zip(
            pairwise(self.words), pairwise((*self.words[2:], "")), strict=False
        ):
            literal = second if after == "=" else after
            if word == "password" and before != "hashed" and literal in self.secrets:
                return _unquoted(literal)
        return None

    @cached_property
    def digest(self) -> str:
        """Identifies it in the stored record, so it must not change.

        No password goes into it, nor how it names its keyspace, nor how a DROP is spelt.
        """
        subject, rest = self._parts
        if self.destroys and subject:
            return _digest(["destroys", self.words[0], [*subject], *map(unquote, rest)])
        words = ["?" if at in self._secret_places else word for at, word in enumerate(self.words)]
        return _digest([self._home, *_without(self._home, words)])

    @cached_property
    def first_digests(self) -> list[str]:
        """What the first release recorded for it, and for its other spellings. None is stored."""
        home = self._home and spell(self._home)
        forms = [_without(self._home, self.words), *self._respellings()]
        others = ([keyspace, *form] for form in (self.words, *forms) for keyspace in (home, None))
        return [*dict.fromkeys(map(_digest, ([self.keyspace, *self.words], *others)))]

    def _respellings(self) -> Iterator[Sequence[str]]:
        subject, rest = self._parts
        if not (self.destroys and subject):
            return
        verb, name = self.words[0], spell(subject.name)
        kinds = [["materialized", "view"] if subject.kind == "view" else [subject.kind], []]
        names = [[name], *([[spell(subject.keyspace), ".", name]] if subject.keyspace else [])]
        for kind, guard, spelt in product(kinds, ([], ["if", "exists"]), names):
            yield (verb, *kind, *guard, *spelt, *rest)

    @cached_property
    def _home(self) -> str | None:
        """The keyspace that it works in, whether USE names that or the statement does."""
        if self.subject and self.subject.kind != "index":  # which is in its table's
            return self.subject.keyspace
        named = {name.keyspace for name in replace(self, keyspace=None).relations}
        return named.pop() if len(named) == 1 else self.keyspace and unquote(self.keyspace)

    @cached_property
    def _secret_places(self) -> list[int]:
        if not self.subject or self.subject.kind != "role":
            return []
        options = len(self.words) - len(self._parts[1])
        return [at for at in range(options, len(self.words)) if self.words[at][0] in "'$"]

    @cached_property
    def _parts(self) -> tuple[Subject | None, tuple[str, ...]]:
        """Its subject, and the words after that."""
        verb, *words = self.words
        if verb == "truncate" and words[:1] not in (["table"], ["columnfamily"]):
            words.insert(0, "table")
        if words[:1] in (["materialized"], ["custom"]):
            del words[0]
        if verb not in ("create", "alter", "drop", "truncate") or len(words) < 2:
            return None, ()
        kind, *words = words
        kind = _SYNONYMS.get(kind, kind)
        if words[0] == "if" and "exists" in words[1:3]:
            words = words[words.index("exists") + 1 :]
        keyspace = self.keyspace if kind in _IN_A_KEYSPACE else None
        if words[1:2] == ["."]:
            keyspace, words = words[0], words[2:]
        if not words:
            return None, ()
        return Subject(kind, keyspace and unquote(keyspace), _unquoted(words[0])), tuple(words[1:])


def _without(keyspace: str | None, words: Sequence[str]) -> list[str]:
    """Less each `keyspace.` before a name."""
    dots = {
        at for at in range(1, len(words)) if words[at] == "." and unquote(words[at - 1]) == keyspace
    }
    return [word for at, word in enumerate(words) if at not in dots and at + 1 not in dots]


def _unquoted(word: str) -> str:
    if word.startswith("$$"):
        return word[2:-2]
    return word[1:-1].replace("''", "'") if word.startswith("'") else unquote(word)


def _digest(parts: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

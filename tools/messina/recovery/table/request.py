"""What the operator asked for."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from messina.backup.repository.documents import now, spell_time
from messina.backup.repository.restores import SAFETY_PREFIX
from messina.config.moments import parse_moment
from messina.core.errors import MessinaError
from messina.model import clock, key_text
from messina.model.names import TableName, parse_identifier, spell
from messina.model.patterns import Patterns, is_pattern, parse_patterns

UNTIL_HINT = (
    "Set recovery_until (--until) to a time such as 2026-03-01T12:00:05Z, to `latest` for the"
    " newest state that the repository has, or to `backup` for the table as the backup holds it."
)
CONSENT_HINT = (
    "To go on all the same, set recovery_accept_inexact (--accept-inexact). To look first, restore"
    " beside the table with recovery_into (--into)."
)
_KEYS_HINT = 'Write recovery_keys as [{"account": 7}, {"account": 9, "seq": 4}].'
_EVERY = "*"

Until = datetime | Literal["backup", "latest"]


@dataclass(frozen=True)
class Request:
    source: TableName
    target: TableName
    backup: str | None = None
    until: Until | None = None
    confirm: str | None = None
    keys: tuple[tuple[str, ...], ...] = ()
    """Each is some words of the form COLUMN=VALUE."""
    mistake_until: datetime | None = None
    ignore_writers: bool = False
    accept_inexact: bool = False
    origin: str | None = None
    """The cluster whose backup it is, unless it is this one's."""
    without_columns: tuple[str, ...] = ()
    excluded: Patterns = field(default_factory=Patterns)
    """What a restore of a keyspace, or of all, leaves alone."""
    whole: "Request | None" = None
    """The restore of a keyspace, or of all, that this is a part of."""
    from_several: bool = False
    """No one backup can restore all the tables of `whole`."""
    made_at: int = field(default_factory=clock.now, compare=False)

    @classmethod
    def parse(
        cls,
        table: str,
        *,
        into: str | None = None,
        backup: str | None = None,
        until: str | None = None,
        confirm: str | None = None,
        keys: object = None,
        mistake_until: str | None = None,
        ignore_writers: bool = False,
        accept_inexact: bool = False,
        origin: str | None = None,
        without_columns: Sequence[str] | None = None,
    ) -> "Request":
        """`KEYSPACE.*` is a whole keyspace, and `into` is then one too. `*.*` is every keyspace."""
        table, excluded = _with_exclusions(table)
        source, target = _names(table, into)
        request = cls(
            source,
            target,
            backup,
            _until(until, bool(confirm)) if until else None,
            confirm or None,
            _keys(keys) if keys is not None else (),
            _past_instant(mistake_until, bool(confirm)) if mistake_until else None,
            ignore_writers,
            accept_inexact,
            origin,
            tuple(sorted(set(map(parse_identifier, without_columns or ())))),
            excluded,
        )
        request._check_origin()
        request._check_keys()
        if request.is_way_back and (request.replays or request.is_keyspace):
            raise MessinaError(
                "A safety snapshot holds one table at one time",
                "Name that table, and set recovery_until (--until) to `backup`.",
            )
        return request

    @property
    def keeps_name(self) -> bool:
        return self.source == self.target

    @property
    def in_place(self) -> bool:
        """Whether the table goes back to its own past. Otherwise the target becomes a copy."""
        return self.keeps_name and not self.origin

    @property
    def recorded_source(self) -> str:
        """Another cluster's table must never be taken for its namesake here."""
        return (f"{self.origin.replace('.', '_')}:" if self.origin else "") + self.source.dotted

    @property
    def is_keyspace(self) -> bool:
        return self.source.table == _EVERY

    @property
    def is_cluster(self) -> bool:
        return self.source.keyspace == _EVERY

    @property
    def replays(self) -> bool:
        return self.until not in (None, "backup")

    @property
    def is_way_back(self) -> bool:
        return bool(self.backup and self.backup.startswith(SAFETY_PREFIX))

    @property
    def until_text(self) -> str:
        return (
            self.until.isoformat() if isinstance(self.until, datetime) else self.until or "backup"
        )

    def for_table(self, source: TableName) -> "Request":
        target = source if self.keeps_name else TableName(self.target.keyspace, source.table)
        return replace(self, source=source, target=target, excluded=Patterns(), whole=self)

    def rerun(self, backup: str) -> tuple[str, ...]:
        """The arguments that ask for the same again, whatever is backed up meanwhile."""
        asked = self.whole or self
        source, target = asked._names()
        words = [
            ",".join([source, *asked.excluded.written]),
            *(() if asked.keeps_name else ("--into", target)),
        ]
        words += ["--from", self.origin] if self.origin else []
        words += [word for c in self.without_columns for word in ("--without-column", spell(c))]
        # The tables of a keyspace may each start from another backup.
        if asked.backup or not (self.whole and (self.replays or self.from_several)):
            words += ["--backup", backup]
        return *words, "--until", self.until_text, *["--accept-inexact"] * self.accept_inexact

    def _names(self) -> list[str]:
        if self.is_cluster:
            return ["*.*", "*.*"]
        names = self.source, self.target
        return [f"{spell(name.keyspace)}.*" if self.is_keyspace else str(name) for name in names]

    def __str__(self) -> str:
        """Two requests that read alike do the same."""
        source, target = self._names()
        source = "every keyspace" if self.is_cluster else source
        words = ["restore of", source]
        if self.excluded.written:
            words.append(f"({self.excluded})")
        if self.origin:
            words.append(f"of {self.origin}")
        if not self.keeps_name:
            words.append(f"into {target}")
        if self.without_columns:
            words.append(f"without {', '.join(map(spell, self.without_columns))}")
        if self.backup:
            words.append(f"from {self.backup}")
        if self.until:
            words.append(f"until {self.until_text}")
        return " ".join(words)

    def _check_origin(self) -> None:
        if self.origin == "":  # which must never come to mean this cluster's own backups
            raise MessinaError(
                "recovery_from (--from) is empty", "Name a cluster, or leave it out."
            )
        if self.origin and (self.keys or self.is_way_back):
            raise MessinaError(
                "Keys and safety snapshots cannot be restored from another cluster's repository",
                "Leave out recovery_from (--from).",
            )
        if self.without_columns and self.in_place:
            raise MessinaError(
                "Columns are left out only of a copy",
                "Add recovery_into (--into) or recovery_from (--from). To empty a column of the"
                " table itself, see `messina erase --column`.",
            )

    def _check_keys(self) -> None:
        if not self.keys:
            if self.mistake_until:
                raise MessinaError(
                    "recovery_mistake_until (--mistake-until) is only for keys",
                    "Name the keys with recovery_keys (--key), or leave that option out.",
                )
        elif self.is_keyspace or not self.in_place:
            raise MessinaError(
                "Keys are put back in one table, in place",
                "Name that table, and leave out recovery_into (--into).",
            )
        elif not isinstance(self.until, datetime):
            raise MessinaError(
                "Putting keys back needs the last time at which they were right",
                "Set recovery_until (--until) to a time just before the mistake.",
            )
        elif self.mistake_until and self.mistake_until <= self.until:
            raise MessinaError(
                "The mistake cannot end before it begins",
                "Set recovery_mistake_until (--mistake-until) to a time just after the mistake.",
            )


def _with_exclusions(text: str) -> tuple[str, Patterns]:
    """Patterns may only narrow a restore, so that none overwrites a table by matching too much."""
    first, *rest = (part.strip() for part in text.split(","))
    if first.endswith(".*") and all(part.startswith("!") for part in rest):
        return first, parse_patterns(",".join(rest)) if rest else Patterns()
    if is_pattern(text):
        raise MessinaError(
            f"A restore cannot choose its tables by {text!r}",
            "Name one table, or write KS.* or *.* and then any exclusions: 'shop.*,!shop.tmp_*'.",
        )
    return first, Patterns()


def _names(table: str, into: str | None) -> tuple[TableName, TableName]:
    if table.strip() == "*.*":
        if into is not None:
            raise MessinaError(
                "A restore of every keyspace cannot go under another name",
                "Leave out recovery_into (--into).",
            )
        return TableName(_EVERY, _EVERY), TableName(_EVERY, _EVERY)
    if table.strip().endswith(".*"):
        keyspaces = (table.strip() if into is None else into.strip(), table.strip())
        target, source = (parse_identifier(name.removesuffix(".*")) for name in keyspaces)
        return TableName(source, _EVERY), TableName(target, _EVERY)
    names = TableName.parse(table), TableName.parse(table if into is None else into)
    for name in names:
        if name.is_cdc_log:
            raise MessinaError(f"{name} is a CDC log", "Name its base table.")
    return names


def _until(text: str, overwrites: bool) -> Until:
    word = text.strip().lower()
    if word in ("backup", "latest"):
        return "backup" if word == "backup" else "latest"
    if not word[:1].isdigit():
        raise MessinaError(f"{text!r} is not a point to restore to", UNTIL_HINT)
    return _past_instant(text, overwrites)


def _past_instant(text: str, overwrites: bool) -> datetime:
    try:
        instant = parse_moment(text, overwrites=overwrites)
    except MessinaError as error:
        cut_short = (
            " Ansible's -e cuts a value at its first space, so write T between the date and the"
            " time."
            if text[:4].isdigit()
            else ""
        )
        raise MessinaError(error.cause, error.hint + cut_short) from None
    if instant.year < 1970:
        raise MessinaError(f"{text} is before any backup", "Check its year.")
    if instant > now():
        raise MessinaError(
            f"{text} has not come yet: it is now {spell_time(now())}", "Check its time zone."
        )
    return instant


def _keys(given: object) -> tuple[tuple[str, ...], ...]:
    """From mappings, from words, or from either as the one string that `-e` makes of them."""
    if isinstance(given, str):
        try:
            is_json = given.lstrip()[:1] in ("[", "{")
            given = json.loads(given, parse_float=str) if is_json else shlex.split(given)
        except (ValueError, RecursionError) as error:
            raise MessinaError(f"The keys cannot be read: {error}", _KEYS_HINT) from None
    entries = [given] if isinstance(given, Mapping) else given
    if isinstance(entries, Sequence) and entries:
        if all(isinstance(entry, str) for entry in entries):
            return tuple(key_text.split_keys(entries))
        if all(isinstance(entry, Mapping) and entry for entry in entries):
            return tuple(tuple(map(_word, entry.items())) for entry in entries)
    # An empty list must never come to mean the whole table.
    raise MessinaError("The keys are not a list of one key or more", _KEYS_HINT)


def _word(pair: tuple[str, Any]) -> str:
    column, value = pair
    if value is None:
        raise MessinaError(f"A key's {column} is null", _KEYS_HINT)
    return f"{column}={json.dumps(value) if isinstance(value, list | dict) else value}"

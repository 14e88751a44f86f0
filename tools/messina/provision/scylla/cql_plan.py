"""Which statements of the listed files have run before, wherever those files were then.

A file is recognised by holding all that a recorded file held or, if it was edited, by its path.
What cannot be told from a repeat is refused.
"""

import posixpath
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product

from messina.core.errors import MessinaError
from messina.provision.scylla.cql_ledger import ANY_FOLDER, Entry, first_digests, forgetting
from messina.provision.scylla.cql_script import split_script
from messina.provision.scylla.cql_statement import Statement

Scripts = Mapping[str, Sequence[Statement]]
_Pairs = dict[int, Entry]
"""By a statement's place in the whole list."""
_PATHS_KEPT = 8
_NAMED = 10


def read(files: Iterable[tuple[str, str]]) -> Scripts:
    """Of paths and texts. A file that is listed twice counts once."""
    texts: dict[str, str] = {}
    for path, text in files:
        if texts.setdefault(posixpath.normpath(path), text) != text:
            raise MessinaError(
                f"Two different files are listed as {path}", "List each file by its own path."
            )
    return {path: split_script(path, text) for path, text in texts.items()}


class Plan:
    def __init__(self, scripts: Scripts, entries: Sequence[Entry], key: str | None = None) -> None:
        self._entries, self._key = entries, key
        self._statements = [statement for script in scripts.values() for statement in script]
        self._places: dict[str, list[int]] = {path: [] for path in scripts}
        for place, statement in enumerate(self._statements):
            self._places[statement.path].append(place)
        self._digests: list[tuple[str, ...]] = [(s.digest,) for s in self._statements]
        if any(entry.is_of_first_release for entry in entries):
            self._digests = [
                (
                    s.digest,
                    *(stored for old in s.first_digests for stored in first_digests(old, key)),
                )
                for s in self._statements
            ]
        files = defaultdict(list)
        for entry in filter(lambda entry: entry.file, entries):
            files[entry.file].append(entry)
        self._recorded = sorted(files.values(), key=len, reverse=True)
        self._found: _Pairs = {}
        self._taken: set[uuid.UUID] = set()
        self._recognise()
        self._file_ids = self._choose_file_ids()

    @property
    def pending(self) -> list[tuple[Statement, Entry | None]]:
        """In order. One has an entry if an earlier run began it."""
        found = ((s, self._found.get(place)) for place, s in enumerate(self._statements))
        return [(s, entry) for s, entry in found if not (entry and entry.applied_at)]

    @property
    def entries(self) -> list[Entry]:
        """As they are to be stored, with where each statement is now."""
        recognised = {entry.file for entry in self._found.values()}
        # One that was taken out of its file would keep the file from being recognised.
        others = [
            replace(entry, file=None if entry.file in recognised else entry.file).keyed(self._key)
            for entry in self._left(self._entries)
        ]
        return others + [self.entry_for(self._statements[p], e) for p, e in self._found.items()]

    def entry_for(self, statement: Statement, earlier: Entry | None = None) -> Entry:
        entry, path = earlier or Entry(uuid.uuid4(), "", None, ()), statement.path
        paths = [found for found in entry.paths if not found.startswith(ANY_FOLDER)]
        paths = paths if path in paths else [path, *paths][:_PATHS_KEPT]
        return replace(entry, digest=statement.digest, file=self._file_ids[path], paths=(*paths,))

    def after_restore(self, restored_at: datetime | None) -> list[Entry]:
        """What to add to a record that has been taken back, the first time that this is seen.

        Whatever it lacks may have run since its backup, so that counts as begun.
        """
        times = (entry.applied_at for entry in self._entries if entry.applied_at)
        if not restored_at or any(time > restored_at for time in times):
            return []
        seen = Entry(uuid.uuid4(), "restored", None, (), restored_at + timedelta(seconds=1))
        return [*(self.entry_for(s) for s, begun in self.pending if not begun), seen]

    def refuse_repeats(self) -> None:
        for refusal in (*self._in_doubt(), *self._seen_elsewhere(), *self._copies(), *self._late()):
            raise refusal

    def _recognise(self) -> None:
        listed = self._places.items()
        for file in self._recorded:  # in its place, and at most added to
            for places in (places for path, places in listed if _was_at(file, path)):
                self._take(self._pair_all(self._left(file), places))
        for file in filter(self._left, self._recorded):  # moved, renamed, or joined to another
            for places in sorted(self._places.values(), key=self._has_run):
                self._take(self._pair_all(self._left(file), places))
        for path, places in listed:
            self._recognise_by_path(path, places)
        for file in self._recorded:  # split, or parted from some of its statements
            self._take(self._pair_all(self._left(file), range(len(self._statements))))

    def _recognise_by_path(self, path: str, places: Sequence[int]) -> None:
        if not self._has_run(places):
            there = [file for file in self._recorded if _was_at(file, path)]
            edited = (self._pair(self._left(file), places) for file in there)
            self._take(max(edited, key=len, default={}))
            # It was taken for another file of the same words, and now both are listed.
            for file in (f for f in there if any(path in entry.paths for entry in f)):
                if not self._has_run(places):
                    self._take(self._pair_all([replace(e, id=uuid.uuid4()) for e in file], places))
        # The first release kept files of one name together.
        loose = [e for e in self._entries if e.file in (None, _unplaced(path))]
        self._take(self._pair([e for e in self._left(loose) if _was_at([e], path)], places))

    def _choose_file_ids(self) -> dict[str, str]:
        ids: dict[str, str] = {}
        for path, places in self._places.items():
            had = (self._found[place].file for place in places if place in self._found)
            free = (i for i in had if i and not i.startswith(ANY_FOLDER) and i not in ids.values())
            ids[path] = next(free, str(uuid.uuid4()))
        return ids

    def _has_run(self, places: Iterable[int]) -> bool:
        return any(place in self._found for place in places)

    def _left(self, entries: Sequence[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.id not in self._taken]

    def _take(self, pairs: _Pairs) -> None:
        self._found |= pairs
        self._taken.update(entry.id for entry in pairs.values())

    def _pair(self, entries: Sequence[Entry], places: Iterable[int]) -> _Pairs:
        """Give each entry to the first statement of its words that has none."""
        by_digest, pairs = defaultdict(list), {}
        for entry in reversed(entries):
            by_digest[entry.digest].append(entry)
        for place in places if entries else ():
            alike = next(filter(None, map(by_digest.get, self._digests[place])), None)
            if alike and place not in self._found:
                pairs[place] = alike.pop()
        return pairs

    def _pair_all(self, entries: Sequence[Entry], places: Iterable[int]) -> _Pairs:
        pairs = self._pair(entries, places)
        return pairs if len(pairs) == len(entries) else {}

    def _new(self) -> list[int]:
        return [
            place
            for place, statement in enumerate(self._statements)
            if place not in self._found and not statement.is_preamble
        ]

    def _in_doubt(self) -> Iterator[MessinaError]:
        if begun := [(s, entry) for s, entry in self.pending if entry and s.changes_rows]:
            places = "; ".join(statement.place for statement, _ in begun[:_NAMED])
            more = f" and {len(begun) - _NAMED} more" if len(begun) > _NAMED else ""
            yield MessinaError(
                f"These may have run already, and would change rows again: {places}{more}. A run"
                " was cut short, or the record was restored from a backup",
                "Take each statement that has taken effect out of its file. Then let the other"
                f" statements run, with: {forgetting(entry for _, entry in begun)}",
            )
        if unknown := [entry for entry in self._entries if entry.needs_another_key(self._key)]:
            for statement in (self._statements[place] for place in self._new()):
                if alike := [e for e in unknown if _was_at([e], statement.path)]:
                    yield MessinaError(
                        f"{statement.place} may have run: some of that file's record was made"
                        " with another messina_hash_key",
                        f"Put that key back. Or, if the statement is new, run: {forgetting(alike)}",
                    )

    def _seen_elsewhere(self) -> Iterator[MessinaError]:
        if pairs := self._pair(self._left(self._entries), self._new()):
            statement, entry = self._statements[min(pairs)], pairs[min(pairs)]
            others = f" So have {len(pairs) - 1} more." if len(pairs) > 1 else ""
            yield MessinaError(
                f"{statement.place}: {statement.summary} has run before, from"
                f" {entry.paths[0].removeprefix(ANY_FOLDER)}, and nothing was applied.{others}",
                "If this is that file, moved and edited, move it in one run and edit it in the"
                " next. If it is another file, list both files, or have the statement run again"
                f" with: {forgetting(pairs.values())}",
            )

    def _copies(self) -> Iterator[MessinaError]:
        ran: dict[str, list[str]] = {path: [] for path in self._places}
        new: dict[str, list[str]] = {path: [] for path in self._places}
        for place, statement in enumerate(self._statements):
            if not statement.is_preamble:
                (ran if place in self._found else new)[statement.path].append(statement.digest)
        for path, other in product(filter(new.get, new), filter(ran.get, ran)):
            ahead = iter(new[path])
            has_all = all(digest in ahead for digest in ran[other])
            is_older = not ran[path] and ran[other][: len(new[path])] == new[path]
            if path != other and (has_all or is_older):
                yield MessinaError(
                    f"{path} repeats what has run from {other}, so it may be a copy",
                    "List only one of the two files. To run statements again, append them to"
                    f" {other}; nothing was applied.",
                )

    def _late(self) -> Iterator[MessinaError]:
        """In its place a DROP clears the way for a CREATE. Alone, it would only destroy."""
        for place in self._new():
            if not (drop := self._statements[place]).destroys:
                continue
            for later in sorted(filter(place.__lt__, self._found)):
                if self._found[later].applied_at and drop.undoes(made := self._statements[later]):
                    yield MessinaError(
                        f"{drop.place}: {drop.summary} is new, but comes before {made.place},"
                        " which has run and will not run again",
                        "Take the DROP out. If you do mean to drop that object now, put the DROP"
                        " after the statement that made it. Nothing was applied.",
                    )


def _unplaced(path: str) -> str:
    return ANY_FOLDER + posixpath.basename(path)


def _was_at(entries: Iterable[Entry], path: str) -> bool:
    names = {path, _unplaced(path)}
    return any(not names.isdisjoint(entry.paths) for entry in entries)

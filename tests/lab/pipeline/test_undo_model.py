"""An undo leaves each row as if the chosen writes had never been made, or names it a conflict.

The server itself says what that is: a second table gets every other write, with its timestamp.
MESSINA_MODEL_SEED and MESSINA_MODEL_UNDOS choose another run.
"""

import itertools
import os
import random
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest
from tests.support.archive import back_up_under_the_archive, instant

pytestmark = pytest.mark.lane("backups")

UNDOS = int(os.environ.get("MESSINA_MODEL_UNDOS", "2"))
COLUMNS = (
    "(id int, n int, owner int STATIC, amount int, note text, by_ text, tags set<int>,"
    " named map<int, int>, visits list<int>, spot spot, PRIMARY KEY (id, n))"
)
TABLES, TYPES = {"mistaken": COLUMNS}, {"spot": "(x int, y int)"}
PARTITIONS, ROWS = 30, 3
COLLECTIONS = ("tags", "named", "visits", "spot")


@dataclass
class Statement:
    at: int
    id: int
    rows: tuple
    """The clustering values that it is about. None stands for the static row."""
    kind: str
    changes: dict
    """By column: a value, or for a collection the whole assignment."""
    ttl: int = 0

    def cql(self, table, without=None):
        where, changes = f"id = {self.id}", {c: v for c, v in self.changes.items() if c != without}
        using = f"USING TIMESTAMP {self.at}"
        if self.kind == "delete":
            if None not in self.rows:
                where += f" AND n >= {self.rows[0]} AND n <= {self.rows[-1]}"
            return f"DELETE FROM {table} {using} WHERE {where}"
        using += f" AND TTL {self.ttl}"
        if self.kind == "insert":
            row = {"id": self.id, "n": self.rows[0], **changes}
            values = ", ".join(map(str, row.values()))
            return f"INSERT INTO {table} ({', '.join(row)}) VALUES ({values}) {using}"
        where += "" if None in self.rows else f" AND n = {self.rows[0]}"
        sets = ", ".join(v if c in COLLECTIONS else f"{c} = {v}" for c, v in changes.items())
        return sets and f"UPDATE {table} {using} SET {sets} WHERE {where}"


class Writer:
    def __init__(self, source, rng):
        self.source, self.rng, self.numbers = source, rng, itertools.count(100)
        self.scalars, self.ids, self.made = ["amount", "note"], [], []

    def begin(self, round_):
        self.ids, self.made = range(round_ * PARTITIONS, (round_ + 1) * PARTITIONS), []

    def write(self, count, authors):
        for _ in range(count):
            self.made.append(statement := self._statement(self.rng.choice(authors)))
            self.source.execute(statement.cql("mistaken"))

    def _statement(self, author):
        rng, at = self.rng, time.time_ns() // 1000
        id_, row = rng.choice(self.ids), (rng.randrange(ROWS),)
        kind = rng.choices(["insert", "update", "static", "delete"], [3, 6, 1, 1])[0]
        if kind == "delete":
            rows = rng.choice([row, row, tuple(range(row[0], ROWS)), (*range(ROWS), None)])
            return Statement(at, id_, rows, kind, {})
        if kind == "static":
            return Statement(at, id_, (None,), "update", {"owner": self._value("owner")})
        columns = rng.sample(self.scalars if kind == "insert" else [*self.scalars, *COLLECTIONS], 2)
        changes = {column: self._value(column) for column in columns[: rng.randint(1, 2)]}
        signed = {"by_": f"'{author}'"} if author else {}
        return Statement(at, id_, row, kind, changes | signed, rng.choice([0, 0, 0, 90_000]))

    def _value(self, column):
        rng, new, small = self.rng, next(self.numbers), self.rng.randrange(3)
        if column not in COLLECTIONS:
            return "null" if rng.random() < 0.15 else f"'{new}'" if column == "note" else new
        ways = {
            "tags": [f"tags = tags {sign} {{{small}}}" for sign in "++-"] + [f"tags = {{{new}}}"],
            "named": [f"named[{small}] = {new}", f"named[{small}] = null", f"named = {{9: {new}}}"],
            "visits": [f"visits = visits + [{new}]", f"visits = [{new}, 1]", "visits = null"],
            "spot": [f"spot.x = {new}", f"spot.y = {new}", f"spot = {{x: {new}}}"],
        }
        return rng.choice(ways[column])


def rows_of(source, table, ids, scalars):
    """By key. With each value goes whether it expires."""
    columns = [*scalars, "by_", *COLLECTIONS, *(f"TTL({name})" for name in scalars)]
    found = {}
    # One partition at a time: test_static_partitions.py says why.
    query = f"SELECT id, n, owner, {', '.join(columns)} FROM {table} WHERE id = %s"
    for id_, n, owner, *values in (row for key in ids for row in source.execute(query, [key])):
        cut = len(columns) - len(scalars)
        if n is not None:
            found[id_, n] = [*values[:cut], *map(bool, values[cut:])]
        if owner is not None:
            found[id_, None] = owner
    return found


def spelt(stamp):
    return (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=stamp)).isoformat()


def choose(way, writer, window):
    """The options, the statements that they choose, and the one column if not all."""
    options = [f"--since={spelt(window[0].at)}", f"--until={spelt(window[-1].at)}"]
    if way == "value":
        chosen = [s for s in window if s.changes.get("by_") == "'bad'"]
        return [*options, "--where=by_=bad"], chosen, None
    if way == "keys":
        ids = writer.rng.sample(writer.ids, PARTITIONS // 2)
        return [*options, *(f"id={id_}" for id_ in ids)], [s for s in window if s.id in ids], None
    if way == "column":
        chosen = [s for s in window if "amount" in s.changes]
        return [*options, "--column=amount"], chosen, "amount"
    return options, window, None


def overlaps(made, chosen, only):
    """The rows in which another write followed a chosen one: at all, and on a value that it set."""
    may, must, followed = set(), set(), {}
    for statement in made:
        for key in ((statement.id, n) for n in statement.rows):
            if statement in chosen:
                written = {c for c, v in statement.changes.items() if v != "null"}
                cells = (written - {*COLLECTIONS, "by_"}) & {only or c for c in written}
                nulls = statement.kind == "delete" or "null" in statement.changes.values()
                followed[key] = (set() if nulls else followed.get(key, set())) | cells
            elif key in followed:
                may.add(key)
                if followed[key] and (
                    statement.kind == "delete" or followed[key] & {*statement.changes}
                ):
                    must.add(key)
    return may, must


def explain(keys, made, chosen, found, expected, result):
    for id_, n in keys:
        yield f"{(id_, n)} is {found.get((id_, n))}, and should be {expected.get((id_, n))}"
        own = (statement for statement in made if statement.id == id_ and n in statement.rows)
        yield from (f"{'*' if s in chosen else ' '} {s.cql('mistaken')}" for s in own)
        yield from (str(row) for row in result["rows"] if row["key"]["id"] == str(id_))


def between_rounds(lab, keyspace, source, writer):
    name, what = keyspace.qualified("mistaken"), writer.rng.choice(["truncate", "restore", "drop"])
    if what == "restore":
        back_up_under_the_archive(lab, name)
        before = instant()
        writer.write(20, ["good"])
        lab.messina("restore", name, f"--until={before}", "--confirm=lab")
    elif what == "truncate":
        source.execute("TRUNCATE mistaken")
        time.sleep(5)  # for capture to notice, so that the wait covers the reading that follows
    elif len(writer.scalars) > 2:
        column = writer.scalars.pop()
        for table in ("mistaken", "spared"):
            source.execute(f"ALTER TABLE {table} DROP {column}")
    keyspace.wait("mistaken")
    return what


@pytest.mark.timeout(600 + 200 * UNDOS)
def test_an_undo_equals_never_having_written(lab, keyspace, source):
    rng = random.Random(f"undo/{os.environ.get('MESSINA_MODEL_SEED', '1')}")
    writer, done, name = Writer(source, rng), Counter(), keyspace.qualified("mistaken")
    source.execute(f"CREATE TABLE spared {COLUMNS}")
    for round_ in range(UNDOS):
        if round_ > 1:
            done[between_rounds(lab, keyspace, source, writer)] += 1
        way = ("value", "time", "keys", "column", "time")[round_ % 5]
        from_backup = round_ % 2 == 1
        writer.begin(round_)
        writer.write(150, ["good", None])
        if from_backup:
            back_up_under_the_archive(lab, name)
        writer.write(100, ["good", None])
        first = len(writer.made)
        writer.write(50, ["bad", "bad", None])
        writer.scalars.append(f"extra_{round_}")
        for table in ("mistaken", "spared"):
            source.execute(f"ALTER TABLE {table} ADD extra_{round_} int")
        writer.write(50, ["bad", "bad", None])
        options, chosen, only = choose(way, writer, writer.made[first:])
        writer.write(30, [None])
        if from_backup:  # since the table had to be read again, the journal is not believed
            lab.messina("resync", name)

        for statement in writer.made:
            is_chosen = statement in chosen
            if not is_chosen or only:
                spared = statement.cql("spared", only if is_chosen else None)
                if spared:
                    source.execute(spared)
        before, right = (
            rows_of(source, table, writer.ids, writer.scalars) for table in ("mistaken", "spared")
        )
        status, result = keyspace.run("undo", "mistaken", *options, "--confirm=lab")
        assert status == bool(result.get("conflicts")), result
        assert bool(result["backup"]) == from_backup
        keys = (row["key"] for row in result["conflicts"])
        conflicts = {(int(key["id"]), int(key["n"]) if "n" in key else None) for key in keys}
        may, must = overlaps(writer.made, chosen, only)
        assert must <= conflicts <= may, (way, result["conflicts"])
        expected = {key: row for key, row in right.items() if key not in conflicts}
        expected |= {key: row for key, row in before.items() if key in conflicts}
        found = rows_of(source, "mistaken", writer.ids, writer.scalars)
        wrong = {key for key in {*found, *expected} if found.get(key) != expected.get(key)}
        assert not wrong, "\n".join(explain(wrong, writer.made, chosen, found, expected, result))
        assert result["rows"], way

        if not from_backup:
            status, back = keyspace.run(
                "undo", "mistaken", f"--revert={result['id']}", "--confirm=lab"
            )
            assert status == 0, back
            assert rows_of(source, "mistaken", writer.ids, writer.scalars) == before
        done.update({way: 1, "rows": len(result["rows"]), "conflicts": len(conflicts)})
    print(dict(done))
    keyspace.wait("mistaken")
    assert keyspace.reconcile("mistaken")[0] == 0

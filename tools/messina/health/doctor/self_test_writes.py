"""The self-test's table, what is written to it, and the events that each write must cause."""

from typing import NamedTuple

from messina.model.event import Event

USER_TYPE = "address (city text, zip int)"
COLUMNS = """(
    account int, seq int, note text, owner text STATIC,
    tags set<text>, visits list<int>, prices map<text, decimal>,
    home address, origin frozen<address>,
    PRIMARY KEY (account, seq)
)"""
SELECTED = (
    "account, seq, note, owner, tags, visits, prices, home, origin,"
    " WRITETIME(note) AS written, TTL(note) AS expires"
)


class Gist(NamedTuple):
    """The part of an event that is the same on every run."""

    operation: str
    scope: str
    account: int
    after: tuple[tuple[str, object], ...]
    ttl: int | None

    @classmethod
    def of(cls, event: Event) -> "Gist":
        after = sorted((field, (event["after"] or {})[field]) for field in event["touched"])
        account = event["primary_key"]["account"]
        return cls(event["operation"], event["scope"], account, tuple(after), event["ttl"])


def _event(kind: str, account: int, ttl: int | None = None, **after: object) -> Gist:
    operation, scope = kind.split()
    return Gist(operation, scope, account, tuple(sorted(after.items())), ttl)


_INSERT = "INSERT INTO $TABLE (account, seq, note) VALUES"
_OF_A_ROW = "WHERE account = 3 AND seq = 1"

WRITES: dict[str, list[Gist]] = {
    f"{_INSERT} (1, 1, 'a')": [_event("INSERT ROW", 1, note="a")],
    f"BEGIN BATCH {_INSERT} (1, 2, 'b'); {_INSERT} (1, 3, 'c');"
    f" {_INSERT} (2, 1, 'd') APPLY BATCH": [
        _event("INSERT ROW", 1, note="b"),
        _event("INSERT ROW", 1, note="c"),
        _event("INSERT ROW", 2, note="d"),
    ],
    f"{_INSERT} (4, 1, 'é') IF NOT EXISTS": [_event("INSERT ROW", 4, note="é")],
    f"{_INSERT} (4, 1, 'not applied') IF NOT EXISTS": [],
    f"{_INSERT} (5, 1, 'e') USING TTL 86400": [_event("INSERT ROW", 5, ttl=86400, note="e")],
    "UPDATE $TABLE SET note = 'f' WHERE account = 1 AND seq = 1": [
        _event("UPDATE ROW", 1, note="f")
    ],
    "UPDATE $TABLE SET owner = 'g' WHERE account = 1": [_event("UPDATE STATIC", 1, owner="g")],
    "INSERT INTO $TABLE (account, seq, tags, visits, prices)"
    " VALUES (3, 1, {'a', 'b'}, [1, 2], {'a': 1.50})": [
        _event("INSERT ROW", 3, tags='["a","b"]', visits="[1,2]", prices='{"a":1.50}')
    ],
    "UPDATE $TABLE SET tags = tags - {'a'}, visits = visits + [3], prices['b'] = 2"
    f" {_OF_A_ROW}": [_event("UPDATE ROW", 3, tags=None, visits="[3]", prices='{"b":2}')],
    f"UPDATE $TABLE SET home.zip = 98122, origin = {{city: 'Scilla'}} {_OF_A_ROW}": [
        _event(
            "UPDATE ROW", 3, home='{"city":null,"zip":98122}', origin='{"city":"Scilla","zip":null}'
        )
    ],
    "DELETE FROM $TABLE WHERE account = 1 AND seq = 2": [_event("DELETE ROW", 1)],
    "DELETE FROM $TABLE WHERE account = 1 AND seq > 2 AND seq < 9": [_event("DELETE RANGE", 1)],
    "DELETE FROM $TABLE WHERE account = 2": [_event("DELETE PARTITION", 2)],
}

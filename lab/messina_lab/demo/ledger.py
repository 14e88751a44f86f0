"""A made-up balance ledger, and the demo's own record of what it should hold."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from messina.clients.scylla.cql import Cql
from messina_lab.demo.writing import write

TABLE = "trading.balance_ledger"
VIEW = "trading.user_balances_by_user"
COLUMNS = "user_id, asset_id, seq, avail, frozen, created_at"
CORRECTED, FROZEN = (1001, "BTC", 10), (1003, "BTC", 15)

_USERS = range(1001, 1201)
_ASSETS = ("BTC", "ETH", "USD")
_OPENED = datetime(2025, 1, 1)  # noqa: DTZ001 - the driver's times are UTC without a zone
_WHERE = "WHERE user_id = ? AND asset_id = ? AND seq = ?"


class Ledger:
    def __init__(self, cql: Cql) -> None:
        self._cql = cql
        self.rows: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def write_opening_entries(self) -> None:
        self._insert(range(1, 11))

    def write_later_changes(self) -> None:
        """Five more entries for each account, two corrections to one, and some reversals."""
        self._insert(range(11, 16))
        self._correct(CORRECTED, "frozen", "2.50000000")
        self._correct(CORRECTED, "avail", "7.51001000")
        reversed_entries = [(user, "USD", 15) for user in _USERS[::10]]
        write(self._cql, f"DELETE FROM {TABLE} {_WHERE}", reversed_entries)
        for key in reversed_entries:
            del self.rows[key]

    def deploy_badly(self) -> int:
        """Multiply some balances by 100, and meanwhile rightly freeze an amount in one of them."""
        wrong = [
            (self.rows[key][3] * 100, *key) for key in ((user, "BTC", 15) for user in _USERS[:3])
        ]
        write(self._cql, f"UPDATE {TABLE} SET avail = ? {_WHERE}", wrong)
        self._correct(FROZEN, "frozen", "1.00")
        return len(wrong)

    def _correct(self, key: tuple[Any, ...], column: str, amount: str) -> None:
        write(self._cql, f"UPDATE {TABLE} SET {column} = ? {_WHERE}", [(Decimal(amount), *key)])
        row, index = self.rows[key], COLUMNS.split(", ").index(column)
        self.rows[key] = (*row[:index], Decimal(amount), *row[index + 1 :])

    def make_mistakes(self) -> None:
        """An invented row, a wrong balance and a lost entry, none of them in `rows`."""
        write(
            self._cql,
            f"UPDATE {TABLE} SET avail = -1 {_WHERE}",
            [(1002, "BTC", 99), (1002, "BTC", 1)],
        )
        write(self._cql, f"DELETE FROM {TABLE} {_WHERE}", [(1002, "BTC", 2)])

    def _insert(self, sequence: range) -> None:
        rows = list(_entries(sequence))
        write(self._cql, f"INSERT INTO {TABLE} ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", rows)
        self.rows |= {row[:3]: row for row in rows}


def _entries(sequence: range) -> Iterator[tuple[Any, ...]]:
    for user in _USERS:
        for asset in _ASSETS:
            for seq in sequence:
                avail = Decimal(seq * (10**8 + user * 100)).scaleb(-8)
                yield user, asset, seq, avail, Decimal("0.00"), _OPENED + timedelta(hours=seq)

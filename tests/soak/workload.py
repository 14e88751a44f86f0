"""An application that keeps a ledger, and repeats each write until it is acknowledged in time."""

import itertools
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from cassandra import DriverException, InvalidRequest
from cassandra.cluster import NoHostAvailable
from cassandra.protocol import ErrorMessage
from tests.soak.record import Record, Write

from messina.core.waiting import attempts
from messina.model import clock

COLUMNS = "(account int, seq bigint, amount decimal, note text, PRIMARY KEY (account, seq))"
LONGEST_OUTAGE = 600

_ACCOUNTS = 40
_EVERY_SEQ = range(2**62)
_UNANSWERED = (DriverException, NoHostAvailable, ErrorMessage)


class Workload:
    def __init__(self, cql, table, confidence_window, random):
        self.record = Record([], ["amount", "note"])
        self.seconds_behind = 0
        """Its clock."""
        self.owes_schema_change = False
        self.schema_changes = 0
        self._cql, self._table, self._random = cql, table, random
        self._window = confidence_window
        self._numbers = itertools.count(1)
        self._next_seq = [0] * _ACCOUNTS
        self._stamp = 0

    def step(self):
        if self.owes_schema_change:
            self._change_schema()
            self.owes_schema_change = False
        write, stamps = self._choose(), []
        for _ in attempts(LONGEST_OUTAGE, 0.3):
            self._stamp = max(self._stamp + 1, clock.ago(self.seconds_behind))
            stamps.append(self._stamp)
            with suppress(*_UNANSWERED):
                self._cql.execute(*self._statement(write), timeout=2)
                # A later answer breaks the promise that the confidence window stands for.
                if self._stamp > clock.ago(self._window):
                    self.record.writes.append(replace(write, stamps=tuple(stamps)))
                    return
        raise AssertionError(f"The source never acknowledged {write}")

    def _choose(self):
        random, number = self._random, next(self._numbers)
        account = random.randrange(_ACCOUNTS)
        newest = self._next_seq[account]
        old = max(newest - random.randint(1, 30), 0)
        # No two writes have the same amount, so each makes a version.
        values = {"amount": Decimal(number).scaleb(-2)}
        values |= {column: number for column in self.record.columns[2:] if random.random() < 0.5}
        kinds = {"append": 600, "amend": 330, "delete": 50, "trim": 18, "close": 2}
        match random.choices(list(kinds), list(kinds.values()))[0]:
            case "append":
                self._next_seq[account] += 1
                return Write(account, range(newest, newest + 1), values | {"note": f"é '{number}"})
            case "amend":
                return Write(account, range(old, old + 1), values)
            case "delete":
                return Write(account, range(old, old + 1), None)
            case "trim":
                return Write(account, range(old, old + 5), None)
        return Write(account, _EVERY_SEQ, None)

    def _statement(self, write):
        table, using, first = self._table, f"USING TIMESTAMP {self._stamp}", write.seqs[0]
        where = f"WHERE account = {write.account}"
        if len(write.seqs) == 1:
            where += f" AND seq = {first}"
        elif write.seqs != _EVERY_SEQ:
            where += f" AND seq >= {first} AND seq < {write.seqs.stop}"
        if write.values is None:
            return f"DELETE FROM {table} {using} {where}", None
        if "note" in write.values:
            row = {"account": write.account, "seq": first} | write.values
            marks = ", ".join(f"%({column})s" for column in row)
            return f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks}) {using}", row
        changes = ", ".join(f"{column} = %({column})s" for column in write.values)
        return f"UPDATE {table} {using} SET {changes} {where}", write.values

    def _change_schema(self):
        columns = self.record.columns
        self.schema_changes += 1
        if len(columns) > 4:
            self._alter(f"DROP {columns.pop(3)}")  # the first that was added stays to the end
        else:
            self._alter(f"ADD {(column := f'extra_{self.schema_changes}')} bigint")
            columns.append(column)

    def _alter(self, change):
        for earlier, _ in enumerate(attempts(LONGEST_OUTAGE, 1)):
            try:
                self._cql.execute(f"ALTER TABLE {self._table} {change}", timeout=20)
            except InvalidRequest:
                assert earlier, f"{change} was refused"  # or else an unanswered attempt did it
            except _UNANSWERED:
                continue
            return
        raise AssertionError(f"The source never acknowledged {change}")

"""An application that keeps a ledger, as carelessly as real ones do.

Its hosts' clocks are slow and fast, it stalls, and it writes at ONE. It repeats a write only
until it is acknowledged, however late that is.
"""

import itertools
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from queue import SimpleQueue

from cassandra import ConsistencyLevel, DriverException, InvalidRequest
from cassandra.cluster import NoHostAvailable
from cassandra.protocol import ErrorMessage
from cassandra.query import SimpleStatement
from tests.soak.record import ACCOUNTS, CONDITIONAL, EVERY, FAST, PUNCTUAL, SLOW, Record, Write

from messina.core.waiting import attempts
from messina.model import clock

COLUMNS = "(account int, seq bigint, amount decimal, note text, PRIMARY KEY (account, seq))"
LONGEST_OUTAGE = 600

_SECONDS_BEHIND = dict.fromkeys(SLOW, 12) | dict.fromkeys(FAST, -4)
_QUIET_SECONDS = 2.5  # the log tells only to the second when a write landed
_UNANSWERED = (DriverException, NoHostAvailable, ErrorMessage)


class Workload:
    def __init__(self, cql, table, server, random):
        self.record = Record([], ["amount", "note"])
        self.owes_schema_change = False
        self.schema_changes = 0
        self._cql, self._table, self._server, self._random = cql, table, server, random
        self._numbers = itertools.count(1)
        self._next_seq = [0] * len(ACCOUNTS)
        self._requests = SimpleQueue()

    def step(self):
        if self.owes_schema_change:
            self._change_schema()
            self.owes_schema_change = False
        if not self._requests.empty():
            action, answer = self._requests.get()
            time.sleep(_QUIET_SECONDS)
            answer.set_result(action())
            time.sleep(_QUIET_SECONDS)
        self._send(self._choose())

    def mark(self):
        """An instant between two writes, and how many came before it."""
        return self._between_writes(lambda: (clock.now(), len(self.record.writes)))

    def truncate(self):
        self._between_writes(lambda: self._send([Write(None, EVERY, None)]))

    def _between_writes(self, action):
        self._requests.put((action, answer := Future()))
        return answer.result(LONGEST_OUTAGE)

    def _send(self, writes):
        random, account, began, stamps = self._random, writes[0].account, clock.now(), []
        level = ConsistencyLevel.ONE if random.random() < 0.3 else ConsistencyLevel.QUORUM
        for earlier, _ in enumerate(attempts(LONGEST_OUTAGE, 0.3)):
            # The stand-in does not log a conditional write that timed out, and ScyllaDB does.
            is_conditional = account in CONDITIONAL and not (earlier and self._server.is_standin)
            if account is None:
                text, seconds = f"TRUNCATE {self._table}", 60
            elif is_conditional:
                text, seconds = self._statement(writes[0], "IF NOT EXISTS"), 2
            else:
                stamps.append(clock.ago(_SECONDS_BEHIND.get(account, 0)))
                parts = [self._statement(w, f"USING TIMESTAMP {stamps[-1]}") for w in writes]
                text = f"BEGIN BATCH {'; '.join(parts)} APPLY BATCH" if parts[1:] else parts[0]
                seconds = 2
                if random.random() < 0.001:
                    time.sleep(8)  # a stall between the stamp and the wire
            with suppress(*_UNANSWERED):
                self._cql.execute(SimpleStatement(text, consistency_level=level), timeout=seconds)
                done = {"stamps": tuple(stamps), "under_way": range(began, clock.now())}
                self.record.writes.extend(replace(write, **done) for write in writes)
                return
        raise AssertionError(f"The source never acknowledged {writes}")

    def _choose(self):
        """More than one are a logged batch."""
        random = self._random
        account = random.choice(ACCOUNTS)
        old = max(self._next_seq[account] - random.randint(1, 30), 0)
        kinds = {"append": 520, "transfer": 80, "amend": 330, "delete": 50, "trim": 18, "close": 2}
        [kind] = random.choices(list(kinds), list(kinds.values()))
        if kind == "append" or account in CONDITIONAL:
            return [self._append(account)]
        if kind == "transfer":
            return list(map(self._append, random.sample(PUNCTUAL, 2)))
        if kind == "amend":
            return [Write(account, range(old, old + 1), self._values())]
        seqs = {"delete": range(old, old + 1), "trim": range(old, old + 5), "close": EVERY}
        return [Write(account, seqs[kind], None)]

    def _append(self, account):
        seq, values = self._next_seq[account], self._values()
        self._next_seq[account] += 1
        return Write(account, range(seq, seq + 1), values | {"note": f"é '{values['amount']}"})

    def _values(self):
        """No two writes have the same amount, so each makes a version."""
        number, extras = next(self._numbers), self.record.columns[2:]
        values = {column: number for column in extras if self._random.random() < 0.5}
        return {"amount": Decimal(number).scaleb(-2), **values}

    def _statement(self, write, clause):
        table, first = self._table, write.seqs[0]
        where = f"WHERE account = {write.account}"
        if len(write.seqs) == 1:
            where += f" AND seq = {first}"
        elif write.seqs != EVERY:
            where += f" AND seq >= {first} AND seq < {write.seqs.stop}"
        if write.values is None:
            return f"DELETE FROM {table} {clause} {where}"
        spelt = {column: self._spell(value) for column, value in write.values.items()}
        if "note" in spelt:
            row = {"account": str(write.account), "seq": str(first)} | spelt
            names, values = ", ".join(row), ", ".join(row.values())
            return f"INSERT INTO {table} ({names}) VALUES ({values}) {clause}"
        changes = ", ".join(f"{column} = {value}" for column, value in spelt.items())
        return f"UPDATE {table} {clause} SET {changes} {where}"

    def _spell(self, value):
        return (
            self._cql.encoder.cql_encode_all_types(value) if isinstance(value, str) else str(value)
        )

    def _change_schema(self):
        columns = self.record.columns
        self.schema_changes += 1
        if len(columns) > 4:
            if self._server.is_standin:  # which cannot read a cell that is stamped after its DROP
                time.sleep(5)
            self.record.dropped.append(column := columns.pop(3))  # the first to be added stays
            self._alter(f"DROP {column}")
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

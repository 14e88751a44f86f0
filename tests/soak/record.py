"""The writes that a ledger acknowledged, and what any copy of it must therefore hold."""

from collections import defaultdict
from dataclasses import dataclass, field

EVERY = range(2**62)
_SECOND = 10**6


@dataclass(frozen=True)
class Write:
    account: int | None
    """None is a TRUNCATE."""
    seqs: range
    values: dict | None
    """None deletes."""
    stamps: tuple = ()
    """Of each attempt that set its own. Any of them may have landed, and the last did."""
    under_way: range = range(0)

    def may_be_dated(self, at):
        """The server dates a conditional write and a TRUNCATE."""
        by_server = not self.stamps or self.account in CONDITIONAL
        start, stop = self.under_way.start - _SECOND, self.under_way.stop + _SECOND
        return at in self.stamps or (by_server and start <= at <= stop)

    def straddles(self, truncation):
        """Whether its timestamp is on one side of it, and its arrival on the other."""
        times = (*self.stamps, self.under_way.start, self.under_way.stop)
        return min(times) <= truncation.under_way.stop and truncation.under_way.start <= max(times)


ACCOUNTS = range(40)
# Each account has one writer, so its writes are stamped in the order in which they were made.
SLOW, FAST, CONDITIONAL, PUNCTUAL = ACCOUNTS[:8], ACCOUNTS[8:16], ACCOUNTS[16:20], ACCOUNTS[20:]


@dataclass
class Record:
    writes: list
    columns: list
    """Those that the table still has. No copy promises anything of a dropped one."""
    dropped: list = field(default_factory=list)

    @property
    def truncations(self):
        return [write for write in self.writes if write.account is None]

    def versions(self, count=None):
        """For each key, the write that made each of its states, and that state or None."""
        found, live = defaultdict(list), defaultdict(dict)
        for write in self.writes[:count]:
            for account in ACCOUNTS if write.account is None else [write.account]:
                rows = live[account]
                for seq in write.seqs if write.values else [s for s in rows if s in write.seqs]:
                    if write.values:
                        rows[seq] = rows.get(seq, {}) | write.values
                        state = tuple(map(rows[seq].get, self.columns))
                    else:
                        del rows[seq]
                        state = None
                    found[account, seq].append((write, state))
        return found

    def rows(self, count=None):
        last = ((key, had[-1][1]) for key, had in self.versions(count).items())
        return {key: state for key, state in last if state}

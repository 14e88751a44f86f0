"""What the server under test can do. The tests' own knowledge of that, apart from Messina's."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Server:
    version: str

    @classmethod
    def of(cls, session):
        return cls(session.execute("SELECT version FROM system.versions").one()[0])

    @property
    def release(self):
        return tuple(map(int, re.findall(r"\d+", self.version)[:3]))

    @property
    def is_standin(self):
        return "standin" in self.version

    @property
    def has_tablets(self):
        """With CDC, views and conditional writes."""
        return self.release >= (2025, 4)

    @property
    def keeps_passwords(self):
        return self.release >= (2025, 1)

    @property
    def images_a_partitions_only_row(self):
        """Whether its delete has a preimage, in a table without clustering columns."""
        return self.release >= (2026, 1)

    def fitted(self, definition):
        """Where there are no vectors, a frozen list takes the same literals and gives the same."""
        if self.release >= (2025, 4):
            return definition
        return re.sub(r"vector<(\w+), \d+>", r"frozen<list<\1>>", definition)

"""What each folder here holds: the same few writes, as one version of each format stored them.

Never change or remove a folder. `python -m tests.formats.record NAME` adds one.
"""

from pathlib import Path

FOLDERS = sorted(path for path in Path(__file__).parent.glob("[0-9]*"))
PASSPHRASE = "the sample's passphrase"
TABLE = """CREATE TABLE ks.t (
    p int, c bigint, amount decimal, note text, tags set<text>, owner text STATIC,
    PRIMARY KEY (p, c)
)"""
BEFORE_THE_BACKUP = [
    "INSERT INTO ks.t (p, c, amount, note) VALUES (1, 1, 10.50, 'é')",
    "INSERT INTO ks.t (p, c, amount, tags) VALUES (1, 2, -3, {'a'})",
    "INSERT INTO ks.t (p, c, amount) VALUES (2, 1, 7)",
]
AFTER_IT = [
    "UPDATE ks.t SET amount = 11.25 WHERE p = 1 AND c = 1",
    "UPDATE ks.t SET tags = tags + {'b'} WHERE p = 1 AND c = 2",
    "UPDATE ks.t SET owner = 'desk' WHERE p = 1",
    "DELETE FROM ks.t WHERE p = 2 AND c > 0",
]
ERASED = 9
"""A partition that never had a row. The first folder has no erasure."""

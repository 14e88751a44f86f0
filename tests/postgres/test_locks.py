"""During an upgrade, processes of the first release must still be kept out, and keep ours out."""

import psycopg
import pytest

from messina.clients.postgres.connection import connect, value
from messina.model.names import TableName
from messina.pipeline.state import loads, migrate, run_lock

NAME = TableName("ks", "t")


def load(db):
    with loads.turn(db, NAME) as is_ours:
        if not is_ours:
            raise psycopg.errors.LockNotAvailable


@pytest.mark.parametrize(
    ("released_key", "work"),
    [
        ("hashtext('cdc_metadata.migrations')", migrate.migrate),
        ("hashtextextended('promote ks.t', 0)", lambda db: run_lock.exclude_runs(db, NAME)),
        ("hashtextextended('load ks.t', 0)", load),
    ],
)
def test_a_lock_has_the_key_that_it_was_released_with(database, released_key, work):
    with connect(database) as older, connect(database) as db:
        value(older, f"SELECT pg_advisory_lock({released_key})")
        db.execute("SET lock_timeout = '50ms'")
        with pytest.raises(psycopg.errors.LockNotAvailable):
            work(db)

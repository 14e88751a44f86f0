"""A database of every release is migrated, and promoted into."""

from decimal import Decimal

import pytest
from tests.formats import sample
from tests.support.writes import microseconds

from messina.clients.postgres.connection import connect
from messina.model import clock
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.state import migrate


@pytest.mark.parametrize("folder", sample.FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_database_goes_on(folder, database, pipeline):
    with connect(database) as db:  # of its own, since a dump changes the session's settings
        db.execute("DROP SCHEMA ks, ks_history, ks_stage, cdc_metadata CASCADE")
        db.execute((folder / "postgres.sql").read_text())
    migrate.migrate(pipeline.db)
    pipeline.shape = pipeline.entry.table
    pipeline.promoter = Promoter(pipeline.db, pipeline.shape.name)
    now = (clock.now() - microseconds(0)) // clock.SECOND
    pipeline.promote(pipeline.event(now, "UPDATE", p=1, c=1, amount="12"))

    pipeline.assert_sound()
    assert pipeline.query("SELECT p, c, amount, note, tags FROM ks.t ORDER BY c") == [
        (1, 1, 12, "é", None),
        (1, 2, -3, None, ["a", "b"]),
    ]
    assert pipeline.query("SELECT p, owner FROM ks.t_static") == [(1, "desk")]
    amounts = "SELECT p, c, array_agg(amount ORDER BY _valid_from) FROM ks_history.t GROUP BY p, c"
    assert sorted(pipeline.query(amounts)) == [
        (1, 1, [Decimal("10.50"), Decimal("11.25"), 12]),
        (1, 2, [-3, -3]),
        (2, 1, [7, None]),
    ]

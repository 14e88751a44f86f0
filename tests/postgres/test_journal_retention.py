"""How far back the journal keeps single writes, which is the reach of an undo."""

import pytest
from tests.support.writes import TABLE, Write, microseconds

from messina.config.settings import Settings
from messina.pipeline.promote import worker
from messina.pipeline.promote.continuity import Continuity
from messina.pipeline.promote.watermark import PendingCheckpoints
from messina.pipeline.state import offsets, promotion

DAY = 24 * 3600


@pytest.mark.parametrize(("bookkeeping", "days"), [({}, 1), ({"journal_retention": "4d"}, 4)])
def test_the_horizon_trails_the_watermark_by_the_retention(pipeline, database, bookkeeping, days):
    tables = [{"name": "ks.t", "capture": "compare"}]
    settings = Settings.model_validate({"tables": tables, "bookkeeping": bookkeeping})
    pipeline.promote(Write(1, "insert"))
    offsets.publish_watermark(pipeline.db, TABLE.name, microseconds(10 * DAY))
    parts = worker.Sessions(database), PendingCheckpoints(), Continuity(settings)
    worker.TableWorker(settings, settings.tables[0], *parts).turn()
    assert promotion.read(pipeline.db, TABLE.name).horizon == microseconds((10 - days) * DAY)

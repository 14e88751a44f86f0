"""A table whose events a test stages and promotes itself."""

import uuid
from dataclasses import replace

from tests.support import writes as model
from tests.support.writes import TABLE, microseconds

from messina.health.doctor import history_checks
from messina.model import clock
from messina.model.event import new_event
from messina.model.row_keys import clustering_suffix, partition_prefix
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.pipeline import evolution
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.state import catalog, migrate, observations, promotion

END = 60
HASH_KEY = "a key for the tests"
_KINDS = {"*": Kind.PARTITION_KEY, "+": Kind.CLUSTERING, "~": Kind.STATIC}


def table_of(**columns):
    """A type that begins with * is in the partition key; + clusters; ~ is static."""
    made = (
        Column(name, parse_type(text.lstrip("*+~")), _KINDS.get(text[0], Kind.REGULAR))
        for name, text in columns.items()
    )
    return Table(TABLE.name, uuid.UUID(int=1), tuple(made))


class Pipeline:
    def __init__(self, db):
        self.db = db
        self.reset()

    def reset(self, table=TABLE):
        schemas = "ks, ks_history, ks_stage, cdc_metadata, elsewhere"
        self.db.execute(f"DROP SCHEMA IF EXISTS {schemas} CASCADE")
        migrate.migrate(self.db)
        catalog.register(self.db, table, capture_from=0)
        self.shape = table
        self.finish_backfill()
        promotion.note_settled(self.db, TABLE.name)
        self.promoter = Promoter(self.db, TABLE.name)

    def finish_backfill(self):
        """As if it had ended before any write."""
        ended = "UPDATE cdc_metadata.backfill_ranges SET next_token = NULL, read_at = 'epoch'"
        self.db.execute(ended)

    @property
    def entry(self):
        return catalog.read(self.db, TABLE.name)

    def follow(self, source):
        """As capture does when it finds that the source has this shape."""
        source = replace(source, chosen_destination=self.entry.table.destination)
        with self.db.transaction():
            evolution.take_on(self.db, self.entry, source)

    def stage(self, writes, origin="stream"):
        events = [e for w in writes for e in ([w] if isinstance(w, dict) else w.events())]
        observations.write(self.db, self.entry.table, origin, events)

    def promote(self, *writes, origin="stream"):
        """Each is a Write, or an event."""
        self.stage(writes, origin)
        self.promoter.promote_batch()

    def event(self, second, operation="INSERT", scope="ROW", **wire_values):
        """For a table of any shape: its key is that of `shape`."""
        table = self.shape
        key = {c.field: wire_values.pop(c.name) for c in table.primary_key if c.name in wire_values}
        cells = [c.codec.encode(key[c.field]) for c in table.primary_key[: len(key)]]
        cut = len(table.partition_key)
        row_key = partition_prefix(cells[:cut]) + clustering_suffix(table, cells[cut:])
        position = b"%b%d" % (row_key, second)
        event = new_event(table, position, microseconds(second), operation, scope, key, row_key)
        return event | {"after": wire_values, "touched": list(wire_values)}

    def query(self, statement, *values):
        result = self.db.execute(statement, values)
        return None if result.description is None else result.fetchall()

    def replica(self):
        return {row[:2]: row[2:] for row in self.db.execute("SELECT p, c, a, b, s FROM ks.t")}

    def rechecks(self):
        asked = 'SELECT primary_key_p, primary_key_c FROM ks_stage."t$rechecks"'
        return sorted(self.db.execute(asked))

    def history(self):
        found = {}
        for p, c, start, end, deleted, *row in self.db.execute(
            "SELECT p, c, _valid_from, _valid_to, _deleted, a, b, s FROM ks_history.t ORDER BY 3"
        ):
            found.setdefault((p, c), []).append((start, end, None if deleted else tuple(row)))
        return found

    def as_of(self, instant):
        """Once the watermark has passed it."""
        self.promoter.reach(clock.from_datetime(instant) + 1)
        rows = self.query("SELECT p, c, a, b, s FROM ks_history.t_as_of($1)", instant)
        return {row[:2]: row[2:] for row in rows}

    def last_run(self, step="promote"):
        """Its rows and its details."""
        latest = "SELECT rows, details FROM cdc_metadata.event_log WHERE step = $1"
        return self.query(f"{latest} ORDER BY batch_id DESC LIMIT 1", step)[0]

    def failed_checks(self):
        checks = history_checks.check(self.db, TABLE.name, deep=True)
        return {check.name: check.problem for check in checks if not check.ok}

    def assert_sound(self):
        """Also that promote has not had to mend what it wrote."""
        assert self.failed_checks() == {}
        assert not self.query("SELECT FROM cdc_metadata.event_log WHERE details ? 'mended'")

    def assert_equals_model(self, writes):
        expected = model.history(writes, END)
        assert self.history() == expected
        assert self.replica() == {key: v[-1][2] for key, v in expected.items() if v[-1][2]}

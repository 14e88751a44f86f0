"""A timeuuid's time and order, held to the driver and to CQL's rule."""

import random
import struct
import uuid
from datetime import UTC, datetime, timedelta

from cassandra.util import max_uuid_from_time, min_uuid_from_time

GREGORIAN = datetime(1582, 10, 15, tzinfo=UTC)


def made(rng):
    """Many share an instant, or the first bytes of their tails."""
    ticks = rng.choice([0, 2**60 - 1, 2**32 - 1, 2**32, rng.getrandbits(60), rng.getrandbits(60)])
    tail = bytes(rng.choice([0, 0x7F, 0x80, 0xFF]) for _ in range(8))
    head = struct.pack(">IHH", ticks & 0xFFFFFFFF, ticks >> 32 & 0xFFFF, ticks >> 48 | 0x1000)
    return uuid.UUID(bytes=head + tail)


def test_the_time_and_the_order_are_cqls(pipeline):
    rng = random.Random(1)
    ids = list({made(rng) for _ in range(2000)})
    found = pipeline.query(
        """SELECT id, cdc_metadata.timeuuid_time(id) FROM unnest($1::uuid[]) AS id
        ORDER BY cdc_metadata.timeuuid_order(id)""",
        ids,
    )
    ids.sort(key=lambda one: (one.time, struct.unpack("8b", one.bytes[8:])))
    assert found == [(one, GREGORIAN + timedelta(microseconds=one.time // 10)) for one in ids]


def test_the_drivers_bounds_enclose_an_instant(pipeline):
    at = datetime(2026, 3, 1, 12, tzinfo=UTC)
    low, high = min_uuid_from_time(at), max_uuid_from_time(at)
    between = [uuid.UUID(bytes=low.bytes[:8] + b"\x90" + bytes([byte] * 7)) for byte in (0xFF, 0)]
    ordered = "SELECT id FROM unnest($1::uuid[]) AS id ORDER BY cdc_metadata.timeuuid_order(id)"
    assert pipeline.query(ordered, [high, *between, low]) == [(i,) for i in (low, *between, high)]
    times = "SELECT cdc_metadata.timeuuid_time(id) FROM unnest($1::uuid[]) AS id"
    assert pipeline.query(times, [low, uuid.uuid4(), None]) == [(at,), (None,), (None,)]


def test_indexes_serve_both(pipeline):
    pipeline.query("""CREATE TABLE ks.messages (id uuid);
        CREATE INDEX by_order ON ks.messages (cdc_metadata.timeuuid_order(id));
        CREATE INDEX by_time ON ks.messages (cdc_metadata.timeuuid_time(id))""")
    for name in ("order", "time"):
        newest = (
            f"SELECT id FROM ks.messages ORDER BY cdc_metadata.timeuuid_{name}(id) DESC LIMIT 1"
        )
        assert f"by_{name}" in str(pipeline.query(f"EXPLAIN {newest}"))

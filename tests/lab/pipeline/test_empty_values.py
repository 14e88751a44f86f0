"""Values that an event's wire values cannot spell, restored and held to the source's own bytes."""

import pytest
from tests.support.archive import back_up_under_the_archive

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.config.settings import load

pytestmark = pytest.mark.lane("backups")

TYPES = {"gauge": "(level int, at timestamp)"}
TABLES = {
    "emptied": "(id int, c int, n int, at timestamp, d double, s bigint STATIC,"
    " pair frozen<tuple<int, uuid>>, fixed frozen<map<uuid, int>>, whole frozen<gauge>,"
    " fields gauge, numbers list<int>, members set<int>, named map<uuid, frozen<list<int>>>,"
    " PRIMARY KEY (id, c))"
}
INT, UUID, TIME = "blobAsInt(0x)", "blobAsUuid(0x)", "blobAsTimestamp(0x)"
ASSIGNMENTS = [
    f"n = {INT}",
    f"at = {TIME}",
    "d = blobAsDouble(0xfff8000000000123)",
    "s = blobAsBigint(0x), n = 1",
    f"pair = ({INT}, null)",
    f"fixed = {{{UUID}: {INT}}}",
    f"whole = {{level: {INT}, at: null}}",
    f"fields.at = {TIME}",
    f"numbers = numbers + [1, {INT}, 2]",
    f"members = members + {{{INT}, 0}}",
    f"named = named + {{{UUID}: [{INT}]}}",
]


def test_empty_values_come_back_from_the_events(lab, keyspace, source):
    source.execute("INSERT INTO emptied (id, c, n) VALUES (0, 0, 5)")
    back_up_under_the_archive(lab, keyspace.qualified("emptied"))
    for key, assignment in enumerate(ASSIGNMENTS):
        source.execute(f"UPDATE emptied SET {assignment} WHERE id = {key} AND c = 0")
    beside = keyspace.qualified("emptied_again")
    try:
        status, result = keyspace.run("restore", "emptied", "--until=latest", f"--into={beside}")
        assert status == 0, result
        with Cql(load(lab.config).scylla) as cql:  # the driver shows no bytes as null
            written, restored = (
                [
                    row
                    for page in RawSession(cql).prepare(f"SELECT * FROM {table}", 100).pages(())
                    for row in page
                ]
                for table in (keyspace.qualified("emptied"), beside)
            )
    finally:
        source.execute(f"DROP TABLE IF EXISTS {beside}")
    assert len(written) == len(ASSIGNMENTS)
    assert restored == written

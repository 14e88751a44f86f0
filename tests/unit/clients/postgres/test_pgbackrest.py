import json

import pytest

from messina.clients.postgres.pgbackrest import Backup, Listing
from messina.core.errors import DataError, UnavailableError

OK = {"code": 0, "message": "ok"}
AWAY = {"code": 99, "message": "[HostConnectError] unable to connect\n[RETRY] again"}


def backup(label, *, error=False, segment="0000000A000000010000002B"):
    """As pgBackRest 2.45 prints it, less what is not read."""
    return {
        "archive": {"start": segment},
        "database": {"id": 2, "repo-key": 1},
        "error": error,
        "info": {"size": 7},
        "label": label,
        "lsn": {"start": "1/2B000028", "stop": "1/2B000100"},
        "timestamp": {"stop": 100},
    }


def listing(*backups, statuses=(OK,)):
    stanza = {
        "backup": backups,
        "db": [{"id": n, "repo-key": 1, "version": str(14 + n)} for n in (1, 2)],
        "repo": [{"status": status} for status in statuses],
        "status": {"lock": {"backup": {"held": False}}, "message": "ok"},
    }
    return Listing.parse(json.dumps([stanza]))


def test_a_backup_is_read_with_its_place_in_the_wal():
    expected = Backup("a", 7, 101, 1, "16-2", 10, 0x12B000028, 0x12B000100, 16 * 2**20, False)
    assert listing(backup("a")).backups == [expected]


def test_a_cluster_with_larger_segments_is_recognised():
    (found,) = listing(backup("a", segment="00000001000000010000000A")).backups
    assert found.segment_size == 64 * 2**20


def test_an_outage_of_the_store_is_not_taken_for_a_lack_of_backups():
    with pytest.raises(UnavailableError, match=r"cannot read its repository: .*unable to connect"):
        listing(statuses=[AWAY])


def test_a_second_repository_serves_while_one_is_away():
    assert [found.label for found in listing(backup("a"), statuses=[OK, AWAY]).backups] == ["a"]


def test_only_the_newest_backups_damage_fails_the_job():
    listing(backup("bad", error=True), backup("a")).require_newest_sound()
    with pytest.raises(DataError, match="the backup bad copied"):
        listing(backup("a"), backup("bad", error=True)).require_newest_sound()

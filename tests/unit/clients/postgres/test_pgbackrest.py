from datetime import datetime, timezone

import pytest

from messina.clients.postgres.pgbackrest import Backup, Listing
from messina.core.errors import DataError, MessinaError


def listing(*labels):
    """They end ten seconds apart. `bad` ones are damaged, and `old` ones a former server's."""
    backups = [
        Backup(label, 1, 10 * n, 1 if "old" in label else 2, "bad" in label)
        for n, label in enumerate(labels, 1)
    ]
    return Listing(backups, "ok")


def at(seconds):
    return seconds and datetime.fromtimestamp(seconds, timezone.utc)


@pytest.mark.parametrize(
    ("labels", "until", "chosen", "remark"),
    [
        (["bad", "a", "b"], None, "b", None),
        (["a", "b", "bad"], 25, "b", None),
        (["a", "b", "bad1", "bad2"], None, "b", "The backups after b have damaged pages."),
        (["a", "bad", "b"], 25, "a", "The backups after a have damaged pages."),
        (["old", "bad1", "bad2"], None, "bad2", "Every backup has damaged pages."),
    ],
)
def test_a_restore_starts_from_the_newest_sound_backup(labels, until, chosen, remark):
    backup, remarks = listing(*labels).choose(at(until))
    assert backup.label == chosen
    assert [said[: len(remark)] for said in remarks] == ([remark] if remark else [])


def test_a_time_before_every_backup_is_refused():
    with pytest.raises(MessinaError, match="no backup before that time"):
        listing("a").choose(at(10))


def test_only_the_newest_backups_damage_fails_the_job():
    listing("bad", "a").require_newest_sound()
    with pytest.raises(DataError, match="the backup bad copied"):
        listing("a", "bad").require_newest_sound()

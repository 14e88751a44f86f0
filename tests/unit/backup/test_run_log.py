import pytest
from tests.support.repositories import open_repository

from messina.backup.cluster import following, run_log
from messina.backup.cluster.lock import Lock, read_lock
from messina.backup.cluster.run_record import RUN_KEY
from messina.backup.repository.documents import now
from messina.core.errors import MessinaError


def test_runs_that_end_fail_or_die_are_all_on_record(tmp_path, monkeypatch):
    monkeypatch.setenv("MESSINA_OPERATOR", "on-call")
    repository = open_repository(tmp_path)
    with (lock := Lock.take(repository, "backup")).held():
        lock.note(summary=("It went well.",))
    with pytest.raises(MessinaError), Lock.take(repository, "prune").held():
        raise MessinaError("No room")
    dead = Lock.take(repository, "drill").record
    repository.write(RUN_KEY, dead.model_copy(update={"deadline": now()}))
    Lock.take(repository, "restore")

    runs = run_log.export(repository, read_lock(repository).record)
    assert {run["what"]: (run["who"], run["result"], run["detail"]) for run in runs} == {
        "backup": ("on-call", "done", "It went well."),
        "prune": ("on-call", "failed", "No room."),
        "drill": ("on-call", "died", ""),
        "restore": ("on-call", "running", ""),
    }
    with pytest.raises(MessinaError, match="stopped without recording a result"):
        following.require_success(following.follow(repository, dead, print))
    assert following.join(repository, "another restore", print) is None

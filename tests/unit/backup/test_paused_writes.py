import os
import signal
import subprocess
import sys
import time

import pytest

from messina.backup.cluster.lock import Lock, read_lock
from messina.backup.create import pausing
from messina.backup.create.consistency import bounded
from messina.core.errors import MessinaError
from messina.core.waiting import attempts


@pytest.fixture
def story(tmp_path):
    (path := tmp_path / "story").touch()
    return path


def paused(story, pause="true", resume="true", **more):
    commands = {
        "pause_command": f"echo pause >>{story}; {pause}",
        "resume_command": f"echo resume >>{story}; {resume}",
    }
    return {"consistency": "paused", **commands, **more}


def snapshot_in(cluster, snapshot):
    lock = Lock.take(cluster.repository, "backup")
    with lock.held():
        return bounded(cluster.settings.backup, lock, None, snapshot)


def test_the_snapshot_falls_between_pause_and_resume(new_cluster, story):
    cluster = new_cluster(paused(story))
    instant, seen = snapshot_in(cluster, story.read_text)
    assert (seen, story.read_text()) == ("pause\n", "pause\nresume\n")
    assert (instant.consistency, instant.shortfall) == ("paused", None)
    assert not read_lock(cluster.repository).record.writes_paused


@pytest.mark.parametrize(
    ("pause", "why"), [("echo no >&2; false", "exited with 1: no"), ("sleep 60", "did not end")]
)
def test_a_pause_that_fails_is_resumed_and_not_claimed(new_cluster, story, pause, why):
    instant, _ = snapshot_in(new_cluster(paused(story, pause, pause_limit=1)), lambda: None)
    assert (instant.consistency, story.read_text()) == ("eventual", "pause\nresume\n")
    assert why in instant.shortfall


def test_the_deadline_resumes_writes_under_a_stuck_snapshot(new_cluster, story):
    def stuck():
        return any("resume" in story.read_text() for _ in attempts(30, 0.05))

    instant, was_resumed = snapshot_in(new_cluster(paused(story, pause_limit=1)), stuck)
    assert (was_resumed, instant.consistency) == (True, "eventual")
    assert "pause_limit" in instant.shortfall


def test_a_failed_snapshot_resumes_writes(new_cluster, story):
    with pytest.raises(ZeroDivisionError):
        snapshot_in(new_cluster(paused(story)), lambda: 1 / 0)
    assert story.read_text() == "pause\nresume\n"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_writes_are_resumed_when_the_backup_is_killed_or_frozen(tmp_path, story, how):
    script = f"""
import os, pathlib
from tests.support.small_cluster import SmallCluster
from tests.unit.backup.test_paused_writes import snapshot_in
cluster = SmallCluster(pathlib.Path({str(tmp_path)!r}), {paused(story, pause_limit=2)!r})
snapshot_in(cluster, lambda: os.killpg(0, {how:d}))"""
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True) as backup:
        try:
            assert any(story.read_text() == "pause\nresume\n" for _ in attempts(60, 0.05))
        finally:
            os.kill(backup.pid, signal.SIGKILL)


def test_a_resume_that_fails_is_shouted_and_left_to_the_agents(new_cluster, story, tmp_path):
    cluster = new_cluster(paused(story, resume=f"test -e {tmp_path}/mended"))
    with pytest.raises(MessinaError, match="WRITES MAY STILL BE PAUSED"):
        snapshot_in(cluster, time.time)
    (tmp_path / "mended").touch()
    story.write_text("")
    for _ in range(2):
        pausing.resume_paused(cluster.worker("a"), read_lock(cluster.repository))
    assert story.read_text() == "resume\n"
    assert not read_lock(cluster.repository).record.writes_paused

import os
import socket
import struct
import time
from logging import WARNING, makeLogRecord
from threading import Event

from messina.backup.create.disk import pinned_by_snapshots
from messina.cli.journal import JournalHandler
from messina.config.backup import NodeSettings
from messina.config.exporter import ExporterSettings
from messina.core import log_context
from messina.core.errors import MessinaError
from messina.health.doctor.run import _of_host
from messina.health.exporter import metrics
from messina.health.readings import host
from messina.health.readings.poller import Poller
from messina.model.names import TableName


def test_a_frozen_service_is_asked_once_and_answered_for():
    thawed, calls = Event(), []
    source = Poller("It", lambda: calls.append(1) or thawed.wait(30))
    for _ in range(3):
        source.ask()
        assert "It did not answer in time" in str(source.answer(time.monotonic() + 0.05))
    thawed.set()
    assert (source.answer(time.monotonic() + 30), calls) == (True, [1])


def test_a_failure_replaces_the_answer_but_not_the_last_good_one():
    answers = [MessinaError("Gone"), 7]

    def read():
        if isinstance(answer := answers.pop(), Exception):
            raise answer
        return answer

    source, seen = Poller("It", read), []
    for _ in range(2):
        source.ask()
        seen.append(str(source.answer(time.monotonic() + 30)))
    assert (seen, source.last_good[1]) == (["7", "Gone."], 7)


def test_snapshots_pin_only_what_the_table_no_longer_has(tmp_path):
    table = tmp_path / "ks/t-1"
    for tag in ("old", "new"):
        (table / "snapshots" / tag).mkdir(parents=True)
    for name, size in (("live", 1000), ("compacted", 30)):
        (table / name).write_bytes(b"x" * size)
        for tag in ("old", "new"):
            os.link(table / name, table / "snapshots" / tag / name)
    (table / "compacted").unlink()
    assert pinned_by_snapshots(NodeSettings(data_directory=tmp_path)) == 30


def test_a_line_break_in_a_message_makes_no_field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    message = "a\nPRIORITY=0\n"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as journal:
        journal.bind("journal")
        with log_context.about(TableName("ks", "t"), 7):
            record = makeLogRecord({"msg": message, "levelno": WARNING})
            JournalHandler("messina-test", "journal").emit(record)
        entry, fields = journal.recv(4096), {}
    while entry:
        name, _, entry = entry.partition(b"\n")
        (size,) = struct.unpack_from("<Q", entry)
        fields[name.decode()], entry = entry[8 : 8 + size].decode(), entry[9 + size :]
    assert fields == {
        "MESSAGE": message,
        "PRIORITY": "4",
        "SYSLOG_IDENTIFIER": "messina-test",
        "MESSINA_TABLE": "ks.t",
        "MESSINA_BATCH_ID": "7",
    }


def test_a_weekly_job_is_as_old_as_its_last_success_or_else_its_schedule(tmp_path):
    succeeded, schedule = tmp_path / "succeeded", tmp_path / "timer"
    settings = ExporterSettings(
        port=1, identity=tmp_path, password="p", successes={"job": (succeeded, schedule)}
    )

    def ages_in_days():
        metrics.add_host(page := metrics.MetricsPage(), host.read(settings))
        found = (family for family in page.collect() if "success_age" in family.name)
        return [round(sample.value / 86400) for family in found for sample in family.samples]

    assert ages_in_days() == []
    for path, days in ((schedule, 3), (succeeded, 12)):
        path.touch()
        os.utime(path, (0, time.time() - days * 86400))
        assert ages_in_days() == [days]
        (weekly,) = (c for c in _of_host("h", host.read(settings)) if c.name == "weekly jobs")
        assert weekly.problem == (None if days == 3 else "No success of job for 12 days")

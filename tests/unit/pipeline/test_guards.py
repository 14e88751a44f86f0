"""Each limit is set just above what this process uses, and then really exceeded."""

import logging
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from messina.config.live import LiveSettings
from messina.config.settings import Settings
from messina.core.waiting import attempts
from messina.pipeline import service


def run(serve, tmp_path, **limits):
    """PostgreSQL is at a socket directory where nothing listens."""
    settings = {"postgres": {"dsn": f"host={tmp_path}"}, "limits": limits}
    service.run(serve, LiveSettings(Settings.model_validate(settings)), threading.Event())


def open_files():
    return len(list(Path("/proc/self/fd").iterdir()))


def resident_bytes():
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024


@pytest.mark.parametrize("setting", ["memory", "open_files", "threads"])
def test_a_limit_warns_and_then_stops_the_service(setting, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(service, "_CHECK_SECONDS", 0.01)
    step = 2**20 if setting == "memory" else 1
    used = {"memory": resident_bytes, "open_files": open_files, "threads": threading.active_count}
    limit, ended = used[setting]() * 5 // 4 + 40 * step, []

    def serve(_, stop):
        with ExitStack() as held:

            def use(amount):
                while used[setting]() < amount and not stop.is_set():
                    if setting == "memory":
                        held.callback(len, b"x" * step)
                    elif setting == "open_files":
                        held.enter_context(Path(__file__).open())
                    else:
                        threading.Thread(target=stop.wait).start()

            use(limit * 0.9)
            assert any(caplog.records for _ in attempts(10, 0.01))
            assert not stop.wait(0.1)
            use(limit + 2 * step)
            ended.append(stop.wait(10))

    with pytest.raises(service.LimitError, match=f"limits.{setting} is {limit:,}"):
        run(serve, tmp_path, **{setting: limit})
    assert ended == [True]
    assert [record.levelname for record in caplog.records] == ["WARNING", "ERROR"]


def test_logging_goes_on_and_the_service_ends_while_postgresql_is_away(tmp_path, caplog):
    def serve(*_):
        logging.getLogger("messina.test").error("first")
        time.sleep(1.2)  # past a failed write
        logging.getLogger("messina.test").error("second")

    run(serve, tmp_path)
    assert caplog.messages == ["first", "second"]

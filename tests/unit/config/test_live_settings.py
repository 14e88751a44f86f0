import json
import logging
import threading
from collections import Counter

import pytest

from messina.config.live import LiveSettings
from messina.core.service import Job, take_turns
from messina.core.waiting import attempts


@pytest.fixture
def write(tmp_path):
    def write(*tables, **others):
        entries = [{"name": table} if isinstance(table, str) else table for table in tables]
        (new := tmp_path / "new").write_text(json.dumps({"tables": entries, **others}))
        return new.replace(tmp_path / "messina.yml")

    return write


def names(live):
    return [str(table.name) for table in live.current.tables]


def test_only_the_tables_follow_the_file(write):
    live = LiveSettings.load(write("ks.a", cluster_name="one"))
    write("ks.a", "ks.b", cluster_name="another")
    assert (names(live), live.current.cluster_name) == (["ks.a", "ks.b"], "one")


@pytest.mark.parametrize("damage", [None, "", "tables: [{name: no_keyspace}]", "{"])
def test_a_bad_file_stops_no_table_and_is_named_once(write, caplog, damage):
    live = LiveSettings.load(path := write("ks.a"))
    path.unlink() if damage is None else path.write_text(damage)
    with caplog.at_level(logging.ERROR):
        assert [names(live), names(live)] == [["ks.a"], ["ks.a"]]
    assert [str(path) in message for message in caplog.messages] == [True]
    write("ks.b")
    assert names(live) == ["ks.b"]


def test_a_table_keeps_its_work_until_its_own_entry_changes(write):
    live = LiveSettings.load(write("ks.same", "ks.changed", "ks.gone"))
    work = live.for_each_table(lambda table: {table.name.table: object()})
    stops = [live.stop_of(table, threading.Event()) for table in live.current.tables]
    before = work()
    write("ks.new", "ks.same", {"name": "ks.changed", "slices": 2})
    kept = {name: made is before.get(name) for name, made in work().items()}
    assert kept == {"new": False, "same": True, "changed": False}
    assert [stop.wait(0) for stop in stops] == [False, True, True]


@pytest.mark.parametrize("threads", [None, lambda: 4])
def test_a_running_loop_takes_up_the_list(write, threads):
    live, stop, taken = LiveSettings.load(write()), threading.Event(), Counter()

    def jobs_of(table):
        def turn():
            taken[table.name.table] += 1
            return 600 if table.name.table == "seldom" else 0.01

        return {Job("a job", table.name): turn}

    def await_turns(table, count):
        assert any(taken[table] >= count for _ in attempts(10, 0.01))

    loop = threading.Thread(target=take_turns, args=(live.for_each_table(jobs_of), stop, threads))
    loop.start()
    try:
        write("ks.seldom")
        await_turns("seldom", 1)
        write("ks.seldom", "ks.first")
        await_turns("first", 3)
        write("ks.seldom", "ks.second")
        await_turns("second", 3)
        when_it_left = taken["first"]
        await_turns("second", 20)
    finally:
        stop.set()
        loop.join(10)
    assert (taken["seldom"], taken["first"], loop.is_alive()) == (1, when_it_left, False)

from messina.core import waiting


def test_a_throttle_spaces_work_and_saves_nothing_up(monkeypatch):
    times = iter([100, 100, 100.5, 200, 200])
    monkeypatch.setattr(waiting.time, "monotonic", lambda: next(times))
    throttle = waiting.Throttle(per_second=10)
    delays = [throttle.book(units) for units in (20, 5, 5, 10, 1)]
    monkeypatch.undo()
    assert delays == [0, 2, 2, 0, 1]

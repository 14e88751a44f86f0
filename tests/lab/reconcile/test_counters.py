"""Counter tables, which only `capture: compare` can copy."""

import pytest
from tests.lab.reconcile.test_loads import history_of, loads  # noqa: F401
from tests.support.comparing import counts

from messina.core.errors import MessinaError

LARGEST = 2**63 - 1


def test_counters_are_loaded_reconciled_and_repaired(tables, loads):  # noqa: F811
    name = tables.new_source(
        "(page text, day int, total counter STATIC, views counter, likes counter,"
        " PRIMARY KEY (page, day))"
    )

    def add(column, amount, day):
        where = "page = 'a'" + ("" if day is None else f" AND day = {day}")
        tables.cql.execute(f"UPDATE {name} SET {column} = {column} + {amount} WHERE {where}")

    def replica():
        return tables.sql(f"SELECT day, views, likes FROM {name} ORDER BY day")

    for increment in [("views", 5, 1), ("views", LARGEST, 2), ("likes", -3, 3), ("total", 9, None)]:
        add(*increment)
    loads.declare({"name": name})
    with pytest.raises(MessinaError, match="`capture: compare`"):
        loads.declare({"name": name, "capture": "log"})
    loads.declare({"name": name})
    with loads.services():
        assert loads.load(name) == (0, None)
        assert replica() == [(1, 5, None), (2, LARGEST, None), (3, None, -3)]
        assert tables.sql(f"SELECT page, total FROM {name}_static") == [("a", 9)]

        add("views", -5, 1)
        tables.cql.execute(f"DELETE FROM {name} WHERE page = 'a' AND day = 3")
        assert loads.load(name) == (0, None)
        assert replica() == [(1, 0, None), (2, LARGEST, None)]
        versions = f"SELECT views FROM {history_of(name)} WHERE day = 1 ORDER BY _valid_from"
        assert tables.sql(versions) == [(5,), (0,)]
        changes = loads.run("changes", name, "--where", "views=0")[1]["changes"]
        assert [change["key"]["day"] for change in changes] == ["1"]

        tables.sql(f"UPDATE {name} SET views = 1 WHERE day = 2")
        loads.run("reconcile", name, "--repair")
        status, report = loads.run("reconcile", name)
        assert (status, counts(report)[1:]) == (0, [0, 0, 0])
        assert replica() == [(1, 0, None), (2, LARGEST, None)]

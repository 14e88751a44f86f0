"""Undoing 100 rows of a million, beside 100 of ten thousand."""

from statistics import median

from benchmarks import source_ledger
from benchmarks.labs import Labs
from benchmarks.replicated_table import Flow, new_table, replicated
from benchmarks.result import Result, at_most, timed
from messina.clients.scylla.cql import Cql
from messina.config.settings import load, need
from messina.core.errors import DataError
from messina.model import clock
from messina.model.names import TableName
from messina.recovery.undo.request import UndoRequest
from messina.recovery.undo.run import undo

_SIZES, _UNDONE, _ROUNDS = (10**4, 10**6), 100, 3


def run(labs: Labs) -> list[Result]:
    lab = labs.whole()
    tables = new_table(lab, source_ledger.COLUMNS, len(_SIZES))
    with Cql(need(load(lab.config).scylla, "scylla")) as cql:
        for name, rows in zip(tables, _SIZES, strict=True):
            source_ledger.fill_source(cql, name, source_ledger.users_for(rows))
    with replicated(lab, tables) as flow:
        rounds = [[_seconds(flow, name, seq) for name in tables] for seq in range(_ROUNDS)]
    small, large = map(median, zip(*rounds, strict=True))
    return [at_most("undo_growth", 2, large / small, seconds=large, peer_seconds=small)]


def _seconds(flow: Flow, name: TableName, seq: int) -> float:
    """The writes are picked by their value, so no key tells where they are."""
    rows = f"WHERE user_id IN ({', '.join(map(str, range(_UNDONE)))}) AND seq = {seq}"
    select = f"SELECT {source_ledger.SELECTED} FROM {name} {rows}"
    right, since = flow.cql.execute(select), clock.as_datetime(clock.now())
    flow.cql.execute(f"UPDATE {name} SET avail = -1, asset = 'wrong' {rows}")
    request = UndoRequest(name, since, where=("asset=wrong",), confirm=flow.settings.cluster_name)
    seconds = timed(lambda: undo(flow.settings, request))
    if len(right) != _UNDONE or flow.cql.execute(select) != right:
        raise DataError("The undo did not bring the rows back")
    return seconds

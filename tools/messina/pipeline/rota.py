"""A few threads that take turns at many tables, so that a failing table holds up no other."""

import time
from collections.abc import Callable, Iterable
from threading import Event as Flag
from threading import Thread

from messina.config.services import PostgresSettings
from messina.core import log_context
from messina.model.names import TableName
from messina.pipeline.supervision import Supervisor

_STOP_SECONDS = 20
_IDLE_TURNS_A_SECOND, _LONGEST_IDLE_SECONDS = 25, 4


def idle_pause(shortest: float, tables: int) -> float:
    """Longer among many tables, where looking for work would otherwise take a core."""
    return max(shortest, min(tables / _IDLE_TURNS_A_SECOND, _LONGEST_IDLE_SECONDS))


def take_turns(
    job: str,
    postgres: PostgresSettings,
    tables: Iterable[TableName],
    turn: Callable[[TableName], bool],
    idle_seconds: float,
    stop: Flag,
) -> None:
    """Call `turn` for each table, round and round. It returns whether more work is waiting."""
    supervisors = {table: Supervisor(job, postgres, table) for table in tables}
    due = dict.fromkeys(supervisors, 0.0)
    idle_seconds = idle_pause(idle_seconds, len(due))
    while due and not stop.is_set():
        table = min(due, key=due.__getitem__)
        if stop.wait(due[table] - time.monotonic()):
            return
        try:
            with log_context.about(table):
                pause = 0 if turn(table) else idle_seconds
            supervisors[table].progressed()
        except Exception as error:
            pause = supervisors[table].failed(error)
        due[table] = time.monotonic() + pause


def run_together(jobs: Iterable[Callable[[], None]], stop: Flag) -> None:
    """Run each job in a thread until `stop` is set. Work that is cut short rolls back."""
    threads = [Thread(target=job, daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    stop.wait()
    deadline = time.monotonic() + _STOP_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))

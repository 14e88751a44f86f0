"""A progress bar for each backfill that a command is waiting for."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from messina.model.names import TableName
from messina.operations.replica import Watcher
from messina.stage.progress import Progress


@contextmanager
def watching() -> Iterator[Watcher]:
    console = Console(stderr=True)
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[rows]:,} rows"),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    tasks: dict[TableName, bars.TaskID] = {}

    def watch(name: TableName, progress: Progress) -> None:
        if progress.backfilling and name not in tasks:
            tasks[name] = display.add_task(str(name), total=1, rows=0)
        if name in tasks:
            display.update(
                tasks[name], completed=progress.backfill_done, rows=progress.backfill_rows
            )

    with display:
        yield watch

"""Progress bars, shown only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console

if TYPE_CHECKING:
    from messina.model.names import TableName
    from messina.pipeline.commands import Watcher
    from messina.pipeline.state.progress import Progress


@contextmanager
def watching() -> Iterator["Watcher"]:
    """A bar for each backfill that a command is waiting for."""
    display = _display()
    tasks: dict[TableName, bars.TaskID] = {}

    def watch(name: "TableName", progress: "Progress") -> None:
        if progress.backfilling and name not in tasks:
            tasks[name] = display.add_task(str(name), total=1, rows=0)
        if name in tasks:
            display.update(
                tasks[name], completed=progress.backfill_done, rows=progress.backfill_rows
            )

    with display:
        yield watch


@contextmanager
def following_steps() -> Iterator[Callable[[str, float, int], None]]:
    """One bar, for the step under way. Its thread starts late, as the work may first fork."""
    display = _display()

    def watch(step: str, done: float, rows: int) -> None:
        if not display.tasks or display.tasks[0].description != step:
            display.start()
            for task in display.task_ids:
                display.remove_task(task)
            display.add_task(step, total=1, rows=rows)
        display.update(display.task_ids[0], completed=done, rows=rows)

    try:
        yield watch
    finally:
        if display.live.is_started:
            display.stop()


def _display() -> bars.Progress:
    console = Console(stderr=True)
    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[rows]:,} rows"),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )

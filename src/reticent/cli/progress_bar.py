"""Progress on stderr: bars in a terminal, and a line per outermost stage in a log."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TYPE_CHECKING

from reticent.cli.output import note, printable
from reticent.progress import Advance, shown_by

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_on_stderr() -> AbstractContextManager[None]:
    return shown_by(_Bars().stage if sys.stderr.isatty() else _Lines().stage)


class _Lines:
    def __init__(self) -> None:
        self._depth = 0

    @contextmanager
    def stage(self, description: str, steps: int | None) -> Iterator[Advance]:
        if self._depth == 0:
            note(f"{description}...")
        self._depth += 1
        try:
            yield lambda: None
        finally:
            self._depth -= 1


class _Bars:
    def __init__(self) -> None:
        self._live: Progress | None = None

    @contextmanager
    def stage(self, description: str, steps: int | None) -> Iterator[Advance]:
        with ExitStack() as stack:
            bars = self._live or stack.enter_context(self._open())
            task = bars.add_task(printable(description), total=steps)
            stack.callback(bars.remove_task, task)
            yield lambda: bars.advance(task)

    @contextmanager
    def _open(self) -> Iterator["Progress"]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bars:
            self._live = bars
            try:
                yield bars
            finally:
                self._live = None

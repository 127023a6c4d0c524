"""Long jobs say how far they are. Nobody listens unless the command line does."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[], None]
Display: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def stage(description: str, steps: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a stage of work. Call what it yields after each step. Stages may nest."""
    display = _display.get()
    return display(description, steps) if display else nullcontext(lambda: None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)

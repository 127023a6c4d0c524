"""Long jobs say how far they are. Nobody listens unless the command line does."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Advance: TypeAlias = Callable[[], None]
Display: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def stage(description: str, steps: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a stage of work. Call what it yields after each step. Stages may nest."""
    display = _display.get()
    return display(description, steps) if display else nullcontext(lambda: None)


def with_progress(description: str, steps: Collection[T]) -> Iterator[T]:
    """Loop over `steps` as one stage."""
    with stage(description, len(steps)) as advance:
        for step in steps:
            yield step
            advance()


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)

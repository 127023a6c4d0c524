"""The program. However it ends, it cleans up and prints no traceback that a user has caused."""

import os
import pkgutil
import signal
import sys
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from threading import Timer
from typing import NoReturn

import typer

from reticent.cli import commands
from reticent.cli.output import fit_streams, note
from reticent.cli.progress_bar import progress_on_stderr
from reticent.errors import LimitError, ReticentError


def build_app(command: str | None = None) -> typer.Typer:
    """With only this command, if it is one: the flags of the others take time to build."""
    app = typer.Typer(
        help="Learn a new user's taste in a few questions, and limit what ratings give away.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [command] if command in names else names:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    words = sys.argv[1:] if arguments is None else arguments
    fit_streams()
    with errors_as_statuses(), stopped_by_signals(), progress_on_stderr():
        build_app(words[0] if words else None)(arguments, prog_name="reticent")


@contextmanager
def errors_as_statuses() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            _flush_results()
    except ReticentError as error:
        _fail(str(error), 1 if isinstance(error, LimitError) else 2)
    except MemoryError:
        _fail("There is not enough memory. Try a sample of the users, or a larger machine.")
    except BrokenPipeError:  # the reader has all it wants, as `head` does
        sys.exit(128 + 13)
    except OSError as error:
        _fail(f"{error.strerror or error}{f' ({error.filename})' if error.filename else ''}.")


@contextmanager
def stopped_by_signals() -> Iterator[None]:
    """Unwind on Ctrl-C or SIGTERM, which removes drafts and scratch copies of the ratings.

    Libraries report an interrupt as an ImportError, a SystemError or worse, so once a signal has
    come, any failure is put down to it.
    """
    received: list[int] = []

    def unwind(number: int, _frame: object) -> NoReturn:
        received.append(number)
        sys.unraisablehook = _interrupt_again
        raise KeyboardInterrupt

    with ExitStack() as restore:
        restore.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as in a background job
                restore.callback(signal.signal, number, signal.signal(number, unwind))
        try:
            yield
        except BaseException as error:
            finished = isinstance(error, SystemExit) and not error.code
            if finished or not received:
                raise
            sys.exit(128 + received[0])


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """An interrupt is lost if it lands in a destructor, or in a callback of numba's compiler."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        Timer(0.05, interrupt_main).start()


def _flush_results() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again
        raise


def _fail(message: str, status: int = 2) -> NoReturn:
    with suppress(OSError):  # stderr may be on the full disk too
        note(f"Error: {message}")
    sys.exit(status)

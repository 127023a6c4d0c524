"""The program and its commands."""

import pkgutil
from importlib import import_module

import typer

from reticent.cli import commands
from reticent.cli.exit_status import errors_as_statuses, stopped_by_signals
from reticent.cli.output import fit_streams
from reticent.cli.progress_bar import progress_on_stderr


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Learn a new user's taste in a few questions, and limit what ratings give away.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    fit_streams()
    with errors_as_statuses(), stopped_by_signals(), progress_on_stderr():
        build_app()(arguments, prog_name="reticent")

"""The `drawpoint` command.

Each module here is one command, named after it, and exposes a `typer.Typer` as `app`. Only the
module of the command that was asked for is imported, which keeps start-up short.
"""

import importlib
import pkgutil
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from edge.errors import DrawpointError


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("drawpoint-edge"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure rock fragmentation in pictures of draw points."""


def main() -> None:
    commands = [m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_")]
    app = typer.Typer(
        callback=_options,
        add_completion=False,
        no_args_is_help=True,
        # Rich tracebacks can print local variables, and those can hold passwords.
        pretty_exceptions_enable=False,
    )
    for name in [name for name in commands if sys.argv[1:2] == [name]] or commands:
        group: typer.Typer = importlib.import_module(f"{__name__}.{name}").app
        single = [command.name for command in group.registered_commands] == [name]
        app.add_typer(group, name=None if single else name)
    try:
        app(prog_name="drawpoint")
    except (DrawpointError, OSError) as error:
        print(f"drawpoint: {error}", file=sys.stderr)
        sys.exit(2)

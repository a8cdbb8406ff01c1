"""`drawpoint watch`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("watch")
def watch(
    config: Annotated[Path, typer.Option(help="A config that names the site and the broker.")],
    search: Annotated[str, typer.Argument(help="Only draw points or nodes with this text.")] = "",
    once: Annotated[bool, typer.Option("--once", help="Print every draw point, and end.")] = False,
) -> None:
    """Show every draw point of the site in the terminal, alarms first. Ctrl-C stops."""
    import asyncio
    import contextlib
    import logging

    from edge.config.loading import load_config
    from edge.console.terminal import watch

    # The screen itself says when the broker is away.
    logging.getLogger("edge").addHandler(logging.NullHandler())
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(watch(load_config(config), search, once=once))

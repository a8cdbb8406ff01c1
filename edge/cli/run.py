"""`drawpoint run`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("run")
def run(config: Annotated[Path, typer.Option(help="The node's config file.")]) -> None:
    """Measure the cameras and publish on MQTT, until stopped."""
    import asyncio

    from edge.config.loading import load_config
    from edge.service.node import serve
    from edge.service.systemd import start_logging

    start_logging()
    asyncio.run(serve(load_config(config)))

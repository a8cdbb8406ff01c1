"""`drawpoint run`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("run")
def run(config: Annotated[Path, typer.Option(help="The node's config file.")]) -> None:
    """Measure the cameras and publish on MQTT, until stopped. SIGHUP reloads the config."""
    import asyncio
    import signal

    # A reload during start-up must not end the process.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from edge.mqtt.threads import exit_under_calls
    from edge.service.node import serve
    from edge.service.systemd import start_logging

    start_logging()
    asyncio.run(serve(config))
    exit_under_calls()

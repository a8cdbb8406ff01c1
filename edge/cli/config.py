"""`drawpoint config`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Work with config files.", no_args_is_help=True)


@app.command("check")
def check(file: Annotated[Path, typer.Argument(help="The config file.")]) -> None:
    """Check a config file. Exits with 0, or with 2 and the file, line and cause of each error."""
    from edge.config.loading import load_config

    config = load_config(file)
    mqtt = config.mqtt
    print(f"{file} is valid: node {config.site}/{config.node}, version {config.version}")
    print(f"  broker {mqtt.host}:{mqtt.tcp_port}, {'with' if mqtt.uses_tls else 'without'} TLS")
    for name, camera in config.cameras.items():
        pace = "each new file" if camera.kind == "folder" else f"every {camera.interval_s:g} s"
        scale = "" if camera.scale else "; no scale, so no sizes in millimetres"
        print(f"  camera {name}: {camera.label}, {pace}{scale}")
    if not config.cameras:
        print("  no cameras")

"""`drawpoint init`."""

from pathlib import Path
from typing import Annotated

import typer

from edge.errors import ConfigError

app = typer.Typer()


@app.command("init")
def init(
    file: Annotated[Path, typer.Argument(help="The config to write.")] = Path("drawpoint.yaml"),
    site: Annotated[str, typer.Option(help="The mine's name in topics.")] = "north",
    node: Annotated[str, typer.Option(help="This box's name in topics.")] = "edge-01",
    broker: Annotated[str, typer.Option(help="The broker's name or address.")] = "127.0.0.1",
    camera: Annotated[str, typer.Option(help="The first camera's id.")] = "dp-001",
    source: Annotated[str, typer.Option(help="Its folder or address.")] = "sim://example",
    mm_per_px: Annotated[float | None, typer.Option(help="Its scale.")] = None,
    state_dir: Annotated[
        str, typer.Option(help="For the installed service: /var/lib/drawpoint.")
    ] = "",
    key: Annotated[
        Path | None,
        typer.Option(help="The signing key, made if missing. Default: signing.key beside FILE."),
    ] = None,
) -> None:
    """Write a commented config and a signing key. Nothing is overwritten."""
    import os

    from edge.config import signing
    from edge.config.loading import parse_config
    from edge.config.template import write_out

    file = file / "drawpoint.yaml" if file.is_dir() or not file.suffix else file
    if file.exists():
        raise ConfigError(f"{file} exists already; name another file")
    key_file = key or file.with_name("signing.key")
    is_new = not key_file.exists()
    file.parent.mkdir(parents=True, exist_ok=True)
    private_key = signing.create_key(key_file) if is_new else signing.load_key(key_file)
    text = write_out(
        file=file.name,
        site=site,
        node=node,
        state_dir=state_dir or f"state/{node}",
        host=broker,
        public_key=signing.public_key(private_key),
        key_file=str(key.absolute()) if key else key_file.name,
        camera=camera,
        source=source if ":" in source else str(Path(source).absolute()),
        mm_per_px=mm_per_px,
    )
    parse_config(text.encode(), name=str(file), folder=file.parent)
    # The source may hold a password.
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o640), "wb") as output:
        output.write(text.encode())
    print(f"Wrote {file}, which trusts the {'new' if is_new else 'existing'} key {key_file}:")
    print(f"  {signing.public_key(private_key)}")
    print("Whoever holds that file can change the node. Keep it where you push from.")
    print(f"Next: drawpoint doctor --config {file}")

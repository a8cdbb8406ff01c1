"""`drawpoint send`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli._pushing import ConfigFile

if TYPE_CHECKING:
    from edge.messages.command import Reply

app = typer.Typer(help="Send a running node a command over MQTT.", no_args_is_help=True)

NodeId = Annotated[str | None, typer.Option(help="Another node of the same site.")]
CameraId = Annotated[str, typer.Argument(help="The camera's id.")]
Timeout = Annotated[float, typer.Option(min=0, help="Seconds to wait for the reply.")]


@app.command("measure")
def measure(
    camera: CameraId, config: ConfigFile, node: NodeId = None, timeout: Timeout = 60
) -> None:
    """Measure a fresh frame now, and print its summary."""
    reply = _ask(config, node, timeout, command="measure", camera=camera)
    if reply.summary:
        print(reply.summary.to_json())


@app.command("snapshot")
def snapshot(
    camera: CameraId,
    config: ConfigFile,
    out: Annotated[Path, typer.Option(help="The JPEG file to write.")],
    node: NodeId = None,
    timeout: Timeout = 60,
) -> None:
    """Save what a camera sees."""
    import base64

    reply = _ask(config, node, timeout, command="snapshot", camera=camera)
    if reply.snapshot:
        out.write_bytes(base64.b64decode(reply.snapshot.jpeg_base64))
        width_px, height_px = reply.snapshot.frame_px
        print(f"wrote {out}; the camera's frame is {width_px} x {height_px} px")


@app.command("replay")
def replay(
    first: Annotated[int, typer.Argument(min=1, help="The first seq.")],
    config: ConfigFile,
    last: Annotated[int | None, typer.Argument(min=1, help="Default: the newest.")] = None,
    node: NodeId = None,
    timeout: Timeout = 60,
) -> None:
    """Have a range of summaries published again."""
    reply = _ask(config, node, timeout, command="replay", from_seq=first, to_seq=last)
    oldest = f"; the oldest kept is seq {reply.oldest_seq}" if reply.oldest_seq else ""
    print(f"replaying {reply.count} summaries{oldest}")


def _ask(path: Path, node: str | None, timeout_s: float, **fields: object) -> "Reply":
    import asyncio

    from pydantic import ValidationError

    from edge.config.loading import load_config
    from edge.config.strict import check_id
    from edge.errors import DrawpointError
    from edge.messages.command import Command, first_cause
    from edge.mqtt import topics
    from edge.mqtt.asking import ask

    config = load_config(path)
    try:
        command = Command.model_validate(fields)
        prefix = topics.prefix(config.site, check_id(node or config.node))
    except ValidationError as error:
        raise DrawpointError(first_cause(error)) from None
    except ValueError as error:
        raise DrawpointError(f"--node: {error}") from None
    return asyncio.run(ask(config.mqtt, prefix, command, timeout_s))

"""`drawpoint demo`."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from edge.demo import Demo
    from edge.messages.alarm import Alarm
    from edge.messages.summary import Summary

app = typer.Typer()

_ROW = "{:>4}  {:<8}  {:<8}  {:>9}  {:>6}  {:>6}  {:>6}  {:>6}  {:>5}  {:>6}"
_HEADINGS = ("seq", "time", "camera", "fragments", "P20 mm", "P50 mm", "P80 mm", "top mm", "fines")


@app.command("demo")
def demo(
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The console's. Default: 8080 if free.")
    ] = None,
) -> None:
    """Run simulated draw points through the service and the console."""
    import asyncio
    import logging
    import tempfile
    from pathlib import Path

    from edge.cli._extras import needs_extra
    from edge.mqtt.threads import exit_under_calls

    with needs_extra("demo"):
        from edge.demo import prepare, run

    # Alarms are shown as the subscriber receives them, not a second time from the node's log.
    logging.getLogger("edge.service.alarms").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="drawpoint-demo-") as folder:
        prepared = prepare(Path(folder), port)
        asyncio.run(run(prepared, lambda: _announce(prepared), _show, seconds))
    exit_under_calls()


def _announce(demo: "Demo") -> None:
    from edge.console.server import address_of
    from edge.demo import DRIFTING, USER

    config = demo.config
    print(
        f"The console is at {address_of(config.console)}\n"
        f"To try its set-up page, sign in as {USER} with the password {demo.password}\n\n"
        f"{len(config.cameras)} simulated draw points; within two minutes, fines raise an alarm at"
        f" {DRIFTING}.\nCtrl-C stops. In another terminal, try:\n"
        f"  drawpoint watch --config {demo.config_file}\n"
        # Without -R, the demo's broker would first hand it every retained picture.
        f"  mosquitto_sub -h 127.0.0.1 -p {config.mqtt.port} -R -v"
        " -t 'drawpoint/demo/+/camera/+/summary'\n"
        "The first run compiles its kernels, so its first summary takes up to a minute.\n"
    )
    print(_ROW.format(*_HEADINGS, "took s"), flush=True)


def _show(message: "Summary | Alarm") -> None:
    from edge.messages.alarm import Alarm

    if isinstance(message, Alarm):
        print(f"ALARM {message.state}: {message.camera}: {message.message}", flush=True)
    else:
        print(_row(message), flush=True)


def _row(summary: "Summary") -> str:
    time = f"{summary.captured_at.astimezone():%H:%M:%S}" if summary.captured_at else ""
    if sizes := summary.size_mm:
        curve = [f"{mm:.0f}" for mm in (sizes.p20, sizes.p50, sizes.p80, sizes.top)]
        rest = f"{summary.fines_share:.0%}", f"{summary.elapsed_s:.2f}"
        return _ROW.format(summary.seq, time, summary.camera, summary.fragments, *curve, *rest)
    return f"{summary.seq:>4}  {time}  {summary.camera:<8}  {summary.state}: {summary.reason}"

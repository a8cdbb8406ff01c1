"""`drawpoint demo`."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from edge.messages.summary import Summary

app = typer.Typer()

_ROW = "{:>4}  {:<8}  {:<8}  {:>9}  {:>6}  {:>6}  {:>6}  {:>6}  {:>5}  {:>6}"
_HEADINGS = ("seq", "time", "camera", "fragments", "P20 mm", "P50 mm", "P80 mm", "top mm", "fines")


@app.command("demo")
def demo(
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
) -> None:
    """Run simulated draw points through the service, and show what a subscriber receives."""
    import asyncio
    import tempfile
    from pathlib import Path

    from edge.service.demo import demo_config, run_demo

    with tempfile.TemporaryDirectory(prefix="drawpoint-demo-") as folder:
        config = demo_config(Path(folder))
        print(
            f"{len(config.cameras)} simulated draw points. Ctrl-C stops. To see the raw messages:\n"
            f"  mosquitto_sub -h 127.0.0.1 -p {config.mqtt.port} -v"
            " -t 'drawpoint/demo/+/camera/+/summary'\n"
            "The first run compiles its kernels, so its first summary takes up to a minute.\n"
        )
        print(_ROW.format(*_HEADINGS, "took s"), flush=True)
        asyncio.run(run_demo(config, _show, seconds))


def _show(summary: "Summary") -> None:
    time = f"{summary.captured_at.astimezone():%H:%M:%S}" if summary.captured_at else ""
    if sizes := summary.size_mm:
        curve = [f"{mm:.0f}" for mm in (sizes.p20, sizes.p50, sizes.p80, sizes.top)]
        rest = f"{summary.fines_share:.0%}", f"{summary.elapsed_s:.2f}"
        row = _ROW.format(summary.seq, time, summary.camera, summary.fragments, *curve, *rest)
    else:
        row = f"{summary.seq:>4}  {time}  {summary.camera:<8}  {summary.state}: {summary.reason}"
    print(row, flush=True)

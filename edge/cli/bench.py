"""`drawpoint bench`."""

from pathlib import Path
from typing import Annotated

import typer

from edge.cli._extras import needs_extra
from edge.errors import DrawpointError

app = typer.Typer()

_USABLE_SHARE = 0.7  # the rest is for capture, overlays, storage and bursts


@app.command("bench")
def bench(
    picture: Annotated[
        Path | None, typer.Argument(help="One of your frames, in place of a simulated 4 MP one.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="A model file, in place of the built-in one.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Runs to take the median of.")] = 5,
) -> None:
    """Time each stage on this box, and say how many cameras it can serve."""
    from edge.bench import sample_frame, time_frame
    from edge.images import read_file
    from edge.model_file import load_model

    loaded = load_model(model)
    timing = time_frame(read_file(picture) if picture else sample_frame(), loaded, repeats)
    height, width = timing.shape_px
    print(f"{width} x {height} px, {timing.summary.fragments or 0} fragments, model {loaded.name}")
    for stage, seconds in [*timing.stages_s.items(), ("bytes to summary", timing.total_s)]:
        print(f"  {stage:28}{seconds:9.3f} s")
    print(f"  {'peak memory':28}{timing.peak_memory_mb:9.0f} MB")
    try:
        with needs_extra("train"):
            from edge.training.stock import stock_svm_s
    except DrawpointError as error:
        print(f"To time the stock SVM too, {error}")
    else:
        stock_s = stock_svm_s(height * width)
        ratio = stock_s / timing.total_s
        print(f"  {'stock SVM on every pixel':28}{stock_s:9.0f} s, {ratio:.0f} times as long")
    if timing.summary.reason:
        print(f"This frame got no size ({timing.summary.reason}). Time a frame of rock instead.")
        return
    per_minute = 60 * _USABLE_SHARE / timing.total_s
    print(
        f"This box can serve {int(per_minute)} such cameras at a frame a minute, "
        f"or {int(5 * per_minute)} at a frame every five minutes."
    )

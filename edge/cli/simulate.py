"""`drawpoint simulate`: a labelled folder of rock piles whose sieve sizes are known."""

from pathlib import Path
from typing import Annotated

import typer

from edge.errors import ConfigError

app = typer.Typer()


@app.command("simulate")
def simulate(
    out: Annotated[Path, typer.Argument(help="Gets images/, labels/ and truth/.")],
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Pile faces to write.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Of the first face; the rest count up.")] = 0,
    varied: Annotated[
        bool, typer.Option("--varied", help="Another rock, light and camera in each picture.")
    ] = False,
    width_px: Annotated[int, typer.Option(min=32, max=8192, help="Picture width.")] = 960,
    height_px: Annotated[int, typer.Option(min=32, max=8192, help="Picture height.")] = 540,
    p50_mm: Annotated[float | None, typer.Option(help="The curve's median size.")] = None,
    fines_share: Annotated[float | None, typer.Option(help="Mass under 10 mm, 0 to 0.95.")] = None,
    range_mm: Annotated[float | None, typer.Option(help="From the camera to the slope.")] = None,
    tilt_deg: Annotated[float | None, typer.Option(help="0 faces the slope; up to 45.")] = None,
    ball_mm: Annotated[float | None, typer.Option(help="Lay three scale balls this wide.")] = None,
) -> None:
    """Render rock piles with exact labels and true sieve sizes."""
    from pydantic import ValidationError
    from rich.console import Console
    from rich.progress import track

    from edge.simulation import Scene, random_scene, render
    from edge.simulation.folder import paths_for, save

    options = {
        "width_px": width_px,
        "height_px": height_px,
        "p50_mm": p50_mm,
        "fines_share": fines_share,
        "range_mm": range_mm,
        "tilt_deg": tilt_deg,
        "ball_mm": ball_mm,
    }
    given = {name: value for name, value in options.items() if value is not None}
    scenes = []
    for face in range(seed, seed + count):
        if taken := [path for path in paths_for(out, face) if path.exists()]:
            raise ConfigError(f"{taken[0]} exists: choose another folder or --seed")
        try:
            base = random_scene(face, width_px, height_px) if varied else Scene(seed=face)
            scenes.append(Scene.model_validate(base.model_dump() | given))
        except ValidationError as error:
            problem = error.errors()[0]
            option = "".join(f"--{name}: ".replace("_", "-") for name in problem["loc"])
            raise ConfigError(option + problem["msg"].removeprefix("Value error, ")) from None

    console = Console(stderr=True)
    for scene in track(scenes, "Rendering", console=console, disable=not console.is_terminal):
        save(out, scene, render(scene))
    print(f"Wrote {count} labelled {'picture' if count == 1 else 'pictures'} to {out}")

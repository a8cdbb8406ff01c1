"""Renderings as a labelled folder: images/, labels/ and truth/, one file each per pile face."""

import json
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from edge.errors import ConfigError
from edge.simulation.rendering import Rendering
from edge.simulation.scene import Scene

TRUTH_FORMAT = 1
_IGNORED_LABEL = 65535
_SIEVES_MM = (5, 10, 16, 25, 40, 63, 100, 160, 250, 400, 630, 1000, 1600, 2500, 4000)


def paths_for(folder: Path, seed: int) -> tuple[Path, Path, Path]:
    stem = f"pile-{seed:06d}"
    return (
        folder / "images" / f"{stem}.png",
        folder / "labels" / f"{stem}.png",
        folder / "truth" / f"{stem}.json",
    )


def save(folder: Path, scene: Scene, rendering: Rendering) -> None:
    if len(rendering.rocks) >= _IGNORED_LABEL:
        raise ConfigError("more rocks show than 16-bit labels can number: shorten the range")
    contents = (
        cv2.imencode(".png", rendering.image)[1].tobytes(),
        cv2.imencode(".png", rendering.labels.astype(np.uint16))[1].tobytes(),
        json.dumps(_truth(scene, rendering)).encode(),
    )
    for path, content in zip(paths_for(folder, scene.seed), contents, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _truth(scene: Scene, rendering: Rendering) -> dict[str, object]:
    truth = rendering.truth
    sizes_mm = {f"p{p}": round(truth.size_mm(p / 100), 2) for p in (10, 20, 50, 80, 90)}
    return {
        "format": TRUTH_FORMAT,
        "size_mm": sizes_mm | {"top": scene.top_mm},
        "passing": [{"sieve_mm": s, "share": round(truth.passing(s), 4)} for s in _SIEVES_MM],
        "fines_share": round(truth.fines_share, 4),
        "mm_per_px": rendering.mm_per_px,
        "scale": {"marks": rendering.marks},
        "balls": rendering.balls,
        "scene": scene.model_dump(),
        "rocks": [asdict(rock) for rock in rendering.rocks],
    }

"""Prints the figures in docs/simulator.md. With a path, also draws that page's picture."""

import sys
import time

import cv2
import numpy as np

from edge.simulation import Scene, random_scene, render

MATERIALS = {
    "default": {},
    "tilt 0": {"tilt_deg": 0},
    "tilt 45": {"tilt_deg": 45},
    "fines 0.15": {"fines_share": 0.15},
    "fines 0.3": {"fines_share": 0.3},
    "Rosin-Rammler, n = 1": {"curve": "rosin_rammler", "uniformity": 1},
    "P50 60 mm at 2 m": {"p50_mm": 60, "range_mm": 2000},
    "P50 600 mm at 8 m": {"p50_mm": 600, "range_mm": 8000},
}


def print_cpu_time():
    render(Scene())
    start = time.process_time()
    for seed in range(10):
        render(Scene(seed=seed))
    print(f"{(time.process_time() - start) / 10:.2f} s of CPU at 960 x 540")


def print_surface_against_mass(name, settings):
    faces = []
    for seed in range(20):
        rendering = render(Scene(seed=seed, width_px=240, height_px=135, **settings))
        faces.append(np.array([0] + [r.sieve_mm for r in rendering.rocks])[rendering.labels])
    truth = rendering.truth
    p50, p80 = np.percentile(faces, [50, 80]) / [truth.p50_mm, truth.p80_mm]
    fines = (np.array(faces) == 0).mean(axis=(1, 2))
    shown = f"{fines.mean():.2f} ± {fines.std():.2f}"
    print(f"| {name} | {p50:.2f} | {p80:.2f} | {truth.fines_share:.2f} | {shown} |")


def draw(path):
    scenes = [Scene(seed=1), *(random_scene(seed) for seed in (23, 25, 15, 22, 10))]
    tiles = [cv2.resize(render(s).image, (400, 225), interpolation=cv2.INTER_AREA) for s in scenes]
    sheet = np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])])
    cv2.imwrite(path, sheet, [cv2.IMWRITE_JPEG_QUALITY, 72])


if __name__ == "__main__":
    print_cpu_time()
    for name, settings in MATERIALS.items():
        print_surface_against_mass(name, settings)
    if sys.argv[1:]:
        draw(sys.argv[1])

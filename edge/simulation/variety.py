"""Widely varied scenes, for training and for checks."""

import math

import numpy as np

from edge.simulation.scene import Boulder, Look, Rgb, Scene

_STONES: tuple[Rgb, ...] = (
    (0.58, 0.58, 0.57),  # granite
    (0.30, 0.31, 0.33),  # basalt, magnetite
    (0.50, 0.54, 0.52),  # greenstone
    (0.58, 0.48, 0.44),  # haematite
    (0.68, 0.61, 0.51),  # sandstone
    (0.78, 0.76, 0.71),  # limestone
    (0.52, 0.49, 0.42),  # weathered schist
    (0.48, 0.51, 0.56),  # slate
)


def random_look(seed: int) -> Look:
    rng = np.random.default_rng([seed, 1])

    def tinted(rgb: Rgb, spread: float) -> Rgb:
        tint = np.exp(rng.normal(0, spread) + rng.normal(0, 0.008, 3))
        red, green, blue = np.minimum(tint * rgb, 0.95).tolist()
        return red, green, blue

    def sometimes(chance: float, most: float = 1) -> float:
        return rng.uniform(0, most) if rng.random() < chance else 0

    rock, waste, soil = (tinted(_STONES[i], 0.1) for i in rng.permutation(len(_STONES))[:3])
    return Look(
        rock_rgb=rock,
        waste_rgb=waste,
        waste_share=sometimes(0.4, 0.5),
        fines_rgb=tinted(rock if rng.random() < 0.7 else soil, 0.12),
        variation=rng.beta(1.5, 2.5),
        mottling=rng.beta(1.3, 1.8),
        veins=sometimes(0.4),
        roughness=rng.beta(2.5, 1.8),
        roundness=sometimes(0.35),
        flatness=rng.beta(1.5, 2),
        grit=rng.beta(2, 1.5),
        wetness=sometimes(0.25),
        dust=sometimes(0.7, 0.8),
        light="lamp" if rng.random() < 0.6 else "daylight",
        light_angle_deg=rng.uniform(3, 50),
        light_bearing_deg=rng.normal(0, 70),
        ambient=rng.uniform(0.1, 0.5) if rng.random() < 0.75 else rng.uniform(0.5, 1),
        brightness=rng.uniform(0.3, 0.58),
    )


def random_scene(seed: int, width_px: int = 960, height_px: int = 540) -> Scene:
    """P50 from 60 to 600 mm, in a view from 6 to 36 times as long, at any tilt."""
    rng = np.random.default_rng([seed, 2])

    def log_uniform(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    p50_mm, top_ratio, is_swebrec = log_uniform(60, 600), rng.uniform(2.2, 5), rng.random() < 0.6
    half_view = math.tan(math.radians(rng.uniform(30, 58)) / 2)  # along the longer side
    range_mm = p50_mm * max(log_uniform(6, 36) / (2 * half_view), 2 * top_ratio)
    boulder = Boulder(
        size_mm=min(rng.uniform(0.4, 1) * half_view * range_mm, 5000),
        at=(rng.random(), rng.random()),
    )
    return Scene(
        seed=seed,
        curve="swebrec" if is_swebrec else "rosin_rammler",
        p50_mm=p50_mm,
        uniformity=rng.uniform(1.8, 3.6) if is_swebrec else rng.uniform(0.9, 2.8),
        top_ratio=top_ratio,
        fines_share=rng.uniform(0.1, 0.7) if rng.random() < 0.35 else None,
        width_px=width_px,
        height_px=height_px,
        range_mm=range_mm,
        fov_deg=max(2 * math.degrees(math.atan(half_view * min(width_px / height_px, 1))), 10),
        tilt_deg=rng.uniform(0, 45),
        look=random_look(seed),
        boulder=boulder if rng.random() < 0.12 else None,
    )

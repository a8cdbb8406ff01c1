"""How the built-in scene model is made."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from edge.training.picture import Picture
from edge.training.scene.frames import Stock, photograph, simulated_fines, simulated_pile, window
from edge.training.scene.gate import example, fit_cell_net, fit_signature_map
from edge.training.scene.spectra import best_limit, fit_forest, labelled_patches, true_class
from edge.vision.scene.glance import Glance
from edge.vision.scene.model import SceneModel
from edge.vision.scene.spectra import spectrum_features
from edge.vision.scene.texture import TextureModel, busyness, pile_features, roughness

Track = Callable[[Sequence[int], str], Iterable[int]]

# Tests and benchmarks use seeds below these.
_FIRST_PILE, _FIRST_FINES = 1000, 2000
_WINDOWS = (384, 512), (512, 384), (320, 576), (256, 256)
_PATCHES = 12


def fit_scene_model(photos: list[Picture], frames: int, track: Track) -> SceneModel:
    """One pile is simulated for every 75 frames, and a quarter as many piles of fines."""
    count = max(frames // 75, 4)
    stock = Stock(
        photos,
        [simulated_pile(_FIRST_PILE + k) for k in track(range(count), "Piles")],
        [simulated_fines(_FIRST_FINES + k) for k in track(range(count // 4), "Fines")],
    )
    examples = [example(stock, seed) for seed in track(range(frames), "Frames")]
    return SceneModel(
        fit_cell_net(examples), fit_signature_map(examples), fit_texture(stock, track)
    )


def fit_texture(stock: Stock, track: Track) -> TextureModel:
    rng = np.random.default_rng(0)
    pictures = [*stock.photos, *stock.piles, *stock.fines]
    piles, busy, classes, patches = [], [], [], []
    for picture in (pictures[k] for k in track(range(len(pictures)), "Spectra")):
        for shape in _WINDOWS:
            part = window(rng, picture, shape, 2)
            glance = Glance.of(photograph(rng, part.image.astype(np.float32)))
            piles.append(pile_features(glance))
            busy.append(busyness(glance))
            classes.append(true_class(part))
        worse = replace(picture, image=photograph(rng, picture.image.astype(np.float32)))
        patches += [
            *labelled_patches(rng, picture, _PATCHES),
            *labelled_patches(rng, worse, _PATCHES),
        ]
    solid = [is_solid for _, is_solid in patches]
    return TextureModel(
        fit_forest(piles, classes),
        np.array([best_limit(np.array(busy), np.array(classes) > k) for k in (0, 1)]),
        fit_forest([spectrum_features(grey) for grey, _ in patches], list(map(int, solid))),
        np.array(best_limit(np.array([roughness(grey) for grey, _ in patches]), np.array(solid))),
    )

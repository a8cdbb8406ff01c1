"""Single fragments as pictures, for checking the colour classes by eye."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Image, Labels


@dataclass(frozen=True)
class Cutout:
    label: int
    colour_class: int
    bgra: Image
    """Transparent outside the fragment."""

    def png(self) -> bytes:
        return cv2.imencode(".png", self.bgra)[1].tobytes()


def cut_out(
    image: Image, labels: Labels, wanted: NDArray[np.intp], classes: NDArray[np.intp]
) -> Iterator[Cutout]:
    from scipy.ndimage import find_objects  # slow to import, and seldom needed

    boxes = find_objects(labels)
    for label, colour_class in zip(wanted.tolist(), classes.tolist(), strict=True):
        if colour_class >= 0:
            box = boxes[label - 1]
            own = (labels[box] == label)[..., None]
            yield Cutout(label, colour_class, np.dstack([image[box] * own, own * np.uint8(255)]))

"""The share and the size of each colour class."""

import numpy as np

from edge.messages.summary import ColourClass
from edge.sizing.curves import significant
from edge.sizing.fragments import Fragments
from edge.sizing.passing import correct
from edge.sizing.view import Correction
from edge.vision.scene.colours import Colours


def class_table(
    fragments: Fragments, colours: Colours, correction: Correction | None
) -> list[ColourClass]:
    """A class that is not in view is left out."""
    area = fragments.area_px if fragments.area_mm2 is None else fragments.area_mm2
    table = []
    for number in np.unique(colours.classes[colours.classes >= 0]).tolist():
        own = colours.classes == number
        red, green, blue = np.average(colours.rgb[own], 0, area[own]).round().astype(int).tolist()
        p50_mm = None
        if fragments.size_mm is not None:
            size_mm = correct(fragments.size_mm[own], correction)
            p50_mm = significant(
                np.quantile(size_mm, 0.5, weights=area[own], method="inverted_cdf")
            )
        share = round(float(area[own].sum() / area[colours.classes >= 0].sum()), 3)
        table.append(ColourClass(id=number, rgb=(red, green, blue), share=share, p50_mm=p50_mm))
    return table

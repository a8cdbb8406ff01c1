"""The picture with its outlines, for people to check."""

import cv2
import numpy as np

from edge.arrays import Image, Labels
from edge.messages.summary import Summary
from edge.sizing.fragments import Fragments

_QUALITY = 80
# The colour scale is fixed, so that a colour means the same size in every frame.
_RANGE_MM, _RANGE_PX = (20, 1000), (10, 500)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_PALETTE = cv2.applyColorMap(
    np.linspace(25, 235, 256).astype(np.uint8), cv2.COLORMAP_TURBO
).reshape(-1, 3)


def overlay_jpeg(
    image: Image, labels: Labels, fragments: Fragments, summary: Summary, width_px: int | None
) -> bytes:
    height, width = labels.shape
    if width_px and width_px < width:
        size = (width_px, max(round(height * width_px / width), 1))
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
        labels = np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT))
    sizes = fragments.size_px if fragments.size_mm is None else fragments.size_mm
    low, high = _RANGE_PX if fragments.size_mm is None else _RANGE_MM
    shades = np.interp(np.log(sizes), np.log([low, high]), [0, 255]).astype(np.intp)
    colours = np.zeros((fragments.label.max(initial=0) + 1, 3), np.uint8)
    colours[fragments.label] = _PALETTE[shades]
    line = cv2.getStructuringElement(cv2.MORPH_CROSS, (3 + labels.shape[1] // 1800 * 2,) * 2)
    rim = (cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, line) > 0) & (labels > 0)
    drawn = image.copy()
    drawn[rim] = colours[labels[rim]]
    _caption(drawn, _headline(summary))
    return cv2.imencode(".jpg", drawn, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()


def _headline(summary: Summary) -> str:
    sizes, unit = (summary.size_mm, "mm") if summary.size_mm else (summary.size_px, "px")
    if sizes is None:
        fines = "" if summary.fines_share is None else f"   fines {summary.fines_share:.0%}"
        return f"no size: {summary.state}{fines}"
    return f"P50 {sizes.p50:g} {unit}   P80 {sizes.p80:g} {unit}   fines {summary.fines_share:.0%}"


def _caption(picture: Image, text: str) -> None:
    zoom = max(picture.shape[1] / 1800, 0.4)
    (width, height), below = cv2.getTextSize(text, _FONT, zoom, 1)
    margin = below + 2
    picture[-height - 2 * margin :, : width + 2 * margin] //= 4
    corner = (margin, len(picture) - margin)
    cv2.putText(picture, text, corner, _FONT, zoom, (255, 255, 255), 1, cv2.LINE_AA)

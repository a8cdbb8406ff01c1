"""Marks from a picture of balls or printed markers, and the sheets to print."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from edge.arrays import Image
from edge.errors import ConfigError
from edge.sizing.geometry import Geometry
from edge.sizing.objects import MARKER_DICTIONARY, Found, find_balls, find_markers
from edge.sizing.view import Mark, Scale, View

# Below this, one pixel of doubt is more than 5% of the scale.
_LEAST_WIDTH_PX = 20
_PRINT_PX_PER_MM = 10


def view_from_balls(image: Image, ball_mm: float) -> View:
    balls = [ball for ball in find_balls(image) if ball.exact]
    advice = "Use balls of a strong colour, with at least three quarters of each in view"
    return _view(image, balls, ball_mm, "ball", advice)


def view_from_markers(image: Image, marker_mm: float) -> View:
    advice = "Use the sheets from `drawpoint calibrate board`, flat, whole and free of glare"
    return _view(image, find_markers(image), marker_mm, "marker", advice)


def _view(image: Image, found: list[Found], width_mm: float, kind: str, advice: str) -> View:
    height, width = image.shape[:2]
    marks = [
        Mark(at=(round(x), round(y)), px=round(one.width_px, 1), mm=width_mm)
        for one in sorted(found, key=lambda one: one.centre[1])
        for x, y in [one.centre]
        if one.width_px >= _LEAST_WIDTH_PX and 0 <= x <= width and 0 <= y <= height
    ]
    if not marks:
        raise ConfigError(f"found no {kind} at least {_LEAST_WIDTH_PX} px wide. {advice}.")
    view = View(scale=Scale(marks=marks), frame_px=(width, height))
    # Refuse here the marks that measuring would refuse later.
    Geometry.of(view, image.shape).to_mm(np.zeros((1, 2)))
    return view


def write_board(path: Path, paper_mm: tuple[int, int], sheets: int) -> int:
    """Write a PDF with one marker a page, and return the markers' side in millimetres."""
    # Six cells of marker, and a white border of over one cell for the detector.
    side_mm = paper_mm[0] * 3 // 4 // 30 * 30
    width, height, side = (mm * _PRINT_PX_PER_MM for mm in (*paper_mm, side_mm))
    dictionary = cv2.aruco.getPredefinedDictionary(MARKER_DICTIONARY)
    caption = f"Print at 100%. The black square must be {side_mm} mm wide."
    pages = []
    for number in range(sheets):
        page = Pillow.new("L", (width, height), 255)
        marker = Pillow.fromarray(cv2.aruco.generateImageMarker(dictionary, number, side))
        page.paste(marker, ((width - side) // 2, (height - side) // 2))
        font = ImageFont.load_default(50)
        ImageDraw.Draw(page).text((width / 2, height - 200), caption, 0, font, anchor="mm")
        pages.append(page)
    dots_per_inch = 25.4 * _PRINT_PX_PER_MM
    pages[0].save(path, "PDF", save_all=True, append_images=pages[1:], resolution=dots_per_inch)
    return side_mm

"""Scale objects in a picture: brightly coloured balls and printed ArUco markers."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Doubles, Image, Mask

MARKER_DICTIONARY = cv2.aruco.DICT_4X4_50
# The paper round a marker, as a multiple of the marker's side.
_SHEET = 1.9
_SEARCH_SIDE_PX = 640
_LEAST_RADIUS_PX = 4


@dataclass(frozen=True)
class Found:
    """One object, in the pixels of the picture searched."""

    centre: Doubles
    width_px: float
    """A ball's diameter or a marker's side, unforeshortened."""
    outline: Doubles
    """(n, 2) corners of the area that it hides."""
    exact: bool = True
    """False for paint that is not round, which is no rock and no use as a mark."""


def find_balls(image: Image) -> list[Found]:
    """Patches far more colourful than the scene that are round, or as pure as paint."""
    blue, green, red = cv2.split(image)
    value = cv2.max(cv2.max(blue, green), red)
    chroma = cv2.subtract(value, cv2.min(cv2.min(blue, green), red))
    vivid = (chroma > cv2.convertScaleAbs(value, alpha=0.5)) & (chroma > 30)
    if not vivid.any():
        return []
    # Red ore or a sodium lamp makes everything colourful, so compare with the scene as well.
    scene = np.median(_chromaticity(image[::8, ::8].reshape(-1, 3)), axis=0)
    vivid[vivid] = np.linalg.norm(_chromaticity(image[vivid]) - scene, axis=1) > 0.25
    patches = cv2.morphologyEx(vivid.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    found = []
    for contour in cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(contour) < np.pi * _LEAST_RADIUS_PX**2:
            continue
        points = np.asarray(contour, np.float64).reshape(-1, 2)
        hull = np.asarray(cv2.convexHull(contour), np.float64).reshape(-1, 2)
        circle = _fit_circle(
            points[((points > 0) & (points < np.array(value.shape[::-1]) - 1)).all(1)]
        )
        left, top, width, height = cv2.boundingRect(contour)
        box = np.s_[top : top + height, left : left + width]
        strength, brightness = (np.median(a[box][patches[box] > 0]) for a in (chroma, value))
        if circle is not None:
            found.append(Found(*circle, hull))
        elif strength > max(150, 0.85 * brightness):
            found.append(Found(hull.mean(axis=0), max(width, height), hull, exact=False))
    return found


def find_markers(image: Image, thorough: bool = True) -> list[Found]:
    """ArUco markers. Unless `thorough`, one threshold is tried and corners are not refined."""
    settings = cv2.aruco.DetectorParameters()
    settings.errorCorrectionRate = 0
    if thorough:
        settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
        settings.minMarkerPerimeterRate = 0.01
    else:
        settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = 15
        settings.adaptiveThreshConstant = 25
        settings.minMarkerPerimeterRate = 0.08
    dictionary = cv2.aruco.getPredefinedDictionary(MARKER_DICTIONARY)
    found = []
    for quad in cv2.aruco.ArucoDetector(dictionary, settings).detectMarkers(image)[0]:
        a, b, c, d = corners = np.asarray(quad, np.float64).reshape(4, 2)
        centre = corners.mean(axis=0)
        if not _is_printed(image, centre, corners):
            continue
        # Tilt shortens a square in one direction only, so its longest stretch is the true scale.
        side_px = float(np.linalg.norm(np.array([b - a + c - d, d - a + c - b]) / 2, 2))
        found.append(Found(centre, side_px, centre + (corners - centre) * _SHEET))
    return found


def object_mask(image: Image) -> Mask:
    """The pixels that scale objects hide. The search runs on a reduced copy."""
    step = max(max(image.shape[:2]) / _SEARCH_SIDE_PX, 1)
    size = max(round(image.shape[1] / step), 1), max(round(image.shape[0] / step), 1)
    small = np.asarray(cv2.resize(image, size), np.uint8)
    mask = np.zeros(image.shape[:2], np.uint8)
    for found in find_balls(small) + find_markers(small, thorough=False):
        outline = [np.rint((found.outline + 0.5) * step - 0.5).astype(np.int32)]
        cv2.fillPoly(mask, outline, (1,))
        cv2.polylines(mask, outline, True, (1,), round(3 * step))
    return mask.view(np.bool_)


def _is_printed(image: Image, centre: Doubles, corners: Doubles) -> bool:
    """Rock can spell a marker by chance, but not with a black border on white all round."""
    rays = np.vstack([corners, (corners + np.roll(corners, 1, axis=0)) / 2]) - centre
    last = image.shape[1] - 1, image.shape[0] - 1
    points = np.rint(centre + np.multiply.outer([0.85, 1.15], rays)).clip(0, last).astype(int)
    ink, paper = image[points[..., 1], points[..., 0]].mean(axis=2)
    return bool(paper.min() > 1.5 * ink.max() and paper.min() > 0.5 * paper.max())


def _chromaticity(colours: Image) -> Doubles:
    values = colours + 1.0
    return np.asarray(values / values.sum(axis=1, keepdims=True))


def _fit_circle(points: Doubles) -> tuple[Doubles, float] | None:
    """Centre and diameter, if most of the outline is one circle. A rock may hide the rest."""
    if len(points) < 16:
        return None
    rows = np.column_stack([2 * points, np.ones(len(points))])
    squares = (points**2).sum(axis=1)
    # Start from circles through three points each, as least squares follows a hidden side.
    starts = np.linspace(0, len(points), 12, endpoint=False)[:, None]
    triples = (starts + np.array([0, 0.25, 0.5]) * len(points)).astype(int) % len(points)
    centres = (np.linalg.pinv(rows[triples]) @ squares[triples][..., None])[:, :2, 0]
    distances = np.linalg.norm(points - centres[:, None], axis=2)
    radii = np.take_along_axis(distances, triples[:, :1], axis=1)
    on_circle = np.abs(distances - radii) < 0.6 + 0.025 * radii
    best = on_circle[on_circle.sum(axis=1).argmax()]
    centre = np.linalg.lstsq(rows[best], squares[best])[0][:2]
    distance = np.linalg.norm(points - centre, axis=1)
    radius = float(distance[best].mean())
    # A closed digital circle has 5.66 outline pixels for each pixel of radius.
    if best.sum() < 0.65 * max(5.66 * radius, len(points)) or distance.max() > 1.15 * radius + 1:
        return None
    # The outline runs through the middle of the last pixels inside.
    return centre, 2 * radius + 0.9

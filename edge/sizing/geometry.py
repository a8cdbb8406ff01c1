"""From a view's settings to the scale and the region of one picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Doubles, Mask
from edge.errors import ConfigError
from edge.sizing.view import Lens, Mark, Polygon, View

# Encoders pad 1080 rows to 1088, which is still the same picture.
_SHAPE_TOLERANCE = 0.01
# Marks closer together than this share of the diagonal show their own error, not a slope.
_LEAST_SPREAD = 0.03
_WORST_MARK = 0.25
# Further than this many times the furthest mark's range, the plane is a guess.
_FURTHEST = 2.5


class ScaleUncertain(ConfigError):
    """The view's settings do not fix the scale of this picture."""


@dataclass(frozen=True)
class Geometry:
    """A view applied to a picture of one size. Points are (n, 2) arrays of x and y."""

    view: View
    width: int
    height: int
    zoom: float
    """This picture's pixels per pixel of the picture that the view was set up on."""

    @classmethod
    def of(cls, view: View, shape: tuple[int, ...]) -> "Geometry":
        """Raises ScaleUncertain if a picture of this (height, width) cannot be the one set up."""
        height, width = shape[:2]
        set_width, set_height = view.frame_px or (width, height)
        if not same_shape((width, height), (set_width, set_height)):
            raise ScaleUncertain(
                f"the picture is {width} x {height} px, but the camera was set up "
                f"at {set_width} x {set_height}, which is another shape"
            )
        geometry = cls(view, width, height, width / set_width)
        for mark in geometry.marks:
            if not (0 <= mark.at[0] <= width and 0 <= mark.at[1] <= height):
                raise ScaleUncertain(
                    f"the mark at [{mark.at[0]:g}, {mark.at[1]:g}] lies outside the "
                    f"{width} x {height} px picture"
                )
        return geometry

    @property
    def marks(self) -> list[Mark]:
        """The view's marks, in this picture's pixels."""
        zoom = self.zoom
        return [
            m.model_copy(update={"at": (m.at[0] * zoom, m.at[1] * zoom), "px": m.px * zoom})
            for m in (self.view.scale and self.view.scale.marks) or []
        ]

    def undistort(self, points: Doubles) -> tuple[Doubles, Doubles]:
        """Where an ideal lens would show the points, and the (n, 2, 2) Jacobian of that map."""
        lens = self.view.lens
        if lens is None:
            return points, np.broadcast_to(np.eye(2), (len(points), 2, 2))
        centre = np.array([self.width, self.height]) / 2
        focal_px = lens.focal_px * self.zoom
        offset = (points - centre) / focal_px
        seen = np.maximum(np.hypot(*offset.T), 1e-9)
        ideal = _ideal_radius(lens, seen, np.hypot(*centre) / focal_px)
        across, along = ideal / seen, 1 / _radial_gain(lens, ideal)
        ray = offset / seen[:, None]
        jacobian = across[:, None, None] * np.eye(2)
        jacobian += (along - across)[:, None, None] * ray[:, :, None] * ray[:, None, :]
        return centre + offset * across[:, None] * focal_px, jacobian

    def to_mm(self, points: Doubles) -> Doubles:
        """(n, 2, 2) matrices from small steps in the picture to millimetres; pixels if unscaled.

        Rocks stand proud of the slope, so range shrinks them alike in every direction.
        """
        ideal, jacobian = self.undistort(points)
        plane, least = self._plane()
        return np.asarray(jacobian / np.maximum(ideal @ plane[:2] + plane[2], least)[:, None, None])

    def region_mask(self) -> Mask:
        """The pixels that are measured. Raises ScaleUncertain if there are none."""
        mask = np.full((self.height, self.width), self.view.region is None, np.uint8)
        if self.view.region:
            self._fill(mask, self.view.region, 1)
        for polygon in self.view.exclude:
            self._fill(mask, polygon, 0)
        if len(self.marks) > 1:
            self._clear_distance(mask)
        if not mask.any():
            raise ScaleUncertain("the region, less the excluded areas, has no part in the picture")
        return mask.view(np.bool_)

    def _fill(self, mask: cv2.typing.MatLike, polygon: Polygon, value: int) -> None:
        cv2.fillPoly(mask, [np.rint(np.array(polygon) * self.zoom).astype(np.int32)], (value,))

    def _clear_distance(self, mask: cv2.typing.MatLike) -> None:
        plane, least = self._plane()
        grid = np.meshgrid(*((np.arange(64) + 0.5) / 64 * n for n in (self.width, self.height)))
        ideal, _ = self.undistort(np.stack(grid, axis=-1).reshape(-1, 2))
        near = (ideal @ plane[:2] + plane[2] > least).reshape(64, 64).astype(np.uint8)
        if not near.all():
            mask &= cv2.resize(near, (self.width, self.height), interpolation=cv2.INTER_NEAREST)

    def _plane(self) -> tuple[Doubles, float]:
        """Pixels per millimetre as a x + b y + c, and the least value that is trusted."""
        scale, marks = self.view.scale, self.marks
        if not marks:
            uniform = self.zoom / scale.mm_per_px if scale and scale.mm_per_px else 1.0
            return np.array([0, 0, uniform]), 0.0
        at, jacobian = self.undistort(np.array([mark.at for mark in marks]))
        px_per_mm = np.array([m.px / m.mm for m in marks]) * np.sqrt(np.linalg.det(jacobian))
        offsets = at - at.mean(axis=0)
        variances, directions = np.linalg.eigh(offsets.T @ offsets / len(at))
        spread = variances > (_LEAST_SPREAD * np.hypot(self.width, self.height)) ** 2
        directions = directions[:, spread]
        if spread.sum() == 1 and abs(directions[1, 0]) > abs(directions[0, 0]):
            # A line of marks up the slope says nothing about sideways: take the camera as level.
            directions = np.array([[0.0], [1.0]])
        slope = directions @ np.linalg.lstsq(offsets @ directions, px_per_mm - px_per_mm.mean())[0]
        misfit = np.abs((px_per_mm.mean() + offsets @ slope) / px_per_mm - 1).max()
        if misfit > _WORST_MARK:
            raise ScaleUncertain(f"the marks do not fit one slope: one is {misfit:.0%} off")
        plane = np.append(slope, px_per_mm.mean() - at.mean(axis=0) @ slope)
        return plane, float(px_per_mm.min() / _FURTHEST)


def same_shape(one_px: tuple[int, int], other_px: tuple[int, int]) -> bool:
    """Whether pictures of these widths and heights can be one view at two resolutions."""
    return abs(one_px[0] * other_px[1] / (one_px[1] * other_px[0]) - 1) <= _SHAPE_TOLERANCE


def region_mask(view: View, shape: tuple[int, ...]) -> Mask:
    """The measured pixels of a picture of this (height, width). Raises ScaleUncertain."""
    return Geometry.of(view, shape).region_mask()


def _radial_gain(lens: Lens, radius: Doubles) -> Doubles:
    return 1 + 3 * lens.k1 * radius**2 + 5 * lens.k2 * radius**4


def _ideal_radius(lens: Lens, seen: Doubles, corner: float) -> Doubles:
    """Invert the lens model by table. Radii are in focal lengths."""
    ideal = np.linspace(0, 4 * corner, 4096)
    ideal = ideal[np.logical_and.accumulate(_radial_gain(lens, ideal) > 0.05)]
    distorted = ideal * (1 + lens.k1 * ideal**2 + lens.k2 * ideal**4)
    if distorted[-1] < corner:
        raise ScaleUncertain("the lens's k1 and k2 fold the picture over before its corners")
    return np.asarray(np.interp(seen, distorted, ideal))

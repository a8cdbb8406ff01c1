"""What differs between two thumbnails of one camera: nothing, the pile, or the camera's aim."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Doubles, Floats, Image, Mask
from edge.vision.scene.glance import gaussian, shrink, smooth

_AREA_PX = 320 * 240
_SHORTEST_SIDE_PX = 40
# A change thinner than this share of the region's side is a time stamp, a drip or a pebble.
_THICKNESS, _LEAST_THICKNESS_PX = 0.075, 13
_LEAST_CORRELATION = 0.5
_KEYPOINTS = 900
_LEAST_MATCHES = 12
_SHAKE_PX = 5.0
_LEAST_SHARE = 0.04


def thumbnail(image: Image) -> Image:
    """Grey, of one area whatever the picture's size."""
    zoom = np.sqrt(_AREA_PX / (image.shape[0] * image.shape[1]))
    most_px = _AREA_PX // _SHORTEST_SIDE_PX
    width, height = np.rint(np.multiply(image.shape[1::-1], zoom)).clip(_SHORTEST_SIDE_PX, most_px)
    grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)
    return shrink(grey, (int(width), int(height)))


def _detail(grey: Image) -> Floats:
    values = grey.astype(np.float32)
    return gaussian(values, 0.9) - smooth(values, 9)


def same_pile(before: Image, now: Image, region: Mask) -> bool:
    """Whether the region is unchanged, but for noise, light, thin dust and a time stamp."""
    if not region.any():
        return False
    old, new = _detail(before), _detail(now)
    old_energy, new_energy = smooth(old * old, 7), smooth(new * new, 7)
    # Light and dust change the contrast, and not evenly.
    ratio = np.log((new_energy + 0.01) / (old_energy + 0.01)) / 2
    typical = np.median(ratio[region])
    old *= np.exp(smooth(ratio.clip(typical - 0.5, typical + 0.5), 61))
    energy = smooth(old * old, 7) + new_energy + 1e-3
    misfit = smooth((new - old) ** 2, 7)
    if (
        np.average(misfit[region] / energy[region], None, np.sqrt(energy[region]))
        > 1 - _LEAST_CORRELATION
    ):
        return False
    noise = np.percentile(misfit[region], 30)
    changed = (
        region & (misfit > 0.45 * energy) & (misfit > 4 * noise + 0.02 * energy[region].mean())
    )
    thickness_px = max(round(_THICKNESS * np.sqrt(region.sum())), _LEAST_THICKNESS_PX)
    return not _thick_parts(_filled(changed), thickness_px).any()


def _filled(mask: Mask) -> Mask:
    """A smooth boulder on smooth fines changes only its rim."""
    closed = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    rims = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(closed, rims, -1, (1,), cv2.FILLED), np.bool_)


def _thick_parts(mask: Mask, side_px: int) -> Mask:
    square = np.ones((side_px, side_px), np.uint8)
    cores = cv2.erode(mask.view(np.uint8), square, borderValue=(0,))
    return np.asarray(cv2.dilate(cores, square), np.bool_)


@dataclass(frozen=True)
class Aim:
    """Where the things of an earlier thumbnail are now."""

    matrix: Doubles
    shape: tuple[int, ...]

    @property
    def zoom(self) -> float:
        return float(np.hypot(*self.matrix[:, 0]))

    @property
    def shift(self) -> float:
        """Of the centre, as a share of the width."""
        return float(self._travel_px(np.array([[0.5, 0.5]])) / self.shape[1])

    @property
    def has_moved(self) -> bool:
        """By more than a mount shakes."""
        return self._travel_px(np.array([[0, 0], [0, 1], [1, 0], [1, 1]])) > _SHAKE_PX

    def applied(self, before: Image) -> Image:
        size, border = (self.shape[1], self.shape[0]), cv2.BORDER_REPLICATE
        return np.asarray(cv2.warpAffine(before, self.matrix, size, borderMode=border))

    def _travel_px(self, shares: Doubles) -> float:
        points = shares * self.shape[::-1]
        return float(
            np.hypot(*(points @ self.matrix[:, :2].T + self.matrix[:, 2] - points).T).max()
        )


def find_aim(before: Image, now: Image) -> Aim | None:
    """None if the two have nothing in common. What stands still outvotes a pile that slides."""
    old, new = _signs(before), _signs(now)
    still = Aim(np.eye(2, 3), now.shape)
    stayed = _agreement(old, new) if old.shape == new.shape else np.zeros(new.shape, np.bool_)
    if (matrix := _matched(old, new)) is not None:
        aim = Aim(matrix, now.shape)
        followed = _agreement(np.asarray(cv2.warpAffine(old, aim.matrix, now.shape[::-1])), new)
        is_outvoted = aim.has_moved and _thick_parts(stayed & ~followed, 17).mean() > _LEAST_SHARE
        if followed.mean() > _LEAST_SHARE and not is_outvoted:
            return aim
    return still if _thick_parts(stayed, 17).mean() > _LEAST_SHARE else None


def _signs(grey: Image) -> Floats:
    """Detail squeezed towards -1 and 1, so that a dim wall counts as much as a lit pile."""
    detail = _detail(grey)
    return np.asarray(detail / (np.abs(detail) + 0.5 * smooth(np.abs(detail), 15) + 0.3))


def _agreement(old: Floats, new: Floats) -> Mask:
    return smooth(old * new, 13) > 0.3 * smooth(old * old + new * new, 13) + 0.01


def _matched(old: Floats, new: Floats) -> Doubles | None:
    """The shift, turn and zoom on which most keypoints agree."""
    orb = cv2.ORB.create(_KEYPOINTS, nlevels=4, edgeThreshold=10, patchSize=21)
    (old_points, old_bits), (new_points, new_bits) = (
        orb.detectAndCompute(cv2.convertScaleAbs(signs, alpha=127, beta=128), None)
        for signs in (old, new)
    )
    if min(len(old_points), len(new_points)) < _LEAST_MATCHES:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(old_bits, new_bits, 2)
    matches = [best for best, second in nearest if best.distance < 0.85 * second.distance]
    pairs = np.array([(*old_points[m.queryIdx].pt, *new_points[m.trainIdx].pt) for m in matches])
    if len(pairs) < _LEAST_MATCHES:
        return None
    # A time stamp stays put when the camera moves, so movement is looked for first.
    for chosen in (pairs[np.hypot(*(pairs[:, :2] - pairs[:, 2:]).T) > 2], pairs):
        if len(chosen) >= _LEAST_MATCHES:
            starts, ends = chosen[:, :2].copy(), chosen[:, 2:].copy()
            matrix, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=2)
            if agree.sum() >= _LEAST_MATCHES:
                return np.asarray(matrix, np.float64)
    return None

"""The numbers from which the region score judges whether a node of the tree is one whole rock."""

import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Floats, Labels
from edge.jit import kernel
from edge.vision.context import LOG_RADIUS, TO_CENTRE_X, TO_CENTRE_Y, TYPICAL_RADIUS_CELLS
from edge.vision.tree import FAINT, LENGTH, STRENGTH, WEAK, Tree, sum_upwards

SMALLEST_AREA_CELLS = 20
_LEAST_OUTLINE_PER_FRAME = 0.2
_LARGE_RADIUS_CELLS = 100  # a larger rock shows more cracks only because it has more pixels

_SUMS = 19
(
    _AREA, _X, _Y, _XX, _YY, _XY, _FRAME, _ROCK, _ROCK2, _EDGE, _VX, _VY, _VV, _V_DOT_PLACE,
    _LOG_R, _LOG_R2, _LIGHT, _LIGHT2, _GRAIN,
) = range(_SUMS)  # fmt: skip
_OWN = 24
REGION_FEATURES = 4 * _OWN


def describe(tree: Tree, leaf_sums: Doubles) -> tuple[Doubles, NDArray[np.int64], Floats]:
    """Every node's area, the nodes that could be a rock, and those nodes' features.

    A node is described beside its larger part, and beside the nearest clearly larger region that
    holds it and the piece that made that region so.
    """
    sums = sum_upwards(tree.children, leaf_sums)
    area = np.ascontiguousarray(sums[:, _AREA])
    # What the frame bounds on nearly every side is a wall or a floor as likely as a rock.
    outlined = tree.outline[:, LENGTH] > _LEAST_OUTLINE_PER_FRAME * sums[:, _FRAME]
    nodes = np.flatnonzero((area >= SMALLEST_AREA_CELLS) & outlined)
    own = _own_features(sums, tree.outline, tree.seam)
    kin = _relatives(tree.children, area)[nodes]
    return area, nodes, own[kin].reshape(len(nodes), REGION_FEATURES)


@kernel
def cell_sums(
    cells: Labels, leaves: int, boundary: Floats, rock: Floats, maps: Floats, planes: Floats
) -> Doubles:
    """(leaves, sums) over each basin's cells. Any node's sums are those of its basins."""
    rows, cols = cells.shape
    sums = np.zeros((leaves, _SUMS))
    for y in range(rows):
        for x in range(cols):
            k = cells[y, x]
            vx, vy, log_r = maps[TO_CENTRE_X, y, x], maps[TO_CENTRE_Y, y, x], maps[LOG_RADIUS, y, x]
            light = planes[0, y, x]
            sums[k, _AREA] += 1
            sums[k, _X] += x
            sums[k, _Y] += y
            sums[k, _XX] += x * x
            sums[k, _YY] += y * y
            sums[k, _XY] += x * y
            sums[k, _FRAME] += x == 0 or y == 0 or x == cols - 1 or y == rows - 1
            sums[k, _ROCK] += rock[y, x]
            sums[k, _ROCK2] += rock[y, x] ** 2
            sums[k, _EDGE] += boundary[y, x]
            sums[k, _VX] += vx
            sums[k, _VY] += vy
            sums[k, _VV] += vx * vx + vy * vy
            sums[k, _V_DOT_PLACE] += vx * x + vy * y
            sums[k, _LOG_R] += log_r
            sums[k, _LOG_R2] += log_r * log_r
            sums[k, _LIGHT] += light
            sums[k, _LIGHT2] += light * light
            sums[k, _GRAIN] += abs(light - planes[3, y, x])
    return sums


@kernel
def _spread(mean: float, mean_square: float) -> float:
    return float(np.sqrt(max(mean_square - mean * mean, 0.0)))


@kernel
def _own_features(sums: Doubles, outline: Doubles, seam: Doubles) -> Floats:
    """(nodes, _OWN), each of order one."""
    out = np.empty((len(sums), _OWN), np.float32)
    m = np.empty(_SUMS)
    for k in range(len(sums)):
        area = sums[k, _AREA]
        for j in range(_SUMS):
            m[j] = sums[k, j] / area
        radius = np.sqrt(area / np.pi)
        log_radius = np.log(radius / TYPICAL_RADIUS_CELLS)
        xx, yy = m[_XX] - m[_X] ** 2 + 1 / 12, m[_YY] - m[_Y] ** 2 + 1 / 12
        ellipse = np.sqrt(max(xx * yy - (m[_XY] - m[_X] * m[_Y]) ** 2, 1e-3))
        # For one whole rock the predicted ways to the centre equal the true ones.
        true_square = (xx + yy) / radius**2
        agreement = (m[_VX] * m[_X] + m[_VY] * m[_Y] - m[_V_DOT_PLACE]) / radius
        length, seam_length = max(outline[k, LENGTH], 1), max(seam[k, LENGTH], 1)
        around = length + sums[k, _FRAME]
        inner_lines = sums[k, _EDGE] - 0.8 * outline[k, STRENGTH]
        features = (
            min(log_radius, 2.5) / 2,  # beyond that, size is no evidence either way
            3 * outline[k, STRENGTH] / length - 2,
            4 * outline[k, FAINT] / length,
            3 * outline[k, WEAK] / length - 1,
            2 * np.log(around / (8 * radius)),
            3 * np.log(4 * np.pi * ellipse / area),
            np.log((xx + yy) / (2 * ellipse)) * 2,
            3 * sums[k, _FRAME] / around,
            3 * m[_ROCK] - 2,
            5 * _spread(m[_ROCK], m[_ROCK2]) - 1,
            3 * m[_EDGE] - 1,
            min(inner_lines / (around * max(radius / _LARGE_RADIUS_CELLS, 1)), 3.0),
            4 * np.hypot(m[_VX], m[_VY]) - 1,
            4 * np.sqrt(m[_VV]) - 2,
            3 * agreement / true_square - 1.5,
            3 * agreement / np.sqrt(true_square * m[_VV] + 1e-4) - 2,
            min(m[_VV] - 2 * agreement + true_square, 1.5) * 2 - 1,
            max(m[_LOG_R] - log_radius, -2.0) * 1.5,
            3 * _spread(m[_LOG_R], m[_LOG_R2]) - 1,
            m[_LIGHT],
            2 * _spread(m[_LIGHT], m[_LIGHT2]) - 1,
            3 * m[_GRAIN] - 1,
            3 * seam[k, STRENGTH] / seam_length - 1,
            3 * seam[k, LENGTH] / around,
        )
        for j in range(_OWN):
            out[k, j] = features[j]
    return out


@kernel
def _relatives(children: NDArray[np.int32], area: Doubles) -> NDArray[np.int64]:
    """(nodes, 4): itself, its main part, the region that holds it, and that region's other part.

    Merges that add only a crumb are looked past, in both directions.
    """
    leaves = len(children) + 1
    kin = np.repeat(np.arange(len(area)), 4).reshape(-1, 4)
    for k in range(len(children)):
        a, b = children[k]
        main = a if area[a] >= area[b] else b
        kin[leaves + k, 1] = main if area[main] < 0.9 * area[leaves + k] else kin[main, 1]
    for k in range(len(children) - 1, -1, -1):
        node = leaves + k
        for side in range(2):
            child, other = children[k, side], children[k, 1 - side]
            if area[child] < 0.9 * area[node]:
                kin[child, 2], kin[child, 3] = node, other
            else:
                kin[child, 2], kin[child, 3] = kin[node, 2], kin[node, 3]
    return kin

"""Names for the arrays that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""(height, width, 3), in OpenCV's BGR order."""

Labels = NDArray[np.int32]
"""(height, width). Fragments count from 1; 0 is everything else."""

Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

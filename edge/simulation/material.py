"""The broken rock that a pile is drawn from: what sieving all of it would give."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edge.arrays import Doubles
from edge.simulation.scene import Scene
from edge.sizing.curves import rosin_rammler, swebrec

FINES_MM = 10.0
DENSITY_KG_PER_MM3 = 2.7e-6


@dataclass(frozen=True)
class Material:
    """A passing curve by mass, tabulated up to the top size."""

    sieves_mm: Doubles
    shares: Doubles

    @classmethod
    def of(cls, scene: Scene) -> Self:
        sieves_mm = np.union1d(np.geomspace(0.01, scene.top_mm, 600), [FINES_MM, scene.p50_mm])
        if scene.curve == "swebrec":
            shares = swebrec(sieves_mm, scene.p50_mm, scene.top_mm, scene.uniformity)
        else:
            shares = rosin_rammler(sieves_mm, scene.p50_mm, scene.uniformity)
            # This curve has no top size, so its coarse half is squeezed in below the scene's.
            shares = np.interp(shares, [0, 0.5, shares[-1]], [0, 0.5, 1])
        if scene.fines_share is not None:
            own_share = np.interp(FINES_MM, sieves_mm, shares)
            shares = np.interp(shares, [0, own_share, 1], [0, scene.fines_share, 1])
        return cls(sieves_mm, shares)

    def passing(self, sieve_mm: float) -> float:
        """The share of the mass that passes a square sieve."""
        return float(np.interp(sieve_mm, self.sieves_mm, self.shares))

    def size_mm(self, share: float) -> float:
        """The sieve that this share of the mass passes."""
        return float(np.interp(share, self.shares, self.sieves_mm))

    @property
    def p50_mm(self) -> float:
        return self.size_mm(0.5)

    @property
    def p80_mm(self) -> float:
        return self.size_mm(0.8)

    @property
    def fines_share(self) -> float:
        return self.passing(FINES_MM)

"""`sim://name?seed=1&p50_mm=200`: a simulated draw point that shows a new face in every frame."""

import zlib
from datetime import UTC, datetime

from edge.cameras.settings import SourceSettings
from edge.cameras.sim_address import SimAddress
from edge.cameras.source import Frame


class SimSource:
    paced = True

    def __init__(self, settings: SourceSettings) -> None:
        self._address = SimAddress.parse(settings.source)
        self._name = settings.label
        self._frames = 0

    def grab(self) -> Frame:
        # Slow to import, and `open_source` must not keep its caller waiting.
        from edge.simulation import Scene, render

        address = self._address
        scene = Scene(
            seed=zlib.crc32(f"{self._name} {address.seed} {self._frames}".encode()),
            p50_mm=address.p50_mm_at(self._frames),
            width_px=address.width_px,
            height_px=address.height_px or address.width_px * 9 // 16,
        )
        self._frames += 1
        return Frame(render(scene).image, datetime.now(UTC))

    def close(self) -> None:
        """Nothing is held open."""

"""The picture that goes with a raised alarm."""

import io
from typing import TYPE_CHECKING

from PIL import Image

from edge.messages.alarm import Alarm
from edge.mqtt import topics
from edge.mqtt.database import StorageError
from edge.service.jobs import Outcome

if TYPE_CHECKING:
    from edge.service.node import Node


class Evidence:
    def __init__(self, node: "Node") -> None:
        self._node = node
        self._overlays: dict[str, tuple[int | None, bytes]] = {}

    def note(self, outcome: Outcome) -> None:
        if outcome.overlay_jpeg:
            self._overlays[str(outcome.summary.camera)] = outcome.summary.seq, outcome.overlay_jpeg

    def forget(self, camera: str) -> None:
        self._overlays.pop(camera, None)

    def publish(self, alarm: Alarm) -> int | None:
        """Retain the camera's last picture, and give its `seq`."""
        seq, jpeg = self._overlays.get(alarm.camera) or self._kept_frame(alarm)
        # Even if there is none: the picture of an earlier raise must not stand for this one.
        topic = topics.camera(alarm.camera, f"evidence/{alarm.name}")
        try:
            self._node.publisher.retain(topic, jpeg)
        except StorageError:
            self._node.publisher.show(topic, jpeg)
        return seq

    def _kept_frame(self, alarm: Alarm) -> tuple[int | None, bytes]:
        """A kill takes the overlay with it, but the frame may have reached the disk."""
        config, small = self._node.config, io.BytesIO()
        path = config.state_dir / "frames" / alarm.camera / f"{alarm.seq or 0:012d}.jpg"
        try:
            with Image.open(path, formats=["JPEG"]) as frame:
                frame.thumbnail((config.overlay_width_px,) * 2)
                frame.convert("RGB").save(small, "JPEG", exif=frame.getexif())
        except OSError:
            return None, b""
        return alarm.seq, small.getvalue()

"""Checks of the cameras: one frame from each, measured as the service would."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from edge.analysis import analyze
from edge.arrays import Image
from edge.cameras import open_source
from edge.cameras.folder import is_picture_name
from edge.cameras.source import SourceError
from edge.config.schema import CameraSettings, Config
from edge.doctor.finding import Finding
from edge.errors import DrawpointError, ImageError
from edge.images import read_file
from edge.messages.summary import State
from edge.vision.model import Model

_AT_ONCE = 8
_ADVICE = {
    "folder": "Check that the folder exists and that the service's user may read it and its files.",
    "video": "Check that the file is a video and that the service's user may read it.",
    "usb": "Check the cable, and that the service's user is in the group video.",
    "rtsp": "Check power, cable and address, and that timeout_s exceeds the keyframe interval.",
    "http": "Check power and cable, and that the address gives a picture in a browser.",
    "sim": "Check the address's parameters.",
}
_LOGIN_ADVICE = "Correct the login before trying again: a few failures lock the camera's account."


def check_cameras(config: Config, model: Model | None) -> Iterator[Finding]:
    if not config.cameras:
        yield Finding("warn", "cameras", "there are none", "Add one under `cameras`.")
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        fetches = {name: pool.submit(_fetch, camera) for name, camera in config.cameras.items()}
        for name, camera in config.cameras.items():
            subject = f"camera {name}"
            try:
                picture = fetches.pop(name).result()
                if picture is None:
                    fact = f"{camera.label} holds no picture yet"
                    yield Finding(
                        "warn", subject, fact, "Upload to it directly, not to subfolders."
                    )
                elif model is None:
                    yield Finding(
                        "warn", subject, "it answers", "Mend the model to check its view."
                    )
                else:
                    yield _measure(subject, picture, camera, model)
            except DrawpointError as error:
                refused = isinstance(error, SourceError) and error.login_refused
                advice = _LOGIN_ADVICE if refused else _ADVICE[camera.kind]
                yield Finding("FAIL", subject, str(error), advice)
            if camera.kind == "http" and not camera.verify_tls:
                fact = "any certificate is accepted"
                yield Finding("warn", subject, fact, "Set ca_file and remove verify_tls.")


def _fetch(camera: CameraSettings) -> bytes | Image | None:
    if camera.kind != "folder":
        with closing(open_source(camera)) as source:
            frame = source.grab()
        return frame.picture if frame else None
    try:
        files = [
            p for p in Path(camera.source).iterdir() if is_picture_name(p.name) and p.is_file()
        ]
        newest = sorted((path.stat().st_mtime, path) for path in files)[-2:]
    except OSError as error:
        raise ImageError(f"cannot read the folder {camera.label}: {error.strerror}") from None
    # The very newest may still be being written.
    settled = [path for written_s, path in newest if time.time() - written_s > camera.timeout_s]
    return read_file(settled[-1] if settled else newest[0][1]) if newest else None


def _measure(subject: str, picture: bytes | Image, camera: CameraSettings, model: Model) -> Finding:
    analysis = analyze(picture, view=camera.view, model=model)
    summary, (height_px, width_px) = analysis.summary, analysis.image.shape[:2]
    frame = f"{width_px} x {height_px} px"
    if summary.state != State.MEASURED:
        fact = f"{frame}, {summary.state}: {summary.reason}"
        return Finding("warn", subject, fact, "Look at the picture: lamp, lens, aim and region.")
    fact = f"{frame}, {summary.fragments} fragments"
    if summary.size_mm is None:
        return Finding("warn", subject, f"{fact}, no scale", "Set `scale` to get millimetres.")
    return Finding("ok", subject, f"{fact}, P80 {summary.size_mm.p80:g} mm")

"""Checks of the cameras: one frame from each, measured as the service would."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from edge.analysis import analyze
from edge.arrays import Image
from edge.cameras import open_source
from edge.cameras.folder import newest_picture
from edge.cameras.source import SourceError
from edge.config.schema import CameraSettings, Config
from edge.doctor.finding import Finding
from edge.errors import DrawpointError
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
    return newest_picture(camera)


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

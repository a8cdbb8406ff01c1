"""Tries new cameras and models beside the running ones, so a failure has nothing to undo.

Each trial raises DrawpointError, or returns what is worth telling.
"""

import asyncio
import contextlib
import os
from typing import TYPE_CHECKING, Any

from edge.arrays import Image
from edge.cameras import open_source
from edge.cameras.folder import newest_picture
from edge.cameras.settings import SourceSettings
from edge.config.schema import CameraSettings, Config
from edge.errors import DrawpointError, ImageError, ModelError
from edge.images import decode_image
from edge.messages.summary import State, Summary
from edge.mqtt.threads import CallThread
from edge.service.analyst import Mishap, Worker
from edge.service.jobs import Measure, Outcome
from edge.sizing.geometry import ScaleUncertain, region_mask

if TYPE_CHECKING:
    from edge.service.node import Node

_AT_ONCE = 8
_GRACE_S = 5
_FRAMES_TRIED = 3
_LEAST_SHARE_OF_FRAGMENTS = 0.1


def changed_keys(old: CameraSettings, new: CameraSettings) -> set[str]:
    return {key for key, value in new if value != getattr(old, key)}


async def try_cameras(node: "Node", config: Config) -> list[str]:
    """One frame from each camera that is new or is reached in a new way; a check of the rest."""
    places = asyncio.Semaphore(_AT_ONCE)
    notes: list[str] = []
    failures: list[str] = []

    async def try_one(name: str, new: CameraSettings) -> None:
        old = node.config.cameras.get(name)
        async with places:
            if old and not changed_keys(old, new) & set(SourceSettings.model_fields):
                if cause := await _misfit(node, name, new, config):
                    failures.append(f"camera {name}: {cause}")
                return
            if failures or not (cause := await _fault_of(new)):
                return
            if old and await _was_dead(node, name, old):
                notes.append(f"camera {name} gave no picture before, and still gives none: {cause}")
            else:
                failures.append(f"camera {name}: {cause}")

    await asyncio.gather(*(try_one(name, new) for name, new in config.cameras.items()))
    if failures:
        raise ImageError("; ".join(failures))
    return notes


async def _misfit(node: "Node", name: str, new: CameraSettings, config: Config) -> str | None:
    """Why a camera that gives sizes would stop. It takes no capture and no turn at the analysis."""
    camera = node.cameras[name]
    if not (camera.last and camera.last.state == State.MEASURED):
        return None
    elapsed_s = camera.last.elapsed_s or 0
    if config.budget_s < min(node.config.budget_s, elapsed_s):
        return f"its last frame took {elapsed_s:g} s, which is over the new budget_s"
    if new.view == camera.settings.view:
        return None

    def fit(jpeg: bytes) -> None:
        region_mask(new.view, decode_image(jpeg).shape)

    try:
        await asyncio.to_thread(fit, node.frames.newest(name))
    except DrawpointError as error:
        # Any other error only means that there is no frame to try it on.
        return str(error) if isinstance(error, ScaleUncertain) else None
    return None


async def _was_dead(node: "Node", name: str, old: CameraSettings) -> bool:
    last = node.cameras[name].last
    # A folder's last summary may be about one bad file, and long ago.
    if last and old.kind != "folder":
        return last.state == State.NO_IMAGE
    return bool(await _fault_of(old))


async def _fault_of(camera: CameraSettings) -> str | None:
    try:
        if camera.kind != "sim":
            await _capture(camera)
    except DrawpointError as error:
        return str(error)
    return None


async def _capture(camera: CameraSettings) -> Image | None:
    """None from a folder that can be listed: it may have no file to try."""

    def grab() -> Image | None:
        if not source.paced:
            os.scandir(camera.source).close()
            return None
        frame = source.grab()
        assert frame
        return decode_image(frame.picture) if isinstance(frame.picture, bytes) else frame.picture

    with (
        contextlib.closing(open_source(camera)) as source,
        contextlib.closing(CallThread()) as thread,
    ):
        try:
            return await asyncio.wait_for(thread.call(grab), camera.timeout_s + _GRACE_S)
        except TimeoutError:
            raise ImageError(f"{camera.label} does not answer") from None
        except OSError as error:
            raise ImageError(f"cannot read the folder {camera.label}: {error.strerror}") from None


async def try_model(node: "Node", candidate: Worker, config: Config) -> list[str]:
    """It must measure a recent frame that the model in use can measure."""
    tried = 0
    for name, camera in _measuring_first(node, config):
        picture = await _recent_frame(node, name, camera)
        if picture is None:
            continue
        job = Measure(picture, camera.view, config.overlay_width_px, keep_frame=False)
        answer = await candidate.exchange(job, config.budget_s)
        if isinstance(answer, Mishap):
            mishap = "crashed" if answer is Mishap.CRASHED else "overran budget_s"
            raise ModelError(f"the model {mishap} on a recent frame of {name}")
        new, old = answer.summary, await _with_model_in_use(node, job, config.budget_s)
        was = f"; the one before it gave {_result(old)}" if old else ""
        verdict = f"on a recent frame of {name}, {candidate.model_name} gave {_result(new)}{was}"
        if _is_worse(new, old):
            raise ModelError(verdict)
        if new.state == State.MEASURED:
            return [verdict]
        if (tried := tried + 1) == _FRAMES_TRIED:
            break
    return [f"no recent frame shows rock, so {candidate.model_name} ran only on a test pattern"]


def _is_worse(new: Summary, old: Summary | None) -> bool:
    """Sizes may differ, since that is what a new model is for. Seeing next to no rock may not."""
    if old and old.state == State.MEASURED:
        is_blind = (new.fragments or 0) < _LEAST_SHARE_OF_FRAGMENTS * (old.fragments or 0)
        return new.state != State.MEASURED or is_blind
    return new.state == State.NO_IMAGE and not (old and old.state == State.NO_IMAGE)


def _measuring_first(node: "Node", config: Config) -> list[tuple[str, CameraSettings]]:
    measuring = {n for n, c in node.cameras.items() if c.last and c.last.state == State.MEASURED}
    return sorted(config.cameras.items(), key=lambda item: item[0] not in measuring)


async def _recent_frame(node: "Node", name: str, camera: CameraSettings) -> bytes | Image | None:
    with contextlib.suppress(DrawpointError):
        return node.frames.newest(name)
    running = node.cameras.get(name)
    with contextlib.suppress(DrawpointError):
        if camera.kind == "folder":
            return await asyncio.to_thread(newest_picture, camera)
        if not (running and running.last and running.last.state == State.NO_IMAGE):
            return await _capture(camera)
    return None


async def _with_model_in_use(node: "Node", job: Measure, limit_s: float) -> Summary | None:
    answer: Any = None
    # Its being broken may be the reason for the change.
    with contextlib.suppress(TimeoutError):
        if not node.analyst.problem:
            async with asyncio.timeout(2 * limit_s), node.analyst.turn():
                answer = await node.analyst.do(job, limit_s)
    return answer.summary if isinstance(answer, Outcome) else None


def _result(summary: Summary) -> str:
    if summary.state != State.MEASURED:
        return f"{summary.state} ({summary.reason})"
    p80 = f" and P80 {summary.size_mm.p80:g} mm" if summary.size_mm else ""
    return f"{summary.fragments} fragments{p80}"

"""The set-up page's side of a change: a snapshot to draw on, and the signed push."""

import copy
import logging

from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from edge import pushing
from edge.config.schema import Config
from edge.config.sharing import base_of
from edge.config.strict import Id
from edge.console.guard import read_form
from edge.errors import DrawpointError
from edge.messages.command import Command
from edge.messages.config import Reported
from edge.mqtt import topics
from edge.mqtt.asking import ask
from edge.sizing.view import View

log = logging.getLogger(__name__)

_DRAWN = {"frame_px", "scale", "region", "exclude"}
_SNAPSHOT_TIMEOUT_S = 45
_PUSH_TIMEOUT_S = 90


class _Target(BaseModel):
    node: Id
    camera: Id


class _Change(_Target):
    base: str = Field(max_length=64, description="Of the config that the page was drawn from.")
    view: View


class Setup:
    """Both calls are POSTs, and so need a login: even a snapshot makes a node do something."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def routes(self) -> list[Route]:
        return [
            Route("/api/setup/open", self._open, methods=["POST"]),
            Route("/api/setup/push", self._push, methods=["POST"]),
        ]

    async def _open(self, request: Request) -> Response:
        target, config = await read_form(request, _Target), self._config
        current, view = await self._current(target)
        command = Command(command="snapshot", camera=target.camera)
        prefix = topics.prefix(config.site, target.node)
        snapshot = (await ask(config.mqtt, prefix, command, _SNAPSHOT_TIMEOUT_S)).snapshot
        if snapshot is None:
            raise DrawpointError("the node's answer holds no picture")
        return JSONResponse(
            {
                "base": _base(current),
                "view": view.model_dump(mode="json", include=_DRAWN),
                "snapshot": snapshot.model_dump(mode="json"),
                "signed": config.updates.signing_key_file is not None,
            }
        )

    async def _push(self, request: Request) -> Response:
        change = await read_form(request, _Change)
        current, before = await self._current(change)
        if change.base != _base(current):
            raise HTTPException(409, "the node's config has changed meanwhile; reload this page")
        _check(change.view, before)
        document = copy.deepcopy(current.document)
        camera = {k: v for k, v in document["cameras"][change.camera].items() if k not in _DRAWN}
        camera |= change.view.model_dump(mode="json", include=_DRAWN, exclude_defaults=True)
        if lens := _with_lens(change.view, before).lens:
            camera["lens"] = lens.model_dump()
        document["cameras"][change.camera] = camera
        log.info("%s changes the view of %s/%s", request.state.user, change.node, change.camera)
        outcome = await pushing.push(self._config, document, current, timeout_s=_PUSH_TIMEOUT_S)
        if outcome is None:
            return JSONResponse({"status": "waiting"})
        told = outcome.model_dump(mode="json", include={"status", "reason", "version"})
        return JSONResponse(told | {"base": _base(outcome)})

    async def _current(self, target: _Target) -> tuple[Reported, View]:
        current = await pushing.fetch(self._config, target.node)
        if current is None:
            raise DrawpointError(f"node {target.node} has not reported its config")
        document = current.document
        # The push goes to the node that the document names, so one node must not name another.
        if (document.get("site"), document.get("node")) != (self._config.site, target.node):
            raise DrawpointError(f"the report of node {target.node} names another node")
        try:
            camera = document["cameras"][target.camera]
            view = View.model_validate({k: camera[k] for k in View.model_fields if k in camera})
        except (KeyError, TypeError, ValidationError):
            raise DrawpointError(f"the node reports no usable camera {target.camera}") from None
        return current, view


def _base(report: Reported) -> str:
    return base_of(report.document, None, report.version_in_force)


def _with_lens(view: View, before: View) -> View:
    """The focal length is in the pixels of `frame_px`, so it follows a new resolution."""
    lens = before.lens
    if lens and before.frame_px and view.frame_px:
        zoom = view.frame_px[0] / before.frame_px[0]
        lens = lens.model_copy(update={"focal_px": lens.focal_px * zoom})
    return view.model_copy(update={"lens": lens})


def _check(view: View, before: View) -> None:
    """The node would take marks that fit no slope, and then give no sizes."""
    # OpenCV is slow to load, and nothing else here needs it.
    from edge.sizing.geometry import Geometry

    if view.frame_px is None:
        raise HTTPException(400, "frame_px is missing")
    geometry = Geometry.of(_with_lens(view, before), _reduced(*view.frame_px))
    if not geometry.region_mask().any():
        raise HTTPException(400, "the region leaves nothing to measure")


def _reduced(width: int, height: int) -> tuple[int, int]:
    shrink = min(1000 / max(width, height), 1)
    return max(round(height * shrink), 1), max(round(width * shrink), 1)

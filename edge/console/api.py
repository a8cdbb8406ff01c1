"""What the page, and any other client, can read.

Handlers that are `async` read the board, on the loop that writes it. The others run in threads.
"""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from edge import spreadsheet
from edge.config.schema import Config
from edge.console.intake import Intake
from edge.console.letters import Key
from edge.console.overview import Overview
from edge.console.queries import Queries
from edge.console.rows import milliseconds
from edge.console.shifts import ShiftReports
from edge.messages.summary import Summary

_DAY_S = 86400
_LONGEST_SPAN_S = 3660 * _DAY_S
_LAST_TIME_S = 2**33
_FRAME_COLUMNS = ("node", "camera", "seq", "captured_at_utc", "file", "repeat", "config_version")
_SHIFT_COLUMNS = ("node", "camera", "start_utc", "end_utc", "frames", "faces", "alarms")
_NOT_POOLED = ("state", "reason", "fragments", "top_cut")
_MAX_SIEVE_COLUMNS = 200
_LINES_A_CHUNK = 500


class Api:
    def __init__(self, config: Config, intake: Intake, queries: Queries) -> None:
        self._intake = intake
        self._queries = queries
        self._overview = Overview(config, intake)
        self._shifts = ShiftReports(queries, config.shifts)

    def routes(self) -> list[Route]:
        return [
            Route("/api/cameras", self._cameras),
            Route("/api/overview", self._changes),
            Route("/api/nodes", self._nodes),
            Route("/api/point", self._point),
            Route("/api/picture", self._picture),
            Route("/api/evidence/{number:int}", self._evidence),
            Route("/api/trend", self._trend),
            Route("/api/frames.csv", self._frames_csv),
            Route("/api/shift", self._shift),
            Route("/api/shift.csv", self._shift_csv),
        ]

    async def _cameras(self, request: Request) -> Response:
        points = sorted(self._intake.board.points.items())
        latest = ",".join(point.summary.to_json() for _, point in points if point.summary)
        return Response(f"[{latest}]", media_type="application/json")

    async def _changes(self, request: Request) -> Response:
        return JSONResponse(self._overview.since(request.query_params.get("cursor", "")))

    async def _nodes(self, request: Request) -> Response:
        board, ledgers = self._intake.board, self._intake.ledgers
        nodes = [
            {
                "node": name,
                "status": board.absence(name, time.time()) or "online",
                "health": node.health and node.health.model_dump(mode="json", exclude={"cameras"}),
                "missing": ledgers[name].missing if name in ledgers else 0,
                "lost": ledgers[name].lost if name in ledgers else 0,
            }
            for name, node in sorted(board.nodes.items())
        ]
        return JSONResponse({"nodes": nodes, "unreadable": board.unreadable})

    async def _point(self, request: Request) -> Response:
        key = key_of(request)
        if (point := self._intake.board.points.get(key)) is None:
            raise HTTPException(404, "there is no such draw point")
        summary = point.summary and point.summary.model_dump(mode="json")
        alarms = await run_in_threadpool(self._queries.alarms, key)
        return JSONResponse({"summary": summary, "alarms": alarms})

    async def _picture(self, request: Request) -> Response:
        return _jpeg(self._intake.pictures.jpeg(key_of(request)))

    def _evidence(self, request: Request) -> Response:
        return _jpeg(self._queries.evidence(min(request.path_params["number"], 2**62)))

    def _trend(self, request: Request) -> Response:
        return JSONResponse(self._queries.trend(key_of(request), *_span_ms(request)))

    def _frames_csv(self, request: Request) -> Response:
        key, span = key_of(request), _span_ms(request)
        sieves_mm = sorted(self._queries.sieves_mm(key, *span))[:_MAX_SIEVE_COLUMNS]
        columns = [*_FRAME_COLUMNS, *spreadsheet.summary_columns(sieves_mm)]
        rows = map(spreadsheet.summary_row, self._queries.summaries(key, *span))
        return _download(f"frames-{key[1]}", spreadsheet.csv_lines(columns, rows))

    async def _shift(self, request: Request) -> Response:
        return JSONResponse(await self._shift_report(request) | {"missing": self._intake.missing})

    async def _shift_csv(self, request: Request) -> Response:
        report = await self._shift_report(request)
        start, end = (datetime.fromtimestamp(report[k], UTC) for k in ("start_s", "end_s"))
        pools = [line["pooled"] or {} for line in report["lines"]]
        sieves_mm = sorted({p["sieve_mm"] for pooled in pools for p in pooled.get("passing", [])})
        measured = spreadsheet.summary_columns(sieves_mm[:_MAX_SIEVE_COLUMNS])
        rows = [
            spreadsheet.summary_row(Summary(state="measured", **pooled))
            | line
            | {"start_utc": start, "end_utc": end}
            | {"faces": pooled.get("faces", 0), "alarms": len(line["alarms"])}
            for line, pooled in zip(report["lines"], pools, strict=True)
        ]
        columns = [*_SHIFT_COLUMNS, *(name for name in measured if name not in _NOT_POOLED)]
        return _download(f"shift-{start:%Y-%m-%d-%H%M}Z", spreadsheet.csv_lines(columns, rows))

    async def _shift_report(self, request: Request) -> dict[str, Any]:
        moment = datetime.fromtimestamp(_seconds(request, "at_s", time.time()), UTC)
        return await run_in_threadpool(self._shifts.report, moment, set(self._intake.board.points))


def key_of(request: Request) -> Key:
    return request.query_params.get("node", ""), request.query_params.get("camera", "")


def _seconds(request: Request, name: str, default: float) -> float:
    try:
        if 0 <= (value := float(request.query_params.get(name, default))) <= _LAST_TIME_S:
            return value
    except ValueError:
        pass
    raise HTTPException(400, f"{name} should be a number of seconds")


def _span_ms(request: Request) -> tuple[int, int]:
    end_s = _seconds(request, "end_s", time.time())
    span_s = min(_seconds(request, "span_s", _DAY_S), _LONGEST_SPAN_S)
    return milliseconds(end_s - span_s), milliseconds(end_s)


def _jpeg(content: bytes | None) -> Response:
    if content is None:
        raise HTTPException(404, "there is no such picture")
    return Response(content, media_type="image/jpeg")


def _download(name: str, lines: Iterator[bytes]) -> Response:
    def chunks() -> Iterator[bytes]:
        # Each item costs a trip to a thread.
        while chunk := b"".join(islice(lines, _LINES_A_CHUNK)):
            yield chunk

    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in name)
    headers = {"content-disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=headers)

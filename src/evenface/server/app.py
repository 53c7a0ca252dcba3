"""The server's routes."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.exceptions import HTTPException as Refusal
from starlette.requests import ClientDisconnect

from evenface.model.model import Model
from evenface.reports.page import render_page
from evenface.reports.scan import scan_report
from evenface.scanning import wording
from evenface.scanning.measuring import ScanSettings
from evenface.scanning.results import FileResult, Record
from evenface.scanning.verdicts import judge
from evenface.server.guard import Guard
from evenface.server.metrics import Metrics
from evenface.server.settings import ServerSettings
from evenface.server.uploads import Linger, receive_upload
from evenface.server.work import Work
from evenface.support.errors import UsageError

PAGE_RATES = (0.001, 0.01, 0.05)

# Written out because FastAPI would read a declared form, of any size, before the queue or the limit could act.
FORM = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}
UPLOAD: dict[str, Any] = {
    "openapi_extra": {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": FORM}}}},
    "responses": {
        400: {"description": "The form is malformed, or the host name is not the server's own."},
        401: {"description": "The server has a token, and `Authorization: Bearer TOKEN` is missing or wrong."},
        403: {"description": "The request came from another site's page."},
        408: {"description": "The upload stalled."},
        413: {"description": "The file is over the size limit."},
        422: {"description": "There is no `file`, or the model can't keep this false-alarm rate."},
        503: {"description": "The queue is full. Try again after `Retry-After` seconds."},
    },
}
Rate = Annotated[float | None, Query(description="The share of genuine files that may be called suspect.")]


@dataclass
class Reports:
    reports: dict[str, str]
    """A self-contained HTML page for each false-alarm rate."""


def create_app(model: Model, scan_settings: ScanSettings, settings: ServerSettings) -> FastAPI:
    work, metrics = Work(model, scan_settings, settings.queue), Metrics()
    default_rate = scan_settings.false_alarm_rate
    page_rates = sorted({default_rate, *filter(model.calibration.resolves, PAGE_RATES)})

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        work.close()

    # FastAPI's own documentation pages load their scripts from other sites.
    app = FastAPI(title="evenface", version=version("evenface"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.add_middleware(Guard, token=settings.token)
    app.add_middleware(Linger)

    def checked_rate(given: str | float | None) -> float:
        try:
            rate = default_rate if given is None else float(given)
            model.calibration.check_rate(rate)
        except (ValueError, UsageError) as error:
            raise HTTPException(422, f"false_alarm_rate: {error}") from None
        return rate

    async def examine(
        request: Request, rate: float | None, *, pictures: bool
    ) -> tuple[FileResult, Callable[[float], FileResult]]:
        """The upload's result, and a way to judge it again at another rate."""
        try:
            with work.place():
                async with receive_upload(request, settings) as upload:
                    started, rate = time.monotonic(), checked_rate(upload.rate or rate)
                    measured = await work.measure(upload.path, request.is_disconnected)
                    taken = await work.pictures(measured) if pictures else None
        except ClientDisconnect:
            metrics.refusals[499] += 1
            raise HTTPException(499) from None
        except Refusal as refusal:
            metrics.refusals[refusal.status_code] += 1
            raise

        def at_rate(rate: float) -> FileResult:
            result = judge(measured, model.calibration, rate, model.fingerprint)
            error = result.error and result.error.replace(str(upload.path), upload.name)
            return replace(result, path=upload.name, error=error, pictures=taken)

        result = at_rate(rate)
        metrics.record(result.outcome, time.monotonic() - started)
        return result, at_rate

    @app.post("/v1/scan", response_model=Record, **UPLOAD)
    async def scan(request: Request, false_alarm_rate: Rate = None) -> Response:
        """Scan the photo or video in the multipart field `file`. A file that can't be read also gets a 200,
        with its `status` and `error`."""
        result, _ = await examine(request, false_alarm_rate, pictures=False)
        return Response(result.to_json(), media_type="application/json")

    @app.post("/v1/report", **UPLOAD)
    async def report(request: Request, false_alarm_rate: Rate = None) -> Reports:
        """Scan `file` and return its HTML report, with heatmaps, at each false-alarm rate that the page offers."""
        result, at_rate = await examine(request, false_alarm_rate, pictures=True)

        def render() -> Reports:
            results = map(at_rate, sorted({*page_rates, result.false_alarm_rate}))
            return Reports({str(r.false_alarm_rate): scan_report([r], Counter([r.outcome]), model) for r in results})

        return await asyncio.to_thread(render)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers at once, also while the queue is full."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        """Counts of verdicts and refusals, and latencies, in Prometheus's text format."""
        return Response(metrics.render(work.taken), media_type="text/plain; version=0.0.4")

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        values = {"rates": page_rates, "default_rate": default_rate, "model": model, "wording": wording}
        limits = {"needs_token": settings.token is not None, "max_upload_mb": settings.max_upload_mb}
        return HTMLResponse(render_page("upload.html", **values, **limits))

    @app.get("/page.js", include_in_schema=False)
    def script() -> Response:
        return Response(files("evenface.server").joinpath("page.js").read_bytes(), media_type="text/javascript")

    @app.get("/docs", include_in_schema=False)
    def documentation() -> HTMLResponse:
        return HTMLResponse(render_page("api.html", schema=app.openapi()))

    return app

"""Receiving one file, within limits, and leaving nothing of it behind."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evenface.media.files import MEDIA_SUFFIXES
from evenface.server.settings import ServerSettings

FORM_ALLOWANCE = 4096
"""Bytes for the form's own boundaries and headers, so that a file of exactly the limit passes."""
LINGER_SECONDS = 5


@dataclass(frozen=True)
class Upload:
    name: str
    """As the client gave it. Only ever text, never a path."""
    path: Path
    rate: str | None
    """The form's `false_alarm_rate`."""


@asynccontextmanager
async def receive_upload(request: Request, settings: ServerSettings) -> AsyncIterator[Upload]:
    async with _limited(request, settings).form(max_files=1, max_fields=1) as form:
        file, rate = form.get("file"), form.get("false_alarm_rate")
        if not isinstance(file, UploadFile) or set(form) - {"file", "false_alarm_rate"}:
            raise HTTPException(422, "Upload one photo or video as the multipart field `file`.")
        name = file.filename or "upload"
        suffix = PurePosixPath(name).suffix.lower()
        # The form's own copy has no name on disk, and the decoders, in other processes, need one.
        with TemporaryDirectory(prefix="evenface-") as folder:
            path = Path(folder, "upload" + (suffix if suffix in MEDIA_SUFFIXES else ""))
            with path.open("wb") as copy:
                await asyncio.to_thread(shutil.copyfileobj, file.file, copy)
            await file.close()
            yield Upload(name, path, None if rate is None else str(rate))


def _limited(request: Request, settings: ServerSettings) -> Request:
    """The same request, cut off as soon as it is too large or has stalled."""
    left = settings.max_upload_mb * 1_000_000 + FORM_ALLOWANCE
    too_large = HTTPException(413, f"The file is over this server's limit of {settings.max_upload_mb:g} MB.")
    if int(request.headers.get("content-length", 0)) > left:
        raise too_large

    async def receive() -> Message:
        nonlocal left
        try:
            message = await asyncio.wait_for(request.receive(), settings.stall_seconds)
        except TimeoutError:
            raise HTTPException(408, "The upload stalled.", {"Connection": "close"}) from None
        left -= len(message.get("body", b""))
        if left < 0:
            raise too_large
        return message

    return Request(request.scope, receive)


class Linger:
    """After answering in mid-upload, discard what is still coming, for a while.

    Many clients read nothing until they have sent everything. They would see a broken connection, not the refusal.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        uploading = scope.get("method") == "POST"

        async def receive_noting_the_end() -> Message:
            nonlocal uploading
            message = await receive()
            uploading = message.get("more_body", False)
            return message

        async def send_then_discard(message: Message) -> None:
            if uploading and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(LINGER_SECONDS):
                        while uploading:
                            await receive_noting_the_end()
                message = {"type": "http.response.body"}
            await send(message)

        await self.app(scope, receive_noting_the_end, send_then_discard)

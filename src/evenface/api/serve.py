"""`evenface.serve`."""

import os
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from evenface.faces.finder import face_weights
from evenface.model.calibration import DEFAULT_RATE
from evenface.scanning.measuring import ScanSettings
from evenface.server.settings import ServerSettings
from evenface.support.errors import missing_extra
from evenface.support.files import PathLike
from evenface.support.progress import say

if TYPE_CHECKING:
    from evenface.model.model import Model


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    max_upload_mb: float = 500,
    queue: int = 32,
    model: "PathLike | Model | None" = None,
    false_alarm_rate: float = DEFAULT_RATE,
    frames: int = 32,
    device: str | None = None,
    precision: str = "auto",
    face_model: PathLike | None = None,
) -> None:
    """Serve the page and the HTTP API until interrupted. Any `host` but a loopback address needs a token."""
    settings = ServerSettings(host, port, token or os.environ.get("EVENFACE_TOKEN") or None, max_upload_mb, queue)
    scan_settings = ScanSettings(false_alarm_rate, frames, face_model)
    if not all(map(find_spec, ("fastapi", "python_multipart", "uvicorn"))):
        raise missing_extra("serve", "The server")
    from evenface.model.model import Model
    from evenface.server.app import create_app
    from evenface.server.listening import address_of, create_server, listen

    opened = Model.open(model, device=device, precision=precision)
    opened.calibration.check_rate(false_alarm_rate)
    # Whatever has to be downloaded fails now, not at the first upload.
    opened.score([])
    face_weights(face_model)
    with listen(settings) as listener, suppress(KeyboardInterrupt):
        say(f"Serving on {address_of(listener)} (Ctrl-C stops it)")
        create_server(create_app(opened, scan_settings, settings)).run([listener])

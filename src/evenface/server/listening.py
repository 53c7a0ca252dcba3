"""Running the application on a socket."""

import socket

import uvicorn
from fastapi import FastAPI

from evenface.server.settings import ServerSettings
from evenface.support.errors import EvenfaceError


def listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise EvenfaceError(
            f"Can't listen on {settings.host}, port {settings.port}: {error.strerror}. Choose another with --port."
        ) from None
    # Connections inherit this. Without it each answer on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none"))

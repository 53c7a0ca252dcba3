"""Who may talk to the server. Decided from the headers, before any of an upload is read."""

import hmac
from urllib.parse import urlsplit

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evenface.server.settings import is_loopback

PUBLIC_PATHS = frozenset({"/", "/page.js", "/docs", "/openapi.json", "/healthz"})
"""They need no token: they start no work and tell nothing of anyone's files."""

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; style-src 'unsafe-inline'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, path: str) -> JSONResponse | None:
        if self.token is not None:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            valid = scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.token.encode())
            if valid or path in PUBLIC_PATHS:
                return None
            return JSONResponse({"detail": "The token is missing or wrong."}, 401, {"WWW-Authenticate": "Bearer"})
        # Without a token, any web page in the user's browser could call in: by a name of its own that it points
        # at this address, or by posting a form here.
        host = headers.get("host", "")
        if not _is_own_name(host):
            return JSONResponse({"detail": "This server answers only to localhost and its own address."}, 400)
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "Other sites' pages may not use this server."}, 403)
        return None


def _is_own_name(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False

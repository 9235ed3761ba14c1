"""The page's files, and one WebSocket a tab. The routes are internal."""

import mimetypes
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketClose, WebSocketDisconnect

from glassnet import limits
from glassnet.errors import InputError
from glassnet.parallel import one_blas_thread
from glassnet.playground.replies import greeting
from glassnet.playground.session import Session
from glassnet.playground.table import UserTable

HOST = "127.0.0.1"
_TRY_AGAIN_LATER = 1013
_REQUEST_BYTES = 10_000  # the most that goes before a file
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
# The report and the what-if page are each one file, which may reach nothing, not even this server.
_SELF_CONTAINED = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; frame-ancestors 'none'"
}
_GONE = (
    "The playground no longer has this model. Fit it again, and download the pages to keep them."
)


class _SameOriginOnly:
    """Any site can make a browser open a WebSocket to this machine, but it has to name itself."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        headers = Headers(scope=scope)
        if headers.get("origin") in (None, f"http://{headers['host']}"):
            await self._app(scope, receive, with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Foreign origin", 403)(scope, receive, send)


class _SessionCache:
    """The latest sessions by their secret keys, so that Back and Reload find their work again."""

    def __init__(self, table: UserTable | None) -> None:
        self._table = table
        self._sessions: dict[str, Session] = {}
        self.connected: list[str] = []  # the key of each open connection

    @contextmanager
    def using(self, key: str) -> Iterator[tuple[str, Session]]:
        """The session with this key or, if there is none, a new one with a new key."""
        if key not in self._sessions:
            self._sessions[key := secrets.token_urlsafe()] = Session(self._table)
        self.connected.append(key)
        try:
            yield key, self._sessions[key]
        finally:
            self.connected.remove(key)
            self._sessions[key] = self._sessions.pop(key)  # now the newest
            closed = [other for other in self._sessions if other not in self.connected]
            for other in closed[: -limits.PLAYGROUND_CLOSED_TABS]:
                self._sessions.pop(other).fits.cancel()

    def page(self, key: str, name: str) -> bytes | None:
        """A page of the fitted model that has this secret key."""
        pages = (session.fits.page(key, name) for session in self._sessions.values())
        return next(filter(None, pages), None)


def application(table: UserTable | None) -> Starlette:
    """The web application. Each tab starts with `table`, if there is one."""
    sessions, offered = _SessionCache(table), greeting()

    async def converse(tab: WebSocket) -> None:
        await tab.accept()
        if (count := len(sessions.connected)) >= limits.PLAYGROUND_TABS:
            reason = f"{count} tabs are open, which is the limit. Close one, and reload."
            await tab.close(_TRY_AGAIN_LATER, reason)
            return
        with (
            sessions.using(tab.query_params.get("key", "")) as (key, session),
            suppress(WebSocketDisconnect),
        ):
            await run_in_threadpool(session.reconnect)
            await tab.send_json({"key": key, **offered})
            while (message := await tab.receive())["type"] == "websocket.receive":
                request = message.get("text") or message.get("bytes") or b""
                await tab.send_text((await run_in_threadpool(session.answer, request)).decode())

    async def fitted_page(request: Request) -> Response:
        page = sessions.page(**request.path_params)
        return (
            HTMLResponse(page, headers=_SELF_CONTAINED) if page else PlainTextResponse(_GONE, 404)
        )

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which cannot run
    files = StaticFiles(packages=[("glassnet.playground", "static")], html=True)
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])
    return Starlette(
        routes=[
            WebSocketRoute("/session", converse),
            Route("/fits/{key}/{name}", fitted_page),
            Mount("/", files),
        ],
        middleware=[hosts, Middleware(_SameOriginOnly)],
    )


def listen(port: int) -> socket.socket:
    """Open the port, to this machine only."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if "in use" in str(error) else f"cannot be opened ({error.strerror})"
        raise InputError(f"port {port} {cause}: give another --port, or 0 for any") from None


def server_for(table: UserTable | None) -> uvicorn.Server:
    config = uvicorn.Config(
        application(table),
        log_level="warning",
        lifespan="off",
        ws_max_size=limits.PLAYGROUND_UPLOAD_BYTES + _REQUEST_BYTES,
        ws_per_message_deflate=False,
    )
    return uvicorn.Server(config)


def serve(listener: socket.socket, table: UserTable | None) -> None:
    """Answer until Ctrl-C."""
    with one_blas_thread():
        server_for(table).run([listener])

"""What every request passes before a route or a tool sees it: its origin, its token and the limits on its body."""

import time
from collections import Counter
from collections.abc import Callable

from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.web import metrics
from bot.web.body import read_json_body
from bot.web.callers import MCP_PATH, Caller, Callers
from bot.web.errors import WebError, error_for
from core.settings.schema import Settings

DESCRIPTION_PATH = "/openapi.json"
_METADATA_PATH = "/.well-known/oauth-protected-resource"
_CALLER = "refdesk.caller"
# Even a refusal is audited, so a client that retries in a tight loop could fill the database.
REQUESTS_PER_MINUTE = 1200
_OWN_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


def caller_of(request: HTTPConnection) -> Caller:
    """Return the person whom the guard has identified."""
    caller: Caller = request.scope[_CALLER]
    return caller


class Guard:
    """ASGI middleware that lets only the description through without a token.

    It never reads the Host header or a proxy's headers: its own address comes from the settings.
    """

    def __init__(self, app: ASGIApp, callers: Callers, settings: Callable[[], Settings], listening_at: str) -> None:
        self._app, self._callers, self._settings, self._listening_at = app, callers, settings, listening_at
        self._minute = 0
        self._requests: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), *_OWN_HEADERS]}
            await send(message)

        request, settings = Request(scope, receive), self._settings()
        try:
            if not (serve := self._open_route(request, settings)):
                serve, receive = self._app, await self._admit(request, settings)
        except Exception as error:
            serve = self._refusal(request, settings, error_for(error, settings))
        await serve(scope, receive, send_with_headers)

    def _open_route(self, request: Request, settings: Settings) -> ASGIApp | None:
        """Return what serves this request, if it needs no token."""
        path = request.scope["path"]
        if request.method not in ("GET", "HEAD"):
            return None
        if path in (_METADATA_PATH, _METADATA_PATH + MCP_PATH):
            return _metadata(self._url(settings) + path.removeprefix(_METADATA_PATH), settings)
        # Without an empty 200 for "/", GKE's ingress sends nothing.
        if path == "/":
            return Response()
        return self._app if path == DESCRIPTION_PATH else None

    async def _admit(self, request: Request, settings: Settings) -> Receive:
        """Check a request and note its caller in it. Return what gives its body again."""
        allowed = (self._url(settings), *settings.api.origins)
        if any(origin.lower() not in allowed for origin in request.headers.getlist("origin")):
            raise WebError(403, "foreign_origin", "The page that made this request is not among api.origins.")
        caller = request.scope[_CALLER] = await self._callers.identify(_bearer_token(request), settings)
        self._count(caller)
        if request.headers.get("content-length", "0") == "0" and "transfer-encoding" not in request.headers:
            return request.receive
        unread: list[Message] = [{"type": "http.request", "body": await read_json_body(request)}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        return receive

    def _count(self, caller: Caller) -> None:
        """Count a request in this process, and raise if its caller has made far too many."""
        minute, seconds = divmod(int(time.monotonic()), 60)
        if minute != self._minute:
            self._minute, self._requests = minute, Counter()
        self._requests[caller.address] += 1
        if self._requests[caller.address] > REQUESTS_PER_MINUTE:
            message = f"One person may make {REQUESTS_PER_MINUTE:,} requests a minute."
            raise WebError(429, "too_many_requests", message, 60 - seconds)

    def _refusal(self, request: Request, settings: Settings, error: WebError) -> Response:
        """Return the error's response. One about the token says where to learn how to get another (RFC 9728)."""
        metrics.count_stopped(error.code)
        if error.code in ("no_token", "invalid_token", "insufficient_scope"):
            resource = MCP_PATH if request.scope["path"] == MCP_PATH else ""
            stated = {
                "error": None if error.code == "no_token" else error.code,
                "resource_metadata": f"{self._url(settings)}{_METADATA_PATH}{resource}",
                "scope": settings.oidc and settings.oidc.scope,
            }
            challenge = ", ".join(f'{name}="{value}"' for name, value in stated.items() if value)
            error.headers["WWW-Authenticate"] = f"Bearer {challenge}"
        return error.response()

    def _url(self, settings: Settings) -> str:
        return settings.api.url or self._listening_at


def _bearer_token(request: Request) -> str:
    match [header.split() for header in request.headers.getlist("authorization")]:
        case [[scheme, token]] if scheme.lower() == "bearer":
            return token
    raise WebError(401, "no_token", "The request needs one header Authorization: Bearer TOKEN.")


def _metadata(resource: str, settings: Settings) -> Response:
    """Return the protected-resource metadata, from which a client learns where to sign in."""
    metadata: dict[str, object] = {"resource": resource, "resource_name": "Refdesk"}
    if settings.oidc:
        metadata["authorization_servers"] = [settings.oidc.issuer]
        if settings.oidc.scope:
            metadata["scopes_supported"] = [settings.oidc.scope]
    return JSONResponse(metadata | {"bearer_methods_supported": ["header"]})

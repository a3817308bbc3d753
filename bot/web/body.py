"""Reading a request's body within limits on its size, its depth and the time that it takes."""

import anyio
from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from bot.web.errors import WebError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 32
_TIMEOUT = 10


async def read_json_body(request: Request) -> bytes:
    """Return the body, once it is known to be JSON within the limits."""
    # The server has checked that a stated length is a number. A chunked body states none.
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise _too_large()
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise WebError(415, "not_json", "The request needs the header Content-Type: application/json.")
    body = await _read(request)
    try:
        # Unlike Python's own parser, this one refuses half a surrogate pair, which no database or model can take.
        value = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep() from None
        raise WebError(400, "not_json", f"The body is not JSON in UTF-8: {error}.") from None
    if _is_too_deep(value):
        raise _too_deep()
    return body


async def _read(request: Request) -> bytes:
    body = bytearray()
    try:
        with anyio.fail_after(_TIMEOUT):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise _too_large()
    except (TimeoutError, ClientDisconnect):
        raise WebError(408, "too_slow", f"The body did not arrive within {_TIMEOUT} seconds.") from None
    return bytes(body)


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        below: list[object] = []
        for each in level:
            if isinstance(each, dict | list):
                below += each.values() if isinstance(each, dict) else each
        level = below
    return any(isinstance(each, dict | list) for each in level)


def _too_large() -> WebError:
    return WebError(413, "too_large", f"The body is larger than {MAX_BYTES:,} bytes.")


def _too_deep() -> WebError:
    return WebError(400, "too_deep", f"The body nests more than {MAX_DEPTH} levels deep.")

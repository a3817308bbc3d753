"""Serving an ASGI application from a background thread."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from core.errors import RefdeskError

_FINISH_SECONDS = 40


def address_of(host: str, port: int) -> str:
    """Return the address at which a client on this machine reaches a server."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def serving(app: ASGIApp, host: str, port: int) -> Iterator[Callable[[], bool]]:
    """Serve until the block ends, and then finish the requests in hand. Yield what tells whether the server runs."""
    # An access log would hold documents' ids, which may be titles.
    config = uvicorn.Config(
        app,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # Longer than the minute after which common proxies drop an idle connection, so that they close it first.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_FINISH_SECONDS,
    )
    server = uvicorn.Server(config)
    with _listen(host, port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise RefdeskError("The API's server did not start. The lines above say why.")
                time.sleep(0.01)
            yield thread.is_alive
        finally:
            server.should_exit = True
            thread.join(_FINISH_SECONDS + 1)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise RefdeskError(f"Refdesk cannot listen on {host}:{port}: {cause}. Check api.host and api.port.") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

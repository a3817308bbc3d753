"""Putting the HTTP API and MCP behind one guard, and serving them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from prometheus_client.core import GaugeMetricFamily, Metric
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route
from starlette.types import ASGIApp

from bot.api.routes import create_app
from bot.mcp.server import create_transport
from bot.web.callers import MCP_PATH, Callers
from bot.web.calls import Calls
from bot.web.guard import Guard
from bot.web.server import address_of, serving
from core.search.warm_up import load_index
from core.settings.schema import Settings
from core.settings.sources import LOOPBACK
from refdesk.runtime.process import Process
from refdesk.runtime.wiring import chat_service, load_models

# A caller is better told soon to come back than kept waiting through an outage.
DATABASE_TIMEOUT = 3
log = logging.getLogger(__name__)


def serve(process: Process, host: str | None = None, port: int | None = None) -> None:
    """Start serving. `host` and `port` take the place of the settings'."""
    settings = process.installation.settings()
    host, port = host or settings.api.host, port or settings.api.port
    load_models(settings)
    load_index(process.database, settings)
    database = process.stack.enter_context(closing(process.database.without_text(DATABASE_TIMEOUT)))
    calls = Calls(database, partial(chat_service, database, process.database))
    app = application(calls, process.installation.settings, address := address_of(host, port))
    process.health.alive["api"] = process.stack.enter_context(serving(app, host, port))
    process.health.add_metrics(partial(_queue_metrics, calls))
    log.info("Listening on %s: the API is at %s/v1, and MCP at %s%s.", host, address, address, MCP_PATH)
    if host not in LOOPBACK and not (settings.api.url or "").startswith("https://"):
        log.warning("Tokens and documents are not encrypted. Put a proxy with TLS in front, and name it in api.url.")


def application(calls: Calls, settings: Callable[[], Settings], listening_at: str) -> ASGIApp:
    """Return the one application that serves both."""
    transport = create_transport(calls)
    app = create_app(calls, lifespan=lambda _: transport.run())
    app.router.routes.append(Route(MCP_PATH, StreamableHTTPASGIApp(transport)))
    return CORSMiddleware(
        Guard(app, Callers(calls.database), settings, listening_at),
        allow_origins=settings().api.origins,
        allow_methods=("GET", "POST"),
        allow_headers=("*",),
        expose_headers=("Retry-After", "WWW-Authenticate"),
    )


def _queue_metrics(calls: Calls) -> Iterator[Metric]:
    in_hand = calls.queue.occupied + calls.document_queue.occupied
    yield GaugeMetricFamily("refdesk_api_calls_in_hand", "Calls that run, or wait their turn.", in_hand)

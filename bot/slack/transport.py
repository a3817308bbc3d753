"""Receiving from Slack, over Socket Mode or signed HTTP."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.adapter.wsgi import SlackRequestHandler
from waitress.server import create_server

from bot.slack.workspace import calling_slack
from core.errors import RefdeskError
from core.settings import SlackSettings

_MAX_REQUEST = 2_000_000
log = logging.getLogger(__name__)


@contextmanager
def over_socket(app: App, app_token: str) -> Iterator[None]:
    handler = SocketModeHandler(app, app_token)
    try:
        with calling_slack("Socket Mode with SLACK_APP_TOKEN"):
            handler.client.connect()
        log.info("Connected to Slack in Socket Mode.")
        yield
    finally:
        handler.client.close()


@contextmanager
def over_http(app: App, where: SlackSettings) -> Iterator[None]:
    try:
        server = create_server(
            SlackRequestHandler(app),
            host=where.host,
            port=where.port,
            threads=8,
            max_request_body_size=_MAX_REQUEST,
        )
    except (OSError, ValueError) as error:
        raise RefdeskError(
            f"Refdesk cannot listen on {where.host}:{where.port}: {getattr(error, 'strerror', None) or error}. "
            "Check slack.host and slack.port."
        ) from None
    # The port closes with the process. Requests that still arrive are recorded and answered at the next start.
    threading.Thread(target=server.run, daemon=True).start()
    log.info("Listening for Slack at http://%s:%s/slack/events.", where.host, where.port)
    yield

"""Receiving from Slack, over Socket Mode or signed HTTP."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.adapter.wsgi import SlackRequestHandler

from bot.http import listen
from bot.slack.people import calling_slack
from core.settings import SlackSettings

PATH = "/slack/events"
log = logging.getLogger(__name__)


@contextmanager
def receiving(app: App, app_token: str | None, where: SlackSettings) -> Iterator[None]:
    if not app_token:
        listen(SlackRequestHandler(app, PATH), where.host, where.port, table="slack", path=PATH)
        yield
        return
    handler = SocketModeHandler(app, app_token)
    try:
        with calling_slack("Socket Mode with SLACK_APP_TOKEN"):
            handler.client.connect()
        log.info("Connected to Slack in Socket Mode.")
        yield
    finally:
        handler.client.close()

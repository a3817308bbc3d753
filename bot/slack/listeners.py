"""The Bolt app: Slack's events and the slash command, translated for the inbox."""

import logging
import uuid
from collections.abc import Callable
from typing import Any

from slack_bolt import Ack, App, BoltResponse

from bot.commands import is_command, run_command
from bot.conversation import HELP
from bot.inbox import Inbox
from bot.platform import Message
from bot.slack.markup import escape, plain
from bot.slack.workspace import Workspace
from core.database import Database
from core.errors import RefdeskError, trace_of
from core.settings import Settings

_WRITTEN_BY_PEOPLE = (None, "file_share", "thread_broadcast")
log = logging.getLogger(__name__)


def create_app(
    workspace: Workspace,
    inbox: Inbox,
    database: Database,
    current_settings: Callable[[], Settings],
    secret: str | None,
) -> App:
    """`secret` is the signing secret. Socket Mode has no use for one."""
    bolt_log = logging.getLogger("slack_bolt.app")
    # Bolt's warnings print whole request bodies.
    bolt_log.setLevel(logging.ERROR)
    app = App(
        client=workspace.client,
        logger=bolt_log,
        signing_secret=secret,
        request_verification_enabled=secret is not None,
        # The listeners finish before Slack is answered, so a question is recorded before it is acknowledged.
        process_before_response=True,
    )

    @app.event("app_mention")
    @app.event("message")
    def record_question(body: dict[str, Any]) -> None:
        if message := _question_in(body):
            inbox.record(message)

    @app.command("/refdesk")
    def slash_command(ack: Ack, command: dict[str, str]) -> None:
        text, user = plain(command.get("text", "")), command["user_id"]
        try:
            if is_command(text):
                ack(escape(run_command(database, current_settings(), workspace.account(user), text)))
            elif text.lower() in ("", "help"):
                ack(HELP)
            else:
                key = command.get("trigger_id") or uuid.uuid4().hex
                inbox.record(Message(key=key, asker=user, place={"kind": "direct"}, text=text))
                ack("I will answer you in a direct message.")
        except Exception as error:
            _log(error)
            ack("Something went wrong, and nothing was done. Please try again, or tell an admin.")

    @app.error
    def ask_for_redelivery(error: Exception) -> BoltResponse:
        _log(error)
        return BoltResponse(status=500)

    return app


def _log(error: Exception) -> None:
    log.error("A request from Slack failed: %s", error if isinstance(error, RefdeskError) else trace_of(error))


def _question_in(body: dict[str, Any]) -> Message | None:
    event = body["event"]
    direct = event.get("channel_type") == "im"
    if event.get("bot_id") or event.get("subtype") not in _WRITTEN_BY_PEOPLE:
        return None
    if event.get("user") in (None, "USLACK", "USLACKBOT") or not (direct or event["type"] == "app_mention"):
        return None
    kind = "direct" if direct else "shared" if body.get("is_ext_shared_channel") else "channel"
    place = {"kind": kind, "channel": event["channel"]}
    if thread := event.get("thread_ts") or (None if direct else event["ts"]):
        place["thread"] = thread
    # One mention can arrive as two events with different ids, but with the same channel and time.
    key = f"{event['channel']}:{event['ts']}"
    return Message(key=key, asker=event["user"], place=place, text=plain(event.get("text") or ""))

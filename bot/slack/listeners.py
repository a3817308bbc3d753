"""The Bolt app: Slack's events, commands and clicks, translated for the inbox."""

import logging
import re
import uuid
from collections.abc import Callable
from typing import Any

from slack_bolt import Ack, App, BoltResponse

from bot.inbox import Inbox, report_unrecorded
from bot.platform import Kind, Message
from bot.slack import interactions
from bot.slack.additions import OPTIONAL_EVENTS, record_arrival
from bot.slack.markup import files_in, plain
from bot.slack.workspace import Workspace
from core.errors import cause_of
from core.settings.schema import Settings

_WRITTEN_BY_PEOPLE = (None, "file_share", "thread_broadcast")
_ANYTHING = re.compile("")
log = logging.getLogger(__name__)


def create_app(workspace: Workspace, inbox: Inbox, current_settings: Callable[[], Settings], secret: str | None) -> App:
    """Create the Bolt app, which records what Slack sends. `secret` is the signing secret, or None in Socket Mode."""
    bolt_log = logging.getLogger("slack_bolt.app")
    # Bolt's warnings print whole request bodies.
    bolt_log.setLevel(logging.ERROR)
    app = App(
        # Without a name, Bolt inspects the whole call stack to make one up.
        name="refdesk",
        client=workspace.api.client,
        logger=bolt_log,
        signing_secret=secret,
        request_verification_enabled=secret is not None,
        # The listeners finish before Slack is answered, so a message is recorded before it is acknowledged.
        process_before_response=True,
    )

    not_yet_arrived = set(OPTIONAL_EVENTS)

    @app.middleware
    def refuse_other_workspaces(body: dict[str, Any], next: Callable[[], BoltResponse]) -> BoltResponse:
        """Let a request through only if it names this workspace or its Grid organization."""
        team = body.get("team_id") or (body.get("team") or {}).get("id")
        enterprise = body.get("enterprise_id") or (body.get("enterprise") or {}).get("id")
        named = [(team, enterprise)]
        named += [(each.get("team_id"), each.get("enterprise_id")) for each in body.get("authorizations") or ()]
        return next() if any(workspace.api.is_ours(*each) for each in named) else BoltResponse(status=403)

    @app.event(_ANYTHING)
    def record_event(body: dict[str, Any]) -> None:
        event = body["event"]
        if event["type"] == "app_home_opened" and event.get("tab") == "home":
            inbox.record(Message(key=body["event_id"], kind=Kind.HOME, sender=event["user"], place={}))
        elif event["type"] == "app_home_opened" and event.get("tab") == "messages":
            workspace.suggest_prompts(event["channel"])
        elif event["type"] in ("user_change", "team_join"):
            workspace.profiles.note_change(event["user"], body.get("event_time", 0))
        elif event["type"] in ("member_joined_channel", "member_left_channel"):
            workspace.rosters.note_change(event["channel"])
        elif event["type"] in ("app_mention", "message") and (message := _message(workspace, current_settings(), body)):
            inbox.record(message)
        if event["type"] in not_yet_arrived:
            record_arrival(inbox.database, event["type"])
            not_yet_arrived.discard(event["type"])

    @app.command(_ANYTHING)
    def record_command(ack: Ack, command: dict[str, str]) -> None:
        message = Message(
            key=command.get("trigger_id") or uuid.uuid4().hex,
            kind=Kind.DIRECT,
            sender=command["user_id"],
            conversation=f"command:{command['user_id']}",
            place={"respond": command.get("response_url", "")},
            text=plain(command.get("text", ""), workspace.api.bot),
        )
        try:
            inbox.record(message)
        except Exception as error:
            # Slack does not deliver a command again.
            ack(report_unrecorded(error))
        else:
            ack("One moment…")

    @app.action(_ANYTHING)
    def record_click(ack: Ack, body: dict[str, Any], action: dict[str, Any]) -> None:
        if message := interactions.click_in(body, action):
            inbox.record(message)
        ack()

    @app.view(_ANYTHING)
    def record_form(ack: Ack, body: dict[str, Any]) -> None:
        if message := interactions.submission_in(body):
            inbox.record(message)
        ack()

    @app.message_shortcut(Kind.SHORTCUT.value)
    def record_shortcut(ack: Ack, body: dict[str, Any]) -> None:
        inbox.record(interactions.shortcut_in(body, workspace.api.bot))
        ack()

    @app.error
    def ask_for_redelivery(error: Exception) -> BoltResponse:
        """Log the error and answer with 500, so that Slack delivers the event again."""
        log.error("A request from Slack failed: %s", cause_of(error))
        return BoltResponse(status=500)

    return app


def _message(workspace: Workspace, settings: Settings, body: dict[str, Any]) -> Message | None:
    """Return the message in an event, or None if no person wrote it or it is not for the bot."""
    event = body["event"]
    if event.get("bot_id") or event.get("subtype") not in _WRITTEN_BY_PEOPLE:
        return None
    if event.get("user") in (None, "USLACK", "USLACKBOT") or not (kind := _kind_of(workspace, settings, event)):
        return None
    place = {"channel": event["channel"], "ts": event["ts"]}
    # In a channel, a message that is in no thread starts one.
    if thread := event.get("thread_ts") or (None if kind is Kind.DIRECT else event["ts"]):
        place["thread"] = thread
    if body.get("is_ext_shared_channel"):
        place["shared"] = "yes"
    return Message(
        # One mention can arrive as two events with different ids, but with the same channel and time.
        key=f"{event['channel']}:{event['ts']}",
        kind=kind,
        sender=event["user"],
        place=place,
        conversation=f"{event['channel']}:{thread}" if thread else event["channel"],
        # Of a reply to a colleague, it matters only that there is one.
        text="" if _is_to_a_colleague(kind, event) else plain(event.get("text") or "", workspace.api.bot),
        files=files_in(event),
    )


def _is_to_a_colleague(kind: Kind, event: dict[str, Any]) -> bool:
    return kind is Kind.FOLLOW_UP and "<@" in (event.get("text") or "")


def _kind_of(workspace: Workspace, settings: Settings, event: dict[str, Any]) -> Kind | None:
    """Return how an event addresses the bot, or None if the bot should ignore it."""
    mentioned = re.findall(r"<@(\w+)", event.get("text") or "")
    if event.get("channel_type") == "im":
        return Kind.DIRECT
    if event["type"] == "app_mention" or workspace.api.bot in mentioned:
        return Kind.MENTION
    if event.get("thread_ts"):
        return Kind.FOLLOW_UP
    if mentioned or "<!" in (event.get("text") or ""):
        # It is for someone else, or is an announcement to @here or @channel.
        return None
    named = settings.slack.help_channels
    if named and (event["channel"].lower() in named or workspace.channels.name_of(event["channel"]) in named):
        return Kind.OVERHEARD
    return None

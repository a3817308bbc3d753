"""A Slack workspace as the conversation flow sees it."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from slack_sdk import WebhookClient

from bot.home import PROMPTS
from bot.platform import POINTER, Channel, File, Kind, Message, Post, Refused, Remark, post_in_turn
from bot.rosters import Room, Rosters, audience_in_time
from bot.signs import Signs
from bot.slack import files
from bot.slack.api import MAX_PAGE, SlackApi, calling_slack
from bot.slack.channels import Channels
from bot.slack.markup import files_in, home_of, messages_of, modal_of, plain
from bot.slack.profiles import Profiles
from core.access.audience import Account, Audience, Place
from core.db.database import Database
from core.errors import RefdeskError
from core.settings.schema import Settings

_WORKING = "is searching…"
# Slack clears a status by itself after this long.
_STATUS_SECONDS = 120
_RESPONSE_HOSTS = ("hooks.slack.com", "hooks.slack-gov.com")
_RESPONSES = 4
_NAMED_IN_LOG = 5
_MAY_NOT_POST = "restricted_action"
_SENT_INSTEAD = "I may not reply in the thread where you asked, so here is my reply."
log = logging.getLogger(__name__)


class Workspace:
    """The `Platform` for Slack."""

    name = "slack"
    prefix = "/refdesk "

    def __init__(self, api: SlackApi, database: Database, current_settings: Callable[[], Settings]) -> None:
        self.api = api
        self.client = api.client
        self.profiles = Profiles(api, database)
        self.channels = Channels(api)
        self.rosters = Rosters(database, self.name, self.channels.count_members, self.channels.list_members)
        self._current_settings = current_settings
        self._signs = Signs()
        self._finished: dict[str, threading.Event] = {}

    def account(self, message: Message, user: str) -> Account:
        return self.profiles.account(user, self._current_settings())

    def name_of(self, user: str) -> str:
        with suppress(RefdeskError):
            return self.profiles.name_of(user)
        return ""

    def audience(self, message: Message, asker: Account) -> Audience:
        """Return who will see a reply. A shared channel is unsafe, and so is one whose readers cannot be listed."""
        if message.kind.is_private:
            return Audience(asker)
        if "shared" in message.place:
            return Audience(asker, Place.UNSAFE)
        return audience_in_time(partial(self._channel_audience, message, asker), asker, message.place["channel"])

    def refresh(self) -> None:
        self.rosters.refresh()
        self.profiles.refresh()

    def _channel_audience(self, message: Message, asker: Account) -> Audience:
        """Return the audience of the message's channel, and log any members who keep all answers out of it."""
        room = Room(message.place["channel"])
        place, size = self.channels.describe(room.id)
        if place is Place.UNSAFE:
            return Audience(asker, place)
        ids = self.rosters.members(room, size)
        # The asker has just joined, although Slack's count does not show it.
        if f"\n{message.sender}\n" not in f"\n{ids}\n":
            ids = self.rosters.members(room, None)
        members = self.profiles.members(ids, self._current_settings())
        if closing := members.without_address:
            named = ", ".join(closing[:_NAMED_IN_LOG])
            more = f" and {len(closing) - _NAMED_IN_LOG} more" if len(closing) > _NAMED_IN_LOG else ""
            log.warning("Nothing is answered openly in %s, where these read nothing: %s%s.", room.id, named, more)
        return Audience(asker, place, members.accounts)

    def link_to(self, message: Message) -> str | None:
        with suppress(RefdeskError), calling_slack("chat.getPermalink"):
            found = self.client.chat_getPermalink(channel=message.place["channel"], message_ts=message.place["ts"])
            return str(found["permalink"])
        return None

    def find(self, address: str) -> str | None:
        with calling_slack("users.lookupByEmail", harmless=("users_not_found",)):
            return str(self.client.users_lookupByEmail(email=address)["user"]["id"])
        return None

    def find_channel(self, name: str, seen: dict[str, str]) -> Channel | None:
        found = self.channels.find(name)
        return Channel(f"#{found['name']}", {"channel": found["id"]}) if found else None

    def thread_above(self, message: Message) -> list[Remark] | None:
        place, remarks = message.place, []
        with calling_slack("conversations.replies", harmless=("missing_scope",)):
            thread: dict[str, Any] = {"channel": place["channel"], "ts": place["thread"], "latest": place["ts"]}
            for page in self.client.conversations_replies(**thread, limit=MAX_PAGE):
                for each in page["messages"]:
                    # A workflow's form posts the question as a bot.
                    sender = each.get("user") or each.get("bot_id") or ""
                    if sender != self.api.bot and each["ts"] != place["ts"]:
                        text = plain(each.get("text") or "", self.api.bot)
                        remarks.append(Remark(sender=sender, text=text, files=files_in(each)))
            return remarks
        return None

    def download(self, message: Message, file: File) -> bytes:
        return files.download_file(self.api, file)

    def suggest_prompts(self, channel: str) -> None:
        """Show the prompts in someone's Messages tab, if an admin has turned the app's agent view on."""
        if "assistant:write" in (self.api.scopes or ()):
            prompts = [{"title": prompt, "message": prompt} for prompt in PROMPTS]
            suggest = self.api.single_try.assistant_threads_setSuggestedPrompts
            self._signs.show(partial(suggest, channel_id=channel, prompts=prompts))

    def open_form(self, message: Message, post: Post) -> bool:
        """Open a modal. That fails if the click is over three seconds old."""
        if "trigger" in message.place:
            with suppress(RefdeskError), calling_slack("views.open"):
                self.api.single_try.views_open(trigger_id=message.place["trigger"], view=modal_of(post))
                return True
        return False

    def show_work(self, message: Message, *, working: bool) -> None:
        """Set or clear the working status under the message's thread. A slash command or a shortcut has none."""
        if finished := self._finished.pop(message.key, None):
            finished.set()
        if working and "ts" in message.place and message.kind is not Kind.SHORTCUT:
            self._finished[message.key] = finished = threading.Event()
            self._signs.show(partial(self._show_status, message, finished))

    def _show_status(self, message: Message, finished: threading.Event) -> None:
        """Set the status, and clear it once the work is finished. The reply alone may come too early to clear it."""
        channel, thread = message.place["channel"], message.place.get("thread", message.place["ts"])
        set_status = partial(self.api.single_try.assistant_threads_setStatus, channel_id=channel, thread_ts=thread)
        with calling_slack("assistant.threads.setStatus"):
            set_status(status=_WORKING)
            finished.wait(_STATUS_SECONDS)
            set_status(status="")

    def reply(self, message: Message, post: Post) -> list[str]:
        """Post in the message's thread, on the home tab, where a command or click was made, or else directly."""
        if message.kind is Kind.HOME:
            with calling_slack("views.publish"):
                self.client.views_publish(user_id=message.sender, view=home_of(post))
        elif message.kind is Kind.SHORTCUT:
            self.send(message, message.sender, post)
            self.whisper(message, POINTER)
        elif message.kind in (Kind.MORE, Kind.PROMPT) and "direct" not in message.place:
            if not self.whisper(message, post):
                self.send(message, message.sender, post)
        elif "ts" in message.place and message.kind is not Kind.REPORT:
            self._post_in_thread(message, post)
        elif not self._answer_command(message, post):
            self.send(message, message.sender, post)
        return []

    def send(self, message: Message, user: str, post: Post) -> list[str]:
        with calling_slack("conversations.open"):
            channel = self.client.conversations_open(users=user)["channel"]["id"]
        self._post(channel, None, post)
        return []

    def post_in(self, place: dict[str, str], post: Post) -> dict[str, str]:
        first, *_ = self._post(place["channel"], place.get("thread"), post)
        return {"thread": first} | place

    def whisper(self, message: Message, post: Post) -> bool:
        if "channel" not in message.place:
            return False
        # A note in a thread shows only once the thread has a reply. The channel itself always shows it.
        thread = message.place.get("thread") if message.place.get("thread") != message.place.get("ts") else None
        where: dict[str, Any] = {"channel": message.place["channel"], "user": message.sender, "thread_ts": thread}
        with suppress(RefdeskError), calling_slack("chat.postEphemeral"):
            for part in messages_of(post):
                self.client.chat_postEphemeral(**where, text=part["text"], blocks=part["blocks"])
            return True
        return False

    def _post_in_thread(self, message: Message, post: Post) -> None:
        """Post where the message was written. If the thread is locked, or the channel has none, send it directly."""
        try:
            self._post(message.place["channel"], message.place.get("thread"), post)
        except Refused as refusal:
            if not refusal.code.startswith(_MAY_NOT_POST):
                raise
            log.info("The reply goes by direct message, since %s gives %s.", message.place["channel"], refusal.code)
            moved = replace(post.after(_SENT_INSTEAD), origin=self.link_to(message))
            self.send(message, message.sender, moved)

    def _post(self, channel: str, thread: str | None, post: Post) -> list[str]:
        """Post to a channel or thread, in as many parts as it takes, and return their timestamps."""

        def post_part(forms: tuple[dict[str, Any], dict[str, Any]]) -> str:
            native, basic = forms
            with calling_slack("chat.postMessage", harmless=("invalid_blocks",)):
                return str(self.client.chat_postMessage(channel=channel, thread_ts=thread, **native)["ts"])
            log.warning("Slack refused a reply's blocks, so it is posted without lists, tables or feedback buttons.")
            with calling_slack("chat.postMessage"):
                return str(self.client.chat_postMessage(channel=channel, thread_ts=thread, **basic)["ts"])

        return post_in_turn(post_part, zip(messages_of(post), messages_of(post, basic=True), strict=True))

    def _answer_command(self, message: Message, post: Post) -> bool:
        """Answer a slash command where it was typed, for its sender alone, and tell whether that worked.

        Slack takes five such responses in half an hour.
        """
        url, parts = message.place.get("respond", ""), messages_of(post)
        trusted = (*_RESPONSE_HOSTS, urlsplit(self.client.base_url).netloc)
        if urlsplit(url).netloc not in trusted or len(parts) > _RESPONSES:
            return False
        hook = WebhookClient(url, retry_handlers=self.client.retry_handlers)
        with suppress(OSError):
            return all(hook.send_dict(part | {"response_type": "ephemeral"}).status_code == 200 for part in parts)
        return False

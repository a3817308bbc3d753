"""A Teams tenant as the conversation flow sees it."""

import logging
import time
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from bot.downloads import NotFetched
from bot.platform import Channel, File, Kind, Message, Post, Refused, Remark, post_in_turn
from bot.rosters import audience_in_time
from bot.signs import Signs
from bot.teams.activities import post_key
from bot.teams.content import read_thread
from bot.teams.markup import activities_of
from bot.teams.microsoft import Microsoft, connector_url
from bot.teams.people import People
from bot.teams.streams import Streams, as_final
from core.access.audience import Account, Audience
from core.db.database import Database

# Typing counts towards a conversation's 60 posts in 30 seconds, which in a rush the replies need.
_TYPING_SECONDS = 3
log = logging.getLogger(__name__)


class Tenant:
    """The `Platform` for Teams."""

    name = "teams"
    prefix = ""

    def __init__(self, microsoft: Microsoft, database: Database) -> None:
        self._microsoft = microsoft
        self._people = People(microsoft, database)
        self.rosters = self._people.rosters
        self._signs = Signs()
        self._streams = Streams(self._signs)
        self._typed: dict[str, float] = {}

    def account(self, message: Message, user: str) -> Account:
        # The bot may not be in the conversation that a shortcut is from, and a route names none.
        if message.kind is Kind.SHORTCUT or "conversation" not in message.place:
            chat = self._personal_chat(message, user)
            message = replace(message, place=message.place | {"conversation": chat, "channel": chat})
        return self._people.account(message, user)

    def name_of(self, user: str) -> str:
        return ""

    def audience(self, message: Message, asker: Account) -> Audience:
        """Return who will see a reply. Only group chats and standard channels whose members can be listed are safe."""
        if message.kind.is_private:
            return Audience(asker)
        return audience_in_time(partial(self._people.audience, message, asker), asker, message.conversation)

    def refresh(self) -> None:
        self.rosters.refresh()

    def link_to(self, message: Message) -> str | None:
        place = message.place
        query = {"context": '{"contextType":"chat"}'}
        if "thread" in place and "channel" in place:
            query = {"tenantId": place.get("tenant", ""), "parentMessageId": place["thread"]}
        where = f"{quote(place.get('channel', place['conversation']))}/{quote(place.get('activity', ''))}"
        return f"https://teams.microsoft.com/l/message/{where}?{urlencode(query)}"

    def find(self, address: str) -> str | None:
        return None

    def find_channel(self, name: str, seen: dict[str, str]) -> Channel | None:
        """Return a standard channel by its id, once the bot was mentioned there. Any team could copy a name."""
        if not (shown := self._people.name_of_channel(seen)):
            return None
        return Channel(shown, {key: seen[key] for key in ("service", "tenant", "bot", "channel") if key in seen})

    def thread_above(self, message: Message) -> list[Remark] | None:
        """Read a channel's thread from Graph. A chat has no threads, and a trial has no Graph."""
        if "team" not in message.place or not self._microsoft.registration.app_id:
            return None
        group = self._people.group_of(message)
        return read_thread(self._microsoft, message, group) if group else None

    def download(self, message: Message, file: File) -> bytes:
        if not file.url:
            raise NotFetched("Teams gives it to me only if you send it in our personal chat")
        return self._microsoft.download(file.url)

    def open_form(self, message: Message, post: Post) -> bool:
        """Return False, since a dialog must be the answer to the click's own request. A card holds the form instead."""
        return False

    def show_work(self, message: Message, *, working: bool) -> None:
        """Show a status in a personal chat, which the reply takes the place of. Elsewhere, show typing."""
        if not working or _is_answered_elsewhere(message):
            return
        conversation, now = message.place["conversation"], time.monotonic()
        url = connector_url(message.place["service"], conversation, "activities")

        def post(activity: dict[str, Any]) -> Any:
            return self._microsoft.call(
                "the sign of work", url, _addressed(message, conversation, activity), retries=False
            )

        is_personal = message.place.get("type") == "personal" and "thread" not in message.place
        if is_personal and self._streams.start(conversation, message.key, post):
            return
        self._typed = {place: at for place, at in self._typed.copy().items() if at > now - _TYPING_SECONDS}
        if (place := message.place.get("channel", conversation)) not in self._typed:
            self._typed[place] = now
            self._signs.show(partial(post, {"type": "typing"}))

    def reply(self, message: Message, post: Post) -> list[str]:
        place = message.place
        if _is_answered_elsewhere(message) or message.kind is Kind.REPORT:
            return self.send(message, message.sender, post)
        if "chat" in place and "thread" in place:
            ids = self._post(message, post, place["chat"], "replyChains", place["thread"])
        else:
            ids = self._post(message, post, place["conversation"], "activities")
        # Votes and threads name a post in a personal chat by either of the chat's two ids.
        names = dict.fromkeys([place["conversation"], place.get("chat", place["conversation"])])
        return [post_key(name, id) for name in names for id in ids]

    def send(self, message: Message, user: str, post: Post) -> list[str]:
        is_there = user == message.sender and message.place.get("type") == "personal"
        conversation = message.place["conversation"] if is_there else self._personal_chat(message, user)
        return [post_key(conversation, id) for id in self._post(message, post, conversation, "activities")]

    def post_in(self, place: dict[str, str], post: Post) -> dict[str, str]:
        message = Message(key="", kind=Kind.MENTION, sender="", place=place)
        if "conversation" in place:
            self._post(message, post, place["conversation"], "activities")
            return place
        thread = ""

        def post_part(activity: dict[str, Any]) -> None:
            nonlocal thread
            if thread:
                url = connector_url(place["service"], thread, "activities")
                self._microsoft.call("a post", url, _addressed(message, thread, activity))
            else:
                thread = self._start_thread(place, activity)

        post_in_turn(post_part, activities_of(post))
        return place | {"conversation": thread}

    def whisper(self, message: Message, post: Post) -> bool:
        """Return False, since targeted messages are a preview, and one that Teams fails to target is shown to all."""
        return False

    def _personal_chat(self, message: Message, user: str) -> str:
        """Return the id of the bot's chat with a user."""
        tenant = message.place.get("tenant", "")
        wanted = {"isGroup": False, "bot": {"id": message.place.get("bot")}, "members": [{"id": user}]}
        wanted |= {"tenantId": tenant, "channelData": {"tenant": {"id": tenant}}}
        return str(self._microsoft.call("a personal chat", connector_url(message.place["service"]), wanted)["id"])

    def _start_thread(self, place: dict[str, str], activity: dict[str, Any]) -> str:
        """Post an activity in a channel, and return the id of its thread."""
        tenant = place.get("tenant", "")
        wanted = {"isGroup": True, "bot": {"id": place.get("bot")}, "tenantId": tenant, "activity": activity}
        wanted |= {"channelData": {"tenant": {"id": tenant}, "channel": {"id": place["channel"]}}}
        return str(self._microsoft.call("a new thread", connector_url(place["service"]), wanted)["id"])

    def _post(self, message: Message, post: Post, conversation: str, *path: str) -> list[str]:
        """Post to this path under a conversation, in as many activities as it takes, and return their ids."""
        url = connector_url(message.place["service"], conversation, *path)

        def post_part(activity: dict[str, Any]) -> str:
            activity = _addressed(message, conversation, activity)
            if stream := self._streams.take(conversation, message.key):
                try:
                    self._microsoft.call("a post", url, as_final(activity, stream))
                    return stream
                except Refused as refusal:
                    # The stream may have expired, or the user may have stopped it.
                    log.warning("The reply is posted apart from its status. %s", refusal)
            return str(self._microsoft.call("a post", url, activity).get("id"))

        return post_in_turn(post_part, activities_of(post))


def _is_answered_elsewhere(message: Message) -> bool:
    """Tell whether a message wants a private reply, but was not written in the bot's chat with its sender."""
    return message.kind.is_private and message.place.get("type") != "personal"


def _addressed(message: Message, conversation: str, activity: dict[str, Any]) -> dict[str, Any]:
    return activity | {"from": {"id": message.place.get("bot")}, "conversation": {"id": conversation}}

"""What kind of place a Slack channel is, and who is in it."""

import threading
import time
from collections import defaultdict, deque
from typing import Any, NamedTuple

from bot.rosters import Room
from bot.slack.api import MAX_PAGE, SlackApi, calling_slack
from core.access.audience import Place
from core.errors import RefdeskError

# conversations.info allows 50 calls a minute. Past so many, a channel is looked at only once in so many seconds.
_BUSY_CALLS = 35
_BUSY_SECONDS = 2.0
_NAME_SECONDS = 600


class Channel(NamedTuple):
    place: Place
    size: int | None
    """How many members Slack counts."""


class Channels:
    """The channels of one workspace."""

    def __init__(self, api: SlackApi) -> None:
        self._client = api.client
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._latest: dict[str, tuple[float, dict[str, Any]]] = {}
        self._calls: deque[float] = deque(maxlen=_BUSY_CALLS)

    def describe(self, channel: str) -> Channel:
        """Return a channel as it is now. Questions that wait at the same time share one call."""
        info = self._info(channel, since=time.monotonic())
        return Channel(_place_of(info), info.get("num_members"))

    def name_of(self, channel: str) -> str:
        """Return a channel's name, which may be ten minutes old."""
        return str(self._info(channel, since=time.monotonic() - _NAME_SECONDS).get("name", ""))

    def find(self, name: str) -> dict[str, Any] | None:
        """Return the channel with this name or id, if the bot is in it and it is not unsafe."""
        wanted, kinds = name.strip().removeprefix("#").lower(), "public_channel,private_channel"
        with calling_slack("users.conversations"):
            for page in self._client.users_conversations(types=kinds, exclude_archived=True, limit=MAX_PAGE):
                for channel in page["channels"]:
                    if wanted in (channel["id"].lower(), channel["name"].lower()):
                        return None if self.describe(channel["id"]).place is Place.UNSAFE else dict(channel)
        return None

    def count_members(self, room: Room) -> int | None:
        return self.describe(room.id).size

    def list_members(self, room: Room) -> list[str]:
        """Return the ids of a channel's members."""
        with calling_slack("conversations.members"):
            pages = self._client.conversations_members(channel=room.id, limit=MAX_PAGE)
            ids = [id for page in pages for id in page["members"] if id != "USLACKBOT"]
        if not ids:
            raise RefdeskError("Slack gave an empty roster.")
        return ids

    def _info(self, channel: str, *, since: float) -> dict[str, Any]:
        """Return what conversations.info said of a channel, in a call that began after this time."""
        asked, info = self._latest.get(channel, (-float("inf"), {}))
        if asked > since:
            return info
        with self._locks[channel]:
            asked, info = self._latest.get(channel, (asked, info))
            if asked > since:
                return info
            if len(self._calls) == _BUSY_CALLS and self._calls[0] > time.monotonic() - 60:
                time.sleep(max(asked + _BUSY_SECONDS - time.monotonic(), 0))
            self._calls.append(asked := time.monotonic())
            with calling_slack("conversations.info"):
                answer = self._client.conversations_info(channel=channel, include_num_members=True)
            self._latest[channel] = (asked, answer["channel"])
            return self._latest[channel][1]


def _place_of(channel: dict[str, Any]) -> Place:
    """Return what kind of place a channel is. One that outsiders share, or whose kind is unclear, is unsafe."""
    if channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"):
        return Place.UNSAFE
    if channel.get("is_shared") and not channel.get("is_org_shared"):
        return Place.UNSAFE
    if channel.get("is_private") or channel.get("is_mpim"):
        return Place.PRIVATE_CHANNEL
    return Place.PUBLIC_CHANNEL if channel.get("is_private") is False and not channel.get("is_im") else Place.UNSAFE

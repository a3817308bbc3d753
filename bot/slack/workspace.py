"""Slack's Web API as the conversation flow needs it: who is here, and posting to them."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry import ConnectionErrorRetryHandler, RateLimitErrorRetryHandler

from bot.platform import Message
from bot.slack.markup import message_of
from core.answer import Answer
from core.audience import Account, Audience, Place
from core.errors import RefdeskError, first_line

_PAGE = 200
# users.info allows about 100 calls a minute, so members' profiles are listed in bulk and kept briefly.
_BULK = 30
_PROFILE_SECONDS = 60
log = logging.getLogger(__name__)


@contextmanager
def calling_slack(method: str) -> Iterator[None]:
    """The SDK's own messages hold whole responses."""
    try:
        yield
    except SlackApiError as error:
        needed = f" (it needs the scope {scope})" if (scope := error.response.get("needed")) else ""
        raise RefdeskError(
            f"Slack refused {method}: {error.response.get('error')}{needed}. Check the app's tokens and scopes."
        ) from None
    except OSError as error:
        raise RefdeskError(f"Slack cannot be reached for {method}: {first_line(error)}.") from None


class Workspace:
    name = "slack"

    def __init__(self, token: str, api_url: str) -> None:
        retries = [ConnectionErrorRetryHandler(), RateLimitErrorRetryHandler(max_retry_count=3)]
        self.client = WebClient(token=token, base_url=api_url, retry_handlers=retries)
        with calling_slack("auth.test with SLACK_BOT_TOKEN"):
            identity = self.client.auth_test()
        self._team: str = identity["team_id"]
        self._enterprise: str | None = identity.get("enterprise_id")
        self._profiles: dict[str, tuple[float, dict[str, Any]]] = {}

    def account(self, user_id: str) -> Account:
        return self._account_of(self._fetch_profile(user_id))

    def audience(self, message: Message) -> Audience:
        asker = self.account(message.asker)
        if message.place["kind"] == "direct":
            return Audience(asker)
        try:
            place = Place.UNSAFE if message.place["kind"] == "shared" else self._place(message.place["channel"])
            if place in (Place.DIRECT, Place.UNSAFE):
                return Audience(asker, place)
            return Audience(asker, place, self._members(message.place["channel"]))
        except RefdeskError as error:
            log.warning("Nothing is answered in %s, whose readers are unknown: %s", message.place["channel"], error)
            return Audience(asker, Place.UNSAFE)

    def reply(self, message: Message, answer: Answer) -> None:
        if "channel" not in message.place:
            self.reply_privately(message, answer)
            return
        with calling_slack("chat.postMessage"):
            thread = message.place.get("thread")
            self.client.chat_postMessage(channel=message.place["channel"], thread_ts=thread, **message_of(answer))

    def reply_privately(self, message: Message, answer: Answer) -> None:
        with calling_slack("a direct message"):
            channel = self.client.conversations_open(users=message.asker)["channel"]["id"]
            self.client.chat_postMessage(channel=channel, **message_of(answer))

    def _place(self, channel_id: str) -> Place:
        with calling_slack("conversations.info"):
            channel = self.client.conversations_info(channel=channel_id)["channel"]
        if channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"):
            return Place.UNSAFE
        if channel.get("is_shared") and not channel.get("is_org_shared"):
            return Place.UNSAFE
        if channel.get("is_im"):
            return Place.DIRECT
        if channel.get("is_private") or channel.get("is_mpim"):
            return Place.PRIVATE_CHANNEL
        return Place.PUBLIC_CHANNEL if channel.get("is_private") is False else Place.UNSAFE

    def _members(self, channel: str) -> tuple[Account, ...]:
        """The people in a channel. The roster itself is never cached."""
        with calling_slack("conversations.members"):
            pages = self.client.conversations_members(channel=channel, limit=_PAGE)
            ids = [id for page in pages for id in page["members"] if id != "USLACKBOT"]
        if not ids:
            raise RefdeskError("Slack gave an empty roster.")
        oldest = time.monotonic() - _PROFILE_SECONDS
        known = {id: profile for id, (seen, profile) in self._profiles.copy().items() if seen > oldest}
        if len(set(ids) - known.keys()) > _BULK:
            with calling_slack("users.list"):
                known = {user["id"]: user for page in self.client.users_list(limit=_PAGE) for user in page["members"]}
            self._profiles = {id: (time.monotonic(), profile) for id, profile in known.items()}
        profiles = [known.get(id) or self._fetch_profile(id) for id in ids]
        aside = [p.get("deleted") or (p.get("is_bot") and self._is_ours(p)) for p in profiles]
        return tuple(self._account_of(p) for p, is_aside in zip(profiles, aside, strict=True) if not is_aside)

    def _fetch_profile(self, user_id: str) -> dict[str, Any]:
        with calling_slack("users.info"):
            profile: dict[str, Any] = self.client.users_info(user=user_id)["user"]
        self._profiles[user_id] = (time.monotonic(), profile)
        return profile

    def _is_ours(self, user: dict[str, Any]) -> bool:
        """No single flag marks an outsider, so the workspace or Grid organization is compared."""
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        ours = user.get("team_id") == self._team or (bool(self._enterprise) and enterprise == self._enterprise)
        return ours and not user.get("is_stranger")

    def _account_of(self, user: dict[str, Any]) -> Account:
        # An outsider's address is whatever their own organization says it is.
        if (
            not self._is_ours(user)
            or user.get("deleted")
            or user.get("is_bot")
            or user.get("is_email_confirmed") is False
        ):
            return Account(None)
        guest = bool(user.get("is_restricted") or user.get("is_ultra_restricted"))
        return Account((user.get("profile") or {}).get("email") or None, guest)

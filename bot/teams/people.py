"""Who a Teams user is, and who reads a conversation."""

import json
import logging
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from bot.platform import Message
from bot.rosters import Room, Rosters
from bot.teams.microsoft import GRAPH, Microsoft, connector_url
from core.access.audience import Account, Audience, Place, PresumedPublic
from core.access.rules import fold, is_address
from core.db.database import Database
from core.errors import RefdeskError

_PAGE = 500
log = logging.getLogger(__name__)


class People:
    """The users of one tenant, and the members of its teams and group chats."""

    def __init__(self, microsoft: Microsoft, database: Database) -> None:
        self._microsoft = microsoft
        self.rosters = Rosters(database, "teams", self._count_members, self._list_members)

    def account(self, message: Message, user: str) -> Account:
        """Return the account of someone in the message's conversation, as Teams states it now."""
        place = message.place
        url = connector_url(place["service"], place.get("channel", place["conversation"]), "members", user)
        member = self._microsoft.call("a member's details", url)
        if user == message.sender and "object" in place:
            member["aadObjectId"] = place["object"]
        return self._account_of(member)

    def audience(self, message: Message, asker: Account) -> Audience:
        """Return the audience of a group chat or a standard channel. Any other place is unsafe."""
        place = message.place
        if place.get("type") == "groupChat":
            members = self._members(message, Room(place["conversation"], place["service"]), None)
            return Audience(asker, Place.PRIVATE_CHANNEL, members)
        if place.get("type") != "channel" or "team" not in place:
            return Audience(asker, Place.UNSAFE)
        team = Room(place["team"], place["service"])
        details = self._details_of(team)
        group = place.get("group") or details.get("aadGroupId")
        # In a channel that is not a standard one, the team's roster is not the channel's.
        if not self._is_standard(place, group):
            return Audience(asker, Place.UNSAFE)
        visibility = fold(str(self._ask_graph(group, "?$select=visibility").get("visibility")))
        members = self._members(message, team, details.get("memberCount"))
        if visibility == "private":
            return Audience(asker, Place.PRIVATE_CHANNEL, members)
        if visibility == "public":
            return Audience(asker, Place.PUBLIC_CHANNEL, members)
        return PresumedPublic(asker, Place.PUBLIC_CHANNEL, members)

    def name_of_channel(self, place: dict[str, str]) -> str | None:
        """Return the names of a standard channel's team and of the channel, or None for any other place."""
        if "team" not in place:
            return None
        details = self._details_of(Room(place["team"], place["service"]))
        if not self._is_standard(place, place.get("group") or details.get("aadGroupId")):
            return None
        url = f"{place['service']}/v3/teams/{quote(place['team'])}/conversations"
        for channel in self._microsoft.call("a team's channels", url).get("conversations") or ():
            if channel.get("id") == place["channel"]:
                # The first channel has no name, since each client shows it in its own language.
                return " > ".join(filter(None, (details.get("name"), channel.get("name") or "General")))
        return None

    def _is_standard(self, place: dict[str, str], group: str | None) -> bool:
        """Tell whether a channel is known to be read by its whole team, and by nobody else."""
        if fold(place.get("membership", "standard")) != "standard":
            return False
        if place["channel"] == place["team"]:
            return True
        channel = self._ask_graph(group, f"/channels/{quote(place['channel'])}?$select=membershipType")
        return bool(channel.get("membershipType") == "standard")

    def group_of(self, message: Message) -> str | None:
        """Return the id by which Graph knows the team that a message is in."""
        place = message.place
        return place.get("group") or self._details_of(Room(place["team"], place["service"])).get("aadGroupId")

    def _members(self, message: Message, room: Room, size: int | None) -> tuple[Account, ...]:
        """Return the accounts in a chat or team, without bots. A roster that lacks the asker is an error."""
        members = _members_of(self.rosters.members(room, size))
        if message.sender not in members.ids and size:
            members = _members_of(self.rosters.members(room, None))
        if message.sender not in members.ids:
            raise RefdeskError("Teams gave a roster that lacks the asker.")
        return members.accounts

    def _details_of(self, team: Room) -> Any:
        """Return what the Bot Connector says of a team, or nothing if that fails."""
        try:
            return self._microsoft.call("a team's details", f"{team.service}/v3/teams/{quote(team.id)}")
        except RefdeskError as error:
            log.info("Teams does not describe the team %s: %s", team.id, error)
            return {}

    def _ask_graph(self, group: str | None, path: str) -> Any:
        """Return what Graph says at this path under a team's group, or nothing if its owner has not consented."""
        if not group or not self._microsoft.registration.app_id:
            return {}
        try:
            return self._microsoft.call("a Graph request", f"{GRAPH}/v1.0/teams/{quote(group)}{path}")
        except RefdeskError as error:
            log.info("Graph does not describe the team %s: %s", group, error)
            return {}

    def _count_members(self, team: Room) -> int | None:
        size: int | None = self._details_of(team).get("memberCount")
        return size

    def _list_members(self, room: Room) -> list[str]:
        """Return a line of JSON for each member of a chat or team, with their id and their account's fields."""
        lines = []
        url, query = connector_url(room.service, room.id, "pagedmembers"), {"pageSize": str(_PAGE)}
        while True:
            page = self._microsoft.call("a roster", f"{url}?{urlencode(query)}")
            for member in page.get("members") or ():
                account = self._account_of(member)
                fields = [str(member.get("id")), account.address, account.guest, account.aliases, account.outsider]
                lines.append(json.dumps(fields, ensure_ascii=False))
            if not page.get("continuationToken"):
                return lines
            if page["continuationToken"] == query.get("continuationToken"):
                raise RefdeskError("Teams gave the same page of a roster twice.")
            query["continuationToken"] = page["continuationToken"]

    def _account_of(self, member: dict[str, Any]) -> Account:
        """Return a member's account. Anyone anonymous, external or from another tenant is an outsider."""
        # In a shared channel the conversation has the host's tenant, so each member's own is checked.
        role, login = fold(member.get("userRole") or ""), fold(member.get("userPrincipalName") or "")
        if not self._microsoft.registration.is_our_tenant(member.get("tenantId")) or role in ("anonymous", "external"):
            return Account(None, outsider=True)
        address = fold(member.get("email") or "")
        guest = role == "guest" or "#ext#" in login or "#ext#" in address
        names = (member.get("aadObjectId") or member.get("objectId"), login if "#" not in login else "")
        usable = [name for name in (address, login) if is_address(name) and "#" not in name]
        return Account(usable[0] if usable else None, guest, tuple(filter(None, names)))


class _Members(NamedTuple):
    ids: frozenset[str]
    accounts: tuple[Account, ...]


@lru_cache(maxsize=32)
def _members_of(lines: str) -> _Members:
    """Return the members in a stored roster, without bots. It seldom changes between questions."""
    ids, accounts = set(), []
    for id, address, guest, aliases, outsider in map(json.loads, filter(None, lines.split("\n"))):
        if not id.startswith("28:"):
            ids.add(id)
            accounts.append(Account(address, guest, tuple(aliases), outsider))
    return _Members(frozenset(ids), tuple(accounts))

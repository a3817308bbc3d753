"""Reaching people by their address, and the experts' channels."""

import logging
from dataclasses import replace

from psycopg.types.json import Jsonb

from bot.context import MessageContext
from bot.platform import Channel, Post, Refused
from core.access.rules import is_address
from core.db.queries import Queries

SQL = Queries("bot", "contacts")
log = logging.getLogger(__name__)


def remember(context: MessageContext) -> None:
    """Store the sender's account, and the experts' channel that they wrote in. Teams can look up neither."""
    message, platform = context.message, context.platform.name
    if addresses := [name for name in context.reader.names if is_address(name)]:
        account = {"sender": message.sender, "place": Jsonb(message.route)}
        context.database.run(SQL["remember"], platform=platform, addresses=addresses, **account)
    channel = message.place.get("channel")
    if channel and any(area.channel == channel for area in context.settings.experts.values()):
        context.database.run(SQL["remember_channel"], platform=platform, channel=channel, place=Jsonb(message.place))


def reach(context: MessageContext, address: str) -> MessageContext | None:
    """Return the context as if this person were the sender, or None if they have no account here that may read."""
    rows = context.database.run(SQL["account"], platform=context.platform.name, address=address)
    sender, place = rows[0] if rows else (None, {})
    if not (user := context.platform.find(address) or sender):
        return None
    return reach_account(context, address, user, place)


def reach_account(context: MessageContext, address: str, user: str, route: dict[str, str]) -> MessageContext | None:
    """Return the context as if this user were the sender, or None if the account is barred or someone else's by now."""
    theirs = replace(context, message=replace(context.message, sender=user, place=route))
    try:
        return theirs if address in theirs.reader.names else None
    except Refused:
        return None


def send_to(theirs: MessageContext | None, post: Post) -> bool:
    """Send a direct message to whom `reach` has found, and tell whether the platform took it."""
    if theirs:
        try:
            theirs.platform.send(theirs.message, theirs.message.sender, post)
            return True
        except Refused as refusal:
            theirs.log_failure("a direct message to someone else", refusal)
    return False


def tell_admin(context: MessageContext, address: str, post: Post) -> bool:
    """Send an admin a direct message. Return False if no account on this platform is known to be an admin's."""
    theirs = reach(context, address)
    if not theirs or not theirs.is_admin:
        return False
    context.platform.send(theirs.message, theirs.message.sender, post)
    return True


def find_channel(context: MessageContext, name: str) -> Channel | None:
    """Return the experts' channel with this name or id, if the bot is in it and no other organization shares it."""
    rows = context.database.run(SQL["channel"], platform=context.platform.name, channel=name)
    try:
        if channel := context.platform.find_channel(name, rows[0].place if rows else {}):
            return channel
        log.warning("The experts' channel %s is not used: it is shared, or the bot has not been called there.", name)
    except Refused as refusal:
        context.log_failure("finding an experts' channel", refusal)
    return None

"""Reaching a hand-off's people. Each is checked again whenever something is sent to them."""

import logging

from bot import contacts
from bot.context import MessageContext
from core.hand_off.types import HandOff

log = logging.getLogger(__name__)


def reach_expert(context: MessageContext, address: str) -> MessageContext | None:
    """Return the context as this person, if they can be reached and are an employee now."""
    theirs = contacts.reach(context, address)
    if theirs and theirs.reader.standing == "employee":
        return theirs
    log.warning(
        "%s gets no question on %s, where no employee's account of theirs is known. They can write to the bot.",
        *(address, context.platform.name),
    )
    return None


def reach_asker(context: MessageContext, hand_off: HandOff) -> MessageContext | None:
    """Return the context as the asker, if the account that asked is still theirs and is not barred."""
    return contacts.reach_account(context, hand_off.asker, hand_off.account, hand_off.route)

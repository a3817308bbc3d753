"""What all of the hand-off's clicks share: their service, and replies that only the clicker sees."""

import re

from bot.context import MessageContext
from bot.platform import POINTER, Post, Quote, Refused
from core.hand_off.service import HandOffService

_NO_DIRECT_MESSAGE = Post("I could not send you a direct message. Please open a chat with me, and then click again.")


def service_of(context: MessageContext) -> HandOffService:
    return HandOffService(database=context.database, settings=context.settings, platform=context.platform.name)


def id_in(context: MessageContext) -> int:
    """Return the id of the hand-off that a click names. No hand-off has the id 0."""
    return int(context.message.text) if re.fullmatch(r"[0-9]{1,18}", context.message.text) else 0


def with_typed(words: str, typed: str) -> Post:
    """Return the words for a form that cannot be shown again, with what was typed into it."""
    if not typed.strip():
        return Post(words)
    return Post(f"{words} This is what you wrote:", (Quote(typed),))


def show(context: MessageContext, post: Post) -> None:
    """Show a post to the clicker alone: a form as a dialog, a short note where they clicked, and else directly.

    If no direct message gets through, the place of the click is told only that.
    """
    message, platform = context.message, context.platform
    if context.replied or (post.form and platform.open_form(message, post)):
        return
    try:
        if not post.form and not post.quotes:
            context.reply_privately(post)
            return
        context.send(post)
        if message.is_among_others:
            platform.whisper(message, POINTER)
    except Refused as refusal:
        context.log_failure("the direct message", refusal)
        # An outsider's own chat would not reach the bot either.
        can_mend = message.is_among_others and not context.account.outsider
        if can_mend and not platform.whisper(message, _NO_DIRECT_MESSAGE):
            platform.post_in(message.place, _NO_DIRECT_MESSAGE)

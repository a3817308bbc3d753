"""Delivering the question service's replies to a chat platform."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bot import feedback
from bot.attachments import Attachments
from bot.context import MessageContext
from bot.platform import POINTER, Kind, Post
from bot.posts import post_of
from core.access.audience import Audience, Place
from core.answer.types import Answer
from core.errors import TemporaryError, cause_of
from core.questions.request import Declined

_PRIVATE = "About your question in a channel. Only you can see this reply."
_SHORTCUT = "About the message that you picked."
_UNKNOWN_RIGHTS = "I cannot tell which documents you may read, because {}. Please contact {{contact}}."
# These are about the asker's account, so a channel does not see them.
_TOLD_PRIVATELY = {
    Declined.BLOCKED: "I cannot answer you, because an admin has blocked your account. Please contact {contact}.",
    Declined.SUSPENDED: _UNKNOWN_RIGHTS.format("the directory says that your account is suspended"),
    Declined.AMBIGUOUS_ACCOUNT: _UNKNOWN_RIGHTS.format("the directory links your account to more than one person"),
    Declined.NO_ADDRESS: _UNKNOWN_RIGHTS.format("your account has no confirmed email address that I can see"),
}
_TOLD_OPENLY = {
    # A direct message may not reach another organization.
    Declined.OUTSIDER: (
        "I cannot answer you, because your account belongs to another organization. Please ask your contact here."
    ),
    Declined.PAUSED: "An admin has paused my answers. Please try again later, or contact {contact}.",
    Declined.NOT_IN_PILOT: "I am in a pilot, and your account is not part of it yet. To join, contact {contact}.",
    Declined.TOO_LONG: "That is too long for me. Please ask in {limits.question_length:,} characters or fewer.",
    Declined.BUSY: "I am too busy to answer right now. Please ask again in a few minutes.",
    Declined.TOO_MANY: (
        "I take up to {limits.questions_per_minute} questions a minute from one person. Please ask again shortly."
    ),
}
log = logging.getLogger(__name__)


def words_for(context: MessageContext, reason: Declined) -> str:
    """Return what tells the sender why they are turned away."""
    return (_TOLD_PRIVATELY | _TOLD_OPENLY)[reason].format(contact=context.contact, limits=context.settings.chat)


@dataclass(frozen=True)
class ChatResponder:
    """The question service's `Responder` for one chat message."""

    context: MessageContext
    unprompted: bool
    attachments: Attachments

    def audience(self) -> Audience:
        """Return who will see the reply. If the settings keep answers out of channels, every channel is unsafe."""
        context = self.context
        if context.settings.organization.channel_answers == "private" and not context.message.kind.is_private:
            return Audience(context.account, Place.UNSAFE)
        return context.platform.audience(context.message, context.account)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Show a sign of work for as long as the block runs."""
        self._show_work(working=True)
        try:
            yield
        finally:
            self._show_work(working=False)

    def decline(self, reason: Declined) -> None:
        """Say why the question is not taken, in private if the reason concerns the asker's account."""
        context = self.context
        text = words_for(context, reason)
        if reason in _TOLD_PRIVATELY:
            context.reply_privately(Post(text))
        else:
            context.reply(Post(text))

    def reply_to_small_talk(self, text: str) -> None:
        self.context.reply(self._with_notices(Post(text)))

    def reply(self, answer: Answer) -> None:
        """Post the open answer where the question was asked."""
        context = self.context
        post = self._with_notices(post_of(answer, context.settings, feedback.reference(context.id, private=False)))
        if context.message.kind is Kind.SHORTCUT:
            post = replace(post.after(_SHORTCUT), origin=context.platform.link_to(context.message))
        feedback.remember_place(context)
        feedback.remember_posts(context, context.reply(post), private=False)

    def reply_privately(self, answer: Answer) -> None:
        """Send the private answer as a direct message, with a link to the question."""
        context = self.context
        post = post_of(answer, context.settings, feedback.reference(context.id, private=True))
        post = replace(post.after(_PRIVATE), origin=context.platform.link_to(context.message))
        feedback.remember_posts(context, self._send(post), private=True)

    def private_reply_failed(self, error: Exception) -> None:
        """Log the failure, and apologize in private unless the question was unprompted or the error is temporary."""
        log.error("Message %s: the private reply failed: %s", self.context.id, cause_of(error))
        if not self.unprompted and not isinstance(error, TemporaryError):
            with self.context.optional("the private notice"):
                self._send(Post(self.context.apology))

    def _with_notices(self, post: Post) -> Post:
        """Put what could not be read of the attachments before the post."""
        return post.after(" ".join(self.attachments.notices))

    def _send(self, post: Post) -> list[str]:
        """Send a direct message, and point the asker to it where only they see that."""
        context = self.context
        keys = context.platform.send(context.message, context.message.sender, post)
        with context.optional("the pointer to the private reply"):
            context.platform.whisper(context.message, POINTER)
        return keys

    def _show_work(self, *, working: bool) -> None:
        """Show or clear the sign of work, unless nobody called the bot."""
        if not self.unprompted:
            with self.context.optional("the sign of work"):
                self.context.platform.show_work(self.context.message, working=working)

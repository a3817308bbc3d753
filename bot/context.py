"""The message being handled, with what handling it takes."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import psycopg
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from bot.platform import Kind, Message, Platform, Post
from core.access.audience import Account
from core.answer.types import ANSWERED_IN_PRIVATE
from core.conversation.hand_off import contact_of
from core.db.database import Database
from core.db.queries import Queries
from core.errors import cause_of
from core.gate.readers import Reader, identify, is_admin
from core.questions.service import QuestionService
from core.settings.schema import Settings
from core.verified.rights import areas_of

SQL = Queries("bot", "inbox")
MENTION = re.compile(r"<@([^<>|\s]+)(?:\|([^<>]*))?>")
ReadText = Callable[[str, bytes], str]
"""Gives the text of a file with this name and content, or raises a `RefdeskError` whose message ends a sentence."""
_OUTAGE_ATTEMPTS = 361
log = logging.getLogger(__name__)


def retry_in_outage(attempts: int) -> Retrying:
    """Return a caller that tries again while the database is out of reach. Each try waits ten seconds to connect."""
    outage = retry_if_exception_type(psycopg.OperationalError)
    return Retrying(retry=outage, stop=stop_after_attempt(attempts), wait=wait_fixed(0.2), reraise=True)


@dataclass(kw_only=True)
class MessageContext:
    """One message from the inbox: who sent it, and the ways to reply."""

    database: Database
    settings: Settings
    platform: Platform
    questions: QuestionService
    read_text: ReadText
    id: int
    claimant: UUID
    """Names this attempt's claim on the message."""
    message: Message
    replied: bool
    """Whether the sender has their reply, perhaps from an attempt that then crashed."""

    @cached_property
    def account(self) -> Account:
        """The sender's account, as the platform states it."""
        return self.platform.account(self.message, self.message.sender)

    @cached_property
    def reader(self) -> Reader:
        """The sender, as the directory knows them."""
        with self.database.snapshot() as connection:
            return identify(connection, self.settings, [self.account])[0]

    @property
    def is_admin(self) -> bool:
        return is_admin(self.settings, self.account, self.reader)

    @property
    def is_expert(self) -> bool:
        return bool(areas_of(self.settings, self.reader))

    @cached_property
    def text(self) -> str:
        """What was written, with people's names in place of their mentions."""
        return self.with_names(self.message.text)

    def with_names(self, text: str) -> str:
        return MENTION.sub(lambda mention: mention[2] or self.platform.name_of(mention[1]), text).strip()

    @property
    def contact(self) -> str:
        """Whom the sender should turn to for help. An outsider is told no name or address."""
        if "account" in vars(self) and self.account.outsider:
            return "your contact here"
        return contact_of(self.settings)

    @property
    def apology(self) -> str:
        """The notice that something went wrong, with the message's id as a reference."""
        return f"Something went wrong on my side. Please try again, or tell {self.contact} (reference {self.id})."

    def reply(self, post: Post) -> list[str]:
        """Post where the message was written, and return the keys that votes on the post will name."""
        keys = self.platform.reply(self.message, post)
        self._mark_replied()
        return keys

    def send(self, post: Post) -> list[str]:
        """Send the sender a direct message, and return the keys that votes on it will name."""
        keys = self.platform.send(self.message, self.message.sender, post)
        self._mark_replied()
        return keys

    def reply_privately(self, post: Post) -> None:
        """Reply so that only the sender reads it. A channel is at most told that there is a reply."""
        if self.message.kind.is_private:
            self.reply(post)
        elif self.platform.whisper(self.message, post):
            self._mark_replied()
        elif self.message.kind is not Kind.MENTION:
            self.send(post)
        elif self.account.outsider:
            # A direct message would not reach them, and they are told nothing that is private.
            self.reply(post)
        else:
            with self.optional("the private reply"):
                self.send(post)
            self.reply(Post(ANSWERED_IN_PRIVATE))

    def show_form(self, post: Post) -> None:
        """Show a form to the sender of a click alone: as a dialog, or else in a direct message."""
        if not self.platform.open_form(self.message, post):
            self.platform.send(self.message, self.message.sender, post)

    def record(self, query: str) -> None:
        """Run the named query of inbox.sql for this message.

        It waits out an outage of the database, since what is not recorded would be done again.
        """
        about = {"id": self.id, "claimant": self.claimant, "kind": self.message.kind.value}
        retry_in_outage(_OUTAGE_ATTEMPTS)(self.database.run, SQL[query], **about)

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """Log and swallow any error of the named step, so that its failure does not cost the reply."""
        try:
            yield
        except Exception as error:
            self.log_failure(what, error)

    def log_failure(self, what: str, error: Exception) -> None:
        log.warning("Message %s: %s failed: %s", self.id, what, cause_of(error))

    def _mark_replied(self) -> None:
        if not self.replied:
            self.replied = True
            self.record("mark_replied")

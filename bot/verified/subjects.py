"""What a button or a form is about: a new answer, a stored one, one of the bot's replies, or a gap."""

import re
from dataclasses import dataclass, field
from uuid import UUID

from bot import auditing
from bot.context import MessageContext
from bot.verified import gaps, replies
from bot.verified.forms import Typed, typed_of
from bot.verified.posts import subject_of
from core.documents.document import Document
from core.errors import RefdeskError
from core.search.verified import VerifiedAnswer
from core.verified.draft import Draft
from core.verified.service import version_of

NEW = "new"
ANSWER = re.compile(r"answer:(?P<id>\d{1,9})(?::(?P<version>[\d.]+))?")
_TOKEN = r"(?P<token>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_REPLY = re.compile(rf"reply:(?P<id>\d{{1,18}}):{_TOKEN}")
_GAP = re.compile(rf"gap:{_TOKEN}")


class NoSuchReply(RefdeskError):
    """The reply is missing or forbidden. The words are the same for both."""

    def __init__(self) -> None:
        super().__init__("I no longer have that reply, or you cannot read its sources. Please ask the question again.")


@dataclass(frozen=True, kw_only=True)
class Subject:
    value: str = NEW
    """What its form hands back."""
    typed: Typed = field(default_factory=dict)
    """What its form holds at first."""
    answer: VerifiedAnswer | None = None
    """The stored answer that saving replaces."""
    version: str | None = None
    """Of that answer, when the sender saw it."""
    cited: tuple[Document, ...] = ()
    """The sources of the bot's reply. The form cannot remove them, so its text reaches nobody new."""
    entries: tuple[int, ...] = ()
    """The audit entries of the unanswered questions that it is for."""


def subject_named(context: MessageContext, value: str) -> Subject:
    """Return what a value stands for, or raise if the sender may not have it. Anything unknown is a new answer."""
    if named := ANSWER.fullmatch(value):
        return _stored(context, int(named["id"]), named["version"])
    if named := _REPLY.fullmatch(value):
        return of_reply(context, replies.by_token(context, int(named["id"]), UUID(named["token"])))
    if named := _GAP.fullmatch(value):
        entries = gaps.entries_of(context, UUID(named["token"]))
        return Subject(value=value, typed=gaps.typed_for(context, entries), entries=tuple(entries))
    return Subject()


def of_reply(context: MessageContext, reply: replies.Reply | None) -> Subject:
    """Return the subject for one of the bot's replies. If that gave a verified answer, it is that answer."""
    if not reply:
        raise NoSuchReply
    if reply.opened.verified:
        return _stored(context, reply.opened.verified.id, None)
    typed = {"question": reply.question, "text": reply.opened.text}
    return Subject(value=reply.subject, typed=typed, cited=reply.opened.sources, entries=reply.entries)


def _stored(context: MessageContext, id: int, version: str | None) -> Subject:
    answer = context.questions.verified.changeable(auditing.entry(context, "verified edit"), context.account, id)
    value = subject_of(id, version_of(answer.verified))
    return Subject(value=value, typed=typed_of(Draft.of(answer)), answer=answer, version=version)

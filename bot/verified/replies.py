"""Finding the reply of the bot's that an expert means, and offering to approve or correct it."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from bot import feedback
from bot.context import MessageContext
from bot.platform import Button, Kind, Post, Quote
from bot.verified import posts
from core.audit.log import PUBLIC
from core.db.queries import Queries
from core.verified.approval import KeptReply, OpenedReply, is_fragment

SQL = Queries("bot.verified", "replies")
_APPROVE = "If you vouch for this, I can give it as a verified answer, with your address, to those who can read its"
_CORRECT = "If you know better, I can give your answer instead, with your address, to those who can read this one's"


@dataclass(frozen=True, kw_only=True)
class Reply:
    """One of the bot's replies, for an expert who saw it and may read all that it cited."""

    subject: str
    """What a button or a form about it hands back."""
    asked: str
    """For checking the expert's area. It is never shown."""
    question: str
    """Empty if the expert must word it, since it leans on its thread, or someone else asked it in private."""
    opened: OpenedReply
    entries: tuple[int, ...]
    """The question's entry in the audit log, if it still has one."""


def latest(context: MessageContext) -> Reply | None:
    """Return the last reply in the conversation of the sender's message, if that was a reply to a question."""
    message = context.message
    alone = message.kind is Kind.DIRECT and "thread" not in message.place
    where = {"platform": context.platform.name, "conversation": message.conversation, "sender": message.sender}
    rows = context.database.run(SQL["latest"], **where, alone=alone, before=context.id)
    return _reply(context, rows[0].question_id, private=rows[0].private) if rows else None


def by_token(context: MessageContext, question_id: int, token: UUID) -> Reply | None:
    """Return the reply that a button is about. Only those who saw it were given its token."""
    return _reply(context, question_id, token=token)


def offer(context: MessageContext) -> None:
    """After an expert's thumb on a reply in their area, offer them to approve or correct it."""
    account, service = context.account, context.questions.verified
    if not (context.is_admin or context.is_expert):
        return
    seen = feedback.reply_seen(context)
    if not seen or not (reply := _reply(context, seen[0], private=seen[1])):
        return
    is_helpful, opened = context.message.kind is Kind.HELPFUL, reply.opened
    if answer := opened.verified:
        if not is_helpful and service.may_verify(account, answer.question, answer.sources):
            context.reply_privately(posts.for_expert(context.settings, answer, f"That is verified answer {answer.id}."))
    elif opened.sources and service.may_verify(account, reply.asked, opened.sources):
        sources = "source." if len(opened.sources) == 1 else "sources."
        correct = Button("Correct it", Kind.VERIFIED_FORM, reply.subject)
        if is_helpful and opened.text:
            approve = Button("Approve", Kind.VERIFIED_APPROVE, reply.subject)
            context.reply_privately(Post(f"{_APPROVE} {sources}", (Quote(opened.text),), buttons=(approve, correct)))
        elif not is_helpful:
            context.reply_privately(Post(f"{_CORRECT} {sources}", buttons=(correct,)))


def _reply(context: MessageContext, id: int, *, private: bool | None = None, token: UUID | None = None) -> Reply | None:
    """Return a stored reply, or None if it is to an intent, or cited what the sender may not read."""
    asked = {"platform": context.platform.name, "id": id, "private": private, "token": token, "public": PUBLIC}
    if not (rows := context.database.run(SQL["reply"], **asked)):
        return None
    [row] = rows
    # What an unsure reply quoted is no answer, and so no source for one.
    passages = list(dict.fromkeys(passage for passage, _, _ in row.quoted))
    kept = KeptReply(references=row.documents, passages=passages, sealed=row.sealed) if row.answered else KeptReply()
    if not (opened := context.questions.verified.open_reply(context.account, kept)):
        return None
    return Reply(
        subject=f"reply:{id}:{row.token}",
        asked=row.text,
        question=_question(context, row),
        opened=opened,
        entries=(row.entry,) if row.entry else (),
    )


def _question(context: MessageContext, row: Any) -> str:
    """Return the question as it may be stored for others to see, or an empty string."""
    is_open = row.public or row.asker == context.message.sender
    leans_on_thread = row.follows_another and is_fragment(row.text, context.settings.search.language)
    return str(row.text) if is_open and not leans_on_thread else ""

"""Telling people who asked for it that their question has a verified answer.

Their questions are looked up again, within their own rights, whenever an answer is saved and once a day.
"""

from dataclasses import replace
from typing import Any

from bot import auditing, contacts, feedback
from bot.context import MessageContext
from bot.hand_off.clicks import show
from bot.platform import Post, Quote
from bot.verified import posts
from core.audit import log as audit
from core.db.database import Database
from core.db.queries import Queries
from core.gate.readers import is_in_pilot
from core.verified.reply import VerifiedReply

SQL = Queries("bot.verified", "subscriptions")
_MAX_OPEN = 20
# So that a new answer holds up no question, however many people wait.
_QUEUED_AT_ONCE = 10
_SUBSCRIBED = (
    "If an expert answers that within 90 days and you may read the answer, I will send it to you. "
    "This does not show your question to anyone."
)


def subscribe(context: MessageContext) -> None:
    """Note that the sender wants to be told. Anyone who saw the question and may ask their own can."""
    if context.replied or context.reader.standing == "barred":
        return
    seen, address = feedback.reply_seen(context), context.reader.address
    asked = {"id": seen and seen[0], "address": address, "platform": context.platform.name, "limit": _MAX_OPEN}
    if not is_in_pilot(context.settings, context.account, context.reader):
        words = f"I am in a pilot, and your account is not part of it yet. To join, contact {context.contact}."
    elif not (rows := context.database.run(SQL["subscribe"], **asked)):
        words = "I no longer have that question. Please ask it again."
    else:
        contacts.remember(context)
        words = _SUBSCRIBED
        if rows[0].dropped:
            words += f" I keep {_MAX_OPEN} questions for each person, so I have dropped your oldest."
    show(context, Post(words))


def queue_checks(database: Database, platform: str) -> None:
    """Put a message in a platform's inbox for each of a few people whose questions are to be looked up again."""
    database.run(SQL["queue"], platform=platform, limit=_QUEUED_AT_ONCE)


def tell_of_answers(context: MessageContext) -> None:
    """Send a person each new answer to their questions that they may read. The message's sender is their address."""
    address = context.message.sender
    rows = context.database.run(SQL["open"], platform=context.platform.name, address=address)
    if not rows or not (theirs := contacts.reach(context, address)):
        return
    told: set[int] = set()
    for row in rows:
        reply = context.questions.verified.answer_to(theirs.account, row.text, row.written_for_it)
        # The answer that they had is no news, unless it has been edited.
        if not reply or (reply.verified.reference in row.shown and reply.verified.verified < row.asked):
            continue
        if reply.verified.id not in told and not _tell(theirs, row, reply):
            return
        told.add(reply.verified.id)
        context.replied = True
        context.database.run(SQL["close"], id=row.question_id, address=address, answer=reply.verified.id)


def _tell(theirs: MessageContext, question: Any, reply: VerifiedReply) -> bool:
    """Audit and send one answer, and tell whether it was delivered."""
    address, answer = theirs.reader.address or "", reply.verified
    entry = replace(auditing.entry(theirs, "verified notice"), message_id=None, place="direct", person=address)
    id = audit.record(theirs.database, replace(entry, audience=[address], shown=reply.drawn_on))
    shown = posts.for_reader(theirs.settings, answer)
    # An answer to a group of questions may miss this one's point. Its own question may be someone's private words.
    lead = shown.words
    if answer.reference in question.written_for_it and answer.question.casefold() != question.text.casefold():
        lead = f"An expert has answered a question like it. {lead}"
    quotes = (Quote(question.text), posts.own_words(lead), *shown.quotes)
    if contacts.send_to(theirs, replace(shown, words="You wanted to be told about this question:", quotes=quotes)):
        return True
    audit.record_outcome(theirs.database, id, audit.Outcome.UNDELIVERED)
    return False

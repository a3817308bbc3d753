"""Thumbs up and down, comments, and sending a question in to the admins."""

import re
from typing import Any

from bot.contacts import tell_admin
from bot.context import MessageContext
from bot.platform import COMMENT_FIELD, Button, Field, Form, Kind, Post, Quote
from core.db.queries import Queries

SQL = Queries("bot", "feedback")
_REFERENCE = re.compile(r"(open|private)-(\d{1,18})")
_OFFER = (
    "Sorry that did not help. I can ask an expert for you, or send your question to the admins, with your address, so "
    "that they can fill the gap."
)
MAX_COMMENT = 1000
_WHO_SEES = (
    "Your vote is counted. Admins see a comment beside its question, if that was asked in a public channel or you "
    "send it in."
)


def reference(question: int, *, private: bool) -> str:
    """Return what a post's buttons hand back, which names its question and whether the reply was private."""
    return f"{'private' if private else 'open'}-{question}"


def offers(reference: str) -> tuple[Button, ...]:
    """Return the buttons that take a question further. They are the same for every question."""
    return (
        Button("Ask an expert", Kind.ASK_EXPERT, reference),
        Button("Send this question to the admins", Kind.SEND_IN, reference),
        Button("Tell me when this is answered", Kind.SUBSCRIBE, reference),
    )


def remember_place(context: MessageContext) -> None:
    """Store where a question was asked among others, so that an expert can reply there."""
    if not context.message.kind.is_private:
        with context.optional("keeping the place for an expert's reply"):
            context.database.run(SQL["remember_place"], id=context.id)


def remember_posts(context: MessageContext, keys: list[str], *, private: bool) -> None:
    """Store which question these posts answer, for platforms whose votes name only the post."""
    if keys:
        with context.optional("keeping the post for votes"):
            context.database.run(SQL["remember_posts"], keys=keys, id=context.id, private=private)


def vote(context: MessageContext) -> None:
    """Record a thumb. After a thumbs down, ask for a comment, and offer the asker to send the question in.

    Anyone who is not barred may vote on an open answer, and only its asker on a private one. Votes can be changed.
    """
    question, helpful = question_of(context), context.message.kind is Kind.HELPFUL
    if not question or context.reader.standing == "barred":
        return
    is_asker = question.asker == context.message.sender
    if question.private and not is_asker:
        return
    about = reference(question.id, private=question.private)
    context.database.run(SQL["vote"], **_comment_on(question, context), helpful=helpful)
    # Teams has asked for a comment already, in a form of its own.
    if not helpful and COMMENT_FIELD not in context.message.fields and not context.replied:
        field = Field(name=COMMENT_FIELD, label="What was wrong or missing?", max_length=MAX_COMMENT)
        form = Form(title="Add a comment", fields=(field,), submit=Button("Send", Kind.COMMENT, about))
        with context.optional("the form for a comment"):
            context.show_form(Post(_WHO_SEES, form=form))
    if is_asker and not helpful and question.text and not question.sent_in and not context.replied:
        context.reply_privately(Post(_OFFER, buttons=offers(about)))


def comment(context: MessageContext) -> None:
    """Add a comment to the sender's own vote, and confirm it unless the form was a dialog, which closes."""
    if context.replied or context.reader.standing == "barred":
        return
    question = question_of(context)
    if not question or not context.database.run(SQL["comment"], **_comment_on(question, context)):
        context.reply_privately(Post("I no longer have your vote, so I could not add that to it."))
    elif context.message.place:
        context.reply_privately(Post("Thank you. I added that to your vote."))


def _comment_on(question: Any, context: MessageContext) -> dict[str, Any]:
    """Return which vote is the sender's, and the comment that came with their message."""
    text = context.message.fields.get(COMMENT_FIELD, "").strip()[:MAX_COMMENT]
    return {"id": question.id, "private": question.private, "voter": context.message.sender, "comment": text or None}


def reply_seen(context: MessageContext) -> tuple[int, bool] | None:
    """Return the question whose reply was clicked, and whether that is its private one, if the sender saw it.

    That is their own, or an open reply in the conversation where they clicked.
    """
    if not (question := question_of(context)):
        return None
    # A post's key names its conversation too.
    is_here = not _REFERENCE.fullmatch(context.message.text) or (
        bool(question.conversation) and question.conversation == context.message.conversation
    )
    if question.asker == context.message.sender or (is_here and not question.private):
        return question.id, question.private
    return None


def send_in(context: MessageContext) -> None:
    """Send a question to the admins. Only its asker may, and only once."""
    question = question_of(context)
    if context.replied or context.reader.standing == "barred":
        return
    if not question or question.asker != context.message.sender:
        words = "Only the person who asked a question can send it to the admins."
    elif not question.text:
        words = "I no longer have that question. Please ask it again."
    elif not context.database.run(SQL["send_in"], id=question.to_send):
        words = "That question has already been sent in."
    elif _tell_admins(context, question):
        words = "I sent your question to the admins."
    else:
        words = f"I kept your question, but could not reach an admin here. Please contact {context.contact}."
    context.reply_privately(Post(words))


def _tell_admins(context: MessageContext, question: Any) -> bool:
    """Send each admin the question and its asker's comment, and tell whether any was reached.

    The answer and its sources stay out, since an admin may not be allowed to read them.
    """
    quotes = [Quote(question.text)]
    for row in context.database.run(SQL["comments"], id=question.to_send, voter=question.asker):
        quotes += [Quote("Their comment:", is_quoted=False), Quote(row.comment)]
    post = Post(f"{context.reader.address} got no useful answer to this question:", quotes=tuple(quotes))
    told = False
    for address in context.settings.organization.admins:
        with context.optional("telling an admin"):
            told |= tell_admin(context, address, post)
    return told


def question_of(context: MessageContext) -> Any:
    """Return the row of the question that a click is about, or None."""
    about: dict[str, Any] = {"id": None, "private": None, "key": context.message.text}
    if named := _REFERENCE.fullmatch(context.message.text):
        about |= {"id": int(named[2]), "private": named[1] == "private"}
    return next(iter(context.database.run(SQL["question"], platform=context.platform.name, **about)), None)

"""Saving, confirming and retiring verified answers in chat. Every reply is for the sender alone.

A form that cannot be saved comes back in a direct message, with all that was typed and the error at its field.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bot import auditing, contacts
from bot.context import MessageContext
from bot.platform import CLICKS, POINTER, Kind, Post, Quote
from bot.posts import source_link
from bot.verified import gaps, posts, subjects
from bot.verified.forms import Typed, draft_of, form_of, typed_in
from bot.verified.subjects import ANSWER, NoSuchReply, Subject, subject_named
from core.audit import log as audit
from core.errors import RefdeskError
from core.oversight.moderation import withdrawn
from core.verified.draft import DraftError
from core.verified.refusals import NoSuchAnswer, NotAllowed, Outdated

_REFUSALS = (DraftError, NoSuchAnswer, NoSuchReply, NotAllowed, Outdated)
_NOT_SAVED = "I have not saved this."
_NOBODY = 'Without sources or readers, nobody could read it. Write "everyone" to open it to every employee.'
_PAUSED = "An admin has paused my answers, so verified answers cannot be read or changed."


def click(context: MessageContext) -> None:
    """Handle a click on a button about a verified answer, or a submitted form."""
    kind, value = context.message.kind, context.message.text
    if context.replied:
        return
    contacts.remember(context)
    if kind is Kind.VERIFIED_SAVE:
        submit(context, value, typed_in(context.message.fields))
    elif kind is Kind.VERIFIED_CONFIRM:
        confirm(context, value)
    elif kind is Kind.VERIFIED_RETIRE:
        retire(context, value)
    elif admit(context, "verified add"):
        with telling_refusals(context):
            (approve if kind is Kind.VERIFIED_APPROVE else open_form)(context, subject_named(context, value))


def admit(context: MessageContext, action: str) -> bool:
    """Tell whether the sender may work on verified answers now. If not, tell them why."""
    if not (context.is_admin or context.is_expert):
        audit.record(context.database, replace(auditing.entry(context, action), outcome=audit.Outcome.REFUSED))
        words = f"Only Refdesk's admins and experts can work on verified answers. Please contact {context.contact}."
    elif withdrawn(context.database).paused:
        words = _PAUSED
    else:
        return True
    context.reply_privately(Post(words))
    return False


@contextmanager
def telling_refusals(context: MessageContext) -> Iterator[None]:
    """Tell the sender why what they asked for in the block cannot be done."""
    try:
        yield
    except _REFUSALS as refusal:
        context.reply_privately(Post(str(refusal)))


def open_form(context: MessageContext, subject: Subject, words: str = "") -> None:
    """Show the sender the form for a subject."""
    _show(context, _form_post(context, subject, subject.typed, words))


def approve(context: MessageContext, subject: Subject) -> None:
    """Save one of the bot's replies as it is. If something is missing for that, show the form instead."""
    if subject.answer:
        words = f"That is verified answer {subject.answer.id} already."
        context.reply_privately(posts.for_expert(context.settings, subject.answer, words, confirm=True))
    elif not subject.cited:
        open_form(context, subject, "I had no answer to approve. You can write one.")
    elif not subject.typed.get("text"):
        open_form(context, subject, "Its page has changed since, or it is over a week old. You can write the answer.")
    elif not subject.typed.get("question"):
        open_form(context, subject, "Please word the question so that it stands alone, and others may see it.")
    else:
        submit(context, subject.value, subject.typed)


def save(context: MessageContext, question: str, text: str, question_id: int | None = None) -> int | None:
    """Save a new answer from another form that has the `access_fields`, and return its id if that worked.

    The sender gets the saved answer, or else the full form. `question_id` is the unanswered question that it is for.
    """
    contacts.remember(context)
    entry = audit.entry_of(context.database, question_id) if question_id else None
    value = gaps.subject_of(context, [entry]) if entry else subjects.NEW
    return submit(context, value, typed_in(context.message.fields) | {"question": question, "text": text})


def submit(context: MessageContext, value: str, typed: Typed) -> int | None:
    """Save what was typed for the subject with this value. Return the answer's id, or None if the form came back."""
    subject = Subject(value=value)
    try:
        if withdrawn(context.database).paused:
            raise NotAllowed(_PAUSED)
        subject = subject_named(context, value)
        id = _store(context, subject, typed)
    except _REFUSALS as refusal:
        _show(context, _returned(context, subject, typed, refusal))
        return None
    _tell_state(context, id, f"I saved verified answer {id}.")
    return id


def return_form(context: MessageContext) -> None:
    """Apologize for a failure, and give the sender back the form that they submitted."""
    context.send(Post(context.apology, form=form_of(context.message.text, typed_in(context.message.fields))))


def confirm(context: MessageContext, value: str) -> None:
    """Verify the answer that a value names again, as the sender."""
    if (named := ANSWER.fullmatch(value)) and admit(context, action := "verified confirm"):
        id = int(named["id"])
        with telling_refusals(context), _showing_newer(context, id):
            context.questions.verified.confirm(auditing.entry(context, action), context.account, id, named["version"])
            _tell_state(context, id, f"I confirmed verified answer {id}.")


def retire(context: MessageContext, value: str) -> None:
    """Delete the answer that a value names. The reply holds its text, in case the click was a slip."""
    if (named := ANSWER.fullmatch(value)) and admit(context, action := "verified remove"):
        id, service = int(named["id"]), context.questions.verified
        with telling_refusals(context), _showing_newer(context, id):
            answers = service.readable(context.account, id)
            service.retire(auditing.entry(context, action), context.account, id, named["version"])
            post = Post(f"I retired verified answer {id}.")
            for answer in answers:
                post = replace(posts.for_expert(context.settings, answer, ""), words=post.words, buttons=())
            context.reply_privately(post)


def _store(context: MessageContext, subject: Subject, typed: Typed) -> int:
    """Save the answer through the service, which checks the sender's rights, and return its id."""
    draft, service = draft_of(typed), context.questions.verified
    draft = replace(draft, sources=(*audit.names_of(subject.cited), *draft.sources))
    if not draft.sources and not draft.readers:
        raise DraftError("readers", _NOBODY)
    if not subject.answer:
        return service.add(auditing.entry(context, "verified add"), context.account, draft, subject.entries)
    service.edit(auditing.entry(context, "verified edit"), context.account, subject.answer.id, draft, subject.version)
    return subject.answer.id


def _returned(context: MessageContext, subject: Subject, typed: Typed, refusal: RefdeskError) -> Post:
    """Return the form that could not be saved, with the reason."""
    if isinstance(refusal, DraftError):
        post = _form_post(context, subject, typed, f"{_NOT_SAVED} Please correct the marked field.")
        return replace(post, form=form_of(subject.value, typed, refusal))
    words = f"{_NOT_SAVED} {refusal}"
    if isinstance(refusal, NoSuchAnswer):
        return _form_post(context, Subject(), typed, f"{words} Saving again makes a new one.")
    if isinstance(refusal, Outdated) and subject.answer:
        post = _form_post(context, subject, typed, f"{words} Saving again replaces what it says now:")
        return replace(post, quotes=(Quote(subject.answer.text), *post.quotes))
    return _form_post(context, subject, typed, words)


def _form_post(context: MessageContext, subject: Subject, typed: Typed, words: str) -> Post:
    """Return the form for a subject, after these words and the sources that it has."""
    sources, note = subject.cited, "It keeps these sources, so only those who can read them all will get it:"
    if subject.answer:
        sources, note = subject.answer.sources, "Its sources so far:"
        words = words or f"Saving verifies answer {subject.answer.id} in your name, as of today."
    return Post(
        words or "I will give this before any document, to those who may read it.",
        quotes=(posts.own_words(note),) if sources else (),
        related=tuple(source_link(context.settings, 0, document) for document in sources),
        form=form_of(subject.value, typed),
    )


def _show(context: MessageContext, post: Post) -> None:
    """Show the sender a form, as a dialog or a direct message. A passing note would take what they type with it."""
    message = context.message
    if message.kind in CLICKS and not message.fields:
        context.show_form(post)
    elif message.kind is Kind.MENTION and not context.platform.whisper(message, POINTER):
        context.reply_privately(post)
    else:
        context.send(post)
        if "respond" in message.place:
            context.reply(POINTER)


@contextmanager
def _showing_newer(context: MessageContext, id: int) -> Iterator[None]:
    """If the block's answer has changed since the sender saw it, show them what it is now."""
    try:
        yield
    except Outdated as outdated:
        _tell_state(context, id, f"{outdated} I changed nothing.")


def _tell_state(context: MessageContext, id: int, words: str) -> None:
    """Reply with these words, and with the answer as it is now if the sender may read it."""
    answers = context.questions.verified.readable(context.account, id)
    if not answers:
        context.reply_privately(Post(words))
        return
    for other in context.questions.verified.with_same_question(context.account, answers[0]):
        remove = f"{context.platform.prefix}verified remove {other}"
        words += f" Answer {other} has the same question, and is still given to its readers. {remove} retires it."
    context.reply_privately(posts.for_expert(context.settings, answers[0], words))

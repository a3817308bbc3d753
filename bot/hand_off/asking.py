"""The asker's side: "Ask an expert" shows who will get what, and "Send" delivers just that."""

from dataclasses import replace
from functools import partial
from typing import Any

from bot import auditing, contacts, feedback
from bot.context import MessageContext
from bot.hand_off.clicks import id_in, service_of, show, with_typed
from bot.hand_off.people import reach_expert
from bot.hand_off.posts import question_post
from bot.hand_off.threads import audience_of_thread
from bot.platform import TICKED, Button, Field, Form, Input, Kind, Post, Quote, Refused, Tick
from bot.responder import words_for
from core.access.audience import Audience
from core.hand_off.recipients import Recipients, choose_recipients
from core.hand_off.threads import thread_readers
from core.hand_off.types import HAND_OFF, PREVIEW, HandOff, HandOffError, Origin, Repeated
from core.language.wording import listing
from core.questions.request import Request

QUESTION_FIELD, THREAD_FIELD = "question", "thread"
_TITLE = "Ask an expert"
_WHAT_THEY_GET = (
    "They get your address and the text below, and nothing from any document. They may save the question with their "
    "reply for colleagues, without your name. Nothing is sent until you click Send."
)


def preview(context: MessageContext) -> None:
    """Show the asker, alone, who would get their question, in a form in which they can change it and agree."""
    if context.replied:
        return
    question, typed = feedback.question_of(context), context.message.fields.get(QUESTION_FIELD, "").strip()
    if not question or question.asker != context.message.sender:
        show(context, Post("Only the person who asked a question can send it to an expert."))
        return
    # "I want a person" may follow no question at all.
    text = typed or (None if question.is_intent else question.text)
    action = auditing.entry(context, PREVIEW)
    request = Request(entry=action, asker=context.account, text=text or _TITLE)
    if reason := context.questions.admission and context.questions.admission.reason_to_decline(request):
        show(context, with_typed(words_for(context, reason), typed))
        return
    try:
        service_of(context).require_may_ask(action, context.account, question.to_send)
        show(context, _draft(context, question, text) if text else _form_for_question(context))
    except HandOffError as error:
        show(context, with_typed(str(error), typed))


def _draft(context: MessageContext, question: Any, text: str) -> Post:
    """Choose the recipients, store that choice, and return the form that shows it."""
    audience = Audience(context.account)
    origin = Origin(question_id=question.to_send, route=context.message.route)
    if question.thread and not question.private:
        in_thread = audience_of_thread(context, question.thread)
        if readers := thread_readers(context.database, context.settings, in_thread):
            # The thread may see who replies, so no document that is hidden from it may choose the expert.
            audience, origin = in_thread, replace(origin, thread=question.thread, thread_readers=readers.description)
    recipients = _recipients(context, audience, text)
    if not recipients.people:
        return Post(f"{recipients.description} Please contact {context.contact}.")
    draft = service_of(context).draft(auditing.entry(context, PREVIEW), context.account, recipients, origin)
    return _form_to_agree(context, draft, recipients.description, text, thread=True)


def _recipients(context: MessageContext, audience: Audience, text: str) -> Recipients:
    def find_channel(name: str) -> tuple[str, str] | None:
        channel = contacts.find_channel(context, name)
        return (channel.place["channel"], channel.name) if channel else None

    candidates = context.questions.verified.candidates_for(audience, text)
    return choose_recipients(candidates, lambda address: bool(reach_expert(context, address)), find_channel)


def _form_for_question(context: MessageContext) -> Post:
    form = Form(
        title=_TITLE,
        fields=(_question_field(context, ""),),
        submit=Button("Next", Kind.ASK_EXPERT, context.message.text),
    )
    return Post("What would you like to ask? Next I will show you who would get it.", form=form)


def _form_to_agree(context: MessageContext, draft: HandOff, words: str, text: str, *, thread: bool) -> Post:
    fields: list[Input] = [_question_field(context, text)]
    if draft.thread:
        fields.append(Tick(name=THREAD_FIELD, label="They may also post their reply where I asked", ticked=thread))
    form = Form(title=_TITLE, fields=tuple(fields), submit=Button("Send", Kind.HAND_OFF, str(draft.id)))
    return Post(words, (Quote(_WHAT_THEY_GET, is_quoted=False),), form=form)


def _question_field(context: MessageContext, text: str) -> Field:
    length = max(context.settings.chat.question_length, len(text))
    return Field(name=QUESTION_FIELD, label="Your question", value=text, max_length=length)


def send(context: MessageContext) -> None:
    """Send the form's text to the recipients that it showed, and tell the asker whom it has reached."""
    service, action, fields = service_of(context), auditing.entry(context, HAND_OFF), context.message.fields
    text, thread = fields.get(QUESTION_FIELD, ""), fields.get(THREAD_FIELD) == TICKED
    try:
        draft = service.for_asker(action, context.account, id_in(context))
    except HandOffError as error:
        show(context, with_typed(str(error), text))
        return
    form_again = partial(_form_to_agree, context, draft, text=text, thread=thread)
    try:
        hand_off = service.send(action, context.account, draft.id, text, thread=thread)
    except Repeated as error:
        show(context, with_typed(str(error), text))
        return
    except HandOffError as error:
        show(context, form_again(f"{error} This would go to {_named(draft)}."))
        return
    reached = _post_in_channel(context, hand_off) if hand_off.channel else _send_to_each(context, hand_off)
    if not reached:
        service.take_back(action, hand_off.id)
        remedy = f"Try again later, or write to {listing(hand_off.people, 'or')} yourself."
        show(context, form_again(f"I could not reach {_named(hand_off)}, so nothing was sent. {remedy}"))
        return
    words = f"I sent this to {hand_off.channel_name or listing(reached)}, and will bring you the reply."
    if missed := [each for each in hand_off.people if each not in reached]:
        words += f" I could not reach {listing(missed)}."
    show(context, Post(words, (Quote(hand_off.text),)))


def _named(hand_off: HandOff) -> str:
    return hand_off.channel_name or listing(hand_off.people)


def _send_to_each(context: MessageContext, hand_off: HandOff) -> list[str]:
    """Send the question to each expert who does not have it yet, and return all who have it."""
    reached = [*hand_off.reached]
    for address in hand_off.people:
        if address not in reached and contacts.send_to(reach_expert(context, address), question_post(hand_off)):
            service_of(context).note_reached(hand_off.id, [address])
            reached.append(address)
    return reached


def _post_in_channel(context: MessageContext, hand_off: HandOff) -> list[str]:
    """Post the question in the experts' channel, unless it is there or outsiders now are. Return who has it."""
    if hand_off.reached or not (channel := contacts.find_channel(context, hand_off.channel or "")):
        return hand_off.reached
    try:
        thread = context.platform.post_in(channel.place, question_post(hand_off))
    except Refused as refusal:
        context.log_failure("posting in the experts' channel", refusal)
        return []
    service_of(context).note_reached(hand_off.id, hand_off.people, thread)
    return hand_off.people

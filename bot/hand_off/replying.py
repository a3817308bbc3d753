"""The expert's side: the form for a reply, and its way to the asker, the thread and the verified answers."""

from collections.abc import Mapping
from dataclasses import replace

from bot import auditing, contacts
from bot.context import MessageContext
from bot.hand_off.clicks import id_in, service_of, show, with_typed
from bot.hand_off.people import reach_asker
from bot.hand_off.posts import reply_post
from bot.hand_off.threads import post_in_thread
from bot.platform import TICKED, Button, Choice, Field, Form, Input, Kind, Post, Quote, Tick
from bot.verified.editing import save
from bot.verified.forms import access_fields
from core.access.rules import EVERYONE
from core.hand_off.types import MAX_REPLY, PASS, REPLY, ExpertReply, HandOff, HandOffError, Repeated, Step
from core.language.text import one_line
from core.language.wording import listing

REPLY_FIELD, THREAD_FIELD, SAVE_FIELD, SAVED_QUESTION_FIELD = "reply", "thread", "save", "saved_question"
_UNSAVED, _NAMED = "no", "named"
_WAYS_TO_SAVE = {
    _UNSAVED: "No, only reply",
    EVERYONE: "Yes, for every employee",
    _NAMED: "Yes, only for the readers or sources that I name below",
}


def open_form(context: MessageContext) -> None:
    """Show an expert the form for their reply."""
    try:
        hand_off = service_of(context).for_expert(auditing.entry(context, REPLY), context.account, id_in(context))
    except HandOffError as error:
        show(context, Post(str(error)))
        return
    earlier = f"{listing(hand_off.replied)} already replied, and you may add to that." if hand_off.replied else ""
    show(context, _form(context, hand_off, {}).after(earlier))


def _form(context: MessageContext, hand_off: HandOff, typed: Mapping[str, str]) -> Post:
    text = typed.get(REPLY_FIELD, "")
    label = f"Your reply, which {hand_off.asker} gets with your address"
    fields: list[Input] = [Field(name=REPLY_FIELD, label=label, value=text, max_length=max(MAX_REPLY, len(text)))]
    may_post = hand_off.is_thread_allowed and context.settings.organization.channel_answers != "private"
    if hand_off.thread and may_post:
        label = f"Also post it where they asked, to be read by {hand_off.thread_readers}"
        fields.append(Tick(name=THREAD_FIELD, label=label, ticked=typed.get(THREAD_FIELD) == TICKED))
    if (context.is_admin or context.is_expert) and context.questions.verified.may_verify(
        context.account, hand_off.text
    ):
        fields += _fields_for_saving(hand_off, typed)
    form = Form(title="Reply", fields=tuple(fields), submit=Button("Send", Kind.REPLY, str(hand_off.id)))
    return Post(f"{hand_off.asker} asks:", (Quote(hand_off.text),), form=form)


def _fields_for_saving(hand_off: HandOff, typed: Mapping[str, str]) -> list[Input]:
    """Return the fields that make a verified answer of the reply."""
    chosen = typed[SAVE_FIELD] if typed.get(SAVE_FIELD) in _WAYS_TO_SAVE else _UNSAVED
    label = "Save it as a verified answer, which I then give to others?"
    choice = Choice(name=SAVE_FIELD, label=label, options=tuple(_WAYS_TO_SAVE.items()), value=chosen)
    question = Field(
        name=SAVED_QUESTION_FIELD,
        label="The question to save",
        hint="Other experts will see it, so take out anything personal.",
        value=typed.get(SAVED_QUESTION_FIELD, one_line(hand_off.text)),
        max_length=MAX_REPLY,
        multiline=False,
        optional=True,
    )
    return [choice, question, *(replace(field, value=typed.get(field.name, "")) for field in access_fields())]


def reply(context: MessageContext) -> None:
    """Pass an expert's reply on as their form says, and tell them what became of it."""
    if context.replied:
        return
    service, action, typed = service_of(context), auditing.entry(context, REPLY), context.message.fields
    text = typed.get(REPLY_FIELD, "")
    try:
        hand_off = service.for_expert(action, context.account, id_in(context))
    except HandOffError as error:
        show(context, with_typed(str(error), typed_in(typed)))
        return
    try:
        sent = service.reply(action, context.account, hand_off.id, text)
    except Repeated as error:
        show(context, Post(str(error)))
        return
    except HandOffError as error:
        show(context, _form(context, hand_off, typed).after(str(error)))
        return
    confirmation = Post(_deliver(context, sent), (Quote(sent.text),))
    if typed.get(SAVE_FIELD) in (EVERYONE, _NAMED):
        # The message counts as replied to only once it is saved too, so that a failure of that is not silent.
        contacts.send_to(context, confirmation)
        _save(context, sent)
    elif _access_in(typed):
        words = f'{confirmation.words} I did not save it, since you chose "{_WAYS_TO_SAVE[_UNSAVED]}".'
        show(context, with_typed(words, typed_in(typed)))
    else:
        show(context, confirmation)


def typed_in(fields: Mapping[str, str]) -> str:
    """Return what an expert typed into the form, as a text to give back to them."""
    lines = [fields.get(REPLY_FIELD, ""), *_access_in(fields)]
    if fields.get(SAVE_FIELD) in (EVERYONE, _NAMED):
        lines.append(f"Question: {fields.get(SAVED_QUESTION_FIELD, '')}")
    return "\n".join(lines)


def _access_in(fields: Mapping[str, str]) -> list[str]:
    """Return the sources and the readers that were typed, each after its label."""
    return [f"{each.label}: {fields[each.name]}" for each in access_fields() if fields.get(each.name, "").strip()]


def _save(context: MessageContext, reply: ExpertReply) -> None:
    """Save the reply as a verified answer. Readers who are named count even if "every employee" is chosen."""
    typed = context.message.fields
    if typed[SAVE_FIELD] == EVERYONE and not typed.get("readers", "").strip():
        context.message = replace(context.message, fields=typed | {"readers": EVERYONE})
    save(context, typed.get(SAVED_QUESTION_FIELD, "").strip(), reply.text, reply.hand_off.question_id)


def _deliver(context: MessageContext, reply: ExpertReply) -> str:
    """Take the reply to the asker, and to the thread if that is ticked. Return what to tell the expert."""
    service, hand_off = service_of(context), reply.hand_off
    asker = reach_asker(context, hand_off)
    if Step.DELIVERED not in reply.done:
        if not contacts.send_to(asker, reply_post(reply)):
            return f"I could not reach {hand_off.asker}, so they do not have your reply."
        service.note_done(reply, Step.DELIVERED)
    words = f"{hand_off.asker} has your reply."
    if context.message.fields.get(THREAD_FIELD) != TICKED:
        return words
    if Step.POSTED not in reply.done:
        if not asker or not post_in_thread(context, asker, reply):
            return f"{words} I did not post it where they asked: its readers have changed, or I may not post there."
        service.note_done(reply, Step.POSTED)
    return f"{words} It is also posted where they asked."


def pass_on(context: MessageContext) -> None:
    """Note that an expert cannot answer."""
    try:
        service_of(context).pass_on(auditing.entry(context, PASS), context.account, id_in(context))
    except HandOffError as error:
        show(context, Post(str(error)))
    else:
        show(context, Post("Thank you. I will not remind you, and will tell the asker if nobody else can answer."))

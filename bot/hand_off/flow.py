"""Which step of a hand-off each kind of message is, and what follows if it fails."""

from bot import auditing
from bot.context import MessageContext
from bot.hand_off import asking, notices, replying
from bot.hand_off.clicks import id_in, service_of, show, with_typed
from bot.platform import Kind
from core.hand_off.types import HAND_OFF

STEPS = {
    Kind.ASK_EXPERT: asking.preview,
    Kind.HAND_OFF: asking.send,
    Kind.REPLY_FORM: replying.open_form,
    Kind.REPLY: replying.reply,
    Kind.PASS: replying.pass_on,
    Kind.HAND_OFF_NOTICE: notices.send_notice,
}


def apologize(context: MessageContext) -> None:
    """Tell the sender that their step failed, and give them back what they wrote. Nobody waits for a notice."""
    message = context.message
    if message.kind is Kind.HAND_OFF:
        with context.optional("taking the hand-off back"):
            service_of(context).take_back(auditing.entry_without_actor(context, HAND_OFF), id_in(context))
    if message.kind is not Kind.HAND_OFF_NOTICE:
        typed = replying.typed_in(message.fields) or message.fields.get(asking.QUESTION_FIELD, "")
        show(context, with_typed(context.apology, typed))

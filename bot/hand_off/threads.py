"""The thread in which a question was asked: who reads it now, and posting an expert's reply there."""

from dataclasses import replace

from bot import auditing
from bot.context import MessageContext
from bot.hand_off.posts import thread_post
from bot.platform import Kind, Refused
from core.access.audience import Audience
from core.audit.log import record
from core.hand_off.threads import thread_readers
from core.hand_off.types import REPLY_IN_THREAD, ExpertReply


def audience_of_thread(asker: MessageContext, thread: dict[str, str]) -> Audience:
    """Return who would see an answer to this person in the thread now."""
    return asker.platform.audience(replace(asker.message, kind=Kind.MENTION, place=thread), asker.account)


def post_in_thread(context: MessageContext, asker: MessageContext, reply: ExpertReply) -> bool:
    """Post a reply where its question was asked, if the expert was rightly told who reads there. Tell if it was."""
    hand_off = reply.hand_off
    if not (hand_off.thread and hand_off.is_thread_allowed):
        return False
    readers = thread_readers(context.database, context.settings, audience_of_thread(asker, hand_off.thread))
    if not readers or readers.description != hand_off.thread_readers:
        return False
    entry = auditing.entry(context, REPLY_IN_THREAD)
    record(context.database, replace(entry, message_id=None, person=hand_off.asker, audience=readers.names))
    try:
        context.platform.post_in(hand_off.thread, thread_post(reply))
    except Refused as refusal:
        context.log_failure("posting in the thread", refusal)
        return False
    return True

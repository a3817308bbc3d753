"""What the bot says of a hand-off by itself: one reminder, and how it ended. Each notice waits in the inbox."""

from bot import contacts
from bot.context import MessageContext
from bot.hand_off.clicks import id_in, service_of
from bot.hand_off.people import reach_asker, reach_expert
from bot.hand_off.posts import question_post
from bot.platform import Post, Quote
from core.conversation.hand_off import contact_of
from core.db.database import Database
from core.db.queries import Queries
from core.gate.scope import is_paused
from core.hand_off.types import HandOff
from core.language.wording import listing
from core.settings.schema import Settings

SQL = Queries("bot.hand_off", "notices")


def queue_notices(database: Database, settings: Settings, platform: str) -> None:
    """Put the notices that are due in the inbox, unless all answers are paused."""
    with database.transaction() as connection:
        if not is_paused(connection):
            connection.execute(SQL["queue"], {"platform": platform, "wait": settings.chat.remind_after})


def send_notice(context: MessageContext) -> None:
    """Deliver a notice, unless a reply has overtaken it. The message's sender is the address or channel it is for."""
    hand_off, notice = service_of(context).get(id_in(context)), context.message.fields["notice"]
    if not hand_off or context.replied:
        return
    if notice == "answered" and hand_off.replied:
        words = f"{listing(hand_off.replied)} replied to this question of {hand_off.asker}, so you need not:"
        post = Post(words, (Quote(hand_off.text),))
        context.replied = _tell_experts(context, hand_off, post, hand_off.channel_thread)
    elif notice == "reminder" and not hand_off.replied and reach_asker(context, hand_off):
        # Nobody would notice it in an old thread.
        context.replied = _tell_experts(context, hand_off, question_post(hand_off, is_reminder=True), None)
    elif notice == "unanswered" and not hand_off.replied:
        context.replied = _tell_asker(context, hand_off)


def _tell_experts(context: MessageContext, hand_off: HandOff, post: Post, thread: dict[str, str] | None) -> bool:
    """Send a post to the expert whom the notice is for, or to their channel. If that is unsafe by now, to each."""
    if not hand_off.channel:
        return contacts.send_to(reach_expert(context, context.message.sender), post)
    if not (channel := contacts.find_channel(context, hand_off.channel)):
        sent = [contacts.send_to(reach_expert(context, address), post) for address in hand_off.people]
        return any(sent)
    context.platform.post_in(thread or channel.place, post)
    return True


def _tell_asker(context: MessageContext, hand_off: HandOff) -> bool:
    words = "Nobody has replied to your question yet. If a reply still comes, I will bring it to you."
    if hand_off.passed and set(hand_off.passed) >= set(hand_off.reached):
        words = f"{listing(sorted(hand_off.passed))} cannot answer your question."
    post = Post(f"{words} You can also contact {contact_of(context.settings)}.", (Quote(hand_off.text),))
    return contacts.send_to(reach_asker(context, hand_off), post)

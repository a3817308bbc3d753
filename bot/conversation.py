"""What the bot does with each kind of message, on any platform."""

from dataclasses import replace
from datetime import timedelta

from bot import auditing, contacts, feedback, home, thread, tokens
from bot.admin import alerts, commands, reports
from bot.attachments import Attachments
from bot.context import MessageContext
from bot.hand_off import flow as hand_off
from bot.platform import Kind, Post, Remark
from bot.responder import ChatResponder
from bot.verified import flow as verified
from bot.verified import replies
from core.audit.log import ASK
from core.conversation.intents import Intent
from core.conversation.overheard import seeks_information
from core.db.queries import Queries
from core.language.small_talk import reply_to_small_talk
from core.questions.request import Conversation, Request
from core.tokens.secret import without_secrets

SQL = Queries("bot", "inbox")
_LONG_WAIT = timedelta(minutes=2)
_LONG_QUEUE = 32
_CANNOT_GO_ON = "I can no longer go on from that answer. Please ask the question again."
_CANNOT_READ_ABOVE = (
    "I cannot read the earlier messages here. Mention me with the question itself, or choose my entry in that "
    "message's menu."
)


def converse(context: MessageContext) -> None:
    """Handle one message according to its kind."""
    match context.message.kind:
        case Kind.HELPFUL | Kind.UNHELPFUL:
            _vote(context)
        case Kind.COMMENT:
            feedback.comment(context)
        case Kind.SEND_IN:
            feedback.send_in(context)
        case kind if kind in hand_off.STEPS:
            hand_off.STEPS[kind](context)
        case Kind.HOME:
            context.reply(home.home_post(context))
        case kind if kind in verified.STEPS:
            verified.STEPS[kind](context)
        case Kind.REPORT:
            context.reply(Post(reports.sync_report(context)))
        case Kind.ALERT:
            alerts.send_alert(context)
        case Kind.MORE:
            _show_more(context)
        case Kind.SHORTCUT if context.text or context.message.files:
            _ask(context)
        case Kind.SHORTCUT:
            context.reply(Post("That message has no text that I can read."))
        case Kind.PROMPT:
            typed = context.message.fields.get(home.QUESTION_FIELD, "").strip()
            is_form = context.message.text == home.ASK
            context.message = replace(context.message, text=typed if is_form else context.message.text)
            _run_command_or_ask(context)
        case Kind.DIRECT | Kind.MENTION:
            _run_command_or_ask(context)
        case Kind.FOLLOW_UP | Kind.OVERHEARD:
            _answer_unmentioned(context)


def apologize(context: MessageContext) -> None:
    """Tell the sender that their message failed: where they wrote it, or else in a direct message."""
    kind, notice = context.message.kind, Post(context.apology)
    if kind is Kind.ALERT:
        # Nobody waits for a reply, so the alert itself is tried again.
        alerts.send_alert(context)
    elif kind in hand_off.STEPS:
        hand_off.apologize(context)
    elif kind in (Kind.UNHELPFUL, Kind.COMMENT, Kind.SEND_IN):
        context.reply_privately(notice)
    elif kind in verified.STEPS:
        verified.apologize(context)
    elif kind.is_private or kind in (Kind.MENTION, Kind.REPORT) or _is_askers_follow_up(context):
        if kind is not Kind.REPORT:
            with context.optional("the audit entry"):
                command = commands.command_named(context.message)
                auditing.record_failure(context, command.action if command else ASK)
        with context.optional("the notice"):
            context.reply(notice)
        # A click may be from someone who gets no direct messages, and trying again would not change that.
        if not context.replied and kind not in (Kind.SHORTCUT, Kind.MORE, Kind.PROMPT):
            context.send(notice)


def _vote(context: MessageContext) -> None:
    """Record a thumb, and offer an expert to approve or correct the reply."""
    is_new = not context.replied
    feedback.vote(context)
    if is_new:
        with context.optional("the offer to verify a reply"):
            replies.offer(context)


def _run_command_or_ask(context: MessageContext) -> None:
    """Handle a message that is addressed to the bot, as a command if it is one and otherwise as a question."""
    contacts.remember(context)
    if tokens.is_command(context):
        if not context.replied:
            tokens.run_command(context)
        return
    if _points_above(context) and _answer_above(context):
        return
    command = None if context.message.files and not context.text else commands.command_in(context)
    # "What can you do?" fits the form of `help`, but has a better reply, with the asker's own sources.
    if not command or (command.name == "help" and "you" in context.text.lower() and _has_intent(context)):
        _ask(context)
    elif not context.replied:
        commands.run_command(context, command)


def _points_above(context: MessageContext) -> bool:
    """Tell whether this is a mention in a thread that has no words, or only ones such as "can you answer this?"."""
    message = context.message
    if message.kind is not Kind.MENTION or message.files or not message.is_reply:
        return False
    return thread.only_points(context.text) or context.questions.intent_of(context.text) is Intent.ABOVE


def _answer_above(context: MessageContext) -> bool:
    """Answer the question above as if the sender had asked it here. Return False if there is none to answer."""
    if context.reader.standing == "barred":
        return False
    remarks = context.platform.thread_above(context.message)
    if remarks is None and context.text:
        if not context.replied:
            context.reply(Post(_CANNOT_READ_ABOVE))
        return True
    if question := thread.question_among(context, remarks or []):
        _ask(context, question)
    return question is not None


def _show_more(context: MessageContext) -> None:
    """Go on from the answer whose button was clicked, for the sender alone and within their rights as they are now."""
    if not (reply := feedback.reply_seen(context)):
        if not context.replied:
            context.reply(Post(_CANNOT_GO_ON))
        return
    request, key = _request(context, "Show more"), context.message.history_key
    request = replace(request, intent=Intent.MORE, conversation=Conversation(key=key, threaded=True, up_to=reply))
    context.questions.ask(request, ChatResponder(context, False, Attachments(context, ())))


def _answer_unmentioned(context: MessageContext) -> None:
    """Pass on a message that does not mention the bot, if it is an asker's follow-up or asks for information.

    The latter counts as unprompted. It gets a reply only if there is a sure answer, and no colleague has replied.
    """
    if reply_to_small_talk(context.text) or not context.text:
        return
    is_follow_up = _is_askers_follow_up(context)
    if not is_follow_up and not seeks_information(context.text, context.settings.search.language):
        return
    if (is_follow_up or not _has_colleague_replied(context)) and context.reader.standing != "barred":
        _ask(context, unprompted=not is_follow_up)


def _ask(context: MessageContext, above: Remark | None = None, *, unprompted: bool = False) -> None:
    """Hand the message, or the one above that it points to, to the question service."""
    request = _request(context, without_secrets(context.with_names(above.text)) if above else context.text)
    # Someone who did not call the bot has not handed it their files.
    attachments = Attachments(context, () if unprompted else (above or context.message).files)
    if attachments.files:
        request = replace(request, read_attachments=attachments.read)
    if unprompted:
        request = replace(request, unprompted=True, is_taken=lambda: _has_colleague_replied(context))
    context.questions.ask(request, ChatResponder(context, unprompted, attachments))


def _request(context: MessageContext, text: str) -> Request:
    message = context.message
    [row] = context.database.run(SQL["arrival"], id=context.id, wait=_LONG_WAIT, queue=_LONG_QUEUE)
    conversation = Conversation(key=message.history_key, threaded="thread" in message.place, root=row.root)
    return Request(
        entry=auditing.entry(context, ASK),
        asker=context.account,
        text=text,
        received=row.received,
        conversation=conversation if message.conversation else None,
        already_replied=context.replied,
        backlogged=row.backlogged,
    )


def _has_colleague_replied(context: MessageContext) -> bool:
    return bool(context.database.run(SQL["colleague_replied"], id=context.id))


def _is_askers_follow_up(context: MessageContext) -> bool:
    """Tell whether this is a question or an intent without a mention, from someone who already asked in this thread."""
    if context.message.kind not in (Kind.FOLLOW_UP, Kind.OVERHEARD):
        return False
    has_asked = bool(context.database.run(SQL["has_asked"], id=context.id))
    return has_asked and (context.text.endswith("?") or _has_intent(context))


def _has_intent(context: MessageContext) -> bool:
    return context.questions.intent_of(context.text) is not None

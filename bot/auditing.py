"""What goes into the audit log for a message."""

from dataclasses import replace

from bot.context import MessageContext
from core.audit import log as audit
from core.audit.log import ASK, Entry, Outcome


def entry(context: MessageContext, action: str) -> Entry:
    """Return the audit entry for this message, with its sender's address as the actor."""
    return replace(entry_without_actor(context, action), actor=context.reader.address)


def record_failure(context: MessageContext, action: str) -> None:
    """Record that handling the message failed. The platform is asked nothing, since it may be what failed."""
    if id := audit.entry_of(context.database, context.id):
        # An admin action has taken effect even if its confirmation has not arrived.
        if action == ASK:
            audit.record_outcome(context.database, id, Outcome.FAILED)
        return
    address = context.reader.address if "reader" in vars(context) else None
    failed = replace(entry_without_actor(context, action), outcome=Outcome.FAILED, actor=address)
    if action == ASK and address:
        failed = replace(failed, person=address, text=context.message.text)
    audit.record(context.database, failed)


def entry_without_actor(context: MessageContext, action: str) -> Entry:
    """Return an audit entry with only what the message itself says, which takes no call to the platform."""
    return Entry(
        action=action,
        via=context.platform.name,
        account=context.message.sender,
        message_id=context.id,
        conversation=context.message.conversation or None,
        place="direct" if context.message.kind.is_private else None,
    )

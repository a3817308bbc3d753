"""Groups of unanswered questions that an expert may answer."""

from collections.abc import Sequence
from uuid import UUID

from bot.context import MessageContext
from bot.platform import Button, Kind
from bot.verified.forms import Typed
from core.audit.gaps import Topic, quotable_among
from core.db.queries import Queries
from core.verified.draft import MAX_QUESTION

SQL = Queries("bot.verified", "gaps")
_REWORDINGS = 5


def answer_button(context: MessageContext, topic: Topic) -> Button | None:
    """Return the button that opens the form for a topic, or None if nothing may be said of what it is about."""
    if topic.quotes:
        label = f"Answer “{topic.quotes[0].text}”"
    elif topic.closest:
        label = f"Answer about {topic.closest.title}"
    else:
        return None
    return Button(label, Kind.VERIFIED_FORM, subject_of(context, topic.entries))


def subject_of(context: MessageContext, entries: Sequence[int]) -> str:
    """Store a group of audit entries, and return what a form that answers them hands back."""
    [row] = context.database.run(SQL["keep"], entries=[*entries])
    return f"gap:{row.token}"


def entries_of(context: MessageContext, token: UUID) -> list[int]:
    """Return the audit entries of a stored group. One that has expired has none."""
    return next((row.entries for row in context.database.run(SQL["entries"], token=token)), [])


def typed_for(context: MessageContext, entries: list[int]) -> Typed:
    """Return the form's question and rewordings: those of the group's questions that the sender may be shown."""
    quotable = quotable_among(context.database, context.settings, entries, for_admin=context.is_admin)
    question, *others = [text for text in quotable if len(text) <= MAX_QUESTION] or [""]
    return {"question": question, "rewordings": "\n".join(others[:_REWORDINGS])}

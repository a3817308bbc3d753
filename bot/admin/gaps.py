"""The reply to `gaps`. It has counts, and a title only if the sender may read that document."""

from itertools import islice

from bot.context import MessageContext
from bot.platform import Button, Post
from bot.verified.gaps import answer_button
from core.audit.gaps import CROWD, Gaps, Topic, gaps
from core.audit.usage import Usage, start_of, usage
from core.documents.lookup import CallerScope
from core.language.wording import count, people
from core.oversight.counts import counts

_DAYS = 30
_SHOWN = 5
_QUOTES = 2
# Whether a topic is in an expert's area can take a search.
_CONSIDERED = 40


def gaps_post(context: MessageContext) -> Post:
    """Return an admin's summary of the last 30 days, or an expert's topics, with a button to answer each topic."""
    scope = CallerScope.of_author(context.database, context.settings, context.account)
    found = gaps(context.database, context.settings, start_of(_DAYS), scope=scope, for_admin=context.is_admin)
    if context.is_admin:
        return Post(_summary(context, found), buttons=_buttons(context, found.topics[:_SHOWN]))
    theirs = (topic for topic in found.topics[:_CONSIDERED] if _is_in_area(context, topic))
    if not (topics := list(islice(theirs, _SHOWN))):
        return Post(f"I have no unanswered topic of the last {_DAYS} days to show in your area.")
    lines = [f"Unanswered or voted down in your area, in the last {_DAYS} days:", *map(_topic_line, topics)]
    return Post("\n".join(lines), buttons=_buttons(context, topics))


def _is_in_area(context: MessageContext, topic: Topic) -> bool:
    """Tell whether the sender could verify an answer to a topic, judged by what may be shown of it."""
    may_verify, account = context.questions.verified.may_verify, context.account
    if topic.closest and may_verify(account, "", [topic.closest]):
        return True
    return bool(topic.quotes) and may_verify(account, topic.quotes[0].text)


def _buttons(context: MessageContext, topics: list[Topic]) -> tuple[Button, ...]:
    return tuple(button for topic in topics if (button := answer_button(context, topic)))


def _summary(context: MessageContext, found: Gaps) -> str:
    """Return the text on use, unanswered topics, stale documents and those that nobody can read."""
    all_private = context.settings.organization.channel_answers == "private"
    parts = [_usage_line(usage(context.database, start_of(_DAYS)), all_private=all_private)]
    if unanswered := _unanswered_lines(found):
        parts.append("\n".join(["Unanswered or voted down:", *unanswered]))
    stale = [
        f"• {each.document.title}: {count(each.answers, 'answer')}, last changed {each.document.date}"
        for each in found.stale[:_SHOWN]
    ]
    if stale:
        parts.append("\n".join(["Often cited, and unchanged for over a year:", *stale]))
    sources = counts(context.database, context.settings)
    closed = [f"{count(each.unreadable, 'document')} in {name}" for name, each in sources.items() if each.unreadable]
    if closed:
        parts.append(f"Nobody can read {', '.join(closed)}.")
    return "\n\n".join([*parts, "On the server, refdesk report writes a fuller page with charts."])


def _usage_line(used: Usage, *, all_private: bool) -> str:
    """Return the line that counts questions, people, answers and votes."""
    total = used.total
    if not total.questions:
        return f"Nobody has asked a question in the last {_DAYS} days."
    # A rate that rose with a private reply would show that a restricted document answers a public question.
    share = total.answer_rate(private_replies=all_private)
    answered = "answered" if all_private else "answered where they were asked"
    rate = "" if share is None else f", {share:.0%} {answered}"
    return (
        f"In the last {_DAYS} days: {count(total.questions, 'question')} from {people(used.people)}{rate}. "
        f"Thumbs: {used.helpful:,} up, {used.unhelpful:,} down."
    )


def _unanswered_lines(found: Gaps) -> list[str]:
    """Return a line for each of the first few unanswered topics, and counts of the rest."""
    lines = [_topic_line(topic) for topic in found.topics[:_SHOWN]]
    if len(found.topics) > _SHOWN:
        lines.append(f"• and {count(len(found.topics) - _SHOWN, 'more topic')}")
    if found.withheld:
        lines.append(f"• {count(found.withheld, 'private question')} on topics that fewer than {CROWD} people raised")
    return lines


def _topic_line(topic: Topic) -> str:
    """Return a topic's line: sample questions, how many asked, the closest document, and sample comments."""
    quotes = " / ".join(f"“{quote.text}”" for quote in topic.quotes[:_QUOTES]) or "A topic raised only in private:"
    private = f", {topic.private:,} in private" if topic.quotes and topic.private else ""
    closest = f" Closest document: {topic.closest.title}." if topic.closest else ""
    comments = [comment for quote in topic.quotes for comment in quote.comments][:_QUOTES]
    said = "".join(f" Comment: “{comment}”" for comment in comments)
    return f"• {quotes} {count(topic.questions, 'question')} from {people(topic.people)}{private}.{closest}{said}"

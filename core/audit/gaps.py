"""What to write next. Nothing that leaves this module quotes a privately asked question, or names an asker."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from core.audit.log import PUBLIC
from core.audit.topics import topics_of
from core.audit.usage import SQL
from core.db.database import Database
from core.documents.document import Document
from core.documents.lookup import CallerScope
from core.language.question import tidy
from core.language.text import one_line
from core.settings.schema import Settings

CROWD = 3
"""A topic's private questions are counted only once this many people have asked them."""
GROUPED = 1000
_STALE = timedelta(days=365)
_MIN_CITATIONS = 2
_MAX_QUOTE_LENGTH = 200


@dataclass(frozen=True, kw_only=True)
class Quote:
    """A question that may be shown, and how often it was asked."""

    text: str
    times: int
    sent_in: bool
    comments: tuple[str, ...] = ()
    """What voters wrote about its answer, without their names."""


@dataclass(frozen=True, kw_only=True)
class Topic:
    """Unanswered questions about one thing."""

    quotes: list[Quote]
    """Asked in a public channel, or sent in by the asker. The commonest first."""
    private: int
    people: int
    closest: Document | None
    """What was offered or cited for these questions, and did not do."""
    entries: list[int]
    """The audit log's ids of its questions, for which an answer to the topic then counts. Never shown."""

    @property
    def questions(self) -> int:
        return self.private + sum(quote.times for quote in self.quotes)


@dataclass(frozen=True)
class Stale:
    """A document that is often cited, but has not changed for a year."""

    document: Document
    answers: int


@dataclass(frozen=True, kw_only=True)
class Gaps:
    """The report on what the documents lack."""

    topics: list[Topic]
    """Those that most people asked about first, and those that nothing describes last."""
    withheld: int
    """The private questions that are in none of the topics."""
    ungrouped: int
    """The questions before the latest GROUPED."""
    stale: list[Stale]


def gaps(
    database: Database, settings: Settings, since: datetime, *, scope: CallerScope, for_admin: bool = True
) -> Gaps:
    """Return the unanswered topics and the stale documents, naming only documents in scope.

    A question is left out once it has a verified answer in scope. Only admins see what was sent in, and comments.
    """
    unanswered = _unanswered(database, settings, since, entries=None, for_admin=for_admin)
    latest, groups = unanswered[:GROUPED], defaultdict(list)
    asked = [tidy(row.text, settings.search.language) for row in latest]
    for number, row in zip(topics_of(settings.models, asked), latest, strict=True):
        groups[number].append(row)
    cited = dict(database.run(SQL["cited"], since=since, least=_MIN_CITATIONS, public=PUBLIC, crowd=CROWD))
    with scope.open() as opened:
        rows = opened.read(SQL["documents"], references=[*cited, *{each for row in latest for each in row.shown}])
        answers = opened.answers
    documents = {row.reference: Document.from_row(row) for row in rows}

    left = [_without_answered(group, answers) for group in groups.values()]
    topics = [topic for group in left if (topic := _topic(group, documents)).questions]
    old = datetime.now(UTC) - _STALE
    stale = []
    for reference, document in documents.items():
        if reference in cited and document.modified and document.modified < old:
            stale.append(Stale(document, cited[reference]))
    return Gaps(
        topics=sorted(topics, key=_rank),
        withheld=sum(map(len, left)) - sum(topic.questions for topic in topics),
        ungrouped=len(unanswered) - len(latest),
        stale=sorted(stale, key=lambda each: (-each.answers, each.document.modified)),
    )


def quotable_among(database: Database, settings: Settings, entries: list[int], *, for_admin: bool) -> list[str]:
    """Return in full those of a topic's questions that may be shown, the commonest first."""
    since = datetime.fromtimestamp(0, UTC)
    rows = _unanswered(database, settings, since, entries=entries, for_admin=for_admin)
    alike = _by_wording([row for row in rows if row.quotable])
    return [one_line(rows[0].text) for rows in sorted(alike, key=len, reverse=True)]


def _unanswered(database: Database, settings: Settings, since: datetime, **filters: object) -> list[Any]:
    all_private = settings.organization.channel_answers == "private"
    return database.run(SQL["unanswered"], since=since, public=PUBLIC, all_private=all_private, **filters)


def _without_answered(questions: list[Any], answers: frozenset[int]) -> list[Any]:
    """Leave out those of a group's questions that have one of these verified answers.

    A few private ones stay, or the fall in their count would show what they were about.
    """
    is_crowd = bool(_if_asked_by_a_crowd([row for row in questions if not row.quotable]))
    return [row for row in questions if answers.isdisjoint(row.answers) or not (row.quotable or is_crowd)]


def _by_wording(questions: list[Any]) -> list[list[Any]]:
    """Group the questions that have the same words."""
    alike = defaultdict(list)
    for row in questions:
        alike[one_line(row.text).casefold().rstrip("?. ")].append(row)
    return list(alike.values())


def _topic(questions: list[Any], documents: dict[str, Document]) -> Topic:
    """Summarise one group of questions. Private ones count, and lead to a document, only if a crowd asked them."""
    quotable = [row for row in questions if row.quotable]
    private = _if_asked_by_a_crowd([row for row in questions if not row.quotable])
    offered = Counter(each for row in quotable for each in row.shown)
    for reference in dict.fromkeys(each for row in private for each in row.shown):
        # A title would give away the subject of one person's question.
        offered[reference] += len(_if_asked_by_a_crowd([row for row in private if reference in row.shown]))
    quotes = [
        Quote(
            text=_shortened(rows[0].text),
            times=len(rows),
            sent_in=any(row.sent_in for row in rows),
            comments=tuple(one_line(comment) for row in rows for comment in row.comments),
        )
        for rows in _by_wording(quotable)
    ]
    return Topic(
        quotes=sorted(quotes, key=lambda quote: (-quote.times, not quote.sent_in)),
        private=len(private),
        people=len({row.person for row in (*quotable, *private)}),
        closest=next((documents[each] for each, _ in (+offered).most_common() if each in documents), None),
        entries=[row.id for row in questions],
    )


def _rank(topic: Topic) -> tuple[bool, int, int, list[str]]:
    """Return a topic's sort key: those that can be described come first, and then those that most people asked."""
    return not (topic.quotes or topic.closest), -topic.people, -topic.questions, [quote.text for quote in topic.quotes]


def _if_asked_by_a_crowd(questions: list[Any]) -> list[Any]:
    """Return the questions if at least CROWD different people asked them, and otherwise none."""
    return questions if len({row.person for row in questions}) >= CROWD else []


def _shortened(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _MAX_QUOTE_LENGTH else f"{text[: _MAX_QUOTE_LENGTH - 1]}…"

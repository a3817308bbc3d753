"""From a question to quotations with numbered sources, or to a plain refusal."""

import re
from dataclasses import dataclass

from core.audience import Audience, Place
from core.database import Database
from core.documents import Document
from core.gate import open_scope
from core.quote import quote
from core.search import Passage, Question, search
from core.settings import Settings

NOT_FOUND = "I found nothing about that in the documents that you can read."
NOT_FOUND_HERE = "I found nothing that everyone here can read. Send me a direct message to search your own documents."
ANSWERED_IN_PRIVATE = "I reply to questions in a direct message."

_CONSIDERED = 5
_CLOSE = 1.0


@dataclass(frozen=True)
class Answer:
    quotes: tuple[tuple[str, Document], ...] = ()
    refusal: str = NOT_FOUND
    """What is said when there are no quotes."""

    @property
    def sources(self) -> list[Document]:
        return list(dict.fromkeys(document for _, document in self.quotes))

    @property
    def paragraphs(self) -> list[str]:
        """Each quote with the number of its source. A quote's own "[1]" is spaced out to tell them apart."""
        return [
            re.sub(r"\[(\d+)\]", r"[ \1 ]", text) + f" [{self.sources.index(document) + 1}]"
            for text, document in self.quotes
        ]

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs) or self.refusal


@dataclass(frozen=True)
class Reply:
    open: Answer
    """What the audience sees."""
    private: Answer | None = None
    """What the asker alone gets."""


def reply_to(database: Database, settings: Settings, audience: Audience, question: Question) -> Reply:
    if audience.place is Place.DIRECT:
        return Reply(Answer(_find_quotes(database, settings, audience, question)))
    if settings.organization.channel_answers == "private":
        own = reply_to(database, settings, Audience(audience.asker), question).open
        return Reply(Answer(refusal=ANSWERED_IN_PRIVATE), private=own)
    return Reply(Answer(_find_quotes(database, settings, audience, question), NOT_FOUND_HERE))


def _find_quotes(
    database: Database, settings: Settings, audience: Audience, question: Question
) -> tuple[tuple[str, Document], ...]:
    with open_scope(database, settings, audience) as scope:
        passages = search(scope, settings.models, question, _CONSIDERED)
    evidence = _evidence(passages, settings.models.threshold)
    quotes = {quote(settings.models.reranker, question, passage): passage.document for passage in evidence}
    return tuple(quotes.items())


def _evidence(passages: list[Passage], threshold: float) -> list[Passage]:
    """The most relevant passage if it is good enough, and a second one that is about as good."""
    # A page with no text is indexed by its title, which answers nothing.
    scored = [(p.relevance, p) for p in passages if p.relevance is not None and p.text != p.document.title]
    scored.sort(key=lambda pair: -pair[0])
    return [passage for score, passage in scored[:2] if score >= max(threshold, scored[0][0] - _CLOSE)]

"""From a question to quotations with numbered sources, or to a plain refusal."""

import re
from dataclasses import dataclass, replace

from core import models
from core.audience import Audience, Place
from core.database import Database
from core.documents import Citation, Document
from core.gate import open_scope
from core.quote import quote
from core.search import RERANKED, Passage, Question, search
from core.settings import Settings
from core.terms import terms

NOT_FOUND = "I found nothing about that in the documents that you can read."
NOT_FOUND_HERE = "I found nothing that everyone here can read. Send me a direct message to search your own documents."
ANSWERED_IN_PRIVATE = "I reply to questions in a direct message."

_CLOSE = 1.0


@dataclass(frozen=True)
class Answer:
    quotes: tuple[tuple[str, Passage], ...] = ()
    refusal: str = NOT_FOUND
    """What is said when there are no quotes."""

    @property
    def sources(self) -> list[Citation]:
        return [
            Citation(**vars(document), location=", ".join(dict.fromkeys(filter(None, locations))) or None)
            for document, locations in self._locations().items()
        ]

    def _locations(self) -> dict[Document, list[str]]:
        locations: dict[Document, list[str]] = {}
        for _, passage in self.quotes:
            locations.setdefault(passage.document, []).append(passage.location)
        return locations

    @property
    def paragraphs(self) -> list[str]:
        """Each quote with the number of its source. A quote's own "[1]" is spaced out to tell them apart."""
        documents = list(self._locations())
        return [
            re.sub(r"\[(\d+)\]", r"[ \1 ]", text) + f" [{documents.index(passage.document) + 1}]"
            for text, passage in self.quotes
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
) -> tuple[tuple[str, Passage], ...]:
    chosen = settings.models
    with open_scope(database, settings, audience) as scope:
        found = search(scope, chosen, question, RERANKED)
    # A page with no text is indexed by its title, which answers nothing.
    passages = [passage for passage in found if passage.text != passage.document.title]
    asked = question.turns()[0][0]
    evidence = _evidence(passages, chosen.threshold)
    if not evidence and question.earlier:
        asked, passages = _as_follow_up(chosen.reranker, question, passages)
        evidence = _evidence(passages, chosen.threshold)
    return tuple({quote(chosen.reranker, asked, passage): passage for passage in evidence}.items())


def _evidence(passages: list[Passage], threshold: float) -> list[Passage]:
    """The most relevant passage if it is good enough, and a second one that is about as good."""
    best = sorted(passages, key=lambda passage: -passage.relevance)[:2]
    return [passage for passage in best if passage.relevance >= max(threshold, best[0].relevance - _CLOSE)]


def _as_follow_up(reranker: str, question: Question, passages: list[Passage]) -> tuple[str, list[Passage]]:
    """Judge the passages against the last two turns together.

    Only passages with every word of the follow-up count, or the earlier question would be answered again.
    """
    (last, _), (before, _), *_ = question.turns()
    needed = set(terms(last)) - set(terms("it"))
    fitting = [passage for passage in passages if needed <= set(terms(passage.in_context()))]
    scores = models.rerank(reranker, f"{before} {last}", [passage.in_context() for passage in fitting])
    rescored = [replace(passage, relevance=score) for passage, score in zip(fitting, scores, strict=True)]
    return last if needed else f"{before} {last}", rescored

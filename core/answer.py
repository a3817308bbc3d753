"""From a question to quotations with numbered sources, or to a plain refusal."""

import math
import re
from dataclasses import dataclass, replace

from core import models
from core.audience import Audience, Place
from core.database import Database
from core.documents import Citation, Document
from core.gate import open_scope, remaining_scope
from core.pleasantries import reply_to_pleasantry
from core.quote import quote
from core.search import RERANKED, Passage, Question, search
from core.settings import ModelSettings, Settings
from core.terms import terms

NOT_FOUND = "I found nothing about that in the documents that you can read."
NOT_FOUND_HERE = "I found nothing that everyone here can read. Send me a direct message to search your own documents."
ANSWERED_IN_PRIVATE = "I will reply in a direct message. If none arrives, open a chat with me and ask there."

_CLOSE = 1.0
_WHOLE_QUESTION = 2


@dataclass(frozen=True)
class Answer:
    quotes: tuple[tuple[str, Passage], ...] = ()
    refusal: str = NOT_FOUND
    """What is said when there are no quotes."""

    @property
    def score(self) -> float:
        return max((passage.relevance for _, passage in self.quotes), default=-math.inf)

    @property
    def sources(self) -> list[Citation]:
        return [
            Citation(
                **vars(document),
                location=", ".join(dict.fromkeys(p.location for p in passages if p.location)) or None,
                section=passages[0].section or None,
            )
            for document, passages in self._by_document().items()
        ]

    def _by_document(self) -> dict[Document, list[Passage]]:
        passages: dict[Document, list[Passage]] = {}
        for _, passage in self.quotes:
            passages.setdefault(passage.document, []).append(passage)
        return passages

    @property
    def paragraphs(self) -> list[str]:
        """Each quote with the number of its source. A quote's own "[1]" is spaced out to tell them apart."""
        documents = list(self._by_document())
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
    if pleasantry := reply_to_pleasantry(question.text):
        return Reply(Answer(refusal=pleasantry))
    answer = answer_openly(database, settings, audience, question)
    return Reply(answer, answer_privately(database, settings, audience, question, answer.score))


def answer_openly(database: Database, settings: Settings, audience: Audience, question: Question) -> Answer:
    """From what the asker and the whole audience may read. Nothing else has any effect on it."""
    direct = audience.place is Place.DIRECT
    if not direct and settings.organization.channel_answers == "private":
        return Answer(refusal=ANSWERED_IN_PRIVATE)
    with open_scope(database, settings, audience) as scope:
        found = search(scope, settings.models, question, RERANKED)
    return Answer(_quotes(settings.models, question, found), NOT_FOUND if direct else NOT_FOUND_HERE)


def answer_privately(
    database: Database, settings: Settings, audience: Audience, question: Question, open_score: float
) -> Answer | None:
    """What the asker alone gets: a better answer from the documents that the audience may not read."""
    if audience.place is Place.DIRECT:
        return None
    if settings.organization.channel_answers == "private":
        return answer_openly(database, settings, Audience(audience.asker), question)
    with remaining_scope(database, settings, audience) as scope:
        found = search(scope, settings.models, question, RERANKED)
    answer = Answer(_quotes(settings.models, question, found))
    return answer if answer.score > open_score else None


def _quotes(chosen: ModelSettings, question: Question, found: list[Passage]) -> tuple[tuple[str, Passage], ...]:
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
    """Judge the passages against the follow-up together with the last question that stood on its own.

    Only passages with every word of the follow-up count, or the earlier question would be answered again.
    """
    last, *earlier = (turn for turn, _ in question.turns())
    before = next((turn for turn in earlier if len(terms(turn)) >= _WHOLE_QUESTION), earlier[0])
    needed = set(terms(last)) - set(terms("it"))
    fitting = [passage for passage in passages if needed <= set(terms(passage.in_context()))]
    scores = models.rerank(reranker, f"{before} {last}", [passage.in_context() for passage in fitting])
    rescored = [replace(passage, relevance=score) for passage, score in zip(fitting, scores, strict=True)]
    return last if needed else f"{before} {last}", rescored

"""From a question to ranked passages: vector and keyword search in scope, fused, then reranked."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy
from pgvector import HalfVector

from core import models
from core.documents import Document
from core.gate import Scope
from core.queries import Queries
from core.settings import MAX_QUESTION, ModelSettings
from core.terms import terms
from core.text import one_line

SQL = Queries("core", "search")

_CANDIDATES = 50
RERANKED = 10
_RANK_OFFSET = 60
_TURNS = 3
_FADE = 0.5


@dataclass(frozen=True)
class Question:
    text: str
    earlier: tuple[str, ...] = ()
    """The conversation before it, oldest turn first."""

    def turns(self) -> list[tuple[str, float]]:
        """The question and the turns before it, newest first, each counting for less than the last."""
        turns = (self.text, *reversed(self.earlier[-_TURNS:]))
        return [(one_line(turn)[:MAX_QUESTION], _FADE**age) for age, turn in enumerate(turns)]


@dataclass(frozen=True, kw_only=True)
class Passage:
    document: Document
    section: str
    text: str
    location: str
    score: float
    relevance: float = -math.inf
    """The reranker's score, for the few passages that it has read."""

    def in_context(self, text: str | None = None) -> str:
        return models.with_context(self.document.title, self.section, text or self.text)


def search(scope: Scope, chosen: ModelSettings, question: Question, limit: int) -> list[Passage]:
    if not scope.accesses:
        return []
    depth = max(limit, _CANDIDATES)
    scores = _fuse(by_meaning(scope, chosen.embedder, question, depth), by_keyword(scope, question, depth))
    best = sorted(scores, key=lambda id: (-scores[id], id))[: max(limit, RERANKED)]
    rows = {row.id: row for row in scope.read(SQL["passages"], ids=best)}
    passages = [
        Passage(
            document=Document.from_row(rows[id]),
            section=rows[id].section,
            text=rows[id].text,
            location=rows[id].location,
            score=scores[id],
        )
        for id in best
    ]
    return (_rerank(chosen.reranker, question, passages[:RERANKED]) + passages[RERANKED:])[:limit]


def by_meaning(scope: Scope, embedder: str, question: Question, limit: int) -> list[int]:
    turns, weights = zip(*question.turns(), strict=True)
    vector = numpy.average(models.embed_questions(embedder, turns), axis=0, weights=weights)
    rows = scope.read(SQL["nearest"], vector=HalfVector(vector).to_text(), model=embedder, limit=limit)
    return [row.passage_id for row in rows]


def by_keyword(scope: Scope, question: Question, limit: int) -> list[int]:
    weights: dict[int, float] = defaultdict(float)
    for turn, weight in question.turns():
        for term in set(terms(turn)):
            weights[term] += weight
    rows = scope.read(SQL["bm25"], terms=list(weights), weights=list(weights.values()), limit=limit)
    return [row.passage_id for row in rows]


def _fuse(*rankings: Sequence[int]) -> dict[int, float]:
    """Reciprocal rank fusion (Cormack, Clarke and Buettcher, 2009)."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, id in enumerate(ranking, start=1):
            scores[id] += 1 / (_RANK_OFFSET + rank)
    return scores


def _rerank(reranker: str, question: Question, passages: list[Passage]) -> list[Passage]:
    """The reranker gets one more vote beside the two searches, not the last word."""
    relevance = models.rerank(reranker, question.turns()[0][0], [p.in_context() for p in passages])
    votes = _fuse(sorted(range(len(passages)), key=lambda place: -relevance[place]))
    rescored = [
        replace(passage, score=passage.score + votes[place], relevance=relevance[place])
        for place, passage in enumerate(passages)
    ]
    return sorted(rescored, key=lambda passage: -passage.score)

"""Ranking a search's best passages by how likely each is to hold the answer."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from core.documents.passage import Passage
from core.documents.structure import Kind
from core.language import cues
from core.language.question import Need, need_of
from core.language.terms import terms
from core.models.calibration import Calibration, Features, shares_of, weighted_sum
from core.models.network import Output
from core.models.reranker import Reranker
from core.search.query import Query

RERANKED = 20
_OUT_OF_REACH = 30


class Judged(NamedTuple):
    """A passage that the reranker has read, with what ranks it."""

    passage: Passage
    features: Features
    states: Output | None


def judge(reranker: Reranker, query: Query, passages: Sequence[Passage], language: str) -> list[Judged]:
    """Have the reranker read the passages, and return each with its relevance and the features that rank it."""
    texts = [query.in_own_words(passage.in_context()) for passage in passages]
    thread, leans = query.in_thread(language), query.leans_on_thread(language)
    readings = reranker.read(query.for_reading(language), texts)
    others = [reading.score for reading in readings]
    if thread and query.subject(language):
        others = reranker.score(query.alone if leans else thread, texts)
    read = [replace(passage, relevance=each.score) for passage, each in zip(passages, readings, strict=True)]
    need, asked = need_of(query.asked), set(terms(query.asked, language))
    judged = []
    for passage, reading, other in zip(read, readings, others, strict=True):
        best_of_document = max(each.relevance for each in read if each.document == passage.document)
        features = {
            "relevance": passage.relevance,
            "relevance_in_thread": passage.relevance if thread else 0,
            "other_reading": other - passage.relevance,
            "other_reading_if_leaning": other - passage.relevance if leans else 0,
            "page_of_earlier_part": sum(p.likelihood for p in query.earlier_found if p.document == passage.document),
            "document_relevance": best_of_document,
            "fused": passage.score,
            "vector": passage.vector_score,
            "keywords": passage.keyword_score,
            "title_asked": _share_asked(query.in_own_words(passage.document.title), asked, language),
            "length": math.log(len(passage.text.split()) + 5),
        }
        judged.append(Judged(passage, features | _kind_of_answer(passage, need), reading.states))
    return judged


def rank(calibration: Calibration, judged: Sequence[Judged], *, keep_order: bool = False) -> list[Passage]:
    """Return the passages with their likelihoods, the likeliest first. Each scores above those that were not read."""
    if not judged:
        return []
    weights = calibration.weights
    probed = weights.ranking_probe.values([each.states for each in judged])
    sums = [
        weighted_sum(weights.ranking, each.features) + value - _OUT_OF_REACH * each.passage.ruled_out
        for each, value in zip(judged, probed, strict=True)
    ]
    if keep_order:
        sums.sort(reverse=True)
    # In a small library, a poor passage would otherwise seem likely for want of rivals.
    rivals = [weights.ordinary_passage] * (RERANKED - len(sums))
    likelihoods = shares_of([*sums, *rivals])[: len(sums)]
    floor = max(min(each.passage.score for each in judged), 0)
    ranked = [
        replace(each.passage, score=floor + likelihood, likelihood=likelihood)
        for each, likelihood in zip(judged, likelihoods, strict=True)
    ]
    return sorted(ranked, key=lambda passage: -passage.likelihood)


def _share_asked(text: str, asked: set[int], language: str) -> float:
    """Return the share of a text's terms that the question has."""
    own = set(terms(text, language))
    return len(own & asked) / max(len(own), 1)


def _kind_of_answer(passage: Passage, need: Need) -> Features:
    """Return whether the passage has the kind of thing that the question wants: a link, an amount, steps or a fix."""
    lines = [passage.section.rpartition(" > ")[2], *passage.text.splitlines()]
    has_link = any(structure.anchors for structure in passage.structures) or cues.has_contact(passage.text)
    return {
        "contact": need is Need.CONTACT and has_link,
        "amount": need is Need.AMOUNT and cues.has_amount(passage.text),
        "steps": need is Need.STEPS and any(line.is_step or line.kind is Kind.CODE for line in passage.lines),
        "solution": any(map(cues.opens_solution, lines)),
    }

"""From a query to ranked passages: vector and keyword search in scope, fused, then reranked."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy

from core.documents.document import Document
from core.documents.passage import Passage
from core.gate.scope import Scope
from core.language.identifiers import identifier_match, is_about_others
from core.language.synonyms import synonyms_in
from core.language.terms import terms
from core.models.model_set import ModelSet
from core.models.servers import embed_question
from core.search.corpus import SQL, Hit, ScopedCorpus, corpus_in, run_in_parallel
from core.search.fusion import SCALED, read_best
from core.search.glossary import expand
from core.search.keywords import Matches, bm25_search
from core.search.query import Query
from core.search.ranking import RERANKED, Judged, judge, rank
from core.search.spelling import correct_typos, restore_case
from core.search.vectors import nearest
from core.search.versions import newest_first, without_copies
from core.settings.schema import SearchSettings

Stage = Literal[
    "vectors", "keywords", "documents", "reranker", "thread", "abbreviations", "spelling", "synonyms", "identifiers",
    "versions",
]  # fmt: skip

_DOCUMENT_WEIGHT = 0.4
_IDENTIFIER_WEIGHT = 0.25
_TERMS_IN_A_TURN = 8
_SYNONYM_WEIGHT, _MOST_SYNONYMS = 0.4, 20


@dataclass(frozen=True)
class Stages:
    """The stages of the search that run. An evaluation leaves some out, to show what each adds."""

    without: frozenset[Stage] = frozenset()

    def __contains__(self, stage: Stage) -> bool:
        return stage not in self.without


@dataclass(frozen=True)
class Retrieval:
    """The result of a search: the ranked passages, the best first."""

    query: Query
    """The query as it was searched for, with the other names of what it mentions."""
    passages: list[Passage] = field(default_factory=list)
    normalized_idf: dict[int, float] = field(default_factory=dict)
    """How rare each of the query's terms is in scope, from 0 for one in every passage to about 1."""

    def rarity(self, term: int) -> float:
        """Return a term's normalized IDF. A term that is nowhere in scope is as rare as can be."""
        return self.normalized_idf.get(term, 1.0)

    @property
    def documents(self) -> tuple[Document, ...]:
        return tuple(dict.fromkeys(passage.document for passage in self.passages))


@dataclass(frozen=True)
class Retriever:
    settings: SearchSettings
    models: ModelSet
    stages: Stages = field(default_factory=Stages)

    def retrieve(self, scope: Scope, query: Query, limit: int) -> Retrieval:
        """Return the passages in scope that best fit the query, the best first."""
        found = self.candidates(scope, query, limit)
        judged = judge(self.models.reranker, found.query, found.passages[:RERANKED], self.settings.language)
        ranked = self.ranked(found, judged)
        return replace(ranked, passages=ranked.passages[:limit])

    def ranked(self, found: Retrieval, judged: list[Judged]) -> Retrieval:
        """Return the candidates with the first of them, which the reranker has judged, in their final order."""
        top = rank(self.models.calibration, judged, keep_order="reranker" not in self.stages)
        if "versions" in self.stages:
            top = newest_first(top, found.query.asked, self.settings.language, self.models.calibration)
        return replace(found, passages=top + found.passages[RERANKED:])

    def candidates(self, scope: Scope, query: Query, limit: int) -> Retrieval:
        """Return the passages that the two searches find, in their fused order."""
        query = (query if "thread" in self.stages else Query(query.text)).tidied(self.settings.language)
        if not (corpus := corpus_in(scope)).passages:
            return Retrieval(query)
        language, vocabulary = self.settings.language, self.models.vocabulary
        if "abbreviations" in self.stages:
            query = expand(corpus, self.settings, vocabulary, query)
        if "spelling" in self.stages:
            query = replace(query, text=correct_typos(corpus, language, vocabulary, query.asked))
        if "synonyms" in self.stages:
            query = replace(query, synonyms=query.synonyms + synonyms_in(query.for_reading(language), language))
        depth = max(limit, SCALED)
        rankings, matches = run_in_parallel(
            corpus,
            lambda own: self.vector_search(own, query, depth),
            lambda own: self.keyword_search(own, query, depth),
        )
        share = _DOCUMENT_WEIGHT if "documents" in self.stages else 0
        passages = read_best(scope, rankings, matches.hits, share, 2 * max(limit, RERANKED))
        texts = [passage.in_context() for passage in passages[:RERANKED]]
        query = replace(query, text=restore_case(query.asked, texts, vocabulary))
        if "identifiers" in self.stages:
            passages = _rank_by_identifiers(query, passages)
        if "versions" in self.stages:
            passages = without_copies(passages, query.asked, language)
        return Retrieval(query, passages, matches.normalized_idf)

    def vector_search(self, corpus: ScopedCorpus, query: Query, limit: int) -> list[dict[int, Hit]]:
        """Return a ranking by meaning for each embedder in use. There are two while sources move to a new one."""
        if "vectors" not in self.stages:
            return []
        turns, weights = zip(*query.turns(self.settings.language), strict=True)
        rankings = []
        in_use = corpus.scope.read(SQL["embedders"])
        for name, sources in in_use:
            own = corpus if len(in_use) == 1 else corpus_in(corpus.scope, sources)
            if own.passages and (vectors := embed_question(corpus.scope, self.models, name, turns)) is not None:
                mean = numpy.average(vectors, axis=0, weights=weights)
                rankings.append(nearest(own, name, mean / numpy.linalg.norm(mean), limit))
        return rankings

    def keyword_search(self, corpus: ScopedCorpus, query: Query, limit: int) -> Matches:
        """Return the ranking by BM25."""
        if "keywords" not in self.stages:
            return Matches({}, {})
        weights: dict[int, float] = defaultdict(float)
        for age, (turn, weight) in enumerate(query.turns(self.settings.language)):
            distinct = set(terms(turn, self.settings.language))
            # A long answer would otherwise drown the question in its words.
            if age and len(distinct) > _TERMS_IN_A_TURN:
                weight *= math.sqrt(_TERMS_IN_A_TURN / len(distinct))
            for term in distinct:
                weights[term] += weight
        for term in _synonym_terms(query):
            weights.setdefault(term, _SYNONYM_WEIGHT)
        return bm25_search(corpus, weights, limit)


def _synonym_terms(query: Query) -> list[int]:
    """Return the terms of the synonyms that are single words, unless a long question has too many to be of use."""
    found = terms(" ".join(synonym.other for synonym in query.synonyms if len(synonym.other_stems) == 1), "en")
    return found if len(found) <= _MOST_SYNONYMS else []


def _rank_by_identifiers(query: Query, passages: list[Passage]) -> list[Passage]:
    """Raise passages that hold the identifier asked about, such as TS-999, and lower those about another one."""
    matches = [identifier_match(query.asked, passage.in_context()) for passage in passages]
    exact = {passage.document for passage, match in zip(passages, matches, strict=True) if match == 1}
    ranked = []
    for passage, match in zip(passages, matches, strict=True):
        # A page names an error once, and then gives its remedy without the name.
        goes_on = match == -1 and passage.document in exact and not is_about_others(query.asked, passage.in_context())
        score = passage.score + (0 if goes_on else _IDENTIFIER_WEIGHT * match)
        ranked.append(replace(passage, score=score, ruled_out=bool(exact) and match == -1 and not goes_on))
    return sorted(ranked, key=lambda passage: (passage.ruled_out, -passage.score))

"""Okapi BM25 over the postings in scope.

Its statistics come from the scope, so what a reader cannot see has no effect on their ranking. The exception is a large
index, where reading all postings of the commonest terms would be slow. Those terms only add to the scores of the
documents that the rarer ones find, and how rare they are is estimated from the whole index.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from core.db.database import array_of
from core.db.queries import Queries
from core.search.corpus import Hit, ScopedCorpus

SQL = Queries("core.search", "postings")
_K1, _B = 1.2, 0.75
_POSTING = numpy.dtype([("passage", ">i8"), ("document", ">i4"), ("frequency", ">i2"), ("length", ">i2")])
# What one question may cost: postings read in a row, and lookups of one term in one document.
_POSTINGS = 120_000
_LOOKUPS = 10_000
_POSTINGS_FOR_A_LOOKUP = 10
_FEWEST_CANDIDATES = 300
Postings = dict[int, NDArray[numpy.void]]


@dataclass(frozen=True)
class Matches:
    """The result of a keyword search: the hits by passage id, the best first."""

    hits: dict[int, Hit]
    normalized_idf: dict[int, float]
    """For each term that is in scope, from 0 for one in every passage to about 1."""


class _Scored(NamedTuple):
    """Parallel arrays of passage ids, their documents' ids and their scores."""

    passages: NDArray[numpy.int64]
    documents: NDArray[numpy.int32]
    scores: NDArray[numpy.float64]


def bm25_search(corpus: ScopedCorpus, weights: Mapping[int, float], limit: int) -> Matches:
    """Return the passages with the highest BM25 scores for these weighted terms."""
    postings, estimates = _read_postings(corpus, weights)
    counts = {term: float(len(rows)) for term, rows in postings.items()} | estimates
    idf = {term: _idf(corpus, count) for term, count in counts.items()}
    term_weights = {term: weights[term] * each for term, each in idf.items()}
    if estimates:
        candidates = max(_LOOKUPS // len(estimates), _FEWEST_CANDIDATES, limit)
        postings |= _look_up(corpus, estimates, _best_documents(_score(corpus, postings, term_weights), candidates))
    scored = _score(corpus, postings, term_weights)
    order = _top_indices(scored.scores, limit)
    best = zip(*(column[order].tolist() for column in scored), strict=True)
    hits = {passage: Hit(score, document) for passage, document, score in best}
    return Matches(hits, {term: each / _idf(corpus, 1) for term, each in idf.items()})


def frequencies(corpus: ScopedCorpus, terms: Collection[int]) -> dict[int, float]:
    """Return the number of passages in scope that have each term. For a very common term it is an estimate."""
    postings, estimates = _read_postings(corpus, terms)
    return {term: float(len(rows)) for term, rows in postings.items()} | estimates


def _read_postings(corpus: ScopedCorpus, terms: Collection[int]) -> tuple[Postings, dict[int, float]]:
    """Return the postings of as many terms as is quick, the rarest first, and an estimated count for the others."""
    common = dict(corpus.scope.read(SQL["common_terms"], terms=list(terms)))
    postings = _scan(corpus, [term for term in terms if term not in common])
    scanned: list[int] = []
    looked_up: list[int] = []
    spent, estimates = 0, {}
    for term in sorted(common, key=lambda term: (common[term], term)):
        lookups = _POSTINGS_FOR_A_LOOKUP * len(corpus.documents)
        spent += min(common[term], lookups)
        if spent > _POSTINGS and (scanned or looked_up or sum(map(len, postings.values())) >= _FEWEST_CANDIDATES):
            estimates[term] = min(common[term] * corpus.share, corpus.passages)
        elif lookups < common[term]:
            looked_up.append(term)
        else:
            scanned.append(term)
    return postings | _scan(corpus, scanned) | _look_up(corpus, looked_up, corpus.documents), estimates


def _scan(corpus: ScopedCorpus, terms: Collection[int]) -> Postings:
    """Return the terms' postings in scope, by reading all of their postings and filtering them."""
    return _postings(corpus, "scan_postings", terms, bitmap=corpus.bitmap)


def _look_up(corpus: ScopedCorpus, terms: Collection[int], documents: NDArray[numpy.int32]) -> Postings:
    """Return the terms' postings in these documents, which must be in scope."""
    return _postings(corpus, "look_up_postings", terms, documents=array_of(documents.tolist())) if terms else {}


def _postings(corpus: ScopedCorpus, query: str, terms: Collection[int], **among: bytes | str) -> Postings:
    """Run a query of postings.sql that gives packed postings, and unpack them by term."""
    rows = corpus.scope.read(SQL[query], terms=list(terms), **among) if terms else []
    return {term: numpy.frombuffer(data, _POSTING) for term, data in rows if data}


def _idf(corpus: ScopedCorpus, count: float) -> float:
    """Return the inverse document frequency of a term that so many passages in scope have."""
    return math.log(1 + (corpus.passages - count + 0.5) / (count + 0.5))


def _score(corpus: ScopedCorpus, postings: Postings, weights: Mapping[int, float]) -> _Scored:
    """Return the BM25 score of each passage that has any of the postings."""
    terms = sorted(postings)
    rows = numpy.frombuffer(b"".join(postings[term].data for term in terms), _POSTING)
    weight = numpy.repeat([weights[term] for term in terms], [len(postings[term]) for term in terms])
    length = rows["length"] / (max(corpus.terms, 1) / max(corpus.passages, 1))
    gains = weight * rows["frequency"] * (_K1 + 1) / (rows["frequency"] + _K1 * (1 - _B + _B * length))
    # Each term's postings are nearly in order already, which only a stable sort gains from.
    ids = rows["passage"].astype(numpy.int64)
    by_passage = numpy.argsort(ids, kind="stable")
    starts = numpy.flatnonzero(numpy.diff(ids[by_passage], prepend=-1))
    first = by_passage[starts]
    return _Scored(ids[first], rows["document"][first], numpy.add.reduceat(gains[by_passage], starts))


def _best_documents(scored: _Scored, limit: int) -> NDArray[numpy.int32]:
    """Return the best documents, each ranked by its best passage, so that a long one takes only one place."""
    best = numpy.zeros(scored.documents.max(initial=0) + 1)
    numpy.maximum.at(best, scored.documents, scored.scores)
    documents = numpy.flatnonzero(best).astype(numpy.int32)
    return documents[_top_indices(best[documents], limit)]


def _top_indices(scores: NDArray[numpy.float64], limit: int) -> NDArray[numpy.intp]:
    """Return the indices of the highest scores, the highest first, and equal ones in their given order."""
    best = numpy.flatnonzero(scores >= (numpy.partition(scores, -limit)[-limit] if limit < len(scores) else 0))
    return best[numpy.argsort(-scores[best], kind="stable")][:limit]

"""Okapi BM25 over the postings in scope.

Its statistics come from the scope, so what a reader cannot see has no effect on their ranking. The exception is a
question whose terms have too many postings to read, which takes an index of millions. Its commonest terms are then left
out, and how rare they are is estimated from passages in and out of scope.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy
from numpy.typing import NDArray

from core.search.corpus import Hit, ScopedCorpus
from core.search.postings import Found, KeywordIndex, totals
from core.search.segment import FREQUENCY_BITS, MAX_FREQUENCY

_K1, _B = 1.2, 0.75
# The most postings that one question may read.
_POSTINGS, _POSTINGS_WHILE_CONVERTING = 10_000_000, 200_000


@dataclass(frozen=True)
class Matches:
    """The result of a keyword search: the hits by passage id, the best first."""

    hits: dict[int, Hit]
    normalized_idf: dict[int, float]
    """For each term that is in scope, from 0 for one in every passage to about 1."""


def bm25_search(corpus: ScopedCorpus, weights: Mapping[int, float], limit: int) -> Matches:
    """Return the passages with the highest BM25 scores for these weighted terms. Of equal ones, the older is first."""
    found, counts = _read_postings(corpus, weights)
    idf = {term: _idf(corpus, count) for term, count in counts.items()}
    term_weights = {term: weights[term] * each for term, each in idf.items()}
    mean_length = max(corpus.terms, 1) / max(corpus.passages, 1)
    best: list[tuple[float, int, int]] = []
    for segment in found:
        scores = _score(segment, term_weights, mean_length)
        places = _best_places(scores, segment.header.passages, limit, best[-1][0] if len(best) == limit else 0)
        columns = (scores, segment.header.passages, segment.header.owners)
        best += zip(*(column[places].tolist() for column in columns), strict=True)
        best = sorted(best, key=lambda hit: (-hit[0], hit[1]))[:limit]
    hits = {passage: Hit(score, document) for score, passage, document in best}
    return Matches(hits, {term: each / _idf(corpus, 1) for term, each in idf.items()})


def frequencies(corpus: ScopedCorpus, terms: Collection[int]) -> dict[int, float]:
    """Return the number of passages in scope that have each term. For a term that is left out it is an estimate."""
    return _read_postings(corpus, terms)[1] if terms else {}


def _read_postings(corpus: ScopedCorpus, terms: Collection[int]) -> tuple[list[Found], dict[int, float]]:
    """Return the postings of as many terms as is quick, the rarest first, and the count of each term in scope."""
    index = KeywordIndex(corpus)
    estimates: dict[int, float] = {}
    budget = _POSTINGS_WHILE_CONVERTING if index.is_converting else _POSTINGS
    if len(terms) * index.passages > budget:
        costs, spent = index.costs(terms), 0
        for term in sorted(costs, key=lambda term: (costs[term], term)):
            if spent and spent + costs[term] > budget:
                estimates[term] = costs[term] * corpus.passages / index.passages
            else:
                spent += costs[term]
    found = index.read([term for term in terms if term not in estimates])
    return found, {term: float(count) for term, count in totals(found).items()} | estimates


def _idf(corpus: ScopedCorpus, count: float) -> float:
    """Return the inverse document frequency of a term that so many passages in scope have."""
    return math.log(1 + (corpus.passages - count + 0.5) / (count + 0.5))


def _score(found: Found, weights: Mapping[int, float], mean_length: float) -> NDArray[numpy.float64]:
    """Return the BM25 score of each of a segment's passages, by its place."""
    places = (found.postings >> FREQUENCY_BITS).astype(numpy.intp)
    frequency = (found.postings & MAX_FREQUENCY).astype(numpy.float64)
    # Worked in place, since there may be a million postings.
    divisor = found.header.lengths.take(places) * (_K1 * _B / mean_length)
    divisor += _K1 * (1 - _B)
    divisor += frequency
    gains = numpy.repeat([weights.get(term, 0) * (_K1 + 1) for term in found.terms.tolist()], found.counts)
    gains *= frequency
    gains /= divisor
    return numpy.bincount(places, gains).astype(numpy.float64, copy=False)


def _best_places(
    scores: NDArray[numpy.float64], passages: NDArray[numpy.int64], limit: int, least: float
) -> NDArray[numpy.intp]:
    """Return the places of the best passages among those that have a score, and one of at least `least`."""
    places = numpy.flatnonzero(scores >= least if least else scores)
    if len(places) > limit:
        places = places[scores[places] >= numpy.partition(scores[places], -limit)[-limit]]
    return places[numpy.lexsort((passages[places], -scores[places]))[:limit]]

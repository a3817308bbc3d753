"""Codes: vectors cut down to two bits a dimension, which are quick to scan and tell which vectors may be nearest.

A shard's codes describe each vector's residual, which is what is left of it after the shard's mean. Each dimension of
that is divided by its deviation, and rounded to one of four levels. The higher of the two bits is its sign.
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy
from numpy.typing import NDArray

Floats = NDArray[numpy.float32]
Rows = NDArray[numpy.intp]

# The first pass keeps this many times the geometric mean of the passages in scope and the results that are wanted.
# Fewer dimensions make its estimates rougher, so it then keeps more.
_SHORTLIST, _USUAL_DIMENSIONS = 2, 384
_WORTH_COMPARING_ALL = 0.25
# For normal values, rounding to -1, 0 and 1 loses least if 0 takes all within this many deviations.
_NEGLIGIBLE = 0.61
_TINY = 1e-12
# Encoding makes several copies of the numbers that it works on.
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Codes:
    """One shard's codes. Apart from `mean` and `deviation`, each array has an element or a column for each passage."""

    passages: NDArray[numpy.int64]
    documents: NDArray[numpy.int32]
    mean: Floats
    deviation: Floats
    along_mean: Floats
    """The inner product of the residual and the mean."""
    signs: NDArray[numpy.uint64]
    low_bits: NDArray[numpy.uint64]
    sign_scales: Floats
    """What an inner product with the signs is multiplied by, to estimate that with the residual without bias."""
    level_scales: Floats
    """The same for the levels."""

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        for field in fields(self):
            numpy.save(stream, getattr(self, field.name), allow_pickle=False)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        stream = io.BytesIO(packed)
        return cls(**{field.name: numpy.load(stream, allow_pickle=False) for field in fields(cls)})


def encode(passages: NDArray[Any], documents: NDArray[Any], vectors: NDArray[Any]) -> Codes:
    """Return the codes of these vectors, of which there must be at least one."""
    slices = numpy.array_split(vectors, math.ceil(vectors.size / _NUMBERS_AT_ONCE))
    mean = vectors.mean(axis=0, dtype=numpy.float32)
    deviation = numpy.sqrt(numpy.sum([((each - mean) ** 2).sum(axis=0) for each in slices], axis=0) / len(vectors))
    parts = [_encode_residuals(each - mean, mean, deviation) for each in slices]
    joined = {name: numpy.concatenate([part[name] for part in parts], axis=-1) for name in parts[0]}
    passages, documents = passages.astype(numpy.int64), documents.astype(numpy.int32)
    return Codes(passages=passages, documents=documents, mean=mean, deviation=deviation, **joined)


def _encode_residuals(residuals: Floats, mean: Floats, deviation: Floats) -> dict[str, NDArray[Any]]:
    """Return the fields of `Codes` that describe these residuals."""
    standard = residuals / (deviation + _TINY)
    squares = numpy.einsum("ij,ij->i", standard, standard)
    step = numpy.sqrt(squares / len(mean))[:, None] + _TINY
    levels = numpy.floor(standard / step + 2).clip(0, 3).astype(numpy.uint8)
    return {
        "along_mean": numpy.einsum("ij,j->i", residuals, mean),
        "signs": _pack(levels >> 1),
        "low_bits": _pack(levels & 1),
        "sign_scales": squares / (numpy.abs(standard).sum(axis=1) + _TINY),
        "level_scales": squares / (numpy.einsum("ij,ij->i", standard, levels - numpy.float32(1.5)) + _TINY),
    }


def candidates(
    shards: Sequence[Codes], in_scope: NDArray[numpy.bool_], readable: int, vector: Floats, wanted: int, count: int
) -> list[int]:
    """Return about `count` passages of documents in scope, among which the `wanted` nearest most likely are.

    `readable` is the number of passages in scope. A first pass counts matching signs for all of them.
    A second weighs both bits for the best few in a hundred.
    """
    times = _SHORTLIST * math.sqrt(max(_USUAL_DIMENSIONS / len(vector), 1))
    size = max(count, round(times * math.sqrt(wanted * readable)))
    is_most = readable > _WORTH_COMPARING_ALL * sum(len(shard.passages) for shard in shards)
    shortlist: list[_Scored] = []
    least = -math.inf
    for shard in shards:
        shortlist.append(_Comparison(shard, vector).by_signs(in_scope, least, compare_all=is_most))
        # Keeping only the best so far spares a score for every passage, and the memory for it.
        if sum(len(each.rows) for each in shortlist) > 2 * size:
            shortlist = _best(shortlist, size)
            least = min(float(each.scores.min()) for each in shortlist)
    best = _best([each.comparison.by_levels(each.rows) for each in _best(shortlist, size)], count)
    return [id for each in best for id in each.comparison.codes.passages[each.rows].tolist()]


class _Scored(NamedTuple):
    """Some rows of a shard, each with an estimate of its inner product."""

    comparison: "_Comparison"
    rows: Rows
    scores: Floats


class _Comparison:
    """Estimates the inner products of one vector with those of a shard.

    The part of the vector that points along the shard's mean is compared exactly. Only the rest meets the codes.
    """

    def __init__(self, codes: Codes, vector: Floats) -> None:
        self.codes = codes
        self._with_mean = float(vector @ codes.mean)
        self._means = self._with_mean / (float(codes.mean @ codes.mean) + _TINY)
        self._weights = (vector - self._means * codes.mean) * codes.deviation

    def by_signs(self, in_scope: NDArray[numpy.bool_], least: float, *, compare_all: bool) -> _Scored:
        """Return the rows in scope whose rough estimates are above `least`.

        If many are in scope, picking them out first costs more than comparing all.
        """
        documents = self.codes.documents
        if compare_all:
            estimates = self._sign_estimates(self.codes.signs, slice(None))
            rows = numpy.flatnonzero(estimates > least)
            rows = rows[in_scope.take(documents.take(rows), mode="clip")]
            return _Scored(self, rows, estimates.take(rows))
        rows = numpy.flatnonzero(in_scope.take(documents, mode="clip"))
        estimates = self._sign_estimates(self.codes.signs.take(rows, axis=1), rows)
        places = numpy.flatnonzero(estimates > least)
        return _Scored(self, rows.take(places), estimates.take(places))

    def _sign_estimates(self, signs: NDArray[numpy.uint64], rows: Rows | slice) -> Floats:
        """Return rough estimates for these rows, from how many of their signs agree where the weights are largest."""
        sizes = numpy.abs(self._weights)
        squares = float(sizes @ sizes)
        counted = sizes > _NEGLIGIBLE * math.sqrt(squares / len(sizes))
        own_bits = _pack(numpy.array([self._weights > 0, counted]))
        differing = signs ^ own_bits[:, :1]
        differing &= own_bits[:, 1:]
        most = int(numpy.count_nonzero(counted))
        misses = numpy.bitwise_count(differing).sum(axis=0, dtype=numpy.min_scalar_type(most)).astype(numpy.float32)
        weight = squares / (float(sizes @ counted) + _TINY)
        products = weight * most - 2 * weight * misses
        return self._with_exact_part(rows, products * self.codes.sign_scales[rows])

    def by_levels(self, rows: Rows) -> _Scored:
        """Return these rows with close estimates, from both bits of every dimension."""
        signs, low_bits = (
            _unpack(bits.take(rows, axis=1), len(self._weights)) for bits in (self.codes.signs, self.codes.low_bits)
        )
        # Unlike `@`, this starts no threads, which would then spin while the models need the cores.
        products = numpy.einsum("ij,j->i", signs + signs + low_bits, self._weights) - 1.5 * float(self._weights.sum())
        return _Scored(self, rows, self._with_exact_part(rows, products * self.codes.level_scales.take(rows)))

    def _with_exact_part(self, rows: Rows | slice, estimates: NDArray[Any]) -> Floats:
        whole: Floats = estimates + self._means * self.codes.along_mean[rows] + self._with_mean
        return whole


def _best(scored: list[_Scored], count: int) -> list[_Scored]:
    """Narrow the rows of all shards to the `count` with the highest scores, and leave out the shards that have none."""
    if sum(len(each.rows) for each in scored) <= count:
        return [each for each in scored if len(each.rows)]
    every = numpy.concatenate([each.scores for each in scored])
    every.partition(-count)
    least, ties = every[-count], int(numpy.count_nonzero(every[-count:] == every[-count]))
    kept = []
    for comparison, rows, scores in scored:
        # Thousands of passages may have the same text, and so the same score.
        places = numpy.flatnonzero(scores >= least)
        tied = numpy.flatnonzero(scores.take(places) == least)
        if len(tied) > ties:
            places = numpy.delete(places, tied[ties:])
        ties = max(ties - len(tied), 0)
        if len(places):
            kept.append(_Scored(comparison, rows.take(places), scores.take(places)))
    return kept


def _pack(bits: NDArray[Any]) -> NDArray[numpy.uint64]:
    """Return a column of 64-bit words for each row of bits. Scanning columns takes NumPy the fewest steps."""
    words = numpy.zeros((len(bits), math.ceil(bits.shape[1] / 64)), numpy.uint64)
    packed = numpy.packbits(bits, axis=1)
    words.view(numpy.uint8)[:, : packed.shape[1]] = packed
    return words.T.copy()


def _unpack(words: NDArray[numpy.uint64], dimensions: int) -> NDArray[numpy.uint8]:
    return numpy.unpackbits(words.T.copy().view(numpy.uint8), axis=1, count=dimensions)

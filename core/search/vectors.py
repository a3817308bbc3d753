"""The passages in scope that are nearest to a vector: by an exact scan, or if that is slow, by way of their codes."""

from collections.abc import Iterable
from functools import partial
from typing import Any
from uuid import UUID

import numpy
from pgvector import HalfVector

from core.db.database import array_of
from core.gate.scope import Scope
from core.models.network import Output
from core.search.codes import Codes, candidates
from core.search.corpus import SQL, Hit, ScopedCorpus
from core.search.shard_cache import ShardCache

_QUICK_TO_SCAN = 20_000
# For each result that is wanted, so many candidates are compared exactly. Past a million passages, more are needed.
_RESCORED, _MILLION = 5, 1_000_000
_codes: ShardCache[UUID, Codes] = ShardCache()


def nearest(corpus: ScopedCorpus, model: str, vector: Output, limit: int) -> dict[int, Hit]:
    """Return the passages in scope that are nearest to the vector, by id, the nearest first. Their scores are exact."""
    if corpus.passages > max(_QUICK_TO_SCAN, _RESCORED * limit) and not corpus.scope.read(SQL["vector_backlog"]):
        return by_codes(corpus, model, vector, limit)
    return by_scan(corpus, model, vector, limit)


def by_scan(corpus: ScopedCorpus, model: str, vector: Output, limit: int) -> dict[int, Hit]:
    """Return the nearest passages exactly, by comparing the vector with every one in scope."""
    asked = {"vector": HalfVector(vector).to_text(), "documents": array_of(corpus.documents.tolist())}
    return _hits(corpus.scope.read(SQL["nearest_by_scan"], model=model, limit=limit, **asked))


def by_codes(corpus: ScopedCorpus, model: str, vector: Output, limit: int) -> dict[int, Hit]:
    """Return the nearest of the passages that the codes suggest, and of those whose vectors are not packed yet."""
    own = [shard for name, shard in read_codes(corpus.scope) if name == model]
    count = round(_RESCORED * limit * max(corpus.passages / _MILLION, 1) ** 0.6)
    suggested = candidates(own, corpus.mask, corpus.passages, numpy.asarray(vector, numpy.float32), limit, count)
    [changed] = corpus.scope.read(SQL["changed_vectors"])
    is_in_scope = corpus.mask.take(numpy.array(changed.documents, int), mode="clip")
    unpacked = numpy.array(changed.passages, int)[is_in_scope].tolist()
    return _nearest_among(corpus, model, vector, limit, suggested + unpacked)


def read_codes(scope: Scope) -> list[tuple[str, Codes]]:
    """Return every shard of codes with its model's name, reading only those that the process does not have."""
    stored = scope.read(SQL["vector_shards"])
    shards = _codes.get((row.version for row in stored), partial(_read_shard, scope))
    return [(row.model, shard) for row, shard in zip(stored, shards, strict=True)]


def _nearest_among(corpus: ScopedCorpus, model: str, vector: Output, limit: int, ids: list[int]) -> dict[int, Hit]:
    """Return the nearest of these passages exactly. Any that are gone or out of scope are left out."""
    asked = {"vector": HalfVector(vector).to_text(), "ids": array_of(ids), "bitmap": corpus.bitmap}
    return _hits(corpus.scope.read(SQL["nearest_among"], model=model, limit=limit, **asked))


def _read_shard(scope: Scope, version: UUID) -> Codes:
    return Codes.from_bytes(scope.read(SQL["vector_shard"], version=version)[0].packed)


def _hits(rows: Iterable[Any]) -> dict[int, Hit]:
    return {row.passage_id: Hit(row.score, row.document_id) for row in rows}

"""The documents in a scope, in the forms by which both searches filter."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy
from numpy.typing import NDArray

from core.db.queries import Queries
from core.gate.scope import Scope
from core.search.shard_cache import ShardCache

SQL = Queries("core.search", "search")
_WORTH_A_CONNECTION = 20_000
First = TypeVar("First")
Second = TypeVar("Second")


class _DocumentShard(NamedTuple):
    """Parallel arrays for the documents in one range of ids."""

    ids: NDArray[numpy.int32]
    accesses: NDArray[numpy.int32]
    passages: NDArray[numpy.int64]
    terms: NDArray[numpy.int64]


_documents: ShardCache[tuple[int, bytes], _DocumentShard] = ShardCache()


@dataclass(frozen=True)
class Hit:
    """A passage's score in one search, and its document."""

    score: float
    document_id: int


@dataclass(frozen=True, kw_only=True, eq=False)
class ScopedCorpus:
    """The ids of the documents in a scope, and their totals of passages and terms."""

    scope: Scope
    documents: NDArray[numpy.int32]
    passages: int
    terms: int

    @cached_property
    def mask(self) -> NDArray[numpy.bool_]:
        """Return whether each document id is in scope. The last is not, so `take` can clip any higher id to it."""
        return _mask_of(self.documents)

    @cached_property
    def bitmap(self) -> bytes:
        """Return one bit for each document id, set if the document is in scope."""
        return numpy.packbits(self.mask, bitorder="little").tobytes()


def corpus_in(scope: Scope, sources: Sequence[str] | None = None) -> ScopedCorpus:
    """Work out which documents are in scope, from all sources or only from these.

    The process keeps every document's access and size, whoever asks. It reads again each shard of documents whose
    stamps in the scope's snapshot are not the ones that it has.
    """
    accesses = scope.accesses
    if sources is not None:
        accesses = accesses.intersection(scope.read(SQL["accesses_of_sources"], sources=list(sources))[0].accesses)
    admitted = _mask_of(numpy.fromiter(accesses, numpy.int32, len(accesses)))
    shards = _documents.get(scope.read(SQL["document_shards"]), partial(_read_shard, scope))
    documents, passages, terms = [numpy.empty(0, numpy.int32)], 0, 0
    for shard in shards:
        in_scope = numpy.flatnonzero(admitted.take(shard.accesses, mode="clip"))
        documents.append(shard.ids.take(in_scope))
        passages += int(shard.passages.take(in_scope).sum())
        terms += int(shard.terms.take(in_scope).sum())
    return ScopedCorpus(scope=scope, documents=numpy.concatenate(documents), passages=passages, terms=terms)


def _read_shard(scope: Scope, version: tuple[int, bytes]) -> _DocumentShard:
    [(packed,)] = scope.read(SQL["document_shard"], shard=version[0])
    ids, accesses, passages, terms = numpy.frombuffer(packed, ">i4").reshape(-1, 4).T
    return _DocumentShard(
        ids.astype(numpy.int32), accesses.astype(numpy.int32), passages.astype(numpy.int64), terms.astype(numpy.int64)
    )


def _mask_of(ids: NDArray[numpy.int32]) -> NDArray[numpy.bool_]:
    """Return an array that is true at these ids, and has one more element after the highest."""
    mask = numpy.zeros(int(ids.max(initial=0)) + 2, bool)
    mask[ids] = True
    return mask


def run_in_parallel(
    corpus: ScopedCorpus, first: Callable[[ScopedCorpus], First], second: Callable[[ScopedCorpus], Second]
) -> tuple[First, Second]:
    """Run two searches of a corpus: at once on two connections if it is large, and otherwise in turn."""
    if corpus.passages < _WORTH_A_CONNECTION:
        return first(corpus), second(corpus)
    second_connection = corpus.scope.on_second_connection()

    def run_second() -> Second:
        with second_connection as scope:
            return second(replace(corpus, scope=scope))

    with ThreadPoolExecutor(1, "search") as thread:
        later = thread.submit(run_second)
        return first(corpus), later.result()

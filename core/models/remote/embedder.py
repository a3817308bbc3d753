"""An embedder on another machine, behind OpenAI's embeddings API.

Many servers ignore the model's name in a request, and vectors of two models cannot be compared. So one fixed sentence
goes along with every call. Its vector, the fingerprint, must match the one that the stored vectors were made with.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy

from core.db.database import Database
from core.db.queries import Queries
from core.errors import RefdeskError
from core.gate.scope import Scope
from core.models.embedder import Embedder, LocalEmbedder, Vectors
from core.models.load import load_network
from core.models.remote.breaker import breaker_of
from core.models.remote.client import (
    PARALLEL_REQUESTS,
    Call,
    RetryPolicy,
    ServerError,
    UnfitError,
    in_order,
    policy_for_questions,
)
from core.settings.model_servers import ON_SERVER, EmbeddingServer
from core.settings.schema import ModelSettings

SQL = Queries("core.models.remote", "embedder")
# Stored fingerprints are of this sentence, so it must never change.
TEST_SENTENCE = "Employees book their holidays in the staff portal, at least two weeks ahead."
# One model keeps a higher cosine than this across runtimes and at 8 bits.
_SAME_MODEL = 0.97
# The most that pgvector can store.
_MAX_DIMENSIONS = 16_000
_FOR_SYNC = RetryPolicy(seconds=120, attempts=6, first_pause=1)


@dataclass(frozen=True, kw_only=True)
class RemoteEmbedder:
    """The model that `models.embedding_server` names. Each method raises a `ServerError` if the server fails."""

    server: EmbeddingServer
    policy: RetryPolicy
    document_prefix: str
    fingerprint: Vectors | None
    """None if there are no vectors yet that new ones must match."""

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self.server.query_prefix + text for text in texts])[1:]

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self.document_prefix + text for text in texts])[1:]

    def take_fingerprint(self) -> Vectors:
        fingerprint: Vectors = self._embed([])[0]
        return fingerprint

    def _embed(self, texts: list[str]) -> Vectors:
        """Return the unit vectors of the test sentence and of the texts."""
        call = Call(server=self.server, policy=self.policy, request=self._request, read=self._read)
        vectors = call.results([self.document_prefix + TEST_SENTENCE, *texts])
        lengths = sorted({len(vector) for vector in vectors})
        if len(lengths) > 1:
            raise ServerError(self.server, f"returned vectors of {lengths[0]} and of {lengths[-1]} dimensions")
        if self.server.dimensions not in (None, lengths[0]):
            what = f"returned {lengths[0]} dimensions, not {self.server.dimensions}. Remove the setting `dimensions`"
            raise ServerError(self.server, what)
        if self.fingerprint is not None and (difference := _difference(vectors[0], self.fingerprint)):
            raise ServerError(
                self.server,
                f'gives other vectors for "{self.server.model}" than the index needs ({difference}). Check its model '
                "and its pooling. If the change is meant, give `model` another name, and the next sync embeds anew",
            )
        return numpy.array(vectors)

    def _request(self, texts: list[str], share: float) -> dict[str, Any]:
        body = {"model": self.server.model, "input": texts, "encoding_format": "float"}
        return body | {"dimensions": self.server.dimensions} if self.server.dimensions else body

    def _read(self, reply: Any, count: int) -> list[Vectors]:
        match reply:
            case {"data": list(entries)}:
                return [self._unit(entry.get("embedding")) for entry in in_order(self.server, entries, count)]
        raise ServerError(self.server, "did not reply as OpenAI's embeddings API does. Its url usually ends in /v1")

    def _unit(self, numbers: Any) -> Vectors:
        """Return a reply's vector at length 1. A null counts as NaN, which is how llama.cpp writes one."""
        try:
            vector = numpy.array(numbers, numpy.float64)
        except (TypeError, ValueError, OverflowError):
            vector = numpy.array([])
        if vector.ndim != 1 or not 0 < len(vector) <= _MAX_DIMENSIONS:
            what = f"did not give each text one list of up to {_MAX_DIMENSIONS:,} numbers. Check its pooling"
            raise ServerError(self.server, what)
        if not 0 < (length := numpy.linalg.norm(vector)) < numpy.inf:
            raise UnfitError(self.server, "returns a vector of NaN or of zeros, even for a short text")
        unit: Vectors = (vector / length).astype(numpy.float32)
        return unit


def remote_embedder(database: Database | None, chosen: ModelSettings, server: EmbeddingServer) -> RemoteEmbedder:
    """Return the server's embedder with the fingerprint that it must match: the local model's, or the stored one."""
    prefix, fingerprint = server.document_prefix, None
    if chosen.vectors_name == chosen.embedder:
        prefix = load_network(chosen, "embedder").prompts["document"]
        fingerprint = LocalEmbedder(chosen).embed_passages([TEST_SENTENCE])[0]
    elif database:
        fingerprint = _fingerprint_in(database.run(SQL["fingerprint"], model=chosen.vectors_name))
    policy = policy_for_questions(server)
    return RemoteEmbedder(server=server, policy=policy, document_prefix=prefix, fingerprint=fingerprint)


def embedder_for_sync(database: Database, chosen: ModelSettings, name: str) -> Embedder:
    """Return the embedder that makes the vectors of this name, loaded and ready, or raise a `RefdeskError`."""
    if (server := chosen.embedding_server) and name == chosen.vectors_name:
        embedder = replace(remote_embedder(database, chosen, server), policy=_FOR_SYNC)
        if embedder.fingerprint is None:
            # If two workers get here together, both go on with the fingerprint that was stored first.
            rows = database.run(SQL["keep_fingerprint"], model=name, vector=embedder.take_fingerprint().tolist())
            embedder = replace(embedder, fingerprint=_fingerprint_in(rows))
        return embedder
    if name.startswith(ON_SERVER):
        raise RefdeskError("models.embedding_server was changed while this sync ran.")
    local = chosen.model_copy(update={"embedder": name})
    load_network(local, "embedder")
    return LocalEmbedder(local)


def passages_per_call(embedder: Embedder) -> int | None:
    """Return how many passages, with the test sentence, fill the requests that a server gets at once, or None."""
    return PARALLEL_REQUESTS * embedder.server.batch - 1 if isinstance(embedder, RemoteEmbedder) else None


def embed_on_server(scope: Scope, server: EmbeddingServer, name: str, queries: Sequence[str]) -> Vectors | None:
    """Return the vectors of a question's turns, or None if the server is down or has embedded no passage yet."""
    if (fingerprint := _fingerprint_in(scope.read(SQL["fingerprint"], model=name))) is None:
        return None
    embedder = RemoteEmbedder(
        server=server,
        policy=policy_for_questions(server),
        document_prefix=server.document_prefix,
        fingerprint=fingerprint,
    )
    return breaker_of(server).call(
        partial(embedder.embed_queries, queries),
        check=embedder.take_fingerprint,
        meanwhile="questions are searched by keyword alone",
    )


def _fingerprint_in(rows: Sequence[Any]) -> Vectors | None:
    return numpy.array(rows[0].vector, numpy.float32) if rows else None


def _difference(given: Vectors, expected: Vectors) -> str | None:
    """Return how two fingerprints differ, or None if they are of one model."""
    if len(given) != len(expected):
        return f"{len(given)} dimensions, not {len(expected)}"
    cosine = float(given @ expected)
    return f"a cosine of {cosine:.2f} on a test sentence" if cosine < _SAME_MODEL else None

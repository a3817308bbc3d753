"""The embedder, which turns text into vectors for the search by meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy
from numpy.typing import NDArray

from core.models.load import load_network, try_embedder
from core.settings.model_servers import ON_SERVER
from core.settings.schema import ModelSettings

VECTORS_VERSION = 1
"""Raise this when the same model gives other vectors for the same text, as after a change of pooling or prompts.

The next sync of each source then embeds its stored passages again. Each old vector answers until it is replaced.
An export that only approximates the same vectors more or less closely needs no new version.
"""
Vectors = NDArray[numpy.float32]


class Embedder(Protocol):
    """Turns each text into a vector of length 1."""

    def embed_queries(self, texts: Sequence[str]) -> Vectors: ...

    def embed_passages(self, texts: Sequence[str]) -> Vectors: ...


@dataclass(frozen=True)
class LocalEmbedder:
    """The model that `models.embedder` names, run on this machine."""

    chosen: ModelSettings

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed("query", texts)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed("document", texts)

    def _embed(self, kind: str, texts: Sequence[str]) -> Vectors:
        network = load_network(self.chosen, "embedder")
        vectors = numpy.array(network.run(network.encode([network.prompts[kind] + text for text in texts])))
        unit: Vectors = vectors / numpy.linalg.norm(vectors, axis=-1, keepdims=True)
        return unit


def local_embedder(chosen: ModelSettings, name: str) -> Embedder | None:
    """Return the local embedder of this name, or None if it cannot be loaded or only a server has it."""
    if name.startswith(ON_SERVER):
        return None
    named = chosen.model_copy(update={"embedder": name})
    return LocalEmbedder(named) if try_embedder(named) else None

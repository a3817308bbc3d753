"""The reranker, which reads a question and a text together and scores how well they fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from core.models.load import load_network
from core.models.network import Output
from core.settings.schema import ModelSettings


class Reading(NamedTuple):
    """What the reranker makes of one text."""

    score: float
    """How well it answers the query, on the model's own scale."""
    states: Output | None = None
    """The model's hidden states, for a probe to read. A server gives none."""


class Reranker(Protocol):
    def read(self, query: str, texts: Sequence[str]) -> list[Reading]:
        """Return a reading of each text beside the query."""

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """Return only the score of each text."""
        return [reading.score for reading in self.read(query, texts)]


@dataclass(frozen=True)
class LocalReranker(Reranker):
    """The model that `models.reranker` names, run on this machine."""

    chosen: ModelSettings

    def read(self, query: str, texts: Sequence[str]) -> list[Reading]:
        network = load_network(self.chosen, "reranker")
        outputs = network.run(network.encode([(query, text) for text in texts]))
        return [Reading(float(output[-1]), output[:-1] if len(output) > 1 else None) for output in outputs]

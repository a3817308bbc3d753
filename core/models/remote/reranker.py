"""A reranker on another machine, behind Cohere's rerank API or that of Text Embeddings Inference."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from core.background import in_background
from core.models.remote.breaker import breaker_of
from core.models.remote.client import Call, ServerError, UnfitError, in_order, policy_for_questions, shortened
from core.models.remote.scale import PAIRS, Scale, fit_scale
from core.models.reranker import LocalReranker, Reading, Reranker
from core.settings.model_servers import RerankServer

# A server may get another model without this process seeing it fail.
_SCALE_SECONDS = 600
_LEAST_AGREEMENT = 0.6
# llama.cpp, for one, runs some rerankers without an input that they need, and says nothing of it.
_LEAST_AGREEMENT_WITH_ITSELF = 0.95
_LEAST_QUERY_CHARACTERS = 300


@dataclass(frozen=True)
class RemoteReranker(Reranker):
    """The model that `models.rerank_server` names, on the local reranker's scale. That one stands in if it fails."""

    server: RerankServer
    local: LocalReranker

    @property
    def is_local_model(self) -> bool:
        return Path(self.server.model).name == Path(self.local.chosen.reranker).name

    def read(self, query: str, texts: Sequence[str]) -> list[Reading]:
        work = partial(self._score_on_server, query, texts)
        scores = breaker_of(self.server).call(work, check=self.scale, meanwhile="the local reranker stands in")
        # The probes in use belong to the server's model, so they must not read the states of another.
        if scores is None and self.is_local_model:
            return self.local.read(query, texts)
        return [Reading(score) for score in (self.local.score(query, texts) if scores is None else scores)]

    def scale(self) -> Scale:
        """Return the scale, which is measured anew every few minutes and after an outage."""
        period = (time.monotonic() // _SCALE_SECONDS, breaker_of(self.server).outages)
        return _scale_in(self, period)

    def measure_scale(self) -> Scale:
        """Have both models score the made-up pairs, or raise a `ServerError` if the server fails or talks nonsense."""
        running = [in_background(partial(raw_scores, self.server, query, texts)) for query, texts in PAIRS.items()]
        remote = [score for future in running for score in future.result()]
        scale = fit_scale(remote, _local_scores(self.local))
        if self.is_local_model and scale.agreement < _LEAST_AGREEMENT_WITH_ITSELF:
            what = (
                f"scores unlike the same model on this machine (a correlation of {scale.agreement:.2f} on test pairs)"
            )
            raise ServerError(self.server, f'{what}. Check that it can run "{self.server.model}"')
        if scale.agreement < _LEAST_AGREEMENT:
            what = f"does not tell answers from unrelated texts (a correlation of {scale.agreement:.2f} on test pairs)"
            raise ServerError(self.server, f'{what}. Check that "{self.server.model}" is a reranker')
        return scale

    def _score_on_server(self, query: str, texts: Sequence[str]) -> list[float]:
        scale = self.scale()
        scores = raw_scores(self.server, query, texts)
        if scale.are_probabilities and not all(0 <= score <= 1 for score in scores):
            raise ServerError(self.server, "has changed from probabilities to another kind of score")
        return [scale.convert(score) for score in scores]


def raw_scores(server: RerankServer, query: str, texts: Sequence[str]) -> list[float]:
    """Return the server's own score for each text, or raise a `ServerError`."""

    def request(batch: list[str], share: float) -> dict[str, Any]:
        asked = shortened(query, share, _LEAST_QUERY_CHARACTERS).strip() or "-"
        if server.api == "tei":
            return {"query": asked, "texts": batch, "raw_scores": True, "truncate": True}
        # Without `top_n`, every server returns all scores.
        return {"model": server.model, "query": asked, "documents": batch}

    def read(reply: Any, count: int) -> list[float]:
        match reply:
            case {"results": list(entries)} | {"data": list(entries)} | list(entries):
                return [_score_of(server, entry) for entry in in_order(server, entries, count)]
        raise ServerError(server, "did not reply as a rerank API does. Check the url")

    return Call(server=server, policy=policy_for_questions(server), request=request, read=read).results(texts)


def _score_of(server: RerankServer, entry: dict[str, Any]) -> float:
    score = entry.get("relevance_score", entry.get("score"))
    if not isinstance(score, int | float) or not math.isfinite(score):
        raise UnfitError(server, "returns a score that is not a number, even for a short text")
    return float(score)


@lru_cache(maxsize=1)
def _scale_in(reranker: RemoteReranker, period: object) -> Scale:
    """Return the reranker's scale. `period` is only the cache's key."""
    return reranker.measure_scale()


@lru_cache(maxsize=1)
def _local_scores(local: LocalReranker) -> list[float]:
    return [score for query, texts in PAIRS.items() for score in local.score(query, texts)]

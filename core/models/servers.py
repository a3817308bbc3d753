"""Choosing between the local models and those on servers, for a question.

The local embedder and reranker stay loaded beside the servers. They recognise intents, match verified answers, supply
the vocabulary and stand in during an outage, so none of that depends on another machine.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core.gate.scope import Scope
from core.models.calibration import built_in_weights
from core.models.embedder import Vectors
from core.models.model_set import ModelSet, local_models
from core.models.remote.breaker import breaker_of, retire_others
from core.models.remote.embedder import embed_on_server
from core.models.remote.reranker import RemoteReranker
from core.models.reranker import LocalReranker
from core.settings.schema import ModelSettings


def configured_models(chosen: ModelSettings) -> ModelSet:
    """Return the models that the settings name, with those on servers in place of the local ones."""
    retire_others(chosen.embedding_server, chosen.rerank_server)
    models = local_models(chosen)
    # A question is embedded sooner here than a request is answered, so a model that is local too embeds it here.
    if chosen.embedding_server and chosen.vectors_name != chosen.embedder:
        models = replace(models, embedding_servers={chosen.vectors_name: chosen.embedding_server})
    if not (server := chosen.rerank_server):
        return models
    # Weights that were fitted to a better reranker would trust its stand-in too far.
    local = Path(chosen.reranker).name
    if chosen.calibration and breaker_of(server).is_down and models.calibration.weights.reranker != local:
        return replace(models, calibration=replace(models.calibration, weights=built_in_weights(local)))
    return replace(models, reranker=RemoteReranker(server, LocalReranker(chosen)))


def warm_up(chosen: ModelSettings) -> None:
    """Measure the rerank server's scale, or learn that it is down, ahead of the first question."""
    if chosen.rerank_server:
        RemoteReranker(chosen.rerank_server, LocalReranker(chosen)).score("", [])


def embed_question(scope: Scope, models: ModelSet, name: str, turns: Sequence[str]) -> Vectors | None:
    """Return a question's turns as vectors like the stored ones of this name, or None if nothing can make those now."""
    if server := models.embedding_servers.get(name):
        return embed_on_server(scope, server, name, turns)
    embedder = models.embedder_named(name)
    return embedder.embed_queries(turns) if embedder else None

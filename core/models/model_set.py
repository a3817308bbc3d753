"""The models that search and answers use, together with their calibration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from core.models.calibration import Calibration, calibration_for
from core.models.embedder import Embedder, local_embedder
from core.models.entailment import EntailmentModel
from core.models.reranker import LocalReranker, Reranker
from core.models.spans import LocalSpanExtractor, SpanExtractor
from core.models.vocabulary import Vocabulary
from core.settings.model_servers import EmbeddingServer
from core.settings.schema import ModelSettings


@dataclass(frozen=True, kw_only=True)
class ModelSet:
    embedder_named: Callable[[str], Embedder | None]
    """A query needs the embedder that a source was indexed with, which may not be the one in the settings."""
    reranker: Reranker
    span_extractor: SpanExtractor | None
    entailment: EntailmentModel
    vocabulary: Vocabulary
    calibration: Calibration
    embedding_servers: Mapping[str, EmbeddingServer] = field(default_factory=dict)
    """The server that embeds questions for the stored vectors of a name, where no local model can."""


def local_models(chosen: ModelSettings) -> ModelSet:
    """Return the models that the settings name on this machine. Each is loaded on first use."""
    return ModelSet(
        embedder_named=partial(local_embedder, chosen),
        reranker=LocalReranker(chosen),
        span_extractor=LocalSpanExtractor(chosen) if chosen.reader else None,
        entailment=EntailmentModel(chosen),
        vocabulary=Vocabulary(chosen),
        calibration=calibration_for(chosen),
    )

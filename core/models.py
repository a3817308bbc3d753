"""The embedding and reranking models. Each is loaded on first use, because importing torch takes seconds."""

import logging
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from core.errors import RefdeskError, first_line

# Tokenizers are not safe to share between threads, and one call already uses every core.
_turn = threading.RLock()
_MAX_TOKENS = 512


def with_context(title: str, section: str, text: str) -> str:
    """A passage as the models and the keyword index see it."""
    return f"{title} > {section}\n{text}" if section else f"{title}\n{text}"


def embed_passages(model: str, passages: Sequence[str]) -> list[list[float]]:
    with _turn:
        vectors: list[list[float]] = (
            _load("embedder", model)
            .encode_document(list(passages), batch_size=4, normalize_embeddings=True, show_progress_bar=False)
            .tolist()
        )
    return vectors


def embed_questions(model: str, questions: Sequence[str]) -> list[list[float]]:
    with _turn:
        vectors: list[list[float]] = (
            _load("embedder", model)
            .encode_query(list(questions), normalize_embeddings=True, show_progress_bar=False)
            .tolist()
        )
    return vectors


def rerank(model: str, question: str, texts: Sequence[str]) -> list[float]:
    """How well each text answers the question, as the model's raw score."""
    if not texts:
        return []
    pairs = [(question, text) for text in texts]
    with _turn:
        scores: list[float] = _load("reranker", model).predict(pairs, batch_size=4, show_progress_bar=False).tolist()
    return scores


def preload(embedder: str, reranker: str | None = None) -> None:
    """Load models ahead of their first use, so that a missing one is reported early."""
    with _turn:
        _load("embedder", embedder)
        if reranker:
            _load("reranker", reranker)


@lru_cache(maxsize=3)
def _load(role: str, name: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import sentence_transformers
    import torch
    import transformers

    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    for library in ("huggingface_hub", "sentence_transformers", "transformers"):
        logging.getLogger(library).setLevel(logging.ERROR)

    def build(*, cached: bool) -> Any:
        # Half-precision weights are several times slower on most CPUs.
        options: dict[str, Any] = {"local_files_only": cached, "model_kwargs": {"dtype": torch.float32}}
        if role == "reranker":
            return sentence_transformers.CrossEncoder(name, activation_fn=torch.nn.Identity(), **options)
        model = sentence_transformers.SentenceTransformer(name, **options)
        model.max_seq_length = min(model.max_seq_length or _MAX_TOKENS, _MAX_TOKENS)
        return model

    # The model libraries raise errors of many kinds for a model that is missing or half downloaded.
    try:
        return build(cached=True)
    except Exception:
        logging.getLogger(__name__).info("Downloading the model %s.", name)
    try:
        return build(cached=False)
    except Exception as error:
        raise RefdeskError(
            f'The model "{name}" (models.{role}) cannot be downloaded or loaded: '
            f"{first_line(error).rstrip('.')}. Check the name and the connection to huggingface.co, "
            "or set it to a folder that holds the model."
        ) from None

"""A model as the rest of Refdesk uses it, whichever library runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

Role = Literal["embedder", "reranker", "reader", "checker"]
Output = NDArray[numpy.float32]
MAX_TOKENS = 512


@dataclass(frozen=True, kw_only=True)
class Network:
    """A loaded model: its tokenizer, and a function that runs it."""

    tokenizer: Tokenizer
    run: Callable[[Sequence[Encoding]], list[Output]]
    """For each input: an embedder's vector, a reranker's states and score, a checker's logits, or a span's start and
    end logits by token."""
    prompts: dict[str, str]
    """What an embedder wants in front of a "query" and a "document"."""
    labels: list[str]

    def encode(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> list[Encoding]:
        """Tokenize each text, or each pair of texts."""
        return [
            self.tokenizer.encode(*text) if isinstance(text, tuple) else self.tokenizer.encode(text) for text in texts
        ]

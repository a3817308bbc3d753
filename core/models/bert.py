"""BERT and RoBERTa, the architectures of the rerankers and the span extractor, laid out for ONNX Runtime.

This form has the same weights and results as the original, with attention as one step. It takes one input with
no padding, and can only be exported, not run.
"""

from typing import Any

import torch
from torch import Tensor

from core.models.operators import runtime_operator
from core.models.reference import Graph, with_states


def is_supported(graph: Graph) -> bool:
    """Tell whether the graph is a reranker or a span extractor of these architectures."""
    return graph.role in ("reranker", "reader") and graph.model.config.model_type in ("bert", "roberta", "xlm-roberta")


class Encoder(torch.nn.Module):
    """A reranker or a span extractor, rewritten to use ONNX Runtime's fused attention."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.model, self.role, self.typed = graph.model, graph.role, graph.typed

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor) -> Any:
        base, heads = self.model.base_model, self.model.config.num_attention_heads
        states = base.embeddings(input_ids=ids, token_type_ids=types if self.typed else torch.zeros_like(ids))
        for layer in base.encoder.layer:
            before = states
            # Of the last layer, a reranker uses only the first token's result.
            rows = states[:, :1] if self.role == "reranker" and layer is base.encoder.layer[-1] else states
            own = layer.attention.self
            attended = runtime_operator(
                "MultiHeadAttention", heads, own.query(rows), own.key(states), own.value(states)
            )
            states = layer.feed_forward_chunk(layer.attention.output(attended, rows))
        if self.role == "reader":
            return self.model.qa_outputs(states)
        logits = self.model.classifier(base.pooler(states) if base.pooler else states)
        return with_states(logits, states, before, types, mask)

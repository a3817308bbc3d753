"""ModernBERT, the default embedder's architecture, laid out for ONNX Runtime.

A plain export spells out rotation and attention in dozens of small steps, which ONNX Runtime does not fuse.
This form has the same weights and results. It takes one input with no padding, and can only be exported, not run.
"""

from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor
from torch.nn.functional import linear

from core.models.network import MAX_TOKENS
from core.models.operators import runtime_operator


def is_supported(model: Any) -> bool:
    """Tell whether the model is a ModernBERT embedder that takes the first token's vector as it is."""
    if not isinstance(model, SentenceTransformer) or len(model) < 2:
        return False
    parts: list[Any] = list(model)
    config: Any = getattr(getattr(parts[0], "auto_model", None), "config", None)
    return (
        getattr(config, "model_type", None) == "modernbert"
        and not (config.attention_bias or config.mlp_bias)
        and getattr(parts[1], "pooling_mode", None) == "cls"
        and all(type(part).__name__ == "Normalize" for part in parts[2:])
    )


class Embedder(torch.nn.Module):
    """A ModernBERT embedder, rewritten to use ONNX Runtime's fused operators."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = encoder = model[0].auto_model
        places = torch.arange(MAX_TOKENS)
        far = (places[:, None] - places).abs() > encoder.config.sliding_window
        self.window = torch.where(far, torch.finfo(torch.float32).min, 0)[None, None]
        self.angles = {
            kind: [part[0].chunk(2, dim=-1)[0] for part in encoder.rotary_emb(self.window, places[None], kind)]
            for kind in set(encoder.config.layer_types)
        }

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor) -> Any:
        states = self.model.embeddings(input_ids=ids)
        window = self.window[..., : ids.shape[1], : ids.shape[1]]
        for layer, needed in zip(self.model.layers, self._needed_tokens(), strict=True):
            rows = slice(needed)
            states = states[:, rows] + self._attend(layer, layer.attn_norm(states), rows, window)
            window = window[..., rows, rows]
            normed = layer.mlp_norm(states)
            value, gate = (linear(normed, weights) for weights in layer.mlp.Wi.weight.chunk(2))
            states = states + _project_scaled(layer.mlp.Wo, layer.mlp.act(value) * gate)
        return self.model.final_norm(states)[:, 0]

    def _needed_tokens(self) -> list[int | None]:
        """Return for each layer how many of the first tokens can affect the result, or None for all.

        Only the first token's vector is used, and a layer with a sliding window reads only the tokens near each one.
        """
        needed: list[int | None] = [1]
        for later in self.model.layers[:0:-1]:
            if needed[0] is None or later.attention_type != "sliding_attention":
                needed.insert(0, None)
            else:
                needed.insert(0, needed[0] + self.model.config.sliding_window)
        return needed

    def _attend(self, layer: Any, states: Tensor, rows: slice, window: Tensor) -> Any:
        """Return a layer's attention output for the tokens in `rows`."""

        def call(name: str, *inputs: Tensor | None) -> Any:
            return runtime_operator(name, self.model.config.num_attention_heads, *inputs)

        def rotated(vectors: Tensor) -> Any:
            return call("RotaryEmbedding", vectors, torch.tensor([0]), *self.angles[layer.attention_type])

        query, key, value = map(linear, (states[:, rows], states, states), layer.attn.Wqkv.weight.chunk(3))
        near = (None, None, window[:, :, rows]) if layer.attention_type == "sliding_attention" else ()
        return layer.attn.Wo(call("MultiHeadAttention", rotated(query), rotated(key), value, *near))


def _project_scaled(projection: Any, rows: Tensor) -> Any:
    """Apply a projection to each token on a scale of its own.

    A few tokens have huge values here. On one scale with them, the others would keep few of their eight bits.
    """
    scales = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)) + 1e-9
    return projection(rows / scales) * scales

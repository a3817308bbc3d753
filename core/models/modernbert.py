"""ModernBERT, the default embedder's architecture, laid out for ONNX Runtime.

A plain export spells out rotation and attention in dozens of small steps, which ONNX Runtime does not fuse.
This form has the same weights. It takes one input with no padding, and can only be exported, not run.
Its results are the same too, except that the default embedder drops a passage's least telling tokens on the way.
"""

from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor
from torch.nn.functional import linear

from core.models.network import MAX_TOKENS
from core.models.operators import runtime_operator

# Token pruning: the share of an input's tokens that goes on after a layer's attention. It was measured for this model.
_KEPT_SHARES = {"granite-embedding-small-english-r2": {3: 0.6, 6: 0.45}}
_ALWAYS_KEPT = 40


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

    def __init__(self, model: Any, name: str) -> None:
        super().__init__()
        self.model = encoder = model[0].auto_model
        self.heads, self.kept_shares = encoder.config.num_attention_heads, _KEPT_SHARES.get(Path(name).name, {})
        places = torch.arange(MAX_TOKENS)[None]
        self.angles = {
            kind: [part[0].chunk(2, dim=-1)[0] for part in encoder.rotary_emb(torch.zeros(1), places, kind)]
            for kind in set(encoder.config.layer_types)
        }

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor) -> Any:
        states, places = self.model.embeddings(input_ids=ids), torch.arange(ids.shape[1])
        window = self._window(places)
        for number, (layer, needed) in enumerate(zip(self.model.layers, self._needed_tokens(), strict=True)):
            rows = slice(None if needed is None else (places < needed).sum())
            query, key, value = self._project(layer, layer.attn_norm(states), places, rows)
            near = (None, None, window[:, :, rows]) if layer.attention_type == "sliding_attention" else ()
            attended = runtime_operator("MultiHeadAttention", self.heads, query, key, value, *near)
            states, places, window = states[:, rows] + layer.attn.Wo(attended), places[rows], window[..., rows, rows]
            if share := self.kept_shares.get(number):
                kept = self._most_telling(query, key, value, (mask.sum() * share).long())
                states, places = states[:, kept], places[kept]
                window = self._window(places)
            normed = layer.mlp_norm(states)
            value, gate = (linear(normed, weights) for weights in layer.mlp.Wi.weight.chunk(2))
            states = states + _project_scaled(layer.mlp.Wo, layer.mlp.act(value) * gate)
        return self.model.final_norm(states)[:, 0]

    def _window(self, places: Tensor) -> Tensor:
        """Return what keeps the tokens at these places from attending to those outside their sliding window."""
        is_far = (places[:, None] - places).abs() > self.model.config.sliding_window
        return torch.where(is_far, torch.finfo(torch.float32).min, 0)[None, None]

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

    def _project(self, layer: Any, states: Tensor, places: Tensor, rows: slice) -> tuple[Tensor, Tensor, Tensor]:
        """Return a layer's queries for the tokens in `rows`, and its keys and values for all."""

        def rotated(vectors: Tensor, at: Tensor) -> Any:
            angles = self.angles[layer.attention_type]
            return runtime_operator("RotaryEmbedding", self.heads, vectors, at[None], *angles)

        query, key, value = map(linear, (states[:, rows], states, states), layer.attn.Wqkv.weight.chunk(3))
        return rotated(query, places[rows]), rotated(key, places), value

    def _most_telling(self, query: Tensor, key: Tensor, value: Tensor, count: Tensor) -> Tensor:
        """Return the rows of so many tokens, in order: the first, the last, and those that give the first the most."""
        size = self.model.config.hidden_size // self.heads
        first, keys, values = (each.reshape(-1, self.heads, size) for each in (query[:, :1], key, value))
        attention = ((keys * first).sum(-1) / size**0.5).softmax(0)
        given = (attention**2 * (values**2).sum(-1)).sum(-1)
        end = given.amax(0, keepdim=True) + 1
        given = torch.cat((end, given[1:-1], end))
        count = torch.minimum(count.clamp(min=_ALWAYS_KEPT), torch.ones_like(given).sum().long())
        return given.topk(count).indices.sort().values  # type: ignore[arg-type]


def _project_scaled(projection: Any, rows: Tensor) -> Any:
    """Apply a projection to each token on a scale of its own.

    A few tokens have huge values here. On one scale with them, the others would keep few of their eight bits.
    """
    scales = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)) + 1e-9
    return projection(rows / scales) * scales

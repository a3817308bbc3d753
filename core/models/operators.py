"""ONNX Runtime's own fused operators, for the models that are rewritten before they are exported."""

from typing import Any

import torch
from torch import Tensor


def runtime_operator(name: str, heads: int, *inputs: Tensor | None) -> Any:
    """Export a call to an operator whose result has the shape of its first input. Outside an export it is wrong."""
    return _RuntimeOperator.apply(name, heads, *inputs)  # type: ignore[no-untyped-call]


class _RuntimeOperator(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, name: str, heads: int, first: Tensor, *others: Tensor | None) -> Tensor:
        return first.clone()

    @staticmethod
    def symbolic(graph: Any, name: str, heads: int, *inputs: Any) -> Any:
        absent = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
        given = [absent if each is None else each for each in inputs]
        return graph.op(f"com.microsoft::{name}", *given, num_heads_i=heads).setType(inputs[0].type())

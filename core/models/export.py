"""Turning a model into an int8 ONNX file. It runs as a process of its own, which takes PyTorch's memory with it."""

import json
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

import numpy
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from core.errors import RefdeskError, first_line
from core.models import bert, int8, modernbert, reference
from core.models.network import Network, Role

_AGREEMENT = 0.95
_TEST_PAIRS = [
    ("When are receipts due?", "Receipts are due within 30 days of the trip."),
    ("The kitchen is cleaned on Fridays.", "Nobody ever cleans the kitchen."),
    ("Who approves a new laptop?", "Cyclists park in the basement. " * 40 + "Your manager approves new laptops."),
    ("Staff get 28 days of leave, and book it in the portal.", "Leave is booked in the portal."),
]


def export(role: Role, name: str, folder: Path) -> None:
    """Write a model to the folder as an ONNX file, with its tokenizer.

    A model that cannot be exported faithfully leaves only the reason, and is then run on PyTorch.
    """
    network, graph = reference.load(role, name, for_export=True)
    facts = {"prompts": network.prompts, "labels": network.labels}
    network.tokenizer.save(str(folder / int8.TOKENIZER))
    (folder / int8.FACTS).write_text(json.dumps(facts))
    for build in _forms_of(graph, name):
        try:
            form = build().eval()
            # Eight bits turn DeBERTa's clear contradictions into doubts, and save only a third of its time.
            _write(network, form, folder, quantize=role != "checker")
            _require_agreement(role, network, int8.open_folder(folder))
            return
        except OSError:
            raise
        except Exception as error:
            reason = first_line(error)
    (folder / int8.MODEL).unlink(missing_ok=True)
    (folder / int8.REFUSAL).write_text(reason)


def _forms_of(graph: reference.Graph, name: str) -> Iterator[Callable[[], torch.nn.Module]]:
    """Yield what builds each form of a model that may be exported, the quickest first.

    The fused forms depend on the insides of transformers, so the plain one stands behind them.
    """
    if modernbert.is_supported(graph.model):
        yield lambda: modernbert.Embedder(graph.model, name)
    if bert.is_supported(graph):
        yield lambda: bert.Encoder(graph)
    yield lambda: graph


def _write(network: Network, graph: torch.nn.Module, folder: Path, *, quantize: bool) -> None:
    """Write the graph to the folder as an ONNX file, with int8 weights if `quantize` is set."""
    whole = folder / "float.onnx"
    names = ["ids", "types", "mask"]
    try:
        torch.onnx.export(
            graph,
            reference.tensors_of(network.encode(_TEST_PAIRS[:1]), 0),
            whole,
            input_names=names,
            dynamic_axes={name: {1: "tokens"} for name in names},
            opset_version=17,
            dynamo=False,
        )
        if not quantize:
            whole.rename(folder / int8.MODEL)
            return
        # Without VNNI, the full range of eight bits overflows.
        quantize_dynamic(
            whole,
            folder / int8.MODEL,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    finally:
        whole.unlink(missing_ok=True)


def _require_agreement(role: Role, original: Network, exported: Network) -> None:
    """Raise unless the exported model's results on the test pairs are close to the original's."""
    inputs = original.encode([" ".join(pair) for pair in _TEST_PAIRS] if role == "embedder" else _TEST_PAIRS)
    # Beside its many states, a reranker's score would hardly count.
    part = slice(-1 if role == "reranker" else None, None)
    expected, got = (
        numpy.concatenate([network.run([one])[0].ravel()[part] for one in inputs]) for network in (original, exported)
    )
    if not (agreement := numpy.corrcoef(expected, got)[0, 1]) >= _AGREEMENT:
        raise ValueError(f"its int8 results have a correlation of only {agreement:.2f} with the original's")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        export(cast(Role, sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
    except (RefdeskError, OSError) as error:
        Path(sys.argv[3], int8.FAILURE).write_text(str(error))
        sys.exit(1)

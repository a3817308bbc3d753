"""Models as their publishers meant them to be run, on PyTorch. Importing this module takes seconds."""

import logging
import os
import threading
from collections.abc import Sequence
from typing import Any

import sentence_transformers
import torch
import transformers
from tokenizers import Encoding, Tokenizer

from core.errors import RefdeskError, first_line
from core.models.network import MAX_TOKENS, Network, Output, Role

_BATCH = {"cpu": 4, "cuda": 64}
log = logging.getLogger(__name__)


class Graph(torch.nn.Module):
    """Any of the four kinds of model, from token ids to one tensor."""

    def __init__(self, role: Role, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.role, self.model = role, model
        self.typed = "token_type_ids" in tokenizer.model_input_names

    def forward(self, ids: torch.Tensor, types: torch.Tensor, mask: torch.Tensor) -> Any:
        inputs = {"input_ids": ids, "attention_mask": mask} | ({"token_type_ids": types} if self.typed else {})
        if self.role == "embedder":
            return self.model(inputs)["sentence_embedding"]
        if self.role == "reranker" and gives_states(self.model):
            output = self.model(**inputs, output_hidden_states=True)
            return with_states(output.logits, output.hidden_states[-1], output.hidden_states[-2], types, mask)
        output = self.model(**inputs)
        if self.role == "reranker":
            return output.logits[:, -1:]
        return torch.stack((output.start_logits, output.end_logits), dim=-1) if self.role == "reader" else output.logits


def gives_states(model: Any) -> bool:
    """Tell whether a reranker has one stack of layers, with a state for each token in each."""
    return not model.config.is_encoder_decoder and model.config.model_type != "funnel"


def with_states(
    logits: torch.Tensor, last: torch.Tensor, before_last: torch.Tensor, types: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """Return a reranker's output: three vectors of hidden states, and then its score.

    They are the first token's in the last layer, and the means of the question's and the text's in the layer before.
    A model that marks no second text, such as RoBERTa, has the mean of both, and then zeros.
    """
    sides = torch.stack((mask * (1 - types), mask * types), dim=1).to(before_last.dtype)
    means = sides @ before_last / sides.sum(dim=-1, keepdim=True).clamp(min=1)
    return torch.cat((last[:, 0], means.flatten(1), logits[:, -1:]), dim=-1)


def has_gpu() -> bool:
    return torch.cuda.is_available()


def load(role: Role, name: str, *, for_export: bool = False) -> tuple[Network, Graph]:
    """Load a model on PyTorch, and return it both as a network to run and as a graph to export."""
    model, original = _open(role, name, for_export=for_export)
    device = "cuda" if has_gpu() and not for_export else "cpu"
    graph = Graph(role, model, original).to(device).eval()
    tokenizer = Tokenizer.from_str(original.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(getattr(model, "max_seq_length", None) or original.model_max_length, MAX_TOKENS))
    # A document that spells out "[SEP]" or "</s>" is still only text.
    tokenizer.encode_special_tokens = True
    # One call already uses every core.
    lock = threading.Lock()

    def run(inputs: Sequence[Encoding]) -> list[Output]:
        outputs: list[Output] = []
        for start in range(0, len(inputs), _BATCH[device]):
            tensors = tensors_of(inputs[start : start + _BATCH[device]], original.pad_token_id or 0)
            with lock, torch.inference_mode():
                outputs += list(graph(*(tensor.to(device) for tensor in tensors)).cpu().numpy())
        return outputs

    stated = getattr(model, "prompts", {})
    prompts = {"query": stated.get("query") or "", "document": stated.get("document") or stated.get("passage") or ""}
    labels = [] if role == "embedder" else [label.lower() for _, label in sorted(model.config.id2label.items())]
    return Network(tokenizer=tokenizer, run=run, prompts=prompts, labels=labels), graph


def tensors_of(inputs: Sequence[Encoding], padding: int) -> tuple[torch.Tensor, ...]:
    """Return a batch's token ids, type ids and attention masks, padded to one length."""
    return tuple(
        torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(getattr(encoding, field)) for encoding in inputs], batch_first=True, padding_value=value
        )
        for field, value in (("ids", padding), ("type_ids", 0), ("attention_mask", 0))
    )


def _open(role: Role, name: str, *, for_export: bool) -> tuple[Any, Any]:
    """Return the model and its tokenizer, from the cache or else by downloading them."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    for library in ("huggingface_hub", "sentence_transformers", "transformers"):
        logging.getLogger(library).setLevel(logging.ERROR)
    # Half-precision weights are several times slower on most CPUs, and fused attention cannot be exported.
    options: dict[str, Any] = {"dtype": torch.float32} | ({"attn_implementation": "eager"} if for_export else {})

    def build(*, cached: bool) -> tuple[Any, Any]:
        if role == "embedder":
            model = sentence_transformers.SentenceTransformer(
                name, device="cpu", local_files_only=cached, model_kwargs=options
            )
            return model, model.tokenizer
        task = "QuestionAnswering" if role == "reader" else "SequenceClassification"
        kind: Any = getattr(transformers, f"AutoModelFor{task}")
        loaded, report = kind.from_pretrained(name, local_files_only=cached, output_loading_info=True, **options)
        # The library would fill the gap with random weights.
        if report["missing_keys"]:
            raise RefdeskError(f'The model "{name}" (models.{role}) was not trained as a {role}.')
        return loaded, transformers.AutoTokenizer.from_pretrained(name, local_files_only=cached)

    # The model libraries raise errors of many kinds for a model that is missing or half downloaded.
    try:
        return build(cached=True)
    except RefdeskError:
        raise
    except Exception:
        log.info("Downloading the model %s.", name)
    try:
        return build(cached=False)
    except RefdeskError:
        raise
    except Exception as error:
        raise RefdeskError(
            f'The model "{name}" (models.{role}) cannot be downloaded or loaded: '
            f"{first_line(error).rstrip('.')}. Check the name and the connection to huggingface.co, "
            "or set it to a folder that holds the model."
        ) from None

"""Write a BERT embedder or an XLM-RoBERTa reranker as a GGUF file, since conda-forge's llama.cpp has no converter.

python to_gguf.py NAME FILE
"""

import base64
import json
import sys
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

# RoBERTa counts positions from 2, and llama.cpp from 0.
_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}


def add_word_pieces(out: gguf.GGUFWriter, tokenizer: dict) -> None:
    """Add BERT's tokenizer. llama.cpp marks the start of a word, and not its continuation."""
    ids, tokens = tokenizer["model"]["vocab"], []
    for piece in sorted(ids, key=ids.get):
        is_special = piece.startswith("[") and piece.endswith("]")
        tokens.append(piece.removeprefix("##") if is_special or piece.startswith("##") else f"▁{piece}")
    out.add_tokenizer_model("bert")
    out.add_token_list(tokens)


def add_unigrams(out: gguf.GGUFWriter, tokenizer: dict) -> None:
    """Add XLM-RoBERTa's tokenizer, whose first four tokens are the start, padding, the end and the unknown."""
    tokens, scores = zip(*tokenizer["model"]["vocab"], strict=True)
    kinds = [gguf.TokenType.CONTROL] * 3 + [gguf.TokenType.UNKNOWN] + [gguf.TokenType.NORMAL] * (len(tokens) - 4)
    [normalizer, *_] = tokenizer["normalizer"].get("normalizers", [tokenizer["normalizer"]])
    out.add_tokenizer_model("t5")
    out.add_token_list(list(tokens))
    out.add_token_scores([float(score) for score in scores])
    out.add_token_types([int(kind) for kind in kinds])
    out.add_precompiled_charsmap(base64.b64decode(normalizer["precompiled_charsmap"]))
    out.add_add_space_prefix(True)
    out.add_bos_token_id(0)
    out.add_pad_token_id(1)
    out.add_eos_token_id(2)
    out.add_sep_token_id(2)
    out.add_unk_token_id(3)
    out.add_add_bos_token(True)
    out.add_add_eos_token(True)
    out.add_add_sep_token(True)


def convert(name: str, file: str) -> None:
    config, tokenizer = (
        json.loads(Path(hf_hub_download(name, each)).read_text()) for each in ("config.json", "tokenizer.json")
    )
    first_position = _FIRST_POSITION[config["model_type"]]
    out = gguf.GGUFWriter(file, "bert")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"] - first_position)
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_layer_norm_eps(config["layer_norm_eps"])
    out.add_causal_attention(False)
    out.add_token_type_count(config["type_vocab_size"])
    (add_word_pieces if config["model_type"] == "bert" else add_unigrams)(out, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for key, weights in load_file(hf_hub_download(name, "model.safetensors")).items():
        layer, _, kind = key.removeprefix("roberta.").rpartition(".")
        if kind in ("weight", "bias") and layer != "pooler.dense":
            is_positions = layer.endswith("position_embeddings")
            out.add_tensor(f"{names.get_name(layer)}.{kind}", weights[first_position:] if is_positions else weights)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])

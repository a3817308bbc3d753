"""What a team would otherwise assemble: Haystack with pgvector, given Refdesk's models, passage size and depth.

It runs as its documentation advises for a large store: HNSW, half-precision vectors, the inner product of unit vectors,
titles embedded with the text, and reciprocal rank fusion. It is handed the asker's accesses, so resolving them costs it
nothing. Its ONNX backend needs an older `transformers` than Refdesk's, so `bench.peer_process` runs this module in an
environment of its own, and it imports nothing of Refdesk.
"""

import os

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"

import json
import platform
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import onnxruntime
import sentence_transformers
from haystack import Document, Pipeline
from haystack.components.converters import MarkdownToDocument
from haystack.components.joiners import DocumentJoiner
from haystack.components.preprocessors import DocumentCleaner, DocumentSplitter
from haystack.components.writers import DocumentWriter
from haystack.document_stores.types import DuplicatePolicy
from haystack.utils import Secret
from haystack_integrations.components.embedders import sentence_transformers as embedders
from haystack_integrations.components.rankers.sentence_transformers import SentenceTransformersSimilarityRanker
from haystack_integrations.components.retrievers.pgvector import PgvectorEmbeddingRetriever, PgvectorKeywordRetriever
from haystack_integrations.document_stores.pgvector import PgvectorDocumentStore

TABLE = "peer"
_RETRIEVED = 30
_ACCESS = "1"
# The default embedder is stored as bfloat16, which is far slower on most processors.
_FLOAT32 = {"dtype": "float32"}
_INT8_FILE = "onnx/model_int8.onnx"
# With ONNX, one text at a time is the quickest, since nothing is padded.
_BATCH = {"float32": 8, "int8": 1}


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What Haystack is given."""

    url: str
    precision: str
    """"int8" on ONNX Runtime, or "float32" on PyTorch."""
    embedder: str
    reranker: str
    dimensions: int
    words: int
    reranked: int
    threads: int
    exports: str
    """The folder for the int8 models."""

    def model(self, name: str) -> dict:
        """Return the arguments that make a component run a model at this precision."""
        if self.precision == "float32":
            return {"model": name, "model_kwargs": _FLOAT32}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        arguments = {"file_name": _INT8_FILE, "provider": "CPUExecutionProvider", "session_options": options}
        return {"model": str(self.folder_of(name)), "backend": "onnx", "model_kwargs": arguments}

    def folder_of(self, name: str) -> Path:
        return Path(self.exports, f"{Path(name).name}-{_instruction_set()}")


def export(setup: Setup) -> None:
    """Export and quantize both models, as the documentation of sentence-transformers says to, unless that is done."""
    kinds = {
        setup.embedder: sentence_transformers.SentenceTransformer,
        setup.reranker: sentence_transformers.CrossEncoder,
    }
    for name, kind in kinds.items():
        if not ((folder := setup.folder_of(name)) / _INT8_FILE).exists():
            kind(name, model_kwargs=_FLOAT32).save_pretrained(str(folder))
            model = kind(str(folder), backend="onnx", model_kwargs={"export": True})
            sentence_transformers.export_dynamic_quantized_onnx_model(
                model, _instruction_set(), str(folder), file_suffix="int8"
            )


def _instruction_set() -> str:
    """Return the best of the processor's instruction sets that a model can be quantized for."""
    if platform.machine() in ("arm64", "aarch64"):
        return "arm64"
    flags = info.read_text() if (info := Path("/proc/cpuinfo")).exists() else ""
    return next((each for each in ("avx512_vnni", "avx512") if each in flags), "avx2")


def open_store(url: str, dimensions: int, *, breadth: int | None = 400, table: str = TABLE) -> PgvectorDocumentStore:
    """Return Haystack's store. Without a breadth of search it is exact, and has no HNSW index."""
    return PgvectorDocumentStore(
        connection_string=Secret.from_token(url),
        create_extension=False,
        table_name=table,
        embedding_dimension=dimensions,
        vector_type="halfvec",
        vector_function="inner_product",
        search_strategy="hnsw" if breadth else "exact_nearest_neighbor",
        hnsw_ef_search=breadth,
        hnsw_index_name=f"{table}_vectors",
        keyword_index_name=f"{table}_keywords",
    )


def access_filter(accesses: list[str]) -> dict:
    """Return the filter for the documents that have one of these accesses."""
    return {"field": "meta.access", "operator": "in", "value": accesses}


def index(store: PgvectorDocumentStore, setup: Setup, titles: dict[str, str]) -> None:
    """Replace what is stored: convert, split, embed and store the files at these paths, each with its title."""
    store.delete_all_documents()
    steps = {
        "convert": MarkdownToDocument(progress_bar=False),
        "clean": DocumentCleaner(remove_empty_lines=False),
        "split": DocumentSplitter(split_by="word", split_length=setup.words, split_threshold=setup.words // 4),
        "embed": embedders.SentenceTransformersDocumentEmbedder(
            **setup.model(setup.embedder),
            meta_fields_to_embed=["title"],
            normalize_embeddings=True,
            batch_size=_BATCH[setup.precision],
            progress_bar=False,
            tokenizer_kwargs={"model_max_length": 512},
        ),
        "write": DocumentWriter(store, policy=DuplicatePolicy.OVERWRITE),
    }
    pipeline = Pipeline()
    for name, step in steps.items():
        pipeline.add_component(name, step)
    for sender, receiver in zip(steps, list(steps)[1:], strict=False):
        pipeline.connect(f"{sender}.documents", f"{receiver}.documents")
    meta = [{"title": title, "access": _ACCESS, "file": Path(path).name} for path, title in titles.items()]
    pipeline.run({"convert": {"sources": list(titles), "meta": meta}})


class Search:
    """Haystack's hybrid search: vectors and keywords, fused and then reranked."""

    def __init__(self, store: PgvectorDocumentStore, setup: Setup) -> None:
        steps = {
            "embed": embedders.SentenceTransformersTextEmbedder(
                **setup.model(setup.embedder), normalize_embeddings=True, progress_bar=False
            ),
            "vectors": PgvectorEmbeddingRetriever(document_store=store, top_k=_RETRIEVED),
            "keywords": PgvectorKeywordRetriever(document_store=store, top_k=_RETRIEVED),
            "join": DocumentJoiner(join_mode="reciprocal_rank_fusion", top_k=setup.reranked),
            "rank": SentenceTransformersSimilarityRanker(
                **setup.model(setup.reranker),
                top_k=setup.reranked,
                meta_fields_to_embed=["title"],
                batch_size=_BATCH[setup.precision],
            ),
        }
        self._pipeline = Pipeline()
        for name, step in steps.items():
            self._pipeline.add_component(name, step)
        self._pipeline.connect("embed.embedding", "vectors.query_embedding")
        for sender, receiver in (("vectors", "join"), ("keywords", "join"), ("join", "rank")):
            self._pipeline.connect(f"{sender}.documents", f"{receiver}.documents")

    def __call__(self, text: str) -> list[Document]:
        asked = {
            "embed": {"text": text},
            "vectors": {"filters": access_filter([_ACCESS])},
            "keywords": {"query": text, "filters": access_filter([_ACCESS])},
            "rank": {"query": text},
        }
        return self._pipeline.run(asked)["rank"]["documents"]


def serve() -> None:
    """Read the set-up and then requests as lines of JSON, and reply to each with its result and its seconds."""
    # The libraries print too.
    replies, sys.stdout = sys.stdout, sys.stderr
    setup, search = Setup(**json.loads(sys.stdin.readline())), None
    if setup.precision == "int8":
        export(setup)
    store = open_store(setup.url, setup.dimensions, table=f"{TABLE}_{setup.precision}")
    for line in sys.stdin:
        started = time.perf_counter()
        match json.loads(line):
            case {"index": titles}:
                result = index(store, setup, titles)
            case {"search": text}:
                search = search or Search(store, setup)
                result = [{"file": hit.meta["file"], "text": hit.content, "score": hit.score} for hit in search(text)]
            case _:
                result = store.count_documents()
        print(json.dumps([result, time.perf_counter() - started]), file=replies, flush=True)


if __name__ == "__main__":
    serve()

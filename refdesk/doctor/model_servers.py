"""Checks of the servers that embed and rerank. They are sent made-up texts, and no document."""

import time
from urllib.parse import urlsplit

from core.db.database import Database
from core.models.remote.embedder import remote_embedder
from core.models.remote.reranker import RemoteReranker, raw_scores
from core.models.remote.scale import PAIRS
from core.models.reranker import LocalReranker
from core.search.ranking import RERANKED
from core.settings.model_servers import EmbeddingServer, ModelServer, RerankServer
from core.settings.schema import ModelSettings
from core.settings.sources import LOOPBACK
from refdesk.doctor.finding import Finding, passed

_SLOW_SHARE = 0.5


def embedding_server(chosen: ModelSettings, server: EmbeddingServer, database: Database | None) -> Finding:
    """Check that the server's vectors match the index's, and put each test question nearest to a text on it."""
    embedder = remote_embedder(database, chosen, server)
    answers = embedder.embed_passages([texts[0] for texts in PAIRS.values()])
    started = time.monotonic()
    questions = embedder.embed_queries(list(PAIRS))
    seconds = time.monotonic() - started
    finds_answers = (questions @ answers.T).argmax(axis=1).tolist() == list(range(len(PAIRS)))
    said = f'"{server.model}" gives {answers.shape[1]:,} dimensions at {server.endpoint}.'
    if chosen.vectors_name == chosen.embedder:
        said += " Its vectors match the local embedder's, which embeds the questions."
    elif embedder.fingerprint is not None:
        said += " Its vectors match the stored ones."
    elif database:
        said += " The next sync embeds every passage with it."
    return passed(
        said,
        None if finds_answers else "It does not match test questions to their answers. Check its pooling and prefixes.",
        *_warnings(server, seconds),
    )


def rerank_server(chosen: ModelSettings, server: RerankServer) -> Finding:
    """Check that the server ranks test pairs as a reranker would, and takes a search's passages in time."""
    reranker = RemoteReranker(server, LocalReranker(chosen))
    scale = reranker.measure_scale()
    question, texts = next(iter(PAIRS.items()))
    started = time.monotonic()
    raw_scores(server, question, [f"{number}. {' '.join(texts * 2)}" for number in range(RERANKED)])
    seconds = time.monotonic() - started
    is_fitted = chosen.calibration or reranker.is_local_model
    return passed(
        f'"{server.model}" reranks {RERANKED} passages in {seconds:.2f} seconds at {server.endpoint}. '
        f"Its scores are {'probabilities' if scale.are_probabilities else 'logits'}, and correlate at "
        f"{scale.agreement:.2f} with the local reranker's.",
        None if is_fitted else "The weights were fitted to another reranker. Fit them with `refdesk calibrate`.",
        *_warnings(server, seconds),
    )


def _warnings(server: ModelServer, seconds: float) -> list[str]:
    """Return a warning if the server is near its timeout, and one if the way to it is not encrypted."""
    warnings = []
    if seconds > _SLOW_SHARE * server.timeout:
        warnings.append(f"A call took {seconds:.1f} seconds, which is close to {server.table}.timeout.")
    address = urlsplit(server.url)
    if address.scheme == "http" and address.hostname not in LOOPBACK:
        warnings.append("Documents' text reaches it unencrypted. Use https, unless you trust the whole network.")
    return warnings

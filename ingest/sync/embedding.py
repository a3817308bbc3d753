"""Step 4 of a sync: embed the passages that lack a current vector for their source's model."""

import logging
from datetime import timedelta

import psycopg
from pgvector import HalfVector

from core.db.database import Database
from core.db.queries import Queries
from core.errors import RefdeskError, trace_of
from core.language.text import with_context
from core.language.wording import count
from core.models.embedder import VECTORS_VERSION, Embedder
from core.models.remote.client import RefusedError
from core.models.remote.embedder import embedder_for_sync, passages_per_call
from core.settings.schema import ModelSettings
from ingest.sync.writes import writing

SQL = Queries("ingest.sync", "embedding")
_BATCH_SIZE = 32
_CLAIM = timedelta(seconds=60)
# Longer than a call with all of its retries.
_CLAIM_FOR_A_SERVER = timedelta(seconds=150)
_MOST_REFUSED = 8
log = logging.getLogger(__name__)


def embed_some(database: Database, models: ModelSettings, name: str) -> None:
    """Embed one batch of the source's passages. If the model fails, so does the run, and they wait for the next."""
    try:
        for (model,) in database.run(SQL["model"], source=name):
            _embed_batch(database, models, model, name)
    except psycopg.OperationalError:
        raise
    except Exception as error:
        cause = str(error)
        if not isinstance(error, RefdeskError):
            log.error("Embedding for %s failed: %s", name, trace_of(error))
            cause = f"The embedding model failed ({type(error).__name__})."
        database.run(SQL["fail"], source=name, error=f"{cause} The text is stored; sync again to embed it.")


def _embed_batch(database: Database, models: ModelSettings, model: str, name: str) -> None:
    """Claim some queued passages, and store their vectors."""
    # The model is loaded first, since downloading it can outlast a claim.
    embedder = embedder_for_sync(database, models, model)
    limit = passages_per_call(embedder) or _BATCH_SIZE
    claim = _CLAIM_FOR_A_SERVER if passages_per_call(embedder) else _CLAIM
    if not (rows := database.run(SQL["claim"], source=name, limit=limit, claim=claim)):
        return
    vectors = _vectors_of(embedder, [with_context(r.title, r.section, r.text, r.context) for r in rows])
    if refused := vectors.count(None):
        log.warning("%s: The embedding server refuses %s, which only keywords find.", name, count(refused, "passage"))
    made = {"ids": [row.id for row in rows], "vectors": vectors}
    with writing(database, name) as connection:
        connection.execute(SQL["store"], made | {"source": name, "model": model, "version": VECTORS_VERSION})


def _vectors_of(embedder: Embedder, texts: list[str]) -> list[str | None]:
    """Return each text's vector as PostgreSQL reads it, or None for the odd text that a server refuses."""
    try:
        return [HalfVector(vector).to_text() for vector in embedder.embed_passages(texts)]
    except RefusedError:
        # If it also refuses the test sentence that goes with each call, the fault is not with a text.
        embedder.embed_passages([])
        if len(texts) == 1:
            return [None]
        half = len(texts) // 2
        vectors = _vectors_of(embedder, texts[:half]) + _vectors_of(embedder, texts[half:])
        if vectors.count(None) > _MOST_REFUSED:
            raise
        return vectors

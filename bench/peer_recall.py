"""Haystack's filtered vector search (see `bench.peer`) on the vectors and accesses of `bench.scale`'s companies."""

import argparse
import time
from statistics import mean

from haystack_integrations.components.retrievers.pgvector import PgvectorEmbeddingRetriever
from psycopg.conninfo import make_conninfo

from bench import company, peer, scale, texts
from bench.clock import ms, table
from bench.work import work_folder
from core.db.database import Database
from core.gate.scope import open_scope
from refdesk.runtime.installation import Installation

_WIDEST_SEARCH = 1000


def fill_store(installation: Installation, database: Database, dimensions: int) -> PgvectorEmbeddingRetriever:
    """Copy Refdesk's vectors into Haystack's store unless they are there, and return a retriever on it.

    The HNSW index is built after the rows are in, which is quicker and makes it no worse.
    """
    url = make_conninfo(installation.database_url(), options="-c maintenance_work_mem=3GB")
    if not peer.open_store(url, dimensions, breadth=None).count_documents():
        database.run(
            f"""INSERT INTO {peer.TABLE} (id, embedding, meta)
            SELECT passage_id, vector, jsonb_build_object('access', access_id::text)
            FROM embedding JOIN document ON document.id = document_id"""
        )
        database.run(f"ANALYZE {peer.TABLE}")
    store = peer.open_store(url, dimensions, breadth=_WIDEST_SEARCH)
    store.count_documents()
    return PgvectorEmbeddingRetriever(document_store=store, top_k=scale.DEPTH)


def compare(installation: Installation, database: Database, questions: list[str]) -> None:
    """Print the recall and time of Haystack's search for askers who see each share of the passages."""
    trial = scale.Trial(installation, database, questions)
    exact, embedded = trial.exact(), trial.embedded
    retriever, rows = fill_store(installation, database, embedded.shape[1]), [("Sees", "Recall", "p50 / p95, ms")]
    for share in company.SHARES:
        recalls, times = [], []
        for number, vector in enumerate(embedded):
            with open_scope(database, trial.settings, scale.asking(share, number)) as scope:
                accesses = list(map(str, scope.accesses))
            started = time.perf_counter()
            hits = retriever.run(vector.tolist(), peer.access_filter(accesses))["documents"]
            times.append(time.perf_counter() - started)
            recalls.append(scale.recall([int(hit.id) for hit in hits], exact[share][number][0]))
        rows.append((f"{share:.1%}", f"{mean(recalls):.3f}", ms(times)))
    table("Haystack's vector search", rows)


def main() -> None:
    flags = scale.add_flags(argparse.ArgumentParser(description=__doc__), [100_000, 1_000_000]).parse_args()
    with work_folder(flags.work) as work:
        for passages in flags.passages:
            with scale.generated(work, flags.sets, passages) as (installation, database):
                print(f"\n## {passages:,} passages")
                compare(installation, database, texts.questions(flags.sets, scale.QUESTIONS))


if __name__ == "__main__":
    main()

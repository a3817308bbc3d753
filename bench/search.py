"""How long the gate and the two searches take, as a share of reranking ten passages in the same run.

The index is synthetic: random vectors, and terms that follow Zipf's law once the 100 commonest words are dropped.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy
from pgvector import HalfVector

from core import models, search
from core.access import Access, Clause, Grant, user
from core.audience import Account, Audience
from core.database import Database, copy_rows
from core.gate import open_scope
from core.settings import Settings
from ingest.writes import store_accesses, writing
from refdesk.installation import Installation

SHARES = {"100%": 1000, "30%": 300, "5%": 50, "1%": 10}
ACCESSES = 1000
PASSAGES_IN_DOCUMENT = 5
TERMS_IN_PASSAGE = 60
TERMS_IN_QUESTION = 6
QUESTIONS = 20
SETTINGS = '[organization]\ndomains = ["acme.example"]\n[sources.bench]\nkind = "folder"\npath = "."\n'
FILL = """
INSERT INTO item (source, key, fingerprint, title, access_id, state)
SELECT 'bench', n, '', '', 1 + n %% %(accesses)s, 'stored' FROM generate_series(1, %(documents)s) AS n;
INSERT INTO document (id, access_id, source, key, fingerprint, title, digest, language, passages, terms)
SELECT id, access_id, source, key, '', '', '', 'en', %(passages)s, %(passages)s * %(terms)s FROM item;
INSERT INTO passage (document_id, position, digest, section, text)
SELECT id, n, int4send(n), '', '' FROM document, generate_series(1, %(passages)s) AS n ORDER BY id, n
"""
rng = numpy.random.default_rng(0)


def address(share: str) -> str:
    return f"sees{share[:-1]}@acme.example"


def random_terms(count: int) -> list[int]:
    return list({int(rank) for rank in 100 * 500 ** rng.random(count)})


def random_vector() -> str:
    return HalfVector(rng.normal(size=384) / 384**0.5).to_text()


def fill(database: Database, passages: int) -> None:
    sizes = {"accesses": ACCESSES, "documents": passages // PASSAGES_IN_DOCUMENT}
    sizes |= {"passages": PASSAGES_IN_DOCUMENT, "terms": TERMS_IN_PASSAGE}
    with writing(database, "bench") as connection:
        connection.execute("INSERT INTO source (name, served) VALUES ('bench', true)")
        for number in range(ACCESSES):
            grants = frozenset(Grant(user("bench", address(share))) for share, n in SHARES.items() if number < n)
            store_accesses(connection, "bench", [Access((Clause(origin=str(number), grants=grants),))])
        for statement in FILL.split(";"):
            connection.execute(statement, sizes)
        rows = connection.execute("SELECT id, document_id FROM passage").fetchall()
        copy_rows(connection, "COPY embedding FROM STDIN", ((*row, "bench", random_vector()) for row in rows))
        postings = ((term, *row, 1, TERMS_IN_PASSAGE) for row in rows for term in random_terms(TERMS_IN_PASSAGE))
        copy_rows(connection, "COPY posting FROM STDIN", postings)
    database.run("VACUUM ANALYZE")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def one_question(database: Database, settings: Settings, share: str) -> tuple[float, float, float]:
    terms, vector = random_terms(TERMS_IN_QUESTION), random_vector()
    started = time.perf_counter()
    with open_scope(database, settings, Audience(Account(address(share)))) as scope:
        return (
            time.perf_counter() - started,
            seconds(
                lambda: scope.read(search.SQL["nearest"], vector=vector, model="bench", sources=["bench"], limit=100)
            ),
            seconds(lambda: scope.read(search.SQL["bm25"], terms=terms, weights=[1.0] * len(terms), limit=100)),
        )


def report(database: Database, settings: Settings) -> None:
    ten = ["Receipts are due within thirty days of the trip. " * 12] * 10
    unit = statistics.median(seconds(lambda: models.rerank(settings.models, "When?", ten)) for _ in range(9))
    print(f"Medians, where reranking ten passages is 1.00 ({1000 * unit:.0f} ms)\nsees  gate  vector  keyword")
    for share in SHARES:
        times = [one_question(database, settings, share) for _ in range(QUESTIONS)]
        gate, vector, keyword = (statistics.median(column) / unit for column in zip(*times, strict=True))
        print(f"{share:>4}  {gate:4.2f}  {vector:6.2f}  {keyword:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=100_000)
    passages = parser.parse_args().passages
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "refdesk.toml").write_text(SETTINGS)
        installation = Installation(Path(folder, "refdesk.toml"), {})
        try:
            with installation.database() as database:
                fill(database, passages)
                report(database, installation.settings())
        finally:
            installation.stop_services()


if __name__ == "__main__":
    main()

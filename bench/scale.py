"""Recall and time of the gate and both searches, in a generated company (see `bench.company`) of each size."""

import argparse
import json
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy

from bench import company, texts
from bench.clock import ms, p50, p95, seconds, table, timed
from bench.work import add_common_flags, installation_in, work_folder
from core.access.audience import Account, Audience, Place
from core.audit import log as audit
from core.db.database import Database
from core.gate import grants
from core.gate.scope import open_scope
from core.language.synonyms import synonyms_in
from core.models.embedder import LocalEmbedder
from core.models.reranker import LocalReranker
from core.search import keywords, vectors
from core.search.corpus import ScopedCorpus, corpus_in, run_in_parallel
from core.search.query import Query
from core.search.retriever import Retriever
from core.settings.schema import Settings
from ingest.sync import vector_packing
from refdesk.commands.questions import reply_to, request_of
from refdesk.runtime.installation import Installation
from refdesk.runtime.wiring import build_pipeline

QUESTIONS, DEPTH, MEMBERS = 60, 100, 2000
_WARM_UP, _IN_A_CHANNEL = 8, 20
_READ_AT_ONCE = 100_000
_STEPS = ("Scope", "Vectors", "Keywords", "All three", "The same again", "Vectors alone")


@contextmanager
def generated(work: Path, sets: Path, passages: int) -> Iterator[tuple[Installation, Database]]:
    """Yield an installation that holds a company of this size, generating it if need be, and its database."""
    with installation_in(work / f"company-{passages}", company.SETTINGS) as installation:
        settings = installation.settings()
        with installation.database() as database:
            if not database.run("SELECT name FROM source"):
                company.generate(database, settings, company.read_topics(sets, settings, work / "topics.npy"), passages)
            if vector_packing.is_due(database):
                took = seconds(partial(vector_packing.pack_all, database))
                print(f"\nPacking {passages:,} vectors, as after an upgrade, took {took:.0f} s.")
        # The server chooses the size of its buffers when it starts.
        installation.stop_services()
        with installation.database() as database:
            yield installation, database


def asking(share: float, number: int) -> Audience:
    """Return the audience of a direct message from someone who sees this share of the passages."""
    return Audience(Account(company.asker(share, number % company.ASKERS)))


@dataclass
class Trial:
    """Some questions, each put to one company by an asker of each share."""

    installation: Installation
    database: Database
    questions: list[str]

    @cached_property
    def settings(self) -> Settings:
        return self.installation.settings()

    @cached_property
    def embedded(self) -> numpy.ndarray:
        return LocalEmbedder(self.settings.models).embed_queries(self.questions)

    @cached_property
    def retriever(self) -> Retriever:
        return build_pipeline(self.database, self.settings).retriever

    def search(self, share: float, number: int) -> tuple[tuple[float, ...], tuple]:
        """Return the times of `_STEPS`, and both searches' hits.

        At first the gate knows nothing of the asker. For the same search again it has kept what it worked out.
        """
        grants._kept.clear()
        times, hits = self._search_once(share, number)
        again = self._search_once(share, number)[0][-1]
        with open_scope(self.database, self.settings, asking(share, number)) as scope:
            alone = seconds(partial(self._by_vector, number, corpus_in(scope)))
        return (*times, again, alone), hits

    def _search_once(self, share: float, number: int) -> tuple[tuple[float, ...], tuple]:
        text = self.questions[number]
        retriever, query, started = self.retriever, Query(text, synonyms=synonyms_in(text, "en")), time.perf_counter()
        with open_scope(self.database, self.settings, asking(share, number)) as scope:
            corpus = corpus_in(scope)
            first = time.perf_counter() - started
            near, matched = run_in_parallel(
                corpus,
                lambda own: timed(partial(self._by_vector, number, own)),
                lambda own: timed(partial(retriever.keyword_search, own, query, DEPTH)),
            )
        return (first, near[0], matched[0], time.perf_counter() - started), (near[1], matched[1].hits)

    def _by_vector(self, number: int, corpus: ScopedCorpus) -> dict:
        return vectors.nearest(corpus, self.settings.models.embedder, self.embedded[number], DEPTH)

    def exact(self) -> dict[float, list[list[list[int]]]]:
        """Return for each share and question the exact best passages by vector and by keyword, kept for next time."""
        file, asked = self.installation.config.with_name("exact.json"), self.questions[:QUESTIONS]
        if not file.exists() or json.loads(file.read_text())["questions"] != asked:
            nearest = self._nearest()
            with patch.object(keywords, "_POSTINGS", float("inf")):
                best = [
                    [[nearest[share, number], [*self._search_once(share, number)[1][1]]] for number in range(QUESTIONS)]
                    for share in company.SHARES
                ]
            file.write_text(json.dumps({"questions": asked, "best": best}))
        return dict(zip(company.SHARES, json.loads(file.read_text())["best"], strict=True))

    def _nearest(self) -> dict[tuple[float, int], list[int]]:
        """Compare each question with every vector that its asker may read, with none of the code that is measured."""
        [(passages,)] = self.database.run("SELECT max(id) FROM passage")
        readable = {}
        for share in company.SHARES:
            for number in range(company.ASKERS):
                with open_scope(self.database, self.settings, asking(share, number)) as scope:
                    readable[share, number] = numpy.array(scope.read("SELECT array_agg(id) FROM document")[0][0])
        best = defaultdict(list)
        for first in range(0, passages, _READ_AT_ONCE):
            query = "SELECT passage_id, document_id, vector FROM embedding"
            query += f" WHERE passage_id > {first} AND passage_id <= {first + _READ_AT_ONCE}"
            kinds = (">i8", ">i4", (">f2", 2 + self.embedded.shape[1]))
            ids, documents, stored = company.read_columns(self.database, query, *kinds)
            scores = self.embedded @ stored[:, 2:].astype(numpy.float32).T
            for (share, asker), own in readable.items():
                rows = numpy.flatnonzero(numpy.isin(documents, own))
                for number in range(asker, QUESTIONS, company.ASKERS):
                    top = rows[numpy.argsort(-scores[number, rows])[:DEPTH]]
                    best[share, number] += zip(scores[number, top].tolist(), ids[top].tolist(), strict=True)
        return {key: [id for _, id in sorted(scored, reverse=True)[:DEPTH]] for key, scored in best.items()}


def fill_buffers(database: Database) -> None:
    """Read the vectors and postings into PostgreSQL's buffers, as a day's questions do. A table scan passes them by."""
    with database.transaction() as connection:
        connection.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off")
        connection.execute("SELECT sum(vector_dims(vector)) FROM embedding WHERE passage_id > 0")
        connection.execute("SELECT sum(length(postings || '')) FROM segment WHERE id > 0")


def warm_up(trial: Trial) -> None:
    """Have the system cache the tables, ask other questions than the timed ones, and print what the process keeps."""
    for name in ("embedding", "passage"):
        trial.database.run(f"SELECT count(document_id + {name}.tableoid::int) FROM {name}")
    assert trial.embedded.size and trial.retriever
    tracemalloc.start()
    took = seconds(partial(trial.search, 1, QUESTIONS))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    print(f"\nThe process's first search takes {took:.1f} s, and it keeps {kept / 1e6:.0f} MB.")
    for number in range(QUESTIONS, len(trial.questions)):
        for share in company.SHARES:
            trial.search(share, number)


def searches(trial: Trial) -> dict[float, float]:
    """Print the recall and time of both searches for each share, and return the median time of its vector search.

    The question is embedded beforehand. Ten passages are reranked for each, so that both meet the same machine.
    """
    exact, reranker = trial.exact(), LocalReranker(trial.settings.models)
    passages = [row.text for row in trial.database.run("SELECT text FROM passage ORDER BY id LIMIT 300")]
    spent, recalls, reranking = defaultdict(list), defaultdict(list), []
    for number in range(QUESTIONS):
        for share in company.SHARES:
            took, hits = trial.search(share, number)
            spent[share].append(took)
            recalls[share].append(list(map(recall, hits, exact[share][number])))
        reranking.append(seconds(partial(reranker.score, trial.questions[number], passages[number % 30 :: 30])))
    rows = [("Sees", "Vector recall", "Worst", "Keyword recall", *_STEPS, "All three p95 / reranking p50, and again")]
    for share in company.SHARES:
        times, (near, matched) = list(zip(*spent[share], strict=True)), zip(*recalls[share], strict=True)
        found = (f"{each:.3f}" for each in (mean(near), min(near), mean(matched)))
        ratios = " / ".join(f"{p95(each) / p50(reranking):.2f}" for each in times[3:5])
        rows.append((f"{share:.1%}", *found, *map(ms, times), ratios))
    table(f"Times are p50 / p95 in ms. Reranking ten takes {ms(reranking)}.", rows)
    return {share: p50(took[-1] for took in times) for share, times in spent.items()}


def recall(found: Collection[int], exact: Collection[int]) -> float:
    """Return the share of the exact results that were found."""
    return len(set(found) & set(exact)) / len(exact) if exact else 1


def channel(database: Database, settings: Settings, questions: list[str]) -> None:
    """Compare the time of a reply in a direct message and in a large channel, with the audit entry and no platform."""

    def reply(audience: Audience, text: str) -> None:
        reply_to(database, settings, audience, request_of(audit.ASK, audience.asker, text))

    members = tuple(Account(company.employee(number)) for number in range(MEMBERS))
    times = defaultdict(list)
    for number, text in enumerate(questions[:_IN_A_CHANNEL]):
        for place in (Place.DIRECT, Place.PRIVATE_CHANNEL):
            audience = Audience(members[number], place, members if place is Place.PRIVATE_CHANNEL else ())
            times[place].append(seconds(partial(reply, audience, text)))
    direct, many = times.values()
    ratios = f"{p50(many) / p50(direct):.2f} / {p95(many) / p95(direct):.2f}"
    table(
        "The open reply, p50 / p95",
        [("Direct, ms", f"{MEMBERS:,} members, ms", "Ratio"), (ms(direct), ms(many), ratios)],
    )


def sizes(database: Database) -> None:
    """Print the size of each large table and of the whole database, for each passage."""
    rows = database.run(
        """SELECT name, bytes / (SELECT max(id) FROM passage) FROM (
            SELECT relname, pg_total_relation_size(oid) FROM pg_class
            WHERE relname IN ('passage', 'segment', 'embedding', 'vector_shard', 'document', 'item')
            UNION ALL SELECT 'all', pg_database_size(current_database())
        ) AS sized (name, bytes) ORDER BY bytes DESC"""
    )
    table("Bytes for each passage, with indexes", zip(*rows, strict=True))


def add_flags(parser: argparse.ArgumentParser, passages: list[int]) -> argparse.ArgumentParser:
    parser.add_argument("--passages", type=int, nargs="+", default=passages)
    add_common_flags(parser)
    return parser


def main() -> None:
    parser = add_flags(argparse.ArgumentParser(description=__doc__), [100_000, 1_000_000, 10_000_000])
    parser.add_argument("--no-channel", action="store_true", help="leave out the replies in a large channel")
    parser.add_argument("--just-started", action="store_true", help="leave PostgreSQL's own buffers empty")
    flags = parser.parse_args()
    questions, medians = texts.questions(flags.sets, QUESTIONS + _WARM_UP), {}
    with work_folder(flags.work) as work:
        for passages in flags.passages:
            with generated(work, flags.sets, passages) as (installation, database):
                print(f"\n## {passages:,} passages")
                trial = Trial(installation, database, questions)
                if not flags.just_started:
                    fill_buffers(database)
                warm_up(trial)
                medians[passages] = searches(trial)
                if not flags.no_channel:
                    channel(database, trial.settings, questions)
                sizes(database)
    first = medians[flags.passages[0]]
    rows = [(f"{size:,}", *(f"{own[share] / first[share]:.2f}" for share in own)) for size, own in medians.items()]
    header = ("Passages", *(f"{share:.1%}" for share in company.SHARES))
    table("The median vector search alone, against that in the first company", [header, *rows])


if __name__ == "__main__":
    main()

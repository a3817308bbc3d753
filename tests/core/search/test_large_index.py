"""The ways of searching that only a large index uses, with their thresholds lowered to fit a small one."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy
import psycopg
import pytest

from core.access.audience import Account, Audience
from core.gate.scope import open_scope
from core.language.terms import terms
from core.models import load as loading
from core.models.embedder import LocalEmbedder
from core.search import keywords, vectors
from core.search.corpus import corpus_in, run_in_parallel
from ingest.sync import maintenance
from tests.support.company import ANN, BOB, CY, EMBEDDER, wait_for

WORDS = [f"w{a}{b}" for a in "bcdfghjklm" for b in "aeiou"]


def made_up_vectors(chosen, texts):
    drawn = numpy.array([numpy.random.default_rng(list(text.encode())).normal(size=8) for text in texts])
    return drawn / numpy.linalg.norm(drawn, axis=1, keepdims=True)


@pytest.fixture
def large(company, monkeypatch):
    """Bob reads 600 passages, Ann 240 of them, and Cy 40."""
    for name, value in {"_TERMS_FROM": 100, "_GRAPH_FROM": 100}.items():
        monkeypatch.setattr(maintenance, name, value)
    monkeypatch.setattr(vectors, "_QUICK_TO_SCAN", 0)
    monkeypatch.setattr(LocalEmbedder, "embed_passages", made_up_vectors)
    monkeypatch.setattr(loading, "load_network", lambda *_: None)
    rng, readers = random.Random(0), {"few": [ANN, BOB, CY], "some": [ANN, BOB], "most": [BOB]}
    for folder, files in {"few": 4, "some": 20, "most": 36}.items():
        for file in range(files):
            sections = (" ".join(rng.choices(WORDS, [1 / n**1.3 for n in range(1, 51)], k=20)) for _ in range(10))
            company.write(f"{folder}/{file}.md", "".join(f"## Part {n}\n\n{s}\n\n" for n, s in enumerate(sections)))
    company.sources = {name: {"kind": "folder", "path": name, "readers": who} for name, who in readers.items()}
    company.configure(**company.sources)
    company.sync()
    return company


@contextmanager
def seen_by(company, who):
    with open_scope(company.database, company.settings(), Audience(Account(who))) as scope:
        yield corpus_in(scope)


def test_graph_finds_what_a_scan_does_and_goes_with_its_model(large, monkeypatch):
    graph_searches = []
    by_hnsw_index = vectors.by_hnsw_index

    def counted(corpus, *arguments):
        for plan in ("enable_seqscan", "enable_sort"):
            corpus.scope.read("SELECT set_config(%(plan)s, 'off', true)", plan=plan)
        graph_searches.append(corpus.passages)
        return by_hnsw_index(corpus, *arguments)

    monkeypatch.setattr(vectors, "by_hnsw_index", counted)
    [(index,)] = large.database.run("SELECT name FROM vector_index")
    for who in (BOB, ANN, CY):
        with seen_by(large, who) as corpus:
            for vector in made_up_vectors(None, ["a", "b"]):
                found = vectors.nearest(corpus, EMBEDDER, vector, 20)
                assert found == vectors.by_scan(corpus, EMBEDDER, vector, 20)
                assert {hit.document_id for hit in found.values()} <= set(corpus.documents)
            [(scans,)] = corpus.scope.read("SELECT pg_stat_get_xact_numscans(%(index)s::regclass)", index=index)
            assert scans or who == CY
    assert graph_searches == [600, 600, 240, 240]

    large.configure(models={"embedder": "another"}, **large.sources)
    large.sync()
    indexes = large.database.run("SELECT indexname, indexdef FROM pg_indexes WHERE indexdef LIKE '%%hnsw%%'")
    assert [(name != index, "'another'" in definition) for name, definition in indexes] == [(True, True)]


def graphs(company):
    """Whether each HNSW index is valid."""
    query = "SELECT indisvalid FROM pg_index WHERE pg_get_indexdef(indexrelid) LIKE '%%hnsw%%'"
    return [valid for (valid,) in company.database.run(query)]


@contextmanager
def held_up(company, work):
    """Run the work while another transaction writes vectors, and give the id of the process that waits for it."""
    waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
    with ThreadPoolExecutor(1) as thread, company.database.transaction() as writer:
        writer.execute("LOCK embedding IN ROW EXCLUSIVE MODE")
        future = thread.submit(work)
        yield wait_for(lambda: company.database.run(waiting))[0].pid, future


def remove_a_document(company):
    with company.database.transaction() as connection:
        connection.execute("SET LOCAL lock_timeout = '5s'")
        assert connection.execute("DELETE FROM item WHERE id = (SELECT min(id) FROM item)").rowcount == 1


def test_graphs_come_and_go_without_holding_up_a_removal_and_a_broken_one_is_replaced(large):
    def build():
        maintenance.create_hnsw_index(large.database, EMBEDDER, 8)

    large.database.run("UPDATE vector_index SET model = 'retired'")
    with held_up(large, lambda: maintenance.drop_unused_hnsw_indexes(large.database)) as (_, dropping):
        remove_a_document(large)
    assert (dropping.result(), graphs(large)) == (None, [])

    with held_up(large, build) as (pid, building):
        remove_a_document(large)
        # Neither of these waits for the build, or takes its index away.
        build()
        maintenance.drop_unused_hnsw_indexes(large.database)
        large.database.run("SELECT pg_terminate_backend(%(pid)s, 30000)", pid=pid)
        assert isinstance(building.exception(), psycopg.OperationalError)
    assert (graphs(large), large.database.run("SELECT model FROM vector_index")) == ([False], [])

    build()
    assert (graphs(large), large.database.run("SELECT model FROM vector_index")) == ([True], [(EMBEDDER,)])


def test_leaving_out_the_commonest_terms_keeps_the_best_passages_and_the_filter(large, monkeypatch):
    question = dict.fromkeys(terms(" ".join([*WORDS[:3], WORDS[30], WORDS[40]]), "en"), 1.0)

    def best(who):
        with seen_by(large, who) as corpus:
            found = keywords.bm25_search(corpus, question, 5)
            assert {hit.document_id for hit in found.hits.values()} <= set(corpus.documents)
            return found

    exact = {who: best(who) for who in (BOB, ANN, CY)}
    monkeypatch.setattr(keywords, "_POSTINGS", 1500)
    for who in (BOB, ANN, CY):
        assert len(best(who).hits.keys() & exact[who].hits.keys()) >= 4
        assert best(who).normalized_idf == pytest.approx(exact[who].normalized_idf, abs=0.02)
    assert best(BOB).hits != exact[BOB].hits
    monkeypatch.setattr(keywords, "_POSTINGS", 0)
    assert best(BOB).hits


def test_two_searches_at_once_share_the_rights_and_the_moment(large, monkeypatch):
    def look(corpus):
        [(process,)] = corpus.scope.read("SELECT pg_backend_pid()")
        return process, {row.source for row in corpus.scope.read("SELECT source FROM document")}

    monkeypatch.setattr("core.search.corpus._WORTH_A_CONNECTION", 0)
    with seen_by(large, ANN) as corpus:
        large.database.run("DELETE FROM source WHERE name = 'some'")
        (first, here), (second, there) = run_in_parallel(corpus, look, look)
    assert (first != second, here, there) == (True, {"few", "some"}, {"few", "some"})
    with seen_by(large, ANN) as corpus:
        assert run_in_parallel(corpus, look, look)[1][1] == {"few"}
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            run_in_parallel(corpus, look, lambda own: own.scope.read("SELECT * FROM holding"))


def test_long_document_does_not_crowd_out_the_one_that_has_every_term(large):
    large.write("few/long.md", "".join(f"## Row {n}\n\nquokka quokka\n\n" for n in range(90)))
    large.write("few/short.md", f"quokka {WORDS[0]} {WORDS[1]}")
    large.sync()
    [rare], common = terms("quokka", "en"), terms(" ".join(WORDS[:2]), "en")
    with seen_by(large, BOB) as corpus:
        [hit] = keywords.bm25_search(corpus, {rare: 1.0} | dict.fromkeys(common, 10.0), 1).hits.values()
        assert corpus.scope.read("SELECT key FROM document WHERE id = %(id)s", id=hit.document_id) == [("short.md",)]

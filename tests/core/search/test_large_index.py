"""The ways of searching that only a large index uses, with their thresholds lowered to fit a small one."""

import random
from contextlib import contextmanager

import psycopg
import pytest

from core.access.audience import Account, Audience
from core.gate.scope import open_scope
from core.language.terms import terms
from core.search import keywords
from core.search.corpus import corpus_in, run_in_parallel
from tests.support.company import ANN, BOB, CY

WORDS = [f"w{a}{b}" for a in "bcdfghjklm" for b in "aeiou"]


@pytest.fixture
def large(company):
    """Bob reads 600 passages, Ann 240 of them, and Cy 40."""
    rng, readers = random.Random(0), {"few": [ANN, BOB, CY], "some": [ANN, BOB], "most": [BOB]}
    for folder, files in {"few": 4, "some": 20, "most": 36}.items():
        for file in range(files):
            sections = (" ".join(rng.choices(WORDS, [1 / n**1.3 for n in range(1, 51)], k=20)) for _ in range(10))
            company.write(f"{folder}/{file}.md", "".join(f"## Part {n}\n\n{s}\n\n" for n, s in enumerate(sections)))
    company.sources = {name: {"kind": "folder", "path": name, "readers": who} for name, who in readers.items()}
    company.configure(**company.sources)
    company.index()
    return company


@contextmanager
def seen_by(company, who):
    with open_scope(company.database, company.settings(), Audience(Account(who))) as scope:
        yield corpus_in(scope)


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
    large.index()
    [rare], common = terms("quokka", "en"), terms(" ".join(WORDS[:2]), "en")
    with seen_by(large, BOB) as corpus:
        [hit] = keywords.bm25_search(corpus, {rare: 1.0} | dict.fromkeys(common, 10.0), 1).hits.values()
        assert corpus.scope.read("SELECT key FROM document WHERE id = %(id)s", id=hit.document_id) == [("short.md",)]

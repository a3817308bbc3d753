"""The keyword index gives plain BM25's scores, whatever has been written, merged, converted or killed."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

import psycopg
import pytest

from core.db.database import copy_rows
from core.gate.scope import open_scope
from core.language.terms import terms
from core.search.corpus import corpus_in
from core.search.keywords import bm25_search, frequencies
from core.search.postings import KeywordIndex
from ingest.sync import segments
from ingest.workers.scheduler import ready_work
from tests.support.company import ANN, BOB, audience_of, wait_for
from tests.support.postings import PASSAGES, expected_postings, plain_bm25, stored_postings, terms_by_passage

WORDS = [f"w{a}{b}" for a in "bcdfgh" for b in "aeiou"]


class Library:
    """Two folders of random pages. Ann reads both, and Bob at first only one."""

    def __init__(self, company, seed=0, pages=12):
        self.company, self.database, self.rng, self.pages = company, company.database, random.Random(seed), {}
        self.share(with_bob=False)
        for number in range(pages):
            self.add(("open", "closed")[number % 2])
        self.first = list(self.pages)[:2]
        company.index()

    def share(self, with_bob):
        readers = {"open": [ANN, BOB], "closed": [ANN, BOB] if with_bob else [ANN]}
        self.company.configure(**{name: {"kind": "folder", "path": name, "readers": readers[name]} for name in readers})

    def section(self):
        words = self.rng.choices(WORDS, [1 / n for n in range(1, len(WORDS) + 1)], k=self.rng.randint(1, 12))
        return f"## Part {self.rng.randrange(99)}\n\n{' '.join(words)}\n\n"

    def write(self, name, sections):
        self.pages[name] = sections
        self.company.write(name, "".join(sections))

    def add(self, folder=None):
        name = f"{folder or self.rng.choice(['open', 'closed'])}/page{self.rng.randrange(10**9)}.md"
        self.write(name, [self.section() for _ in range(self.rng.randint(1, 4))])

    def edit(self):
        """Keep some of a page's passages, perhaps none, and perhaps add one."""
        name = self.rng.choice(list(self.pages))
        kept = [section for section in self.pages[name] if self.rng.random() < 0.5]
        self.write(name, kept + [self.section() for _ in range(self.rng.randrange(2))])

    def remove(self):
        if others := [name for name in self.pages if name not in self.first]:
            del self.pages[name := self.rng.choice(others)]
            (self.company.folder / name).unlink()

    def store_as_first_release(self):
        owners = {row.id: row.document_id for row in self.database.run(PASSAGES)}
        rows = [(owners[posting[0]], *posting) for posting in expected_postings(self.database)]
        with self.database.transaction() as connection:
            copy_rows(connection, "COPY posting (document_id, passage_id, term, frequency, length) FROM STDIN", rows)
            connection.execute("DELETE FROM segment; UPDATE document SET revision = 0")
            connection.execute("INSERT INTO posting_conversion DEFAULT VALUES")

    @contextmanager
    def seen_by(self, who):
        with open_scope(self.database, self.company.settings(), audience_of(who)) as scope:
            yield corpus_in(scope)

    def check(self, corpus):
        """Compare a search with plain BM25 over the text that row-level security lets the scope read."""
        passages = terms_by_passage(rows := corpus.scope.read(PASSAGES))
        weights = {term: self.rng.uniform(0.2, 2) for term in terms(" ".join([*self.rng.sample(WORDS, 6), "no"]), "en")}
        expected = plain_bm25(passages, weights)
        hits = bm25_search(corpus, weights, 1000).hits
        assert expected and {id: hit.score for id, hit in hits.items()} == pytest.approx(expected, rel=1e-12)
        assert {(id, hit.document_id) for id, hit in hits.items()} <= {(row.id, row.document_id) for row in rows}
        assert list(hits) == sorted(hits, key=lambda id: (-hits[id].score, id))
        assert list(bm25_search(corpus, weights, 3).hits) == list(hits)[:3]
        counts = {term: sum(term in own for own in passages.values()) for term in weights}
        assert frequencies(corpus, weights) == {term: count for term, count in counts.items() if count}
        few = KeywordIndex(corpus).count_up_to(weights, 4)
        assert few == {term: min(count, 4) for term, count in counts.items() if count}

    def age(self):
        self.database.run("UPDATE segment SET written = written - interval '25h', checked = checked - interval '25h'")

    def count(self, table):
        return len(self.database.run(f"SELECT true FROM {table}"))


def kill_a_step(database, monkeypatch):
    """End the connection when a step has deleted the old segments and written the new one."""

    def insert_and_die(connection, segment, insert=segments._insert):
        insert(connection, segment)
        connection.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    with monkeypatch.context() as patch, suppress(psycopg.OperationalError):
        patch.setattr(segments, "_insert", insert_and_die)
        segments.maintain_some(database)
        return False
    return True


@pytest.mark.parametrize(("seed", "is_upgraded"), [(1, False), (2, True)])
def test_scores_are_plain_bm25_through_random_changes_merges_and_kills(company, monkeypatch, seed, is_upgraded):
    for name, value in {"_LARGEST": 30, "_CONVERTED_AT_ONCE": 5, "merge_small": lambda _: None}.items():
        monkeypatch.setattr(segments, name, value)
    library, kills = Library(company, seed, pages=20), 0
    rng = library.rng
    if is_upgraded:
        library.store_as_first_release()
    for _ in range(20):
        with library.seen_by(BOB) as earlier:
            for change in rng.choices([library.add, library.edit, library.edit, library.remove], k=2):
                change()
            library.share(with_bob=rng.random() < 0.3)
            company.index(allow_shrink=True)
            if rng.random() < 0.3:
                library.age()
            kills += kill_a_step(company.database, monkeypatch) if rng.random() < 0.4 else 0
            for _ in range(rng.randrange(4)):
                segments.maintain_some(company.database)
            library.check(earlier)
        for who in (ANN, BOB):
            with library.seen_by(who) as corpus:
                library.check(corpus)
    library.age()
    company.database.run("UPDATE posting_conversion SET next_try = '-infinity'")
    segments.maintain_all(company.database)
    assert kills and stored_postings(company.database) == expected_postings(company.database)


def test_sync_merges_its_segments_and_removed_postings_leave_the_disk_within_a_day(company, monkeypatch):
    monkeypatch.setattr("ingest.sync.indexing._TASK_SECONDS", 60)
    library = Library(company, pages=30)
    assert library.count("segment") == 1
    assert ("maintain", "") not in ready_work(company.database, company.settings())
    before = stored_postings(company.database)
    library.remove()
    company.index()
    segments.maintain_all(company.database)
    assert stored_postings(company.database) == before != expected_postings(company.database)

    library.age()
    company.sync(steps=["maintain"])
    assert stored_postings(company.database) == expected_postings(company.database)
    company.database.run("DELETE FROM source")
    segments.maintain_all(company.database)
    assert library.count("segment") == 0


def test_removal_edit_and_search_do_not_wait_for_a_merge(company, monkeypatch):
    merging, released = Event(), Event()

    def held_up(*arguments, merge=segments.merge):
        merging.set()
        assert released.wait(30)
        return merge(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(segments, "merge_small", lambda _: None)
        library = Library(company)
    monkeypatch.setattr(segments, "merge", held_up)
    with ThreadPoolExecutor(1) as thread:
        merged = thread.submit(segments.merge_small, company.database)
        assert merging.wait(30)
        library.remove()
        library.write(library.first[0], [library.section()])
        company.index()
        with library.seen_by(ANN) as corpus:
            library.check(corpus)
        released.set()
    merged.result()
    with library.seen_by(ANN) as corpus:
        library.check(corpus)


def test_old_table_is_emptied_only_when_no_search_or_backup_may_read_it(company):
    library = Library(company)
    library.store_as_first_release()
    rows = library.count("posting")

    def is_emptied():
        company.database.run("UPDATE posting_conversion SET next_try = '-infinity'")
        segments.maintain_all(company.database)
        return library.count("posting") < rows

    with library.seen_by(ANN) as earlier:
        assert not is_emptied()
        assert stored_postings(company.database) == expected_postings(company.database)
        library.check(earlier)
    with company.database.transaction() as backup:
        backup.execute("LOCK posting IN ACCESS SHARE MODE")
        assert not is_emptied()
    assert ("maintain", "") not in ready_work(company.database, company.settings())
    assert wait_for(is_emptied)
    assert company.database.run("SELECT pg_relation_size('posting')") == [(0,)]
    with library.seen_by(ANN) as corpus:
        library.check(corpus)

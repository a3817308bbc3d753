"""The vectors' codes: packing them, and searching with them, with the thresholds lowered to fit a small index."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import numpy
import psycopg
import pytest

from core.gate.scope import open_scope
from core.models.embedder import LocalEmbedder
from core.search import codes, vectors
from core.search.corpus import corpus_in
from ingest.sync import vector_packing
from ingest.workers.scheduler import ready_work
from ingest.workers.tasks import run_step
from tests.support.company import ANN, BOB, CY, EMBEDDER, audience_of, wait_for

READERS = {"few": [ANN, BOB, CY], "some": [ANN, BOB], "most": [BOB]}


def made_up_vectors(chosen, texts):
    """A text's last word decides its vector."""
    drawn = [numpy.random.default_rng(zlib.crc32(text.split()[-1].encode())).normal(size=100) + 1 for text in texts]
    return numpy.array(drawn) / numpy.linalg.norm(drawn, axis=1, keepdims=True)


def write(company, name, words):
    company.write(f"{name}.md", "".join(f"## Part {word}\n\nAbout {word}\n\n" for word in words))


@pytest.fixture
def packed(company, monkeypatch):
    """Bob reads 300 passages, Ann 150 of them, and Cy 50. All are packed."""
    monkeypatch.setattr(vector_packing, "_SHARD_SIZE", 64)
    monkeypatch.setattr(vector_packing, "_MOST_WAITING", 1)
    monkeypatch.setattr(vectors, "_QUICK_TO_SCAN", 0)
    monkeypatch.setattr(vectors, "_RESCORED", 12)
    monkeypatch.setattr(codes, "_SHORTLIST", 7)
    monkeypatch.setattr(LocalEmbedder, "embed_passages", made_up_vectors)
    monkeypatch.setattr("core.models.remote.embedder.load_network", lambda *_: None)
    for folder, files in {"few": 2, "some": 4, "most": 6}.items():
        for file in range(files):
            write(company, f"{folder}/{file}", [f"{folder}{file}x{part}" for part in range(25)])
    company.sources = {name: {"kind": "folder", "path": name, "readers": who} for name, who in READERS.items()}
    company.configure(**company.sources)
    company.sync()
    vector_packing.pack_all(company.database)
    assert waiting(company) == 0
    return company


def waiting(company):
    return company.database.run("SELECT count(*) FROM changed_vector")[0].count


@contextmanager
def seen_by(company, who):
    with open_scope(company.database, company.settings(), audience_of(who)) as scope:
        yield corpus_in(scope)


def best(corpus, word, model=EMBEDDER):
    """The last word of the nearest passage, once the three nearest have proved to be those of an exact scan."""
    [vector] = made_up_vectors(None, [word])
    found = vectors.nearest(corpus, model, vector, 3)
    assert [*found.items()] == [*vectors.by_scan(corpus, model, vector, 3).items()]
    rows = corpus.scope.read("SELECT text FROM passage WHERE id = %(id)s", id=next(iter(found), 0))
    return rows[0].text.split()[-1] if rows else None


def finders(company, word):
    """Those who find the passage that ends with this word."""
    people = set()
    for who in (ANN, BOB, CY):
        with seen_by(company, who) as corpus:
            if best(corpus, word) == word:
                people.add(who)
    return people


def test_codes_find_what_a_scan_does_among_the_passages_in_scope_and_rescore_few(packed, monkeypatch):
    for folder, readers in READERS.items():
        assert finders(packed, f"{folder}1x7") == set(readers)

    rescored, score = [], vectors._nearest_among
    monkeypatch.setattr(vectors, "_nearest_among", lambda *given: rescored.extend(given[-1]) or score(*given))
    with seen_by(packed, ANN) as corpus:
        best(corpus, "most1x7")
        readable = {id for (id,) in corpus.scope.read("SELECT id FROM passage")}
    assert set(rescored) < readable and rescored


def test_changed_vectors_are_found_before_and_after_they_are_packed_and_in_an_older_snapshot(packed, monkeypatch):
    monkeypatch.setattr(vector_packing, "_MOST_WAITING", 1000)
    with seen_by(packed, ANN) as earlier:
        write(packed, "some/0", ["added", "some0x1"])
        packed.sync()
        packed.database.run(
            "UPDATE embedding SET vector = %(vector)s FROM passage WHERE id = passage_id AND text = 'About few0x3'",
            vector=str(made_up_vectors(None, ["moved"])[0].tolist()),
        )
        assert waiting(packed) == 26 and not vector_packing.is_due(packed.database)
        for _ in ("waiting", "packed"):
            assert (finders(packed, "added"), finders(packed, "some0x2")) == ({ANN, BOB}, set())
            with seen_by(packed, CY) as corpus:
                assert best(corpus, "moved") == "few0x3"
            assert best(earlier, "some0x2") == "some0x2"
            monkeypatch.setattr(vector_packing, "_LONGEST_WAIT", timedelta(0))
            vector_packing.pack_all(packed.database)
            assert waiting(packed) == 0

    packed.database.run("DELETE FROM source")
    vector_packing.pack_all(packed.database)
    assert packed.database.run("SELECT number FROM vector_shard") == []


def test_codes_go_with_their_model(packed):
    packed.configure(models={"embedder": "another"}, **packed.sources)
    packed.sync("few")
    vector_packing.pack_all(packed.database)
    with seen_by(packed, BOB) as corpus:
        assert [best(corpus, "few0x0", "another"), best(corpus, "most0x0")] == ["few0x0", "most0x0"]
        assert best(corpus, "few0x0") != "few0x0"
    packed.sync()
    vector_packing.pack_all(packed.database)
    assert packed.database.run("SELECT DISTINCT model FROM vector_shard") == [("another",)]


def test_upgrade_answers_throughout_holds_up_no_writer_and_survives_a_kill(packed):
    database = packed.database
    database.run("DELETE FROM vector_shard")
    database.run("INSERT INTO vector_backlog SELECT max(passage_id) FROM embedding")

    def answers():
        return [finders(packed, f"{folder}0x0") for folder in READERS] == [*map(set, READERS.values())]

    assert answers() and vector_packing.pack_one(database) and answers()
    state = "SELECT (SELECT up_to FROM vector_backlog), ARRAY(SELECT version FROM vector_shard)"
    before = database.run(state)

    # The packing stops at its last statement, when it has cleared its range's changes and read its vectors.
    stopped = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()"
    database.run("CREATE FUNCTION stop() RETURNS boolean LANGUAGE sql RETURN pg_advisory_xact_lock(7) IS NOT NULL")
    database.run("ALTER TABLE vector_shard ADD CHECK (stop())")
    for is_killed in (True, False):
        with ThreadPoolExecutor(1) as thread, database.transaction() as holder:
            holder.execute("SELECT pg_advisory_xact_lock(7)")
            packing = thread.submit(vector_packing.pack_one, database)
            [(pid,)] = wait_for(lambda: database.run(stopped))
            assert answers() and not vector_packing.pack_one(database)
            if is_killed:
                database.run("SELECT pg_terminate_backend(%(pid)s, 30000)", pid=pid)
                assert isinstance(packing.exception(), psycopg.OperationalError)
                assert database.run(state) == before
            else:
                with database.transaction() as writer:
                    writer.execute("SET LOCAL lock_timeout = '2s'")
                    writer.execute("UPDATE embedding SET version = 1 WHERE passage_id = %s", [before[0].up_to])
    assert packing.result() and waiting(packed) == 1

    while work := ready_work(database, packed.settings()):
        assert answers()
        run_step(database, packed.settings, *work[0])
    assert (database.run(state)[0].up_to, waiting(packed)) == (None, 0)
    assert answers()

"""What users stored with a release, and the programs that they wrote against it, keep working."""

import json
import shutil
from contextlib import closing

import numpy
import pytest

from core.audit.log import names_of
from core.db.database import Database
from core.gate.scope import open_scope
from core.language.terms import terms
from core.search import keywords, vectors
from core.search.corpus import corpus_in
from core.search.keywords import bm25_search
from docs.generate import PAGES, commands, regenerated, tables
from ingest.sync.maintenance import maintain_all
from ingest.workers.scheduler import ready_work
from ingest.workers.tasks import run_step
from tests.support.company import ANN, BOB, DEE, FILES, Company, audience_of
from tests.support.postings import stored_postings
from tests.support.release import RELEASES

STORED = sorted(folder for folder in RELEASES.iterdir() if folder.is_dir())
BY_NAME = ("sync.sources", "status.sources", "status.sources.*.unreadable_reasons")
"""Objects whose keys are the user's own names."""


@pytest.fixture
def company(servers, tmp_path):
    """Its database is empty, and not connected to, as a restore demands."""
    environment = {"REFDESK_DATABASE_URL": servers.new_database("template1"), "REFDESK_REDIS_URL": servers.redis_url}
    return Company(tmp_path, None, environment)


def restore(release, company, refdesk):
    shutil.copy(release / "refdesk.toml", company.config)
    assert refdesk("restore", str(release / "database.dump")).code == 0
    company.database = Database(company.environment["REFDESK_DATABASE_URL"])
    return closing(company.database)


@pytest.mark.parametrize("release", STORED, ids=lambda folder: folder.name)
def test_what_a_release_stored_opens_whole(release, company, refdesk):
    with_experts = [] if release == STORED[0] else ["verified add"] * 2 + ["ask", "ask an expert", "hand off", "reply"]
    with restore(release, company, refdesk):
        entries = [json.loads(line) for line in refdesk("audit").out.splitlines()]
        assert [entry["action"] for entry in entries] == ["ask"] * 3 + with_experts + [
            "hide",
            "block",
            "backup",
            "restore",
        ]
        readers = company.readers(ANN, BOB, DEE)
        expected = {"Bonus plan": "ann", "Project Owl": "ann bob", "Visitors": "", "Keys": "", "Minutes": "ann"}
        assert {title: readers[title] for title in expected} == expected
        assert ["9 percent" in company.ask(who, "What is the sales bonus?").text for who in (ANN, BOB)] == [True, False]
        assert [failure.title for failure in company.status("wiki").failed] == ["Old.mpp"]
        assert company.status("wiki").unembedded == company.status("s").unembedded == 0

        assert company.database.run("SELECT helpful FROM vote") == [(True,)]
        assert company.database.run("SELECT text FROM question WHERE sent_in IS NOT NULL") == [
            ("May I bring my parrot?",)
        ]

        assert [refdesk(*act, "--undo").code for act in (("hide", "Visitors"), ("block", DEE))] == [0, 0]
        assert company.readers(ANN, BOB, DEE)["Visitors"] == "ann bob dee"


@pytest.mark.parametrize("release", STORED[1:], ids=lambda folder: folder.name)
def test_what_experts_stored_with_a_release_opens_whole(release, company, refdesk):
    with restore(release, company, refdesk):
        assert "Reception has them." in company.ask(BOB, "Who has the spare keys?").text
        assert ["In March." in company.ask(who, "When is the bonus paid?").text for who in (ANN, BOB)] == [True, False]
        handed_off = "SELECT asker, expert FROM hand_off JOIN hand_off_reply ON hand_off_id = hand_off.id"
        assert company.database.run(handed_off) == [(BOB, ANN)]
        assert company.database.run("SELECT count(*) FROM subscription") == [(1,)]


def test_the_first_releases_postings_give_the_same_scores_before_and_after_their_conversion(company, refdesk):
    def search(who):
        with open_scope(company.database, company.settings(), audience_of(who)) as scope:
            return bm25_search(corpus_in(scope), dict.fromkeys(terms("sales bonus hotel limit", "en"), 1.0), 100)

    with restore(STORED[0], company, refdesk):
        rows = company.database.run("SELECT passage_id, term, frequency, length FROM posting ORDER BY 1, 2")
        before = [search(ANN), search(BOB)]
        assert before[0].hits.keys() > before[1].hits.keys() > set()
        while ("maintain", "") in ready_work(company.database, company.settings()):
            run_step(company.database, company.settings, "maintain", "")
            assert [search(ANN), search(BOB)] == before
        assert stored_postings(company.database) == rows
        assert company.database.run("SELECT true FROM posting_conversion WHERE NOT complete") == []


def test_the_first_releases_commonest_terms_are_not_read_until_they_are_converted(company, refdesk, monkeypatch):
    def hits(text):
        with open_scope(company.database, company.settings(), audience_of(ANN)) as scope:
            return bm25_search(corpus_in(scope), dict.fromkeys(terms(text, "en"), 1.0), 100).hits.keys()

    with restore(STORED[0], company, refdesk):
        both, rare = hits("bonus hotel limit"), hits("bonus")
        for term, passages in zip(terms("bonus hotel limit", "en"), (5, 300_000, 400_000), strict=True):
            company.database.run("INSERT INTO common_term VALUES (%(term)s, %(count)s)", term=term, count=passages)
        company.database.run("UPDATE posting_conversion SET passages = 1000000")
        monkeypatch.setattr(keywords, "_idf", lambda *_: 1.0)
        assert both > rare == hits("bonus hotel limit")
        maintain_all(company.database)
        assert hits("bonus hotel limit") == both


def test_the_first_releases_vectors_give_the_same_hits_before_and_after_they_are_packed(company, refdesk, monkeypatch):
    def search(who):
        with open_scope(company.database, company.settings(), audience_of(who)) as scope:
            return vectors.nearest(corpus_in(scope), model, numpy.array(json.loads(vector), numpy.float32), 1)

    monkeypatch.setattr(vectors, "_QUICK_TO_SCAN", 0)
    monkeypatch.setattr(vectors, "_RESCORED", 3)
    with restore(STORED[0], company, refdesk):
        [(model, vector)] = company.database.run(
            "SELECT model, vector::text FROM embedding JOIN passage ON id = passage_id WHERE text LIKE '%%9 percent%%'"
        )
        before = [search(ANN), search(BOB)]
        assert before[0] and before[1] and before[0] != before[1]
        while ("maintain", "") in ready_work(company.database, company.settings()):
            run_step(company.database, company.settings, "maintain", "")
        monkeypatch.delattr(vectors, "by_scan")
        assert [search(ANN), search(BOB)] == before


def fields(value, path):
    if isinstance(value, list):
        for each in value:
            yield from fields(each, path)
    elif isinstance(value, dict):
        for key, each in value.items():
            yield (own := f"{path}.{'*' if path in BY_NAME else key}")
            yield from fields(each, own)


def offered(company, refdesk):
    for name, command in commands().items():
        yield f"command {name}"
        options = (each for each in command.params if each.param_type_name == "option" and not each.hidden)
        yield from (f"command {name} {flag}" for option in options for flag in option.opts)
    yield from (f"setting {name}.{key}" for name, table in tables().items() for key in table.model_fields)

    def printed(name, *arguments):
        return (f"json {field}" for field in fields(refdesk(name, "--json", *arguments).json, name))

    yield from printed("status")
    yield from printed("docs", "--all")
    yield from printed("search", "--as", ANN, "bonus")
    yield from printed("ask", "--as", ANN, "What is the sales bonus?")
    yield from printed("ask", "--as", ANN, "--public", "What is the sales bonus?")
    yield from printed("ask", "--as", ANN, "What is the hotel limit in Rome?")
    entries = list(map(json.loads, refdesk("audit").out.splitlines()))
    yield from (f"json {field}" for field in fields(entries, "audit"))
    admin = company.settings().organization.admins[0]
    [source, *_] = names_of(company.documents(admin))
    saved = ("--as", admin, "--question", "Who has the keys?", "--answer", "Dee.", "--source", source)
    yield from (f"json {field}" for field in fields(refdesk("verified", "add", "--json", *saved).json, "verified"))
    yield from printed("ask", "--as", admin, "Who has the keys?")
    for command in (("add", "--for", ANN), ("list",)):
        yield from (f"json {field}" for field in fields(refdesk("token", *command, "--json").json, "token"))
    company.write("files/Plan.mpp", "A format that is not read.")
    company.configure(files=FILES)
    yield from printed("sync")
    yield from printed("doctor")


def test_commands_settings_and_json_fields_are_only_ever_added(company, refdesk):
    """A line of `interface.txt` is never removed. A new one is a promise to keep it."""
    with restore(STORED[-1], company, refdesk):
        now = set(offered(company, refdesk))
    promised = set((RELEASES / "interface.txt").read_text().splitlines())
    assert sorted(promised - now) == [], "These were released, and must stay."
    assert sorted(now - promised) == [], "Add these to interface.txt."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_has_the_current_tables(page):
    assert page.read_text(encoding="utf-8") == regenerated(page), "Run `make docs`."

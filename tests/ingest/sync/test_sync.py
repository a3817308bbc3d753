"""The steps of a sync, and what holds between them."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from psycopg.errors import AdminShutdown, CheckViolation
from psycopg_pool import PoolTimeout

from core.models.embedder import LocalEmbedder
from core.runs import read_runs, request_runs
from ingest.extract.formats import MAX_BYTES
from ingest.extract.result import Unreadable
from ingest.sources.confluence.exports import list_confluence
from ingest.sources.registry import Exported
from ingest.sync import segments
from ingest.sync.claims import Claims
from ingest.sync.listing import list_source
from ingest.sync.preparing import prepare
from ingest.sync.retiring import retire_sources
from ingest.sync.storing import Batch, store
from ingest.workers.scheduler import request_due_runs
from tests.support.company import ANN, BOB, CY, FILES, WIKI, wait_for
from tests.support.export import Export
from tests.support.postings import expected_postings, stored_postings


def counts(run):
    return run.added, run.updated, run.removed, run.unchanged, run.embedded


def site():
    return Export().staff("ann", "bob", "cy").space("DOC", "anonymous")


def publish(company, export):
    export.save(company.folder / "wiki.zip")
    company.configure(wiki=WIKI)


def plan(company, text, view):
    publish(company, site().page(1, "Plan", text, view=view))


def pages(*ids):
    export = site()
    for id in ids:
        export.page(id, f"P{id}", f"Text of page {id}.")
    return export


def seen_by(company, who):
    return [passage.text for passage in company.search(who, "plan")]


@pytest.fixture
def embedded(monkeypatch):
    """Every text that really reaches the model."""
    texts, embed = [], LocalEmbedder.embed_passages
    monkeypatch.setattr(
        LocalEmbedder, "embed_passages", lambda model, batch: texts.extend(batch) or embed(model, batch)
    )
    return texts


def test_unchanged_input_embeds_nothing_even_when_it_is_read_again(company, embedded):
    publish(company, pages(1, 2))
    assert counts(company.sync()) == (2, 0, 0, 0, 2)
    assert counts(company.sync()) == counts(company.sync(reread=True)) == (0, 0, 0, 2, 0)
    assert len(embedded) == 2
    assert company.database.run("SELECT true FROM staged") == []


def test_revocation_without_a_new_version_takes_effect_at_listing_and_embeds_nothing(company, embedded):
    plan(company, "The plan.", ["ann", "bob"])
    company.sync()
    assert company.titles(BOB) == {"Plan"}
    plan(company, "The plan.", ["ann"])
    run = company.sync(steps=["list"])
    assert (company.titles(ANN), company.titles(BOB)) == ({"Plan"}, set())
    assert (run.state, counts(run), len(embedded)) == ("done", (0, 1, 0, 0, 0), 1)


def test_editing_one_paragraph_embeds_only_the_passages_that_changed(company, embedded):
    paragraphs = [f"Rule {n} says that desk {n} is cleared on day {n * 7}. " * 3 for n in range(40)]
    company.write("files/rules.md", "\n\n".join(paragraphs))
    company.configure(files=FILES)
    assert company.sync().embedded > 10
    before = set(embedded)
    embedded.clear()

    paragraphs[3] += "Plants may stay."
    company.write("files/rules.md", "\n\n".join(paragraphs))
    assert counts(company.sync()) == (0, 1, 0, 0, 1)
    assert "Plants may stay." in embedded[0]
    assert len(company.database.run("SELECT true FROM embedding")) == len(before)
    segments.maintain_all(company.database)
    assert stored_postings(company.database) == expected_postings(company.database)


def test_document_is_found_by_keyword_before_it_is_embedded(company):
    plan(company, "The plan is ready.", None)
    assert company.index().embedded == 0
    assert seen_by(company, ANN) == ["The plan is ready."]


def test_changing_the_model_embeds_everything_again(company):
    publish(company, pages(1, 2))
    company.sync()
    other = "ibm-granite/granite-embedding-small-english-r2"
    company.configure(models={"embedder": other}, wiki=WIKI)
    company.index()
    # No word is shared, so only the old vectors can find these.
    assert len(company.search(ANN, "unrelated")) == 2
    assert counts(company.sync()) == (0, 0, 0, 2, 2)
    assert company.database.run("SELECT model FROM embedding") == [(other,), (other,)]
    assert len(company.search(ANN, "unrelated")) == 2


def test_old_text_needs_both_accesses_until_the_new_text_replaces_it(company):
    plan(company, "Old plan.", ["ann", "bob"])
    company.sync()
    plan(company, "New plan.", ["bob", "cy"])
    company.sync(steps=["list"])
    assert [seen_by(company, who) for who in (ANN, BOB, CY)] == [[], ["Old plan."], []]
    company.sync(steps=["list"])
    assert [seen_by(company, who) for who in (ANN, BOB, CY)] == [[], ["Old plan."], []]
    company.sync()
    assert [seen_by(company, who) for who in (ANN, BOB, CY)] == [[], ["New plan."], ["New plan."]]


def read(company, name, claim):
    settings = company.settings()
    return prepare(company.database, settings, Exported(name, settings.sources[name]), claim)


def start_reading(company, name):
    company.sync(steps=["list"])
    claim = Claims(company.database, name).take()
    return {claim: read(company, name, claim)}


def test_late_task_does_not_overwrite_newer_text(company):
    plan(company, "Secret plan.", ["ann"])
    late = start_reading(company, "wiki")
    plan(company, "Public plan.", None)
    company.sync(steps=["list"])
    store(company.database, late)
    assert seen_by(company, BOB) == []
    company.sync()
    store(company.database, late)
    assert seen_by(company, BOB) == ["Public plan."]


def test_late_task_stores_its_text_under_the_newer_access(company):
    plan(company, "The plan.", None)
    late = start_reading(company, "wiki")
    plan(company, "The plan.", ["ann"])
    company.sync(steps=["list"])
    for _ in range(2):
        store(company.database, late)
    assert (seen_by(company, ANN), seen_by(company, BOB)) == (["The plan."], [])


def test_file_that_changes_after_it_was_listed_waits_for_the_next_listing(company):
    company.write("files/a.md", "As listed.")
    company.configure(files=FILES)
    company.sync(steps=["list"])
    company.write("files/a.md", "Changed since.")
    claim = Claims(company.database, "files").take()
    store(company.database, {claim: read(company, "files", claim)})
    assert company.text() == ""
    assert "changed during the sync" in company.status("files").failed[0].reason
    company.index()
    assert company.text() == "Changed since."


def test_listing_that_lost_its_lease_does_not_put_an_older_access_over_a_newer(company, monkeypatch):
    @contextmanager
    def overtaken(*arguments):
        with list_confluence(*arguments) as stale:
            monkeypatch.undo()
            list_source(company.database, company.settings, "wiki")
            assert company.database.run("SELECT attempts FROM run") == [(1,)]
            company.database.run("UPDATE run SET leased_until = now() - interval '1 second'")
            plan(company, "The plan.", ["ann"])
            list_source(company.database, company.settings, "wiki")
            yield stale

    plan(company, "The plan.", None)
    monkeypatch.setattr("ingest.sources.confluence.exports.list_confluence", overtaken)
    assert company.index().error is None
    assert (company.titles(ANN), company.titles(BOB)) == ({"Plan"}, set())


def test_syncs_that_run_at_once_store_each_document_once(company):
    publish(company, pages(*range(1, 31)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: company.sync(), range(4)))
    assert company.sync().state == "done"
    for table in ("document", "passage", "embedding"):
        assert len(company.database.run(f"SELECT true FROM {table}")) == 30
    assert stored_postings(company.database) == expected_postings(company.database)


def test_deleted_and_archived_pages_are_gone_with_their_text(company):
    publish(company, pages(1, 2, 3, 4))
    company.sync()
    publish(company, pages(1, 2).page(3, "P3", "Text of page 3.", contentStatus="archived"))
    assert counts(company.sync()) == (0, 0, 2, 2, 0)
    assert company.stored() == ["P1", "P2"]
    assert company.text() == "Text of page 1.\nText of page 2."
    segments.maintain_all(company.database)
    assert len({passage for passage, *_ in stored_postings(company.database)}) == 2


def test_when_most_of_a_source_vanishes_it_is_hidden_but_kept_until_allowed(company):
    publish(company, pages(1, 2, 3))
    company.sync()
    publish(company, pages(1))
    for _ in range(2):
        assert company.sync().removed == 0
        assert (company.titles(ANN), company.stored()) == ({"P1"}, ["P1", "P2", "P3"])
    assert "--allow-shrink" in company.status("wiki").warnings[0]

    publish(company, pages(1, 2))
    assert company.sync().embedded == 0
    assert company.titles(ANN) == {"P1", "P2"}
    assert company.sync(allow_shrink=True).removed == 1
    assert company.stored() == ["P1", "P2"]


def test_source_that_leaves_the_settings_is_hidden_at_once_and_kept_until_allowed(company):
    company.write("files/a.md", "# A")
    publish(company, pages(1))
    company.configure(wiki=WIKI, files=FILES)
    company.sync()
    company.configure(files=FILES)
    assert company.titles(ANN) == {"A"}
    company.sync()
    company.configure(wiki=WIKI, files=FILES)
    assert (company.titles(ANN), company.stored()) == ({"A"}, ["A", "P1"])
    assert company.sync("wiki").embedded == 0
    assert company.titles(ANN) == {"A", "P1"}

    company.configure(files=FILES)
    retire_sources(company.database, company.settings(), delete=True)
    assert company.stored() == ["A"]
    assert company.database.run("SELECT true FROM holding") == []


def cut_zip(path):
    path.write_bytes(path.read_bytes()[:-200])


def cut_xml(path):
    with zipfile.ZipFile(path) as archive:
        xml = archive.read("entities.xml")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("entities.xml", xml[: xml.index(b'<object class="ContentPermissionSet"')])


def flip_a_word(path):
    path.write_bytes(path.read_bytes().replace(b"View", b"Edit"))


def other_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("photo.jpg", "")


def other_xml(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("entities.xml", "<feed></feed>")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (cut_zip, "is not a complete zip file"),
        (cut_xml, "is cut short or damaged"),
        (flip_a_word, "Bad CRC"),
        (other_zip, "is no Confluence export"),
        (other_xml, "is not a Confluence XML export"),
        (lambda path: path.write_bytes(b""), "is not a complete zip file"),
        (lambda path: path.unlink(), "There is nothing at"),
    ],
)
def test_damaged_export_removes_nothing_and_widens_nothing(company, damage, message):
    publish(company, site().page(1, "Closed", view=["ann"]).page(2, "Open"))
    company.index()
    damage(company.folder / "wiki.zip")
    run = company.index()
    assert message in run.error
    assert "wiki.zip" in run.error
    assert (company.titles(ANN), company.titles(BOB)) == ({"Closed", "Open"}, {"Open"})
    assert company.status("wiki").error == run.error


def test_leaver_is_removed_even_while_the_export_is_broken(company):
    pages(1).save(company.folder / "wiki.zip")
    company.write("people.csv", "id,email,status\n")
    company.configure({"directory": ["people.csv"]}, wiki=WIKI)
    company.index()
    company.write("people.csv", f"id,email,status\n,{BOB},suspended\n")
    cut_zip(company.folder / "wiki.zip")
    assert company.index().error
    assert (company.titles(ANN), company.titles(BOB)) == ({"P1"}, set())


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("b.md", b"%PDF-1.7 ...", "binary data"),
        pytest.param("b.md", MAX_BYTES + 1, "larger than the limit", id="huge"),
        pytest.param("b.html", b"<table><tr><td>" * 2000 + b"x", "nested too deeply", id="deep"),
    ],
)
def test_bad_item_fails_alone_and_its_old_text_is_hidden(company, name, content, reason):
    for file in ("a.md", name, "c.md"):
        company.write(f"files/{file}", "Fine.")
    company.configure(files=FILES)
    company.sync()
    if isinstance(content, int):
        os.truncate(company.folder / "files" / name, content)
    else:
        company.write(f"files/{name}", content)
    run = company.sync()
    assert (run.state, counts(run), company.titles()) == ("done", (0, 0, 0, 2, 0), {"a", "c"})
    [failure] = company.status("files").failed
    assert failure.id == name
    assert reason in failure.reason

    company.write(f"files/{name}", "Fine.")
    assert counts(company.sync()) == (0, 1, 0, 2, 0)
    assert (company.titles(), company.status("files").failed) == ({"a", "b", "c"}, [])


def test_item_that_keeps_killing_its_worker_is_given_up(company):
    publish(company, pages(1, 2))
    company.sync(steps=["list"])
    for _ in range(3):
        assert Claims(company.database, "wiki").take().key == "1"
        company.database.run("UPDATE item SET claimed_until = now()")
    assert company.sync(steps=["index"]).state == "requested"
    assert company.titles() == {"P2"}
    assert "stopped 3 times" in company.status("wiki").failed[0].reason


def test_item_that_cannot_be_stored_does_not_take_its_neighbour_with_it(company, monkeypatch):
    publish(company, pages(1, 2, 3))
    company.database.run("ALTER TABLE passage ADD CHECK (text NOT LIKE '%%page 2%%')")
    monkeypatch.setattr("ingest.sync.indexing._TASK_SECONDS", 60)
    monkeypatch.setattr("ingest.sync.storing._BATCH_SECONDS", 60)
    with pytest.raises(CheckViolation):
        company.index()
    assert company.titles() == {"P1", "P3"}


def test_items_that_are_stored_together_each_meet_their_own_fate(company):
    publish(company, pages(1, 2, 3))
    company.sync(steps=["list"])
    claims = Claims(company.database, "wiki")
    late = {claim: read(company, "wiki", claim) for claim in iter(claims.take, None)}
    late[next(claim for claim in late if claim.key == "3")] = Unreadable("It is damaged.")
    publish(company, pages(1, 3).page(2, "P2", "Newer text."))
    company.sync(steps=["list"])
    store(company.database, late)
    assert (company.text(), company.status("wiki").failed[0].reason) == ("Text of page 1.", "It is damaged.")
    company.sync(steps=["index"])
    assert [passage.document.title for passage in company.search(ANN, "newer", limit=1)] == ["P2"]


def test_item_that_is_claimed_again_while_it_waits_to_be_stored_is_stored_once(company, caplog):
    publish(company, pages(1, 2))
    company.sync(steps=["list"])
    claims = Claims(company.database, "wiki")
    batch = Batch(company.database)
    batch.add(claims.take(), Unreadable("Stale."))
    company.database.run("UPDATE item SET claimed_until = now()")
    for claim in iter(claims.take, None):
        batch.add(claim, read(company, "wiki", claim))
    batch.flush()
    assert (company.titles(), company.status("wiki").failed, caplog.text) == ({"P1", "P2"}, [], "")


def test_batch_does_not_wait_for_a_lost_database_once_for_each_item(company, monkeypatch):
    def shut_down(database, outcomes):
        tried.append(len(outcomes))
        raise AdminShutdown if len(tried) == 1 else PoolTimeout

    tried = []
    publish(company, pages(1, 2, 3))
    monkeypatch.setattr("ingest.sync.storing.store", shut_down)
    monkeypatch.setattr("ingest.sync.indexing._TASK_SECONDS", 60)
    monkeypatch.setattr("ingest.sync.storing._BATCH_SECONDS", 60)
    with pytest.raises(PoolTimeout):
        company.index()
    assert tried == [3, 1]


def test_slow_item_does_not_keep_those_before_it_from_being_found(company, monkeypatch):
    def slow(database, settings, source, claim):
        if claim.key == "2":
            seen.append(wait_for(company.titles))
        return prepare(database, settings, source, claim)

    seen = []
    publish(company, pages(1, 2))
    monkeypatch.setattr("ingest.sync.indexing.prepare", slow)
    monkeypatch.setattr("ingest.sync.indexing._TASK_SECONDS", 60)
    company.index()
    assert seen == [{"P1"}]


def test_claims_are_renewed_unless_another_worker_has_taken_over(company):
    publish(company, pages(1, 2))
    company.sync(steps=["list"])
    slow, other = Claims(company.database, "wiki"), Claims(company.database, "wiki")
    assert [slow.take().key, slow.take().key, other.take()] == ["1", "2", None]
    company.database.run("UPDATE item SET claimed_until = now()")
    assert other.take().key == "1"
    company.database.run("UPDATE item SET claimed_until = now()")
    slow.renew()
    assert [other.take().key, other.take()] == ["1", None]


# A file of a few bytes with several NULs cannot be told from UTF-16.
KITCHEN = " They are in the kitchen on the second floor, beside the kettle, the mugs and the fruit bowl."


def test_control_characters_are_indexed_and_found(company):
    publish(company, site().page(1, "Fire\x00drill\x08", "Meet\x00at the\x08 flagpole.&#8;\x1b[2J"))
    company.write("files/a.md", f"# Tea\x00break\x08\n\nBiscuits\x00are\x08 free.{KITCHEN}")
    company.configure(wiki=WIKI, files=FILES)
    company.index()
    assert [passage.document.title for passage in company.search(ANN, "flagpole")] == ["Fire drill"]
    assert [passage.text for passage in company.search(ANN, "biscuits")] == [f"Biscuits are free.{KITCHEN}"]
    assert company.titles() == {"Fire drill", "Tea break"}
    assert "\x1b" not in company.text()


def test_asking_twice_starts_one_run(company):
    publish(company, pages(1))
    first = request_runs(company.database, ["wiki"], by="one")
    assert request_runs(company.database, ["wiki"], by="two") == first
    company.sync()
    assert read_runs(company.database, first)[0].added == 1
    assert request_runs(company.database, ["wiki"], by="three") != first


def test_source_is_requested_when_its_interval_has_passed(company):
    company.write("files/a.md", "A")
    company.configure(files=FILES | {"every": "1h"}, wiki=WIKI)
    for minutes, runs in ((0, 1), (59, 1), (2, 2)):
        company.database.run("UPDATE run SET state = 'done', requested = requested - %(m)s * interval '1m'", m=minutes)
        request_due_runs(company.database, company.settings())
        assert company.database.run("SELECT source FROM run") == [("files",)] * runs

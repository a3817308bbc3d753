"""After an upgrade, syncs rebuild only the passages, postings or vectors that older code made."""

from dataclasses import replace

import pytest

from core.models.embedder import LocalEmbedder
from ingest.extract.result import Unreadable
from ingest.sync import apply, embedding, indexing, preparing
from ingest.sync.writes import TEXT_VERSIONS
from tests.ingest.sync.test_schedule import after, told  # noqa: F401  (a fixture)
from tests.ingest.sync.test_sync import counts, pages, plan, publish, seen_by
from tests.support.company import ANN, BOB
from tests.support.postings import stored_postings


@pytest.fixture
def upgrade(monkeypatch):
    return lambda version: monkeypatch.setitem(TEXT_VERSIONS, version, TEXT_VERSIONS[version] + 1)


def test_new_passages_version_reads_an_export_again_and_embeds_only_changed_text(company, upgrade, monkeypatch):
    def chunk(*arguments, old=preparing.chunk):
        return [replace(each, text=each.text.replace("page 2", "the second page")) for each in old(*arguments)]

    publish(company, pages(1, 2))
    company.sync()
    monkeypatch.setattr(preparing, "chunk", chunk)
    assert company.sync().embedded == 0
    upgrade("passages_version")
    company.sync(steps=["list"])
    assert len(company.search(ANN, "text")) == 2
    assert counts(company.sync()) == (0, 0, 0, 2, 1)
    assert company.text() == "Text of page 1.\nText of the second page."
    assert company.sync(steps=["list"]).state == "done"


def test_new_passages_version_downloads_each_live_file_once_even_a_damaged_one(company, told, upgrade):  # noqa: F811
    told.files["damaged.docx"] = b"not a zip"
    after(company, told, 0)
    assert after(company, told, 11) == ["content"]
    upgrade("passages_version")
    assert after(company, told, 11) == ["content", "leave.md", "lunch.md", "damaged.docx"]
    assert after(company, told, 11) == ["directory", "content"]


def test_new_terms_version_replaces_postings_and_keeps_vectors(company, upgrade, monkeypatch):
    publish(company, pages(1, 2))
    company.sync()
    monkeypatch.setattr(preparing, "terms", lambda text, language: [7])
    upgrade("terms_version")
    assert company.sync().embedded == 0
    assert [term for _, term, *_ in stored_postings(company.database)] == [7, 7]
    assert company.sync(steps=["list"]).state == "done"


def test_new_vectors_version_replaces_vectors_without_reading_anything(company, monkeypatch):
    publish(company, pages(1, 2))
    company.sync()
    old = company.database.run("SELECT vector::text FROM embedding")
    version, embed = apply.VECTORS_VERSION + 1, LocalEmbedder.embed_passages
    monkeypatch.setattr(LocalEmbedder, "embed_passages", lambda model, texts: -embed(model, texts))
    for module in (apply, embedding):
        monkeypatch.setattr(module, "VECTORS_VERSION", version)
    company.sync(steps=["list"])
    # No word is shared, so only the old vectors can find these.
    assert len(company.search(ANN, "unrelated")) == 2
    assert company.sync(steps=["list", "embed"]).embedded == 2
    assert company.database.run("SELECT version FROM embedding") == [(version,), (version,)]
    assert set(old).isdisjoint(company.database.run("SELECT vector::text FROM embedding"))
    assert company.sync().embedded == 0


@pytest.mark.parametrize(
    ("new_text", "permanent", "seen"),
    [("The plan.", False, ["The plan."]), ("The plan.", True, []), ("Another plan.", False, [])],
)
def test_failed_rebuild_keeps_only_current_text_and_under_the_new_access(
    company, upgrade, monkeypatch, new_text, permanent, seen
):
    plan(company, "The plan.", ["ann", "bob"])
    company.sync()
    upgrade("passages_version")
    plan(company, new_text, ["ann"])
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "prepare", lambda *_: Unreadable("It failed.", permanent=permanent))
        company.sync()
    assert (seen_by(company, ANN), seen_by(company, BOB)) == (seen, [])
    assert len(company.status("wiki").failed) == 1
    company.sync()
    assert (seen_by(company, ANN), company.status("wiki").failed) == ([new_text], [])

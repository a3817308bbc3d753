"""A live source's file is tried again if its extraction failed through no known fault of its content."""

from contextlib import closing

import pytest

from ingest.extract.sandbox.client import Sandbox
from ingest.sync import preparing
from tests.ingest.sync.test_schedule import (
    after,
    told,  # noqa: F401  (a fixture)
)


@pytest.fixture
def source(told):  # noqa: F811
    told.files = {"leave.md": b"Staff get 28 days of annual leave."}
    return told


@pytest.fixture
def broken(monkeypatch):
    """An extraction process that never starts, until `broken.undo()`."""
    with monkeypatch.context() as patch, closing(Sandbox(("false",))) as sandbox:
        patch.setattr(preparing, "extract_safely", sandbox.extract)
        yield patch


def is_downloaded_after(company, source, minutes):
    company.database.run(
        "UPDATE memory SET value = jsonb_set(value::jsonb, '{due}', "
        "to_jsonb((value::jsonb ->> 'due')::timestamptz - make_interval(mins => %(minutes)s))) WHERE shelf = 'retries'",
        minutes=minutes,
    )
    return "leave.md" in after(company, source, minutes)


def test_the_next_sync_reads_the_file_but_not_one_that_is_damaged(company, source, broken):
    source.files["damaged.docx"] = b"not a zip"
    after(company, source, 0)
    assert ["did not start" in failure.reason for failure in company.status("s").failed] == [True, True]
    broken.undo()
    assert after(company, source, 11) == ["content", "leave.md", "damaged.docx"]
    assert company.stored() == ["leave.md"]
    assert after(company, source, 11) == ["content"]
    assert company.database.run("SELECT key FROM memory WHERE shelf = 'retries'") == []


def test_the_pauses_double_and_the_failure_stays_listed(company, source, broken):
    after(company, source, 0)
    tried = [is_downloaded_after(company, source, 20) for _ in range(7)]
    assert tried == [True, False, True, False, False, True, False]
    assert "did not start" in company.status("s").failed[0].reason


def test_an_edit_or_a_sync_that_someone_asks_for_ends_the_pause(company, source, broken):
    after(company, source, 0)
    assert [is_downloaded_after(company, source, 11) for _ in range(2)] == [True, False]
    source.files["leave.md"] = b"Staff get 30 days of annual leave."
    assert [is_downloaded_after(company, source, 11) for _ in range(3)] == [True, True, False]
    broken.undo()
    company.index()
    assert "30 days" in company.text()

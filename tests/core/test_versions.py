"""Copies, versions, edits and sources that disagree."""

import pytest

from core.answer.reply import CONFLICT
from tests.support.company import ANN, BOB

MEALS = "What is the daily meal allowance?"


def policy(title, euros, date="2025-06-01"):
    return f"# {title}\n\nThe daily meal allowance on trips is {euros} euros.", date


def test_copies_collapse_to_one_that_the_reader_may_open(company):
    company.library(
        {"a": policy("Meals", 30), "b": policy("Copy of Meals", 30), "secret/c": policy("Meals", 30, "2026-01-01")}
    )
    assert [passage.document.source for passage in company.search(BOB, MEALS)] == ["files"]
    assert [passage.document.source for passage in company.search(ANN, MEALS)] == ["secret"]


def test_copy_under_another_name_collapses_and_a_passage_that_documents_share_is_quoted_once(company):
    text = "The daily meal allowance is 30 euros. " + " ".join(f"Rule {n} applies too." for n in range(9))
    company.library({"a": f"# Meals\n\n{text}", "b": f"# Eating out\n\n{text.upper()}"})
    assert len(company.search(BOB, MEALS)) == 1
    company.library({"b": f"# Eating out\n\n{text}\n\n## Tips\n\nTips are not refunded."})
    assert [passage.text for passage in company.search(BOB, MEALS)].count(text) == 2
    assert len(company.ask(BOB, MEALS).sources) == 1


def test_same_short_text_under_two_titles_is_no_copy(company):
    company.library({city: f"# {city} office\n\nOpen from 8 to 18." for city in ("Oslo", "Lisbon")})
    for city in ("Oslo", "Lisbon"):
        assert company.ask(BOB, f"When is the {city} office open?").sources[0].id == f"{city}.md"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("Meals", "2023-01-01"), ("Meals", "2025-01-01")),
        (("Meals 2023", "2026-01-01"), ("Meals 2025", "2025-01-01")),
        (("Meals v9", "2025-01-01"), ("Meals v10", "2025-01-01")),
        (("Meals (archived)", "2026-01-01"), ("Meals", "2025-01-01")),
    ],
)
def test_newer_version_wins(company, old, new):
    company.library({"old": policy(old[0], 24, old[1]), "new": policy(new[0], 30, new[1])})
    assert company.ask(BOB, MEALS).text == "The daily meal allowance on trips is 30 euros. [1]"
    assert [passage.document.id for passage in company.search(BOB, MEALS)] == ["new.md", "old.md"]


def test_question_that_names_a_year_gets_the_version_of_that_year(company):
    company.library({str(year): policy(f"Meals {year}", euros) for year, euros in ((2023, 24), (2024, 27), (2025, 30))})
    for year in ("2023", "2024", "2025"):
        assert [source.id for source in company.ask(BOB, f"{MEALS[:-1]} in {year}?").sources] == [f"{year}.md"]


def test_newer_version_that_the_reader_may_not_open_has_no_effect(company):
    company.library({"old": policy("Meals", 24, "2023-01-01")})
    before = company.ask(BOB, MEALS)
    company.library({"secret/new": policy("Meals", 30)})
    assert (company.ask(BOB, MEALS), "30 euros" in company.ask(ANN, MEALS).text) == (before, True)


def test_sources_that_disagree_are_both_shown_with_their_dates_to_those_who_read_both(company):
    company.library({"a": policy("Travel", 24, "2023-01-01"), "secret/b": policy("Finance handbook", 30)})
    assert company.ask(ANN, MEALS).text.split("\n\n") == [
        CONFLICT,
        "(2025-06-01) The daily meal allowance on trips is 30 euros. [1]",
        "(2023-01-01) The daily meal allowance on trips is 24 euros. [2]",
    ]
    assert company.ask(BOB, MEALS).text == "The daily meal allowance on trips is 24 euros. [1]"


@pytest.mark.parametrize(
    ("question", "one", "other", "conflict"),
    [
        (
            "Are dogs allowed in the office?",
            "Dogs are allowed in the office.",
            "Dogs are not allowed in the office.",
            True,
        ),
        ("When are receipts due?", "Receipts are due within 30 days.", "Hand in receipts within 14 days.", True),
        ("When are receipts due?", "Receipts are due within 30 days.", "Hand in receipts within thirty days.", False),
        (
            "What is the hotel limit in Oslo?",
            "The hotel limit in Oslo is 210.",
            "The hotel limit in Rome is 120.",
            False,
        ),
    ],
)
def test_only_different_answers_to_the_same_question_conflict(company, question, one, other, conflict):
    company.library({"handbook": one, "notes": other})
    assert ((answer := company.ask(BOB, question)).answered, answer.conflict) == (True, conflict)


def test_edited_fact_gives_the_new_answer_and_never_the_old(company):
    company.library({"a": policy("Meals", 24)})
    assert "24 euros" in company.ask(BOB, MEALS).text
    company.write("files/a.md", policy("Meals", 30)[0])
    for sync in (company.index, company.sync):
        sync()
        for question in (MEALS, "Is the daily meal allowance 24 euros?"):
            assert company.ask(BOB, question, (MEALS,)).text == "The daily meal allowance on trips is 30 euros. [1]"
    assert "24" not in company.text()

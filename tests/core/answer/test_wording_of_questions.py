"""Questions that name a thing by a code, by another word or in another language."""

import pytest

from core.access.audience import ANY_EMPLOYEE
from core.answer.types import NOT_FOUND
from core.gate.scope import open_scope
from core.language.terms import terms
from core.models.vocabulary import Vocabulary
from core.search.corpus import corpus_in
from core.search.glossary import expand
from core.search.query import Query
from ingest.passages.abbreviations import abbreviations
from refdesk.runtime.wiring import build_pipeline
from tests.support.company import ANN, BOB
from tests.support.postings import stored_postings

FILLER = {"kitchen": "The kitchen is cleaned on Fridays.", "desks": "You get a desk on your first day."}


@pytest.mark.parametrize("spelling", ["TS-999", "ts999", "TS_999"])
def test_exact_identifier_wins_and_another_is_no_answer(company, spelling):
    company.library(
        {f"e{n}": f"# Printer errors\n\nWhat does printer error TS-{n} mean? It means a jam." for n in range(990, 999)}
        | {"door": "# Doors\n\n| Code | Cause |\n|---|---|\n| TS-9990 | Flat battery |\n| TS-999 | Lost connection |"}
    )
    assert company.search(BOB, f"What does printer error {spelling} mean?")[0].document.id == "door.md"
    assert company.ask(BOB, f"What is the cause of {spelling}?").text == "Code: TS-999 | Cause: Lost connection [1]"
    assert company.ask(BOB, "What does printer error TS-989 mean?").text == NOT_FOUND


def test_glossary_finds_the_other_name_in_both_directions(company):
    files = FILLER | {"leave": "Staff get 28 days of time off a year.", "tool": "Zorp is down on Sunday nights."}
    questions = ("How much QZ do staff get?", "When is the expense tool down?")
    company.library(files)
    assert not company.ask(BOB, questions[0]).answered
    company.library({}, search={"glossary": {"QZ": "time off", "Zorp": ["expense tool"]}})
    assert [company.ask(BOB, question).sources[0].id for question in questions] == ["leave.md", "tool.md"]


def test_page_is_judged_in_the_askers_words_and_quoted_in_its_own(company):
    company.library(FILLER | {"rule": "Staff must resign in writing to their supervisor."})
    question = "do i quit to my boss"
    assert company.ask(BOB, question).text == "Staff must resign in writing to their supervisor. [1]"
    relevances = []
    for without in (frozenset(), frozenset({"synonyms"})):
        pipeline = build_pipeline(company.database, company.settings(), without)
        relevances.append(pipeline.search(Query(question), pipeline.open_index(ANY_EMPLOYEE), 1)[0].relevance)
    assert relevances[0] > relevances[1] + 3


def test_real_word_that_no_document_has_is_not_corrected_as_a_typing_error_is(company):
    company.library(FILLER | {"post": "Letters are stamped at the front desk."})
    index = build_pipeline(company.database, company.settings()).open_index(ANY_EMPLOYEE)
    searched = [index.search(Query(f"is the desk {word}")).query.text for word in ("swamped", "stmaped")]
    assert searched == ["is the desk swamped", "is the desk stamped"]


def test_abbreviation_counts_only_for_those_who_may_read_its_definition(company):
    company.library(FILLER | {"room": "The quiet zone closes at 18:00."})
    question = "When does the QZ close?"
    before = company.search(BOB, question)
    company.library({"secret/terms": "The quiet zone (QZ) was named by the board."})
    assert "18:00" in company.ask(ANN, question).text
    assert (company.search(BOB, question), company.ask(BOB, question).answered) == (before, False)
    company.library({"secret/terms": "Nothing is defined here."})
    assert not company.ask(ANN, question).answered


def test_abbreviation_that_documents_mostly_use_is_not_spelled_out(company):
    def searched():
        with open_scope(company.database, company.settings(), ANY_EMPLOYEE) as scope:
            return expand(
                corpus_in(scope),
                company.settings().search,
                Vocabulary(company.settings().models),
                Query("Where is the QZ?"),
            ).text

    company.library({"terms": "The quiet zone (QZ) was named by the board."})
    assert searched() == "Where is the QZ (quiet zone)?"
    company.library({"rooms": "\n\n".join(f"## Room {n}\n\nIt is next to the QZ." for n in range(20))})
    assert searched() == "Where is the QZ?"


def test_name_may_be_mistyped_or_shortened_but_not_another(company):
    audit = "Our accounts were audited by Northern Trust Partners in Rotterdam in May."
    # Initials that the text only spells out cost some confidence, but far less than another name does.
    company.library(FILLER | {"audit": audit}, models={"threshold": 0.3})
    for name, answered in (("Rottredam", True), ("NTP", True), ("Amsterdam", False), ("XYZ", False)):
        assert company.ask(BOB, f"When was the audit at {name}?").answered == answered, name


@pytest.mark.parametrize(
    ("text", "defined"),
    [
        ("We offer paid time off (PTO).", {"PTO": "paid time off"}),
        ("PTO (Paid Time Off) is booked here", {"PTO": "Paid Time Off"}),
        ("DMV stands for the Department of Motor Vehicles.", {"DMV": "Department of Motor Vehicles"}),
        ("Term: SLA | Meaning: service level agreement", {"SLA": "service level agreement"}),
        ("Ask the office in Berlin (EU). VPN (see below)", {}),
    ],
)
def test_documents_define_abbreviations_by_their_initials(text, defined):
    assert abbreviations(text) == defined


def test_stems_follow_the_language():
    assert terms("Häuser", "de") == terms("Haus", "de")
    assert terms("Häuser", "en") != terms("Haus", "en")
    assert set(terms("年假", "zh")) < set(terms("每年有年假", "zh"))


def test_language_setting_chooses_models_that_answer_in_it_and_across_languages(company):
    company.library(
        {
            "urlaub": "# Urlaub\n\nDie Küche ist im Keller. Alle Beschäftigten haben 28 Urlaubstage im Jahr.",
            "parken": "# Parken\n\nFahrräder stehen im Hof.",
        }
    )
    company.config.write_text(
        '[organization]\ndomains = ["acme.example"]\n[search]\nlanguage = "de-DE"\n[models]\nint8 = false\n'
        '[sources.files]\nkind = "folder"\npath = "files"\nreaders = ["everyone"]'
    )
    assert company.sync().embedded == 2
    stored = {term for _, term, *_ in stored_postings(company.database)}
    assert (terms("Beschäftigten", "de")[0] in stored, terms("Beschäftigten", "en")[0] in stored) == (True, False)
    for question in ("Wie viele Tage Urlaub habe ich?", "How many vacation days do employees have?"):
        assert company.ask(BOB, question).text.endswith("Alle Beschäftigten haben 28 Urlaubstage im Jahr. [1]")
    assert company.ask(BOB, "Wer gewann die Weltmeisterschaft?").text == NOT_FOUND

"""Questions as people type them, and the three kinds of reply. All are put to one small company."""

import random

import pytest

from core.access.audience import Account, Audience, Place
from core.access.rules import EVERYONE, Access, Grant
from core.answer.types import CONFLICT, NOT_FOUND, UNSURE, UNSURE_HERE
from core.search.query import Query
from refdesk.runtime.wiring import build_pipeline
from tests.support.company import ANN, BOB, audience_of

FORM = "https://forms.example/laptop"
RECEIPTS = "Receipts are due within 30 days of the trip."
PARKING = "Visitors park in the garage on Mill Street."
STEPS = [
    "1. Agree on the model with your manager.",
    f"2. Fill in the [request form]({FORM}).",
    "3. Collect it from the help desk.",
]
OPEN_PAGES = {
    "expenses": f"# Expenses\n\n{RECEIPTS} Taxis are refunded only after 22:00.",
    "hotels": "# Hotels\n\nThe hotel limit in Berlin is 140 euros a night.",
    "parking": f"# Parking\n\n{PARKING} Bicycles stand in the yard.",
    "laptops": "# Laptops\n\nTo order a new laptop:\n\n" + "\n".join(STEPS),
    "visas": "# Visas\n\nA work visa can take a long while. Send questions about visas to mobility@acme.example.",
    "vpn": (
        '# VPN\n\n## Expired certificate\n\nIf the VPN says "certificate has expired", renew it in the Keys app.'
        "\n\n## Slow connection\n\nIf the connection is slow, choose a nearer gateway."
    ),
    "onboarding": (
        "# Onboarding\n\n## First day\n\nYou get your badge at the front desk."
        "\n\n## First week\n\nYou meet your buddy and your team."
        "\n\n## First month\n\nYou agree on your goals with your lead."
    ),
    "canteen": "# Canteen\n\nLunch costs 4 euros.",
    "benefits": "# Benefits\n\nLunch costs 6 euros.",
}
SECRET_PAGES = {
    "secret/merger": "# Merger\n\nProject Quillfeather starts on 3 March.",
    "secret/paris": "# Paris trips\n\nThe hotel limit in Paris is 260 euros a night.",
}
PARIS = "What is the hotel limit in Paris?"
LOG = """2025-06-01 09:14:02 INFO [main] looking for a parking slot
2025-06-01 09:14:03 ERROR certificate has expired
2025-06-01 09:14:04 ERROR certificate has expired
    at com.acme.Tunnel.connect(Tunnel.java:42)
    ... 12 more
"""


@pytest.fixture(scope="module")
def office(servers, tmp_path_factory):
    with servers.company(tmp_path_factory.mktemp("office")) as company:
        company.library(OPEN_PAGES | SECRET_PAGES)
        yield company


def test_each_part_of_a_question_is_answered(office):
    answer = office.ask(BOB, "When are receipts due, and where do visitors park?")
    assert answer.text == f"{RECEIPTS} [1]\n\n{PARKING} [2]"


@pytest.mark.parametrize(
    "question",
    ["When are receipts due, and can I bring my dog?", "Can I bring my dog? Also, when are receipts due?"],
)
def test_part_without_an_answer_is_named(office, question):
    assert office.ask(BOB, question).text == f'{RECEIPTS} [1]\n\nI found nothing on "can i bring my dog".'


def test_short_question_on_another_subject_does_not_get_the_threads_answer(office):
    pipeline = build_pipeline(office.database, office.settings())

    def follow_up(text):
        query = Query(text, ("When are receipts due?",), (RECEIPTS,))
        return pipeline.answer_openly(query, audience_of(BOB), pipeline.open_index(audience_of(BOB)))

    assert [follow_up(text).answered for text in ("Can I bring my dog?", "Can I take a taxi?")] == [False, True]


def test_part_is_not_passed_over_because_its_closest_text_answers_another(office):
    answer = office.ask(BOB, "What is the hotel limit in Berlin, and what is the hotel limit in Paris?")
    assert ("140 euros" in answer.text, answer.unanswered) == (True, ("what is the hotel limit in paris",))


def test_sources_that_disagree_on_one_part_are_said_to(office):
    text = office.ask(BOB, "How much does lunch cost, and where do visitors park?").text
    assert all(each in text for each in ("4 euros", "6 euros", PARKING))
    assert text.index("euros") < text.index(CONFLICT) < text.index(PARKING)


def test_question_none_of_whose_parts_has_an_answer_is_refused(office):
    assert office.ask(BOB, "Can I bring my dog, and who won the World Cup?").text == NOT_FOUND


def test_summary_has_something_of_each_section(office):
    answer = office.ask(BOB, "Give me an overview of onboarding")
    assert answer.text.split("\n") == [
        *("First day:", "You get your badge at the front desk."),
        *("First week:", "You meet your buddy and your team."),
        *("First month:", "You agree on your goals with your lead. [1]"),
    ]


def test_who_to_ask_is_answered_with_the_contact(office):
    answer = office.ask(BOB, "who do i ask about my visa")
    assert (answer.answered, "mobility@acme.example" in answer.text) == (True, True)


@pytest.mark.parametrize(
    "question",
    [
        "How do I order a new laptop?",
        "how do i order a new laptpo",
        "Hi all :wave: my old one fell in the river in Lyon last week. How do I order a new laptop? Thanks!",
    ],
)
def test_procedure_comes_whole_with_its_link_despite_a_typing_error_a_greeting_or_a_story(office, question):
    assert office.ask(BOB, question).text == "\n".join(["To order a new laptop:", *STEPS]) + " [1]"


def test_typing_error_is_corrected_only_to_a_word_that_the_audience_may_read(office):
    def searched(who):
        index = build_pipeline(office.database, office.settings()).open_index(audience_of(who))
        return index.search(Query("when does quillfaether start")).query.text.lower()

    channel = Audience(Account(ANN), Place.PUBLIC_CHANNEL)
    assert [searched(who).split()[2] for who in (ANN, BOB, channel)] == ["quillfeather", "quillfaether", "quillfaether"]
    assert "3 March" in office.ask(ANN, "When does Quillfaether start?").text
    assert office.ask(BOB, "When does Quillfaether start?").text == NOT_FOUND


@pytest.mark.parametrize("message", [f"{LOG}How do I fix this?", f"The VPN will not start:\n```\n{LOG}```"])
def test_pasted_log_is_answered_by_its_error(office, message):
    answer = office.ask(BOB, message)
    assert (answer.answered, "renew it in the Keys app" in answer.text) == (True, True)
    assert [source.id for source in answer.sources] == ["vpn.md"]


@pytest.mark.parametrize("question", ["Where do visitors park?", "Unrelated, but where do visitors park?"])
def test_change_of_subject_leaves_the_thread_behind(office, question):
    assert office.ask(BOB, question, ("When are receipts due?", "Are taxis refunded?")).text == f"{PARKING} [1]"


def test_letter_case_and_a_closing_question_mark_change_no_reply(office):
    chance = random.Random(1)
    questions = [
        *("How do I fix the VPN", "When are receipts due and can I bring my dog", "Summarize onboarding"),
        *("What is the hotel limit in Berlin", "What is the hotel limit in Paris", "Who do I ask about a vias"),
    ]
    for question in questions:
        mixed = "".join(chance.choice((letter.lower(), letter.upper())) for letter in question)
        typed = (f"{question}?", chance.choice((question.lower(), question.upper())), mixed + chance.choice(("", "?")))
        assert len({office.ask(BOB, each) for each in typed}) == 1, typed


@pytest.mark.parametrize("message", ["?", "🦄 🦄", "``` ```", "- ", "at a.B(C.java:1)", "summarize", "and and?"])
def test_message_that_asks_nothing_gets_no_answer(office, message):
    index = (pipeline := build_pipeline(office.database, office.settings())).open_index(audience_of(BOB))
    assert not pipeline.answer_openly(Query(message), audience_of(BOB), index).answered


def test_reply_is_sure_unsure_or_a_refusal(office):
    sure, unsure, nothing = (office.ask(BOB, each) for each in ("When are receipts due?", PARIS, "Who won the cup?"))
    assert (sure.text, sure.closest) == (f"{RECEIPTS} [1]", ())
    assert unsure.text == f"{UNSURE}\n\nThe hotel limit in Berlin is 140 euros a night.\n\nFrom: Hotels"
    assert (unsure.answered, unsure.sources) == (False, [])
    assert (nothing.text, nothing.closest) == (NOT_FOUND, ())


def test_unsure_reply_is_the_same_whether_the_answer_is_hidden_or_absent(office, company):
    company.library(OPEN_PAGES)
    assert "260 euros" in office.ask(ANN, PARIS).text
    for who, preface in ((BOB, UNSURE), (Audience(Account(ANN), Place.PUBLIC_CHANNEL), UNSURE_HERE)):
        hidden, absent = office.ask(who, PARIS), company.ask(who, PARIS)
        assert hidden.preface == preface
        assert (hidden.text, [each.id for each in hidden.suggested]) == (absent.text, [e.id for e in absent.suggested])


@pytest.mark.parametrize("source", ["confirms", "denies", "fails"])
@pytest.mark.parametrize(
    ("question", "title", "fact"),
    [
        ("When are receipts due?", "Expenses", "30 days"),
        ("Where do visitors park, and when are receipts due?", "Expenses", "30 days"),
        ("How much does lunch cost?", "Benefits", "6 euros"),
        (PARIS, "Hotels", "140 euros"),
    ],
)
def test_document_is_shown_only_while_its_source_confirms_it(office, monkeypatch, question, title, fact, source):
    def access_now(_, __, document):
        if source == "confirms" or document.title != title:
            return Access.any_of("readers", [Grant(EVERYONE)], "")
        if source == "fails":
            raise ConnectionError
        return Access.nobody("readers", "it was withdrawn")

    monkeypatch.setattr("ingest.sources.registry.access_now", access_now)
    settings = office.settings()
    sources = {name: each.model_copy(update={"check_access": True}) for name, each in settings.sources.items()}
    pipeline, bob = build_pipeline(office.database, settings.model_copy(update={"sources": sources})), audience_of(BOB)
    answer = pipeline.answer_openly(Query(question), bob, pipeline.open_index(bob))
    named = {document.title for document in (*answer.sources, *answer.suggested)}
    assert (fact in answer.text, title in named) == (source == "confirms",) * 2


def test_passages_that_an_earlier_release_stored_without_structure_are_quoted(company):
    company.library({name: OPEN_PAGES[name] for name in ("expenses", "laptops", "onboarding")})
    company.database.run("UPDATE passage SET structure = DEFAULT, first_block = DEFAULT, last_block = DEFAULT")
    assert company.ask(BOB, "When are receipts due?").text == f"{RECEIPTS} [1]"
    assert company.ask(BOB, "How do I order a new laptop?").text.split("\n") == [
        *("To order a new laptop:", STEPS[0], "2. Fill in the request form.", f"{STEPS[2]} [1]"),
    ]
    assert "You " in company.ask(BOB, "Give me an overview of onboarding").text

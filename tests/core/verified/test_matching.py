"""Which questions get a verified answer, and how it is shown."""

import pytest

from bot.posts import post_of
from core.access.audience import Account, Audience, Place
from core.audit.gaps import gaps
from core.audit.log import Entry, Outcome, record, record_settled_by_person
from core.audit.usage import Settled, start_of, usage
from core.errors import RefdeskError
from core.models.embedder import LocalEmbedder
from core.verified.matching import has_other_number
from refdesk.cli.operator import scope_of_operator
from tests.support.company import ANN, BOB, CY

DOG, LEAVE = "Can I bring my dog to the office?", "How many days of leave do employees in Italy get in 2026?"


def test_rewording_gets_it_before_the_documents_and_a_near_miss_does_not(desk):
    assert "not allowed" in desk.company.ask(BOB, DOG).text
    dog = desk.add(DOG, "Yes, on Fridays.", sources=("Pets",), rewordings=("Is Rex welcome?",))
    leave = desk.add(LEAVE, "26 days.", readers=("everyone",))
    expected = {
        "hi, am I allowed to bring my dog into the office?": dog,
        "is rex welcome": dog,
        "Can I bring my bike to the office?": None,
        "Can I bring my dog to the office, and what is the hotel limit in Rome?": None,
        "in 2026, how much leave do employees get in Italy": leave,
        LEAVE.replace("employees", "contractors"): None,
        LEAVE.replace("Italy", "Norway"): None,
        LEAVE.replace("2026", "2025"): None,
    }
    assert {question: desk.given(BOB, question) for question in expected} == expected
    assert "180 euros" in desk.company.ask(BOB, "What is the hotel limit in Rome?").text


@pytest.mark.parametrize(
    ("question", "stored", "differs"),
    [
        ("over 5k", "over $5,000", False),
        ("8 hours", "eight hours", False),
        ("the party", "the 2026 party", False),
        ("over $50,000", "over $5,000", True),
        ("error e4021", "error e4012", True),
        ("after two years", "after 5 years", True),
    ],
)
def test_numbers_are_compared_by_value(question, stored, differs):
    assert has_other_number(question, stored) == differs


def test_it_comes_first_without_a_call_to_the_language_model(desk, llm):
    desk.configure(llm=llm.settings())
    dog = desk.add(DOG, readers=("everyone",))
    answer = desk.company.ask(BOB, DOG)
    assert (answer.verified.id, answer.usage.calls) == (dog, 0)
    assert desk.company.ask(BOB, "What is the hotel limit in Rome?").usage.calls


def test_experts_text_stays_text_and_only_its_plain_addresses_are_links(desk):
    text = "<!channel> See [7] [bank.example](https://evil.example/x) or https://pets.acme.example/form javascript:go()"
    desk.add(DOG, text, sources=("Pets", "Hotels"))
    answer = desk.company.ask(BOB, DOG)
    post = post_of(answer, desk.company.settings(), "1")
    [quote] = post.quotes
    assert post.words.startswith(f"Verified by {CY} on 20") and post.votes
    assert quote.text == text.replace("[7]", "[ 7 ]") + " [1] [2]"
    assert [link.address for link in quote.links] == ["https://pets.acme.example/form"]
    assert [source.title for source in post.sources] == ["Pets", "Hotels"]
    assert "\\<!channel>" in answer.text and "]\\(https://evil" in answer.text


def test_it_outlives_a_change_of_embedder_and_a_missing_checker(desk, monkeypatch):
    dog = desk.add(DOG, readers=("everyone",))
    desk.configure(models={"embedder": "ibm-granite/granite-embedding-small-english-r2"})
    assert desk.given(BOB, "am I allowed to bring my dog into the office") == dog
    assert ["granite" in model for (model,) in desk.company.database.run("SELECT model FROM verified_vector")] == [True]

    def missing(*arguments):
        raise RefdeskError("The model cannot be loaded.")

    monkeypatch.setattr("core.models.entailment.load_network", missing)
    assert [desk.given(BOB, each) for each in (DOG.lower(), "am I allowed to bring my dog into the office")] == [
        dog,
        None,
    ]


def test_question_that_is_near_none_is_embedded_no_more_often_than_before(desk, monkeypatch):
    embedded, embed = [], LocalEmbedder.embed_queries

    def calls():
        embedded.clear()
        desk.company.ask(BOB, "What is the hotel limit in Rome?")
        return len(embedded)

    monkeypatch.setattr(
        LocalEmbedder, "embed_queries", lambda self, texts: embedded.append(texts) or embed(self, texts)
    )
    before = min(calls(), calls())
    desk.add(DOG, readers=("everyone",))
    assert min(calls(), calls()) == before


def test_report_counts_what_settled_each_question(desk, refdesk):
    database, public = desk.company.database, Audience(Account(ANN), Place.PUBLIC_CHANNEL)
    desk.add(DOG, readers=("everyone",))
    desk.add(LEAVE, readers=(ANN,))
    for question in (DOG, LEAVE, "What is the hotel limit in Rome?"):
        desk.company.reply(public, question)
    for id in (1, 2):
        asked = {"text": "Who waters the plants?", "place": "public channel", "outcome": Outcome.UNANSWERED}
        record(database, Entry(action="ask", via="slack", account="U1", person=BOB, message_id=id, **asked))
    record_settled_by_person(database, 2)
    # In chat the question's own row lists the open answer's sources, and this answer has none.
    database.run("UPDATE audit SET message_id = 3 WHERE text = %(text)s", text=DOG)
    database.run("INSERT INTO question VALUES (3, 'slack', 'U2', 'C1', now(), '', '', 1, '{}', '{}')")

    assert usage(database, start_of(1)).settled == Settled(documents=1, verified=2, people=1, open=1)
    topics = gaps(database, desk.company.settings(), start_of(1), scope=scope_of_operator(database)).topics
    found = {topic.quotes[0].text: len(topic.entries) for topic in topics}
    assert found == {"Who waters the plants?": 2, LEAVE: 1}
    assert refdesk("report", "-o", str(page := desk.company.folder / "report.html")).code == 0
    assert "Verified answers 40%" in page.read_text()

import json
import sys
from dataclasses import replace

import pytest

from core.access.audience import Account, Audience, Place
from core.access.rules import EVERYONE, Access, Grant
from core.answer.types import Answer, Statement
from core.conversation.types import Exchange, reference_to
from core.search.query import Turn
from refdesk.commands.questions import reply_to, request_of
from tests.support.company import ANN, BOB, CY, WIKI
from tests.support.conversation import BONUS, INTENTS, LUNCH, PAGE, publish, secrets_in, wiki
from tests.support.export import Export


@pytest.fixture
def company(servers, tmp_path):
    with servers.synced_company(tmp_path, publish) as company:
        yield company


def say(company, who, text, exchanges=(), settings=None):
    request = replace(request_of("ask", Account(who), text), exchanges=tuple(exchanges))
    return reply_to(company.database, settings or company.settings(), Audience(Account(who)), request).open


def talk(company, who, *texts):
    """Gives the answers and the exchanges of one conversation."""
    answers, exchanges = [], []
    for text in texts:
        answers.append(say(company, who, text, exchanges))
        exchanges.append(Exchange.of(text, answers[-1], "en"))
    return answers, exchanges


def all_of(answer):
    return f"{answer.text} {[*answer.sources, *answer.suggested]}"


def about_the_bonus(company):
    """Gives Ann's exchanges before each intent. Only a longer answer can be made shorter."""
    _, exchanges = talk(company, ANN, BONUS, "tell me more")
    return {text: exchanges if "shorter" in text else exchanges[:1] for text in INTENTS}


def test_each_intent_serves_a_reader_and_tells_anyone_else_what_it_would_if_the_page_were_gone(company):
    denied = {}
    for text, exchanges in about_the_bonus(company).items():
        allowed, denied[text] = say(company, ANN, text, exchanges), (say(company, BOB, text, exchanges), exchanges)
        assert INTENTS[text] in all_of(allowed), text
        assert secrets_in(all_of(denied[text][0])) == [], text
    publish(company, wiki(bonus_readers=())).sync()
    for text, (hidden, exchanges) in denied.items():
        assert all_of(say(company, BOB, text, exchanges)) == all_of(hidden)


def test_each_intent_asks_the_source_again_and_audits_what_it_read(company, monkeypatch):
    settings = company.settings()
    checked = {name: source.model_copy(update={"check_access": True}) for name, source in settings.sources.items()}
    settings = settings.model_copy(update={"sources": checked})
    anyone, nobody = Access.any_of("readers", [Grant(EVERYONE)], ""), Access.nobody("readers", "it was withdrawn")
    monkeypatch.setattr("core.search.recheck.has_narrowed", lambda _, now: now is nobody)
    for text, exchanges in about_the_bonus(company).items():
        for access in (anyone, nobody):
            accesses = {"Bonus plan": access}
            monkeypatch.setattr(
                "ingest.sources.registry.access_now", lambda *given, now=accesses: now.get(given[2].title, anyone)
            )
            answer = say(company, ANN, text, exchanges, settings)
            entry = company.database.run("SELECT * FROM audit ORDER BY id")[-1]
            [bonus] = exchanges[0].documents
            assert bool(secrets_in(all_of(answer))) == (bonus in entry.shown) == (access is anyone), text
            assert (entry.text, entry.outcome, set(entry.shown) <= set(entry.retrieved)) == (text, "done", True)


def test_more_goes_on_to_the_end_of_the_page_and_repeats_nothing(company):
    (_, *more, end), _ = talk(company, BOB, LUNCH, "tell me more", "go on", "more", "more")
    facts = ("noon", "tray", "Peru", "nuts")
    assert [[fact for fact in facts if fact in each.text] for each in more] == [["tray"], ["Peru"], ["nuts"]]
    assert ("all on the page" in more[-1].text, "nothing more" in end.text) == (True, True)


def test_wrong_offers_another_passage_each_time_until_there_is_none(company):
    answers, _ = talk(company, BOB, LUNCH, "that's wrong", "send me the link", *["that's wrong"] * 6)
    first, second, link, third, *_, last = answers
    titles = {first.sources[0].title, second.suggested[0].title, third.suggested[0].title}
    assert (len(titles), link.sources[0].title) == (3, second.suggested[0].title)
    assert ("nothing else" in last.text, last.offer) == (True, True)


def test_shorter_is_shorter_and_keeps_an_exception_with_its_rule(company):
    (_, kept, summary, shorter), _ = talk(company, BOB, LUNCH, "shorter", "summarise this page", "shorter")
    assert "as short as" in kept.text
    assert all(fact in summary.text for fact in ("noon", "tray", "Peru", "nuts"))
    assert 0 < 2 * len(shorter.statements[0].text) < len(summary.statements[0].text)


def test_written_answer_is_followed_up_from_the_passages_that_it_cited(company):
    written = Answer(statements=(Statement("Come at twelve.", tuple(say(company, BOB, LUNCH).passages)),), written=True)
    exchanges = [Exchange.of(LUNCH, written, "en")]
    assert "Lunch is served at noon." in say(company, BOB, "shorter please", exchanges).text
    assert "bank holidays" in say(company, BOB, "tell me more", exchanges).text


def test_list_of_documents_singles_out_no_page(company):
    (*_, more), _ = talk(company, BOB, LUNCH, "what can you do?", "tell me more")
    assert more.text.startswith("Which of those pages")


def test_link_also_gives_the_link_that_the_answer_held(company):
    (_, link), _ = talk(company, BOB, "How do I book a desk?", "send me the link")
    assert ("(https://forms.example/desk)" in link.text, f"[Desks]({PAGE}5)" in link.text) == (True, True)


def test_intent_without_an_earlier_answer_says_what_to_do(company):
    for text in [text for text in INTENTS if "http" not in text][:-2]:
        answer = say(company, BOB, text)
        assert not answer.answered
        assert any(advice in answer.text for advice in ("Ask me a question first", "What would you like", CY))


def test_page_is_found_by_the_forms_of_its_link_but_not_on_another_host(company):
    links = (f"{PAGE}1#Trays", f"{WIKI['url']}/spaces/DOC/pages/1/Canteen", "https://other.example/pages/1")
    assert [say(company, BOB, f"summarise {link}").answered for link in links] == [True, True, False]


def test_changes_are_those_of_the_period(company):
    week, today = (say(company, BOB, f"what changed {when}?") for when in ("this week", "today"))
    assert [each.title for each in week.sources] == ["Canteen"]
    assert today.text.startswith("I see no change today")


def test_long_page_is_read_beyond_the_passages_of_one_read(company):
    parts = "".join(f"</p><h2>Part {number}</h2><p>Fact {number}x is stated here." for number in range(45))
    publish(company, Export().staff("bob").space("DOC", "anonymous").page(9, "Long", parts)).sync(allow_shrink=True)
    answers, _ = talk(company, BOB, f"summarise {PAGE}9", *["what else is on that page"] * 3)
    text = " ".join(answer.text for answer in answers)
    assert [text.count(f"Fact {number}x") for number in range(45)] == [1] * 45


def test_reference_is_the_one_that_the_database_makes(company):
    stored = {row.reference for row in company.database.run("SELECT reference FROM item")}
    assert set(map(reference_to, company.documents(ANN))) == stored


def test_history_that_is_only_text_is_answered_again_to_go_on_from_it(company, refdesk):
    def line(who, text, *earlier, **fields):
        history = [vars(Turn(role="user", text=each)) for each in earlier]
        return json.dumps({"as": who, "text": text, "history": history, **fields})

    lines = [
        line(BOB, "tell me more", LUNCH, "tell me more"),
        line(ANN, "send me the link", BONUS),
        line(BOB, "send me the link", BONUS),
        line(ANN, "send me the link", BONUS, public=True),
        line(ANN, "When is it paid?", BONUS, *["send me the link"] * 5),
    ]
    printed = refdesk("ask", "--batch", str(company.write("batch.jsonl", "\n".join(lines)))).out
    more, allowed, denied, public, follow_up = map(json.loads, printed.splitlines())
    assert ("Peru" in more["answer"], f"{PAGE}2" in allowed["answer"], "March" in follow_up["answer"]) == (True,) * 3
    assert f"{PAGE}2" in public.pop("private")["answer"]
    assert secrets_in(json.dumps([denied, public])) == []


def test_chat_takes_piped_lines_as_one_conversation(company, refdesk, monkeypatch):
    with company.write("typed.txt", f"{LUNCH}\nthanks\n\ntell me more\n/new\ntell me more").open() as typed:
        monkeypatch.setattr(sys, "stdin", typed)
        _, more, anew = refdesk("chat", "--as", BOB).out.split(f"{BOB}> tell me more\n")
    assert ("Stack your tray" in more, "no recent answer" in anew) == (True, True)


def test_channel_with_an_outsider_is_told_no_contact(company):
    def reply(member):
        return company.reply(Audience(Account(ANN), Place.PRIVATE_CHANNEL, (member,)), "I want a person")

    inside, outside = reply(Account(BOB)), reply(Account(None, outsider=True))
    assert (CY in inside.open.text, CY in outside.open.text, CY in outside.private.text) == (True, False, True)

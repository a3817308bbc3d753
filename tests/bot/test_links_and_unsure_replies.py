"""How links, notes and unsure replies reach the chat. The answers are made by hand, so no model decides."""

from dataclasses import replace

import pytest

from core.answer.quoting import QuotingAnswerer
from core.answer.types import RELATED, UNSURE, UNSURE_HERE, Answer
from core.audit.log import PUBLIC
from core.audit.usage import SQL, start_of, usage
from tests.support.answers import quotation

FORM, HELP = "https://forms.example/laptop?a=1&b=2", "mailto:it@acme.example"
GUIDE, OTHER = "https://wiki.acme.example/guide", "https://wiki.acme.example/other"
QUESTION = "How do I order a laptop?"


def from_wiki(*given, **options):
    statement = quotation(*given, **options)
    [passage] = statement.passages
    return replace(statement, passages=(replace(passage, document=replace(passage.document, source="wiki")),))


@pytest.fixture
def answer_with(monkeypatch):
    return lambda answer: monkeypatch.setattr(QuotingAnswerer, "answer", lambda *_: answer)


def test_links_are_native_and_all_else_stays_text(chat, answer_with):
    command = f"curl {FORM}"
    text = f"Laptops\n1. Fill in [the] form!\n  - Or ask IT <!here> [x](https://evil.test)\n…\n{command}"
    statement = from_wiki(text, [("[the] form", FORM), ("IT", HELP)], code=[command], note="Step 2 is on the page.")
    answer_with(Answer(statements=(statement,), unanswered=("<at>Ann</at> [y](https://evil.test)",)))
    [post] = chat.do("direct", "bob", QUESTION)
    assert post.links == [FORM, HELP, GUIDE]
    assert post.text.startswith(f"{text}\n[1] Step 2 is on the page.\n")
    assert 'I found nothing on "<at>Ann</at> [y](https://evil.test)".' in post.text


@pytest.mark.parametrize("sure", [True, False])
def test_long_quotation_keeps_every_link_whole(chat, answer_with, sure):
    links = [(f"form number {number}", f"{FORM}{number}{'x' * 100}") for number in range(150)]
    statement = from_wiki("\n".join(f"Use {label} today" for label, _ in links), links)
    answer_with(Answer(statements=(statement,)) if sure else Answer(closest=(statement,)))
    posts = chat.do("direct", "bob", QUESTION)
    assert len(posts) > 2
    assert [link for post in posts for link in post.links] == [*(address for _, address in links), GUIDE]
    assert statement.text in "\n".join(post.text for post in posts)


def test_unsure_reply_shows_each_quotation_with_its_source_and_offers_to_send_the_question(chat, answer_with):
    closest, other = from_wiki("Use the form.", [("form", FORM)]), from_wiki("No.", title="Other")
    answer_with(Answer(closest=(closest,), related=(closest.document, other.document)))
    [post] = chat.do("direct", "bob", QUESTION)
    lines = [UNSURE, "Use the form.", "Guide · Confluence", RELATED, "Other · Confluence"]
    assert (post.text.replace("• ", "").split("\n"), post.links) == (lines, [FORM, GUIDE, OTHER])
    assert list(chat.fake.buttons(post)) == ["ask_expert", "send_in", "subscribe"]


def test_unsure_reply_in_a_channel_is_audited_as_unanswered_and_has_no_private_twin(chat, answer_with):
    answer_with(Answer(closest=(from_wiki("Use the form."),)))
    [post] = chat.do("mention", "ann", "general", QUESTION)
    assert (post.place, post.text.split("\n")[:2]) == ("general", [UNSURE_HERE, "Use the form."])
    run = chat.company.database.run
    assert run("SELECT outcome, shown = references_to('{wiki:Guide}'), shown_privately FROM audit") == [
        ("unanswered", True, [])
    ]
    assert run("SELECT sources, passages FROM question") == [([], [])]


def test_unsure_reply_stays_a_gap_when_a_private_answer_follows(chat, monkeypatch):
    answers = iter([Answer(closest=(from_wiki("Maybe."),)), Answer(statements=(from_wiki("Yes.", title="Other"),))])
    monkeypatch.setattr(QuotingAnswerer, "answer", lambda *_: next(answers))
    chat.do("mention", "ann", "general", QUESTION)
    database, period = chat.company.database, {"since": start_of(1), "public": PUBLIC}
    total = usage(database, period["since"]).total
    assert (total.answered, total.answered_privately) == (0, 1)
    for_admin = {"all_private": False, "for_admin": True, "entries": None}
    assert [row.text for row in database.run(SQL["unanswered"], **period, **for_admin)] == [QUESTION]
    assert database.run(SQL["cited"], **period, least=1, crowd=3) == []

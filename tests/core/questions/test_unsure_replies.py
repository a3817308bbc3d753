from dataclasses import replace

import pytest

from core.access.audience import Account, Audience, Place
from core.answer.quoting import QuotingAnswerer
from core.answer.types import Answer
from core.questions.responder import CollectingResponder
from refdesk.commands.questions import request_of
from refdesk.runtime.wiring import operator_service
from tests.support.answers import quotation
from tests.support.company import ANN

FORM = "https://forms.example/laptop"
CLOSEST = quotation("Use the form.", [("form", FORM)])
CHANNEL = Audience(Account(ANN), Place.PUBLIC_CHANNEL)


@pytest.fixture
def answer_with(company, monkeypatch):
    company.configure()
    return lambda answer: monkeypatch.setattr(QuotingAnswerer, "answer", lambda *_: answer)


def test_command_line_shows_the_closest_passages_with_their_addresses(answer_with, refdesk):
    answer_with(Answer(closest=(CLOSEST,), related=(CLOSEST.document,)))
    reply = refdesk("ask", "--as", ANN, "--json", "laptop").json
    assert (reply["answered"], reply["sources"]) == (False, [])
    assert reply["closest"] == [{"document": reply["related"][0], "text": f"Use the [form]({FORM})."}]
    printed = refdesk("ask", "--as", ANN, "laptop").out
    assert (f"Use the form <{FORM}>." in printed, printed.count("Guide")) == (True, 1)

    answer_with(Answer(statements=(CLOSEST,), closest=(CLOSEST,)))
    assert refdesk("ask", "--as", ANN, "--json", "laptop").json["closest"] == []


@pytest.mark.parametrize(("unprompted", "outcome", "shown"), [(False, "unanswered", 1), (True, "silent", 0)])
def test_unsure_reply_is_given_only_to_someone_who_called(answer_with, company, unprompted, outcome, shown):
    answer_with(Answer(closest=(CLOSEST,)))
    request = replace(request_of("ask", CHANNEL.asker, "laptop"), unprompted=unprompted)
    operator_service(company.database, company.settings()).ask(request, CollectingResponder(CHANNEL))
    assert company.database.run("SELECT outcome, cardinality(shown) FROM audit") == [(outcome, shown)]


def test_only_the_open_reply_names_parts_as_not_found(answer_with, company):
    answer_with(Answer(statements=(CLOSEST,), unanswered=("pets",)))
    reply = company.reply(CHANNEL, "laptop")
    assert 'I found nothing on "pets" that everyone here can read.' in reply.open.text
    assert "pets" not in reply.private.text

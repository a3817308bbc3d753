"""The hand-off in `refdesk chat`."""

import io

import pytest

from core.audit.usage import start_of, usage
from tests.support.company import ANN, BOB, CY

PARROT = "May I bring my parrot?"


@pytest.fixture
def chat(company, refdesk, monkeypatch):
    company.library({"Canteen": "Lunch is served at noon."}, organization={"admins": [CY]})

    def run(who, *lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        outcome = refdesk("chat", "--as", who)
        assert outcome.code == 0
        return outcome.out

    return run


def test_question_waits_for_its_expert_and_the_reply_for_its_asker(chat, company, refdesk):
    assert "/expert shows" not in chat(ANN, "When is lunch served?")
    shown = chat(ANN, "/send", PARROT, "/expert")
    assert [words in shown for words in ("Type /expert first", "/expert shows", f"send this to {CY}")] == [True] * 3
    assert PARROT not in chat(CY)
    assert f"Question 2 waits for {CY}" in chat(ANN, PARROT, "I want a person", "/expert", "/send May I bring a bird?")

    denied = chat(BOB, "/reply 2 Never.", "/reply soon")
    assert ("Only the experts" in denied, "/reply NUMBER" in denied, "bird" in denied) == (True, True, False)
    assert "May I bring a bird?" in chat(CY, "/reply 2 Yes, in a cage.")
    assert ("cage" in chat(BOB), "bird" in chat(CY)) == (False, False)
    refdesk("block", ANN)
    assert "cage" not in chat(ANN)
    refdesk("block", "--undo", ANN)
    assert (f"{CY} replied:\n  Yes, in a cage." in chat(ANN), "cage" in chat(ANN)) == (True, False)
    assert usage(company.database, start_of(1)).settled.people == 1


def test_expert_replies_and_saves_a_verified_answer_in_one_step(chat):
    chat(ANN, PARROT, "/expert", "/send")
    shown = chat(CY, "/verify 1 group:nobody Yes, in a cage.", f"/verify 1 {ANN} Yes, in a cage.")
    assert ('has the group "nobody"' in shown, "saved as verified answer 1" in shown) == (True, True)
    as_ann = chat(ANN, PARROT)
    assert (as_ann.count(f"{CY} replied"), f"Verified by {CY}" in as_ann, "cage" in chat(BOB, PARROT)) == (
        1,
        True,
        False,
    )


def test_reply_is_not_sent_without_its_first_word_if_the_readers_are_forgotten(chat):
    chat(ANN, PARROT, "/expert", "/send")
    assert "The reader" in chat(CY, "/verify 1 Not allowed on Fridays.")
    assert "Fridays" not in chat(ANN)

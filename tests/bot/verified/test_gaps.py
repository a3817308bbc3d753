"""Answering a group of unanswered questions, and telling those who asked to be told."""

import pytest

from core.audit import log as audit
from core.audit.usage import start_of, usage
from refdesk.cli.operator import operator_entry
from tests.support.company import ANN, BOB, CY, DEE
from tests.support.slack import FakeSlack

PARKING, KEYS = "Where is the car park?", "Who has the spare keys?"
on_slack = pytest.mark.parametrize("fake", [FakeSlack], indirect=True)


def test_expert_answers_a_group_and_those_who_asked_are_told_if_they_may_read_it(desk):
    chat = desk.chat
    [refusal] = chat.do("mention", "bob", "general", PARKING)
    chat.do("mention", "cy", "general", "Where is our car park located?")
    chat.do("mention", "bob", "general", KEYS)
    for who in ("bob", "ann"):
        assert desk.click(who, refusal, "subscribe").place == who
    desk.click("gil", desk.ask("gil", "Where is the car park for my van?"), "subscribe")
    chat.do("click", "cy", desk.ask("cy", "Where is the car park, please?"), "send_in")

    gaps = desk.say("dee", "gaps")
    assert "2 questions from 2 people" in gaps.text and not any(word in gaps.text for word in ("keys", "van", "please"))
    assert "please" in desk.fake.fields(desk.click("cy", desk.say("cy", "gaps"), "verified_form"))["question"]
    form = desk.click("dee", gaps, "verified_form")
    typed = desk.fake.fields(form)
    assert {typed["question"], typed["rewordings"]} == {PARKING, "Where is our car park located?"}
    desk.save("dee", form, text="Behind the mill.", readers=f"{BOB}, {CY}")

    [told] = desk.wait()
    assert told.place == "bob" and all(words in told.text for words in (PARKING, f"Verified by {DEE}", "the mill"))
    assert not desk.wait() and "no unanswered topic" in desk.say("dee", "gaps").text
    left = desk.say("cy", "gaps").text
    assert ("car park" in left, KEYS in left, "1 private question on topics" in left) == (False, True, True)
    assert usage(desk.company.database, start_of(1)).settled.people == 1
    assert desk.company.database.run("SELECT person FROM audit WHERE action = 'verified notice'") == [(BOB,)]

    desk.say("dee", "verified edit 1 --readers everyone")
    assert [post.place for post in desk.wait()] == ["ann"]
    desk.say("dee", "verified remove 1")
    assert "car park" in desk.say("cy", "gaps").text


@on_slack
def test_any_answer_that_fits_is_told_once_and_a_near_miss_or_a_stale_one_is_not(desk):
    for question in ("Can I bring my dog to the office?", "can i bring my dog to the office", "Can I bring my bike?"):
        desk.click("bob", desk.ask("bob", question), "subscribe")
    desk.add("cy", "Can I bring my dog to the office?", "Yes.", "--readers everyone --review-in 0")
    assert [post.place for post in desk.wait()] == ["cy"]
    desk.say("cy", "verified edit 1 --review-in 90")
    assert [post.place for post in desk.wait()] == ["bob"]
    assert len(desk.company.database.run("SELECT FROM subscription")) == 1

    audit.erase(desk.company.database, operator_entry("erase"), BOB)
    assert not desk.company.database.run("SELECT FROM subscription")


@on_slack
def test_nobody_subscribes_to_a_question_that_they_did_not_see_and_the_blocked_are_not_told(desk):
    refusal = desk.ask("bob", KEYS)
    assert "no longer have" in desk.click("ann", desk.fake.copy_for("ann", refusal), "subscribe").text
    desk.click("bob", refusal, "subscribe")
    desk.say("cy", f"block {BOB}")
    desk.add("cy", KEYS, "Reception.")
    assert not desk.wait()
    desk.say("cy", f"block {BOB} --undo")
    desk.company.database.run("UPDATE subscription SET checked = checked - interval '25 hours'")
    assert [post.place for post in desk.wait()] == ["bob"]


@on_slack
def test_gap_stays_for_whoever_may_not_read_its_answer(desk):
    desk.chat.do("mention", "bob", "general", PARKING)
    desk.save("dee", desk.click("dee", desk.say("dee", "gaps"), "verified_form"), text="Ask me.", readers=ANN)
    assert [PARKING in desk.say(who, "gaps").text for who in ("dee", "cy")] == [False, True]


@on_slack
def test_whoever_is_told_does_not_see_the_words_that_an_answer_was_saved_under(desk):
    desk.click("bob", desk.chat.do("mention", "bob", "general", PARKING)[0], "subscribe")
    form = desk.click("dee", desk.say("dee", "gaps"), "verified_form")
    desk.save("dee", form, question="Which car park has room for Ann's wheelchair?", text="Ours.", readers="everyone")
    [told] = desk.wait()
    assert "Ours." in told.text and "wheelchair" not in told.everything

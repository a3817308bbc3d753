"""Messages such as "tell me more", on Slack and on Teams."""

import pytest
from tenacity import wait_none

from core.answer.types import ANSWERED_IN_PRIVATE
from core.audit.usage import start_of, usage
from core.questions import service
from core.questions.intents import IntentMessage
from core.questions.pipeline import Pipeline
from tests.support.company import BOB, CY, WIKI
from tests.support.conversation import BONUS, INTENTS, LUNCH, PAGE, publish, secrets_in, wiki

UNLIMITED = {"questions_per_minute": 999}


@pytest.fixture
def company(servers, tmp_path):
    with servers.synced_company(tmp_path, publish) as company:
        yield company


def shown_in(place, posts):
    return " ".join(post.everything for post in posts if post.place == place and not post.passing)


def start_thread(chat, who, text, room="general"):
    chat.do("mention", who, room, text)
    return chat.fake.thread_of(chat.last)


def follow_up(chat, act, *place, text, thread=()):
    """Gives the posts that follow an intent, as the first after the question. Only more can be made shorter."""
    chat.company.database.run("DELETE FROM question WHERE intent IS NOT NULL")
    if "shorter" in text:
        chat.do(act, *place, "tell me more", *thread)
    return chat.do(act, *place, text, *thread)


def test_each_intent_in_a_direct_message_serves_a_reader_and_nobody_else(chat):
    for who in ("ann", "bob"):
        chat.do("direct", who, BONUS)
    for text, expected in INTENTS.items():
        allowed, denied = (shown_in(who, follow_up(chat, "direct", who, text=text)) for who in ("ann", "bob"))
        assert expected in allowed, text
        assert (bool(denied), secrets_in(denied), "went wrong" in denied) == (True, [], False), text


def test_channel_sees_the_same_whether_or_not_the_asker_follows_up_a_private_answer(chat, fake):
    threads = {who: start_thread(chat, who, BONUS) for who in ("ann", "bob")}
    for text, expected in INTENTS.items():
        seen = {}
        for who, thread in threads.items():
            posts = follow_up(chat, "remark", who, "general", text=text, thread=[thread])
            seen[who] = [(post.text, post.links, set(fake.buttons(post))) for post in posts if post.place == "general"]
            assert secrets_in(shown_in("general", posts) + shown_in("bob", posts)) == []
            if who == "ann" and text not in ("what can you do?", "what changed this week?"):
                assert expected in shown_in("ann", posts), text
        assert seen["ann"] == seen["bob"] != [], text


def test_private_answer_is_context_for_its_asker_alone_also_in_their_direct_messages(chat, fake, company):
    publish(company, wiki(["ann", "bob"])).sync()
    thread = start_thread(chat, "ann", BONUS)
    assert [post.place for post in chat.do("mention", "bob", "general", "send me the link", thread)] == ["general"]
    assert "no recent answer" in chat.do("direct", "bob", "send me the link")[0].text
    assert chat.do("direct", "ann", "send me the link")[0].links == [f"{PAGE}2"]


def test_earlier_answer_is_checked_again_for_those_who_are_there_now(chat, fake):
    thread = start_thread(chat, "bob", LUNCH)
    assert "tray" in shown_in("general", chat.do("remark", "bob", "general", "tell me more", thread))
    fake.rooms["general"].members.append("gil")
    posts = chat.do("remark", "bob", "general", "tell me more", thread)
    assert ("Canteen" in shown_in("general", posts), "Peru" in shown_in("bob", posts)) == (False, True)


def test_with_private_answers_a_channel_is_only_told_of_the_direct_message(chat):
    chat.configure({"channel_answers": "private"}, chat=UNLIMITED)
    thread = start_thread(chat, "bob", LUNCH)
    for text, expected in (("tell me more", "tray"), ("go on", "Peru"), ("what can you do?", "Canteen")):
        posts = chat.do("mention", "bob", "general", text, thread)
        assert [post.text for post in posts if post.place == "general"] == [ANSWERED_IN_PRIVATE]
        assert expected in shown_in("bob", posts)


def test_intent_gets_a_reply_only_from_someone_who_called_the_bot(chat):
    chat.configure(slack={"help_channels": ["general"]})
    assert chat.do("remark", "bob", "general", "what changed this week?") == []
    thread = start_thread(chat, "bob", LUNCH)
    assert chat.do("remark", "bob", "general", "send me the link", thread)[0].links == [f"{PAGE}1"]
    assert chat.do("remark", "ann", "general", "what changed this week?", thread) == []
    # Bob may now be talking to Ann.
    assert chat.do("remark", "bob", "general", "tell me more", thread) == []


def test_intents_are_admitted_as_questions_are(chat, company):
    chat.configure(chat={"questions_per_minute": 1})
    assert ["Canteen" in chat.do("direct", "bob", "what can you do?")[0].text for _ in range(2)] == [True, False]
    company.database.run("INSERT INTO pause DEFAULT VALUES")
    assert "paused" in chat.do("direct", "ann", "what changed this week?")[0].text


def test_wrong_is_a_vote_on_each_answer_and_no_question_in_the_reports(chat, fake, company):
    replies = [chat.do("direct", "bob", text)[0] for text in (LUNCH, "that's wrong", "that's wrong")]
    assert len({post.links[-1] for post in replies}) == 3
    votes = company.database.run(
        "SELECT text, voter, helpful FROM vote JOIN question ON id = question_id ORDER BY question_id"
    )
    assert votes == [(text, fake.id_of("bob"), False) for text in (LUNCH, "that's wrong")]
    assert usage(company.database, start_of(1)).total.questions == 1


def test_person_names_the_owner_and_the_contact_and_sends_in_the_real_question(chat):
    chat.do("command", "cy", "help")
    chat.do("direct", "ann", LUNCH)
    [post] = chat.do("direct", "ann", "I want a person")
    assert (BOB in post.text, CY in post.text, post.links) == (True, True, [f"{PAGE}1"])
    told, _ = chat.do("click", "ann", post, "send_in")
    assert (told.place, LUNCH in told.text) == ("cy", True)


def test_real_follow_up_keeps_its_context_after_many_intents_and_the_audit_has_that_context(chat, company, monkeypatch):
    for text in (BONUS, *["send me the link"] * 5):
        chat.do("direct", "ann", text)
    assert "March" in chat.do("direct", "ann", "When is it paid?")[0].text
    monkeypatch.setattr("core.search.retriever.corpus_in", lambda _: type("Empty", (), {"passages": 0}))
    chat.do("direct", "ann", "Who won in 1998?")
    first, *_, last = company.database.run("SELECT shown, retrieved FROM audit ORDER BY id")
    assert last.retrieved == first.shown != []


@pytest.mark.parametrize("withdrawn", [False, True])
def test_private_retry_has_the_history_confirmed_again(chat, fake, company, monkeypatch, withdrawn):
    thread = start_thread(chat, "ann", LUNCH)
    answers, answer_privately = [], Pipeline.answer_privately

    def fail_once(pipeline, query, *others):
        answers.append(query.answers)
        if len(answers) == 1:
            monkeypatch.setattr(
                "core.search.recheck.Recheck.withheld", lambda _, found: set(found if withdrawn else ())
            )
            company.database.run("SELECT pg_terminate_backend(pg_backend_pid())")
        return answer_privately(pipeline, query, *others)

    monkeypatch.setattr(service, "_WAIT", wait_none())
    monkeypatch.setattr(Pipeline, "answer_privately", fail_once)
    chat.do("mention", "ann", "general", "And on Fridays?", thread)
    assert list(map(bool, answers)) == [True, not withdrawn]


def test_another_replica_sends_the_private_reply_to_an_intent_after_a_crash(chat, fake, company, connect, monkeypatch):
    def die(*_):
        raise SystemExit

    thread = start_thread(chat, "ann", BONUS)
    fake.shown.clear()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(IntentMessage, "answer_privately", die)
        chat.do("mention", "ann", "general", "send me the link", thread)
    company.database.run("UPDATE message SET claimed_until = now(), overdue = true")
    connect().settle()
    lasting = [(post.place, f"{WIKI['url']}/pages" in post.everything) for post in fake.shown if not post.passing]
    assert lasting == [("general", False), ("ann", True)]
    assert company.database.run("SELECT outcome, cardinality(shown_privately) FROM audit ORDER BY id")[-1] == (
        "done",
        1,
    )

"""One set of scenarios, on Slack and on Teams."""

import logging
import threading
from dataclasses import replace

import psycopg
import pytest
from tenacity import wait_none

from bot import responder
from bot.platform import Kind, Message, Post, Quote, SourceLink, Unavailable, post_in_turn
from core.answer.types import ANSWERED_IN_PRIVATE, NOT_FOUND, NOT_FOUND_HERE
from core.audit import log as audit
from core.errors import RefdeskError
from core.models.reranker import LocalReranker
from core.questions import history, service
from core.questions.pipeline import Pipeline
from tests.support.company import ANN, BOB, CY, WIKI, wait_for

LUNCH, BONUS, OWL = "When is lunch served?", "What is the sales bonus?", "When does Project Owl launch?"
WIFI, OSLO = "What is the guest wifi called?", "What is the hotel limit in Oslo?"
PAGE = f"{WIKI['url']}/pages/viewpage.action?pageId="


def lasting(posts):
    return [post for post in posts if not post.passing]


def test_mention_is_answered_in_its_thread_with_a_sign_of_work(chat, fake):
    [post] = chat.do("mention", "bob", "general", LUNCH)
    assert (post.place, post.thread, len(fake.signs)) == ("general", fake.thread_of(chat.last), 1)
    *_, answer, source = post.text.split("\n")
    assert (answer, post.links) == ("Lunch is served at noon. [1]", [f"{PAGE}1"])
    assert source in (f"{number} Canteen · Confluence · Meals · 2025-06-01" for number in ("[1]", "1."))
    assert fake.buttons(post).keys() == {"helpful", "unhelpful"}


def test_direct_message_about_a_restricted_page_is_answered_for_its_reader_alone(chat):
    [allowed], [denied], [absent] = (
        chat.do("direct", *each) for each in (("ann", BONUS), ("bob", BONUS), ("bob", "Who won in 1998?"))
    )
    assert (allowed.place, "9 percent" in allowed.text) == ("ann", True)
    assert denied.text == absent.text == NOT_FOUND


@pytest.mark.parametrize(
    ("kind", "members", "openly"),
    [
        ("public", ["bob"], {LUNCH, WIFI}),
        ("private", ["bob"], {LUNCH, WIFI, OWL}),
        ("group", ["bob"], {LUNCH, WIFI, OWL}),
        ("private", ["bob", "cy"], {LUNCH, WIFI}),
        ("public", ["gil"], {WIFI}),
        ("group", ["gil"], {WIFI}),
        ("private", ["bob", "eve"], set()),
        ("shared", ["bob"], set()),
    ],
)
def test_channel_gets_what_all_there_may_read_and_the_asker_gets_the_rest(chat, fake, kind, members, openly):
    fake.add_room("room", kind, "ann", *members)
    for question, fact in ((LUNCH, "noon"), (WIFI, "Lobby"), (OWL, "4 May"), (BONUS, "9 percent")):
        chat.change_subject()
        first, *rest = lasting(chat.do("mention", "ann", "room", question))
        if question in openly:
            assert (first.place, fact in first.text, rest) == ("room", True, [])
        else:
            assert (first.place, first.text) == ("room", NOT_FOUND_HERE)
            assert [(post.place, fact in post.text, "room" in post.links[-1]) for post in rest] == [("ann", True, True)]


def test_someone_who_has_just_joined_counts_even_on_the_last_page_of_the_roster(chat, fake):
    crowd = [f"p{number}" for number in range(70)]
    for name in crowd:
        fake.add_person(name, f"{name}@acme.example")
    fake.add_room("room", "public", "bob", *crowd)
    assert "noon" in chat.do("mention", "bob", "room", LUNCH)[0].text
    fake.rooms["room"].members.append("gil")
    assert chat.do("mention", "bob", "room", LUNCH)[0].text == NOT_FOUND_HERE
    assert fake.calls.count(fake.PROFILE) <= 9


def test_channel_whose_roster_fails_is_answered_in_private(chat, fake):
    fake.failing[fake.ROSTER] = [403]
    assert [(post.place, "noon" in post.text) for post in lasting(chat.do("mention", "bob", "general", LUNCH))] == [
        ("general", False),
        ("bob", True),
    ]


def test_private_reply_that_cannot_be_delivered_is_only_logged(chat, fake, caplog):
    fake.unreachable.add("ann")
    assert [post.text for post in chat.do("mention", "ann", "general", BONUS)] == [NOT_FOUND_HERE]
    assert ("the private reply failed" in caplog.text, "tried again" in caplog.text) == (True, False)


def test_private_reply_outlasts_passing_failures_but_not_a_withdrawal(chat, fake, company, monkeypatch):
    answer_privately = Pipeline.answer_privately

    def outcome(statuses, meanwhile=lambda: None):
        def lose_the_database_once(*arguments):
            monkeypatch.setattr(Pipeline, "answer_privately", answer_privately)
            fake.failing[fake.POST] = statuses
            meanwhile()
            company.database.run("SELECT pg_terminate_backend(pg_backend_pid())")

        monkeypatch.setattr(Pipeline, "answer_privately", lose_the_database_once)
        openly, *privately = lasting(chat.do("mention", "ann", "general", BONUS))
        assert (openly.text, all(post.place == "ann" for post in privately)) == (NOT_FOUND_HERE, True)
        fake.failing.clear()
        recorded = company.database.run("SELECT outcome FROM audit ORDER BY id")[-1].outcome
        return ["9 percent" in post.text for post in privately], recorded

    monkeypatch.setattr(service, "_WAIT", wait_none())
    monkeypatch.setattr(service, "_ATTEMPTS", 3)
    assert outcome([500]) == ([True], "answered privately")
    assert outcome([500, 500]) == ([], "private reply undelivered")
    assert outcome([], lambda: company.database.run("INSERT INTO pause DEFAULT VALUES")) == ([], "unanswered")


def test_question_that_has_waited_with_a_long_queue_behind_it_is_turned_away(chat, fake, company):
    def reply(text, seconds, queue):
        fake.receive(fake.direct("cy", text))
        company.database.run(f"UPDATE message SET received = now() - interval '{seconds} seconds'")
        company.database.run(
            "INSERT INTO message (platform, key, kind, sender, conversation, place, text) "
            f"SELECT platform, n, kind, n, '', place, '' FROM message, generate_series(1, {queue}) AS n"
        )
        chat.inbox.handle_next()
        company.database.run("DELETE FROM message")
        return fake.shown[-1].text

    assert "too busy" in reply(LUNCH, 125, 32)
    assert company.database.run("SELECT outcome, text FROM audit") == [("refused", LUNCH)]
    assert ["noon" in reply(LUNCH, 125, 31), "noon" in reply(LUNCH, 60, 32)] == [True, True]
    assert "now paused" in reply("pause", 125, 32)


@pytest.mark.parametrize(("setting", "lunch"), [("org_wide", "noon"), ("private", ANSWERED_IN_PRIVATE)])
def test_setting_narrows_what_is_answered_openly(chat, fake, setting, lunch):
    chat.configure({"channel_answers": setting})
    fake.add_room("room", "private", "ann", "bob")
    assert lunch in chat.do("mention", "ann", "room", LUNCH)[0].text
    assert [(p.place, "4 May" in p.text) for p in lasting(chat.do("mention", "ann", "room", OWL))] == [
        ("room", False),
        ("ann", True),
    ]


def test_follow_up_uses_its_own_thread_and_no_other(chat, fake):
    chat.do("mention", "ann", "general", OSLO)
    thread = fake.thread_of(chat.last)
    assert "120 euros" in chat.do("mention", "bob", "general", "And in Lisbon?", thread)[0].text
    assert "210 euros" in chat.do("remark", "ann", "general", "And Oslo?", thread)[0].text
    chat.do("direct", "ann", OSLO)
    assert "120 euros" in chat.do("direct", "ann", "And in Lisbon?")[0].text
    chat.do("direct", "ann", OWL)
    assert "4 May" in chat.do("direct", "ann", "When is it?")[0].text
    assert [post.text for post in chat.do("mention", "ann", "general", "When is it?")] == [NOT_FOUND_HERE]


def test_people_talking_among_themselves_are_left_alone_and_not_stored(chat, fake, company):
    assert chat.do("remark", "ann", "general", LUNCH, "123") == []
    assert company.database.run("SELECT true FROM message") == []
    chat.do("mention", "ann", "general", OSLO)
    thread = fake.thread_of(chat.last)
    for who, text in (
        ("ann", "thanks!"),
        ("bob", "Shall we walk to the station together?"),
        ("bob", "why?"),
        ("ann", "Great, shall we meet downstairs?"),
        ("ann", f"{fake.mention_of('bob')} {LUNCH}"),
    ):
        assert chat.do("remark", who, "general", text, thread) == []
    assert company.database.run("SELECT text FROM question WHERE text IS NOT NULL") == [(OSLO,)]


def test_context_is_dropped_once_the_audience_or_its_access_changes(chat, fake, company, export, monkeypatch):
    asked, query_with_history = [], history.query_with_history
    monkeypatch.setattr(
        history, "query_with_history", lambda *given: asked.append(query_with_history(*given)) or asked[-1]
    )
    fake.add_room("room", "group", "ann", "bob")
    chat.do("mention", "ann", "room", WIFI)
    thread = fake.thread_of(chat.last)
    chat.do("mention", "ann", "room", OWL, thread)
    chat.do("mention", "ann", "room", "When is it?", thread)
    export.add("ContentPermissionSet", type="View", owningContent=("Page", 3))
    export.save(company.folder / "wiki.zip")
    company.sync()
    chat.do("mention", "ann", "room", LUNCH, thread)
    fake.rooms["room"].members.append("cy")
    chat.do("mention", "ann", "room", LUNCH, thread)
    # The private search loads the history again.
    asked = asked[::2]
    assert [question.earlier for question in asked] == [(), (WIFI,), (WIFI, OWL), (WIFI,), ()]
    assert ["4 May" in "".join(question.answers) for question in asked] == [False, False, True, False, False]


def test_greeting_and_help_need_no_search(chat, monkeypatch):
    monkeypatch.setattr(Pipeline, "answer_openly", None)
    assert chat.do("direct", "bob", "Hi there!")[0].text.startswith("Hello.")
    assert chat.do("mention", "bob", "general", "Thanks, that's great! :pray:")[0].text == "You are welcome."
    assert ["resync" in chat.do("command", who, "help")[0].text for who in ("bob", "cy")] == [False, True]
    assert "Mention me" in chat.do("mention", "cy", "general", "")[0].text


def test_someone_who_cannot_be_identified_is_told_why_and_whom_to_contact(chat, fake, company):
    fake.add_person("nobody", None)
    company.write("people.csv", f"id,email,status\n,{BOB},suspended\n")
    chat.configure({"directory": ["people.csv"]})
    company.sync()
    for who, why in (("nobody", "no confirmed email address"), ("bob", "suspended")):
        [post] = chat.do("direct", who, LUNCH)
        assert (why in post.text, CY in post.text) == (True, True)
    assert [post.place for post in chat.do("mention", "bob", "general", LUNCH) if "suspended" in post.text] == ["bob"]
    [post] = chat.do("direct", "eve", BONUS)
    assert ("another organization" in post.text, CY in post.text) == (True, False)


def test_pilot_admits_its_group_its_people_and_the_admins(chat, company):
    company.write("groups.csv", f"group,member\npilot,{BOB}\n")
    for pilot, answered in ((["group:Pilot"], "bob cy"), ([ANN], "ann cy")):
        chat.configure({"directory": ["groups.csv"]}, chat={"pilot": pilot, "contact": "#it-help"})
        company.sync()
        replies = {who: chat.do("direct", who, LUNCH)[0].text for who in ("ann", "bob", "cy")}
        assert " ".join(who for who, text in replies.items() if "noon" in text) == answered
        assert sum("To join, contact #it-help" in text for text in replies.values()) == 1


def test_questions_are_limited_in_number_and_length(chat, company):
    chat.configure(chat={"questions_per_minute": 3, "question_length": 40})
    assert "40 characters or fewer" in chat.do("direct", "bob", "Why? " * 5000)[0].text
    assert ["noon" in chat.do("direct", "bob", LUNCH)[0].text for _ in range(4)] == [True, True, True, False]
    assert "3 questions a minute" in chat.fake.shown[-1].text
    assert "noon" in chat.do("direct", "ann", LUNCH)[0].text
    company.database.run("UPDATE admitted_question SET received = received - interval '61 seconds'")
    assert "noon" in chat.do("direct", "bob", LUNCH)[0].text


def test_votes_are_stored_and_a_thumbs_down_offers_to_tell_the_admins(chat, fake, company):
    chat.do("command", "cy", "help")
    [answer] = chat.do("mention", "ann", "general", LUNCH)
    assert chat.do("click", "ann", answer, "helpful") == chat.do("click", "bob", answer, "unhelpful") == []
    [offer] = chat.do("click", "ann", answer, "unhelpful")
    votes = company.database.run("SELECT voter, helpful FROM vote ORDER BY voter")
    assert (votes, offer.place) == ([(fake.id_of("ann"), False), (fake.id_of("bob"), False)], "ann")
    told, confirmed = chat.do("click", "ann", offer, "send_in")
    assert (told.place, ANN in told.text, LUNCH in told.text, "noon" in told.everything) == ("cy", True, True, False)
    assert (confirmed.place, confirmed.text) == ("ann", "I sent your question to the admins.")
    assert ["already" in post.text for post in chat.do("click", "ann", offer, "send_in")] == [True]


def test_refused_question_is_sent_in_by_its_asker_alone(chat, fake, company):
    [refusal] = chat.do("mention", "bob", "general", "Who won in 1998?")
    assert [(p.place, "Only the person" in p.text) for p in chat.do("click", "ann", refusal, "send_in")] == [
        ("ann", True)
    ]
    fake.unreachable.add("cy")
    assert f"could not reach an admin here. Please contact {CY}" in chat.do("click", "bob", refusal, "send_in")[0].text
    chat.do("direct", "bob", LUNCH)
    company.database.run("UPDATE question SET asked = now() - interval '8 days'")
    audit.expire(company.database, company.settings())
    assert company.database.run("SELECT text FROM question ORDER BY id") == [("Who won in 1998?",), (None,)]


def test_documents_text_cannot_mention_link_or_show_anything(chat, company, export):
    planted = "&lt;!channel&gt; &lt;at&gt;All&lt;/at&gt; ![x](https://evil.example/a) "
    planted += "[here](https://evil.example) &lt;https://evil.example|b&gt; *c*"
    export.page(9, "<!here> [*Alarm*](https://evil.example)", f"The fire alarm code is {planted}").save(
        company.folder / "wiki.zip"
    )
    company.sync()
    [post] = chat.do("mention", "ann", "general", "What is the fire alarm code?")
    assert post.links == [f"{PAGE}9"]
    assert "<!channel> <at>All</at>" in post.text
    assert "[here](https://evil.example) <https://evil.example|b> *c*" in post.text


def test_long_answer_with_a_table_and_code_arrives_whole_with_its_sources(chat, monkeypatch):
    rows = "\n".join(f"Part: <P_{number}> | Price: *{number}* & more" for number in range(600))
    code = "def total(parts):\n    return sum(parts) * 2"
    source = SourceLink(number=1, title="Prices " * 40, url="https://wiki.acme.example/a_(b)", details="Confluence")
    long = Post(quotes=(Quote(rows + " [1]"), Quote(code)), sources=(source,), reference="open-1", votes=True)
    monkeypatch.setattr(responder, "post_of", lambda *_: long)
    posts = chat.do("direct", "bob", LUNCH)
    assert len(rows) > 20_000
    assert f"{rows} [1]\n{code}\n" in "\n".join(post.text for post in posts)
    assert [(len(post.links), bool(chat.fake.buttons(post))) for post in posts] == [(0, False)] * (len(posts) - 1) + [
        (1, True)
    ]


def test_redelivery_during_a_slow_answer_is_acknowledged_at_once_and_answered_once(chat, fake, monkeypatch):
    thinking, done, rerank = threading.Event(), threading.Event(), LocalReranker.read
    monkeypatch.setattr(LocalReranker, "read", lambda *given: thinking.set() or (done.wait(60) and rerank(*given)))
    mention = fake.mention("ann", "general", LUNCH)
    with chat.inbox.handling():
        statuses = [fake.receive(mention), thinking.wait(60) and fake.receive(mention), fake.receive(mention)]
        assert (statuses, fake.shown) == ([200] * 3, [])
        done.set()
        wait_for(lambda: fake.shown)
    assert (chat.deliver(mention), len(fake.shown)) == ([], 1)


@pytest.mark.parametrize("step", ["answer_openly", "answer_privately"])
def test_another_replica_finishes_after_a_crash_without_repeating_the_reply(
    chat, fake, company, connect, monkeypatch, step
):
    def die(*_, **__):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Pipeline, step, die)
        chat.do("mention", "ann", "general", BONUS)
    other = connect()
    for _ in ("the claim", "its extension"):
        assert not other.inbox.handle_next()
        company.database.run("UPDATE message SET claimed_until = now()")
    other.settle()
    assert [(post.place, "9 percent" in post.text) for post in lasting(fake.shown)] == [
        ("general", False),
        ("ann", True),
    ]


def test_message_that_cannot_be_recorded_is_refused_or_apologized_for(chat, fake, company):
    company.database.run("ALTER TABLE message RENAME TO elsewhere")
    status = fake.receive(fake.mention("ann", "general", LUNCH))
    # Slack delivers a refused event again. Teams is not known to.
    notices = ["went wrong" in post.text for post in fake.shown]
    assert (status, notices) == ((200, [True]) if fake.POST == "activities" else (500, []))


def test_outage_just_after_the_reply_does_not_repeat_it(chat, fake, company, monkeypatch):
    run, failures = company.database.run, [1, 2, 3]

    def flaky(query, **parameters):
        if fake.shown and failures and "UPDATE message SET replied" in query:
            run("UPDATE message SET claimed_until = now()")
            assert (failures.pop(), chat.inbox.handle_next())[1] is False
            raise psycopg.OperationalError
        return run(query, **parameters)

    monkeypatch.setattr(company.database, "run", flaky)
    assert (len(chat.do("direct", "ann", LUNCH)), failures) == (1, [])


def test_notice_comes_by_direct_message_if_the_channel_or_the_private_search_fails(chat, fake, monkeypatch):
    fake.failing[fake.POST] = [403] * 2
    assert [(post.place, "went wrong" in post.text) for post in chat.do("mention", "ann", "general", LUNCH)] == [
        ("ann", True)
    ]
    monkeypatch.setattr(Pipeline, "answer_privately", None)
    posts = lasting(chat.do("mention", "ann", "general", BONUS))
    assert [(post.place, "went wrong" in post.text) for post in posts] == [("general", False), ("ann", True)]


def test_question_is_not_sent_in_to_an_account_that_is_no_longer_an_admins(chat, fake):
    chat.do("command", "cy", "help")
    fake.people["cy"]["email"] = "new@acme.example"
    [refusal] = chat.do("direct", "bob", "Who won in 1998?")
    assert [post.place for post in chat.do("click", "bob", refusal, "send_in")] == ["bob"]


def test_code_is_quoted_whole(chat, company, export):
    code = "if [ -f app.yml ]; then\n  deploy --env prod app.yml\nfi"
    export.page(9, "Runbook", f"To deploy the service, run:</p><pre>{code}</pre><p>Then tell the team.")
    export.save(company.folder / "wiki.zip")
    company.sync()
    assert code in chat.do("direct", "bob", "How do I deploy the service?")[0].text


def test_throttled_calls_are_made_again(chat, fake):
    fake.failing = {fake.POST: [429, 429], fake.ROSTER: [429], fake.PROFILE: [429]}
    assert ["noon" in post.text for post in chat.do("mention", "ann", "general", LUNCH)] == [True]


@pytest.mark.parametrize(
    "stage",
    [
        "profile",
        "post",
        "core.questions.history.query_with_history",
        "core.questions.pipeline.open_scope",
        "core.search.retriever.Retriever.retrieve",
        "core.answer.quoting.find",
        "bot.responder.post_of",
    ],
)
def test_failure_at_any_stage_gives_one_notice_whose_reference_is_in_the_log(chat, fake, monkeypatch, caplog, stage):
    if stage == "profile":
        fake.failing[fake.PROFILE] = [400]
    elif stage == "post":
        # In Teams, a reply that cannot end its status is posted once more by itself.
        fake.failing[fake.POST] = [400] * (2 if fake.POST == "activities" else 1)
    else:
        monkeypatch.setattr(stage, lambda *_: int("The sales bonus is 9 percent."))
    with caplog.at_level(logging.INFO):
        [notice] = chat.do("direct", "ann", BONUS)
    assert notice.text == f"Something went wrong on my side. Please try again, or tell {CY} (reference 1)."
    assert ("Message 1 failed" in caplog.text, "bonus" in caplog.text) == (True, False)


def test_question_waits_out_an_outage_of_the_platform_but_not_for_ever(chat, fake, company):
    def later(age="0"):
        company.database.run("UPDATE message SET claimed_until = now(), received = received - %(a)s::interval", a=age)
        chat.settle()
        return [("noon" in post.text, "went wrong" in post.text) for post in fake.shown]

    fake.failing[fake.PROFILE] = [500] * 1000
    assert chat.do("direct", "ann", LUNCH) == []
    assert [later() for _ in range(11)] == [[]] * 11
    fake.failing.clear()
    assert later() == [(True, False)]
    fake.failing[fake.PROFILE] = [500] * 1000
    chat.do("direct", "bob", LUNCH)
    assert later("3 hours") == [(True, False), (False, True)]


def test_reply_is_worth_trying_again_only_if_no_part_of_it_was_posted():
    def post(part):
        if part == "bad":
            raise Unavailable("Down.")

    for parts, kind in ((["bad", "good"], Unavailable), (["good", "bad"], RefdeskError)):
        with pytest.raises(RefdeskError) as failure:
            post_in_turn(post, parts)
        assert failure.type is kind


def test_message_that_is_edited_to_mention_the_bot_while_in_hand_gets_its_reply(chat, fake, company, monkeypatch):
    message = Message(key="k", kind=Kind.OVERHEARD, sender="U", place={}, text="Who won?")
    kinds = []

    def converse(turn):
        kinds.append(turn.message.kind)
        chat.inbox.record(replace(message, kind=Kind.MENTION))

    monkeypatch.setattr("bot.inbox.converse", converse)
    chat.inbox.record(message)
    chat.settle()
    assert kinds == [Kind.OVERHEARD, Kind.MENTION]

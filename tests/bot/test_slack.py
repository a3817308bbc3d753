"""Signed requests through the real Bolt app, with replies sent to a fake Slack."""

import json
import logging
from contextlib import closing

import pytest
from slack_bolt import BoltRequest

from bot import conversation
from bot.inbox import Inbox
from bot.slack.listeners import create_app
from bot.slack.workspace import Workspace
from core.answer import ANSWERED_IN_PRIVATE, NOT_FOUND, NOT_FOUND_HERE
from core.errors import RefdeskError
from tests.support.company import ANN, BOB, GUEST, WIKI
from tests.support.export import Export
from tests.support.slack import SECRET, TEAM, TOKEN, FakeSlack, signed

LUNCH, BONUS = "When is lunch served?", "What is the sales bonus?"


class Bot:
    def __init__(self, company, slack):
        workspace = Workspace(TOKEN, slack.url)
        self.inbox = Inbox(company.database, company.settings, workspace)
        self.app = create_app(workspace, self.inbox, company.database, company.settings, SECRET)

    def receive(self, payload, **signing):
        body, headers = signed(payload, **signing)
        return self.app.dispatch(BoltRequest(body=body, headers=headers))

    def handle(self, payload, **signing):
        response = self.receive(payload, **signing)
        while self.inbox.answer_next():
            pass
        return response


@pytest.fixture
def slack():
    with closing(FakeSlack()) as slack:
        slack.add_user("UANN", ANN)
        slack.add_user("UBOB", BOB)
        slack.add_channel("C1", "UANN", "UBOB")
        yield slack


@pytest.fixture
def bot(company, slack):
    export = Export().staff("ann").space("DOC", "anonymous").page(1, "Canteen", "Lunch is served at noon.")
    export.page(2, "Bonus plan", "The sales bonus is 9 percent.", view=["ann"])
    export.page(3, "<!here> *Alarm*", "The fire alarm code is &lt;!channel&gt; &lt;https://evil.example|here&gt;.")
    export.save(company.folder / "wiki.zip")
    company.configure({"admins": [ANN]}, wiki=WIKI)
    company.sync()
    return Bot(company, slack)


def texts(slack):
    return [post["text"] for post in slack.posts]


def test_mention_is_answered_in_its_thread_with_a_linked_and_dated_source(bot, slack):
    mention = slack.mention("UBOB", "C1", LUNCH)
    assert bot.handle(mention).status == 200
    bot.handle(slack.mention("UBOB", "C1", LUNCH, thread_ts="1.000001"))
    link = "https://wiki.acme.example/pages/viewpage.action?pageId=1"
    assert [post["thread"] for post in slack.posts_in("C1")] == [mention["event"]["ts"], "1.000001"]
    assert texts(slack)[0] == f"Lunch is served at noon. [1]\n[1] <{link}|Canteen> · 2025-06-01"
    assert {"type": "link", "url": link, "text": "Canteen"} in slack.posts[0]["leaves"]


def test_restricted_page_is_answered_only_in_its_readers_direct_message(bot, slack):
    for event in (
        slack.direct_message("UANN", BONUS),
        slack.direct_message("UBOB", BONUS),
        slack.mention("UANN", "C1", BONUS),
    ):
        bot.handle(event)
    assert [post["channel"] for post in slack.posts] == ["DUANN", "DUBOB", "C1"]
    assert "9 percent" in texts(slack)[0]
    assert texts(slack)[1:] == [NOT_FOUND, NOT_FOUND_HERE]


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize(
    ("member", "answered"),
    [
        ({"email": "cy@acme.example"}, True),
        ({"email": None, "is_bot": True}, True),
        ({"email": GUEST, "deleted": True}, True),
        ({"email": GUEST}, False),
        ({"email": "cy@acme.example", "is_restricted": True}, False),
        ({"email": "cy@acme.example", "is_ultra_restricted": True}, False),
        ({"email": "cy@acme.example", "team_id": "TOTHER"}, False),
        ({"email": "cy@acme.example", "is_email_confirmed": False}, False),
        ({"email": None}, False),
    ],
)
def test_channel_is_answered_only_while_everyone_in_it_is_an_employee(bot, slack, private, member, answered):
    slack.add_channel("C2", "UANN", is_private=private)
    bot.handle(slack.mention("UANN", "C2", LUNCH))
    slack.add_user("UNEW", **member)
    slack.channels["C2"]["members"].append("UNEW")
    bot.handle(slack.mention("UANN", "C2", LUNCH))
    assert "noon" in texts(slack)[0]
    assert texts(slack)[1] == (texts(slack)[0] if answered else NOT_FOUND_HERE)


def test_guest_on_the_last_page_of_a_large_roster_counts(bot, slack):
    crowd = [f"U{number}" for number in range(60)]
    for id in crowd:
        slack.add_user(id, f"{id}@acme.example")
    slack.add_user("UGIL", GUEST)
    slack.add_channel("CBIG", *crowd)
    slack.add_channel("CMIXED", *crowd, "UGIL")
    bot.handle(slack.mention("U1", "CBIG", LUNCH))
    bot.handle(slack.mention("U1", "CMIXED", LUNCH))
    assert ["noon" in text for text in texts(slack)] == [True, False]
    assert slack.calls.count("users.info") == 2


@pytest.mark.parametrize("flag", ["is_ext_shared", "is_pending_ext_shared", "is_shared", "envelope", "no scope"])
def test_nothing_is_answered_in_a_shared_channel_or_one_whose_readers_are_unknown(bot, slack, flag):
    bot.handle(slack.mention("UANN", "C1", LUNCH))
    slack.channels["C1"]["info"][flag] = True
    if flag == "no scope":
        slack.scopes.remove("channels:read")
    bot.handle(slack.mention("UANN", "C1", LUNCH) | {"is_ext_shared_channel": flag == "envelope"})
    assert "noon" in texts(slack)[0]
    assert texts(slack)[1] == NOT_FOUND_HERE


def test_outsider_who_claims_an_employees_address_gets_nothing(bot, slack):
    slack.add_user("UFAKE", ANN, team_id="TOTHER")
    bot.handle(slack.direct_message("UFAKE", BONUS))
    bot.handle(slack.direct_message("UANN", BONUS))
    assert texts(slack)[0] == conversation.UNIDENTIFIED
    assert "9 percent" in texts(slack)[1]


def test_private_setting_answers_a_mention_by_direct_message(bot, slack, company):
    company.configure({"channel_answers": "private"}, wiki=WIKI)
    bot.handle(slack.mention("UANN", "C1", BONUS))
    assert [post["text"] for post in slack.posts_in("C1")] == [ANSWERED_IN_PRIVATE]
    assert "9 percent" in slack.posts_in("DUANN")[0]["text"]


def test_documents_text_cannot_mention_anyone_or_hide_a_link(bot, slack):
    bot.handle(slack.mention("UANN", "C1", "What is the fire alarm code?"))
    [post] = slack.posts
    assert "&lt;!channel&gt; &lt;https://evil.example|here&gt;" in post["text"]
    assert "<!" not in post["text"]
    assert [leaf["url"] for leaf in post["leaves"] if leaf["type"] != "text"] == [
        f"{WIKI['url']}/pages/viewpage.action?pageId=3"
    ]
    assert not post["unfurls"]


@pytest.mark.parametrize(("signing", "status"), [({}, 200), ({"secret": "forged"}, 401), ({"age": 600}, 401)])
def test_only_freshly_signed_requests_are_accepted(bot, slack, signing, status):
    assert bot.handle(slack.direct_message("UANN", LUNCH), **signing).status == status
    assert len(slack.posts) == (status == 200)


def test_redelivered_question_is_answered_once_and_then_erased(bot, slack, company):
    mention = slack.mention("UANN", "C1", LUNCH)
    for _ in range(3):
        bot.handle(mention)
    assert len(slack.posts) == 1
    assert company.database.run("SELECT text FROM question") == [(None,)]


def test_question_that_was_acknowledged_is_finished_by_another_bot(bot, slack, company):
    assert bot.receive(slack.mention("UANN", "C1", LUNCH)).status == 200
    assert slack.posts == []
    assert Bot(company, slack).inbox.answer_next()
    assert "noon" in texts(slack)[0]


def test_question_that_cannot_be_recorded_is_not_acknowledged(bot, slack, company):
    company.database.run("ALTER TABLE question RENAME TO elsewhere")
    assert bot.receive(slack.mention("UANN", "C1", LUNCH)).status == 500


def test_bots_edits_and_chatter_are_ignored(bot, slack):
    bot.handle(slack.mention("UANN", "C1", LUNCH, bot_id="B2"))
    bot.handle(slack.direct_message("UANN", LUNCH, subtype="message_changed"))
    bot.handle(slack.direct_message("UANN", LUNCH, channel_type="channel", channel="C1"))
    assert slack.posts == []
    bot.handle(slack.direct_message("UANN", LUNCH, subtype="file_share"))
    assert len(slack.posts) == 1


def test_throttled_reply_is_sent_again(bot, slack):
    slack.throttled.add("chat.postMessage")
    bot.handle(slack.direct_message("UANN", LUNCH))
    assert "noon" in texts(slack)[0]


def test_failure_gives_one_notice_and_logs_no_text(bot, slack, monkeypatch, caplog):
    monkeypatch.setattr(conversation, "reply_to", lambda *_: int("The sales bonus is 9 percent."))
    with caplog.at_level(logging.INFO):
        bot.handle(slack.direct_message("UANN", BONUS))
    assert texts(slack) == [
        "Something went wrong, and I could not answer. Please try again, or tell an admin (question 1)."
    ]
    assert "Question 1 failed: ValueError" in caplog.text
    assert "bonus" not in caplog.text


def test_resync_is_for_admins_only(bot, slack, company):
    def waiting():
        return company.database.run("SELECT source, requested_by FROM run WHERE state = 'requested'")

    slack.add_user("UFAKE", ANN, team_id="TOTHER")
    for user in ("UBOB", "UFAKE"):
        assert "Only Refdesk's admins" in bot.handle(slack.command(user, "resync")).body
    assert "no source called" in bot.handle(slack.command("UANN", "resync drive")).body
    assert waiting() == []
    assert "Starting a sync of wiki" in bot.handle(slack.command("UANN", "resync")).body
    assert waiting() == [("wiki", ANN)]
    assert slack.posts == []


def test_other_slash_text_is_a_question_answered_in_private(bot, slack):
    assert "direct message" in bot.handle(slack.command("UANN", f"resync aside, {BONUS}")).body
    assert "9 percent" in slack.posts_in("DUANN")[0]["text"]


def test_wrong_token_is_named(slack):
    with pytest.raises(RefdeskError, match="SLACK_BOT_TOKEN: invalid_auth"):
        Workspace("xoxb-wrong", slack.url)


def test_recorded_mention_that_arrives_as_two_events_is_answered_once(bot, slack, samples):
    events = json.loads((samples / "chat" / "slack" / "recorded-events.json").read_text())[:7]
    slack.add_user("U00FAKEUSER1", ANN)
    slack.add_channel("C00FAKECHAN1", "U00FAKEUSER1")
    assert {bot.handle(event | {"team_id": TEAM}).status for event in events} == {200}
    assert [(post["channel"], post["thread"]) for post in slack.posts] == [("C00FAKECHAN1", "1766458026.240809")]

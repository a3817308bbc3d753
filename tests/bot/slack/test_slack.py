"""What only Slack has."""

import json
import logging
import threading
import urllib.parse
from contextlib import closing

import pytest

from bot.slack.api import SlackApi
from bot.slack.transport import receiving
from core.answer.types import ANSWERED_IN_PRIVATE, NOT_FOUND_HERE
from core.errors import RefdeskError
from tests.support.company import GUEST
from tests.support.slack import APP_TOKEN, FIRST_SCOPES, FakeSlack

LUNCH, BONUS = "When is lunch served?", "What is the sales bonus?"


@pytest.fixture
def fake():
    with closing(FakeSlack()) as fake:
        yield fake


@pytest.mark.parametrize(
    ("email", "fields", "answered"),
    [
        ("dee@acme.example", {}, True),
        (None, {"is_bot": True}, True),
        (GUEST, {"deleted": True}, True),
        ("dee@acme.example", {"team_id": "T2", "enterprise_user": {"enterprise_id": "E1"}}, True),
        ("dee@acme.example", {"team_id": "T2", "enterprise_user": {"enterprise_id": "E2"}}, False),
        (None, {"is_bot": True, "team_id": "T2"}, False),
        ("dee@acme.example", {"is_restricted": True}, False),
        ("dee@acme.example", {"is_ultra_restricted": True}, False),
        ("dee@acme.example", {"is_stranger": True}, False),
        ("dee@acme.example", {"is_email_confirmed": False}, False),
    ],
)
def test_each_kind_of_member_counts_as_what_they_are(chat, fake, connect, email, fields, answered):
    fake.enterprise, fake.flags["general"] = "E1", {"is_shared": True, "is_org_shared": True}
    fake.add_person("dee", email, **fields)
    fake.rooms["general"].members.append("dee")
    assert ("noon" in connect().do("mention", "bob", "general", LUNCH)[0].text) == answered


@pytest.mark.parametrize("flag", ["is_pending_ext_shared", "is_shared", "envelope", "no scope"])
def test_nothing_is_answered_openly_where_the_readers_are_unknown(chat, fake, flag):
    assert "noon" in chat.do("mention", "ann", "general", LUNCH)[0].text
    fake.flags["general"] = {flag: True}
    fake.scopes -= {"channels:read"} if flag == "no scope" else set()
    posts = chat.deliver(fake.mention("ann", "general", LUNCH) | {"is_ext_shared_channel": flag == "envelope"})
    assert posts[0].text.endswith(ANSWERED_IN_PRIVATE if flag == "no scope" else NOT_FOUND_HERE)
    assert (posts[1].place, "noon" in posts[1].text) == ("ann", True)


def test_private_reply_has_a_pointer_that_only_the_asker_sees_and_the_status_goes(chat, fake):
    posts = chat.do("mention", "ann", "general", BONUS)
    assert [(post.place, post.passing) for post in posts] == [("general", False), ("ann", False), ("ann", True)]
    assert (posts[2].text, len(fake.signs), fake.statuses) == ("I sent you a direct message about this.", 1, {})


@pytest.mark.parametrize("status", [429, 400])
def test_answers_arrive_where_the_status_cannot_be_set_and_that_is_logged_once(chat, fake, caplog, status):
    fake.failing[fake.SIGN] = [status] * 9
    assert ["noon" in chat.do("mention", "ann", "general", LUNCH)[0].text for _ in range(2)] == [True, True]
    assert (fake.calls.count(fake.SIGN), caplog.text.count("The sign of work failed")) == (2, 1)


def test_reply_does_not_wait_for_the_status_and_a_late_one_is_cleared(chat, fake, monkeypatch):
    set_status, replied = fake._assistant_threads_setstatus, threading.Event()
    monkeypatch.setattr(fake, "_assistant_threads_setstatus", lambda **given: replied.wait(60) and set_status(**given))
    fake.receive(fake.mention("ann", "general", LUNCH))
    chat.inbox.handle_next()
    assert (len(fake.shown), fake.signs) == (1, [])
    replied.set()
    chat.settle()
    assert (fake.signs, fake.statuses) == ([("general", 1)], {})


@pytest.mark.parametrize(
    ("error", "answered"),
    [("restricted_action_thread_locked", True), ("restricted_action_non_threadable_channel", True), ("other", False)],
)
def test_answer_that_may_not_be_posted_in_its_thread_arrives_by_direct_message(chat, fake, error, answered):
    fake.closed["general"] = error
    [post] = chat.do("mention", "ann", "general", LUNCH)
    assert (post.place, "noon" in post.text, any("general" in link for link in post.links)) == ("ann", *[answered] * 2)


# The SDK leaves the socket of a refused handshake open.
@pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")
def test_refused_handshake_is_not_logged_as_a_connection(chat, fake, caplog):
    def outcome():
        caplog.clear()
        with caplog.at_level(logging.INFO), receiving(fake._app, APP_TOKEN, "", 0) as is_connected:
            return is_connected(), "Connected to Slack" in caplog.text, "could not connect" in caplog.text

    with fake.socket_mode():
        assert outcome() == (True, True, False)
    with fake.socket_mode(refusing=True):
        assert outcome() == (False, False, True)


@pytest.mark.parametrize("named", ["#General-Name", "GENERAL"])
def test_help_channel_is_answered_without_a_mention_only_when_there_is_a_good_answer(chat, fake, named):
    assert chat.do("remark", "bob", "general", LUNCH) == []
    chat.configure(slack={"help_channels": [named]})
    [post] = chat.do("remark", "bob", "general", LUNCH)
    assert (post.thread, "noon" in post.text) == (fake.thread_of(chat.last), True)
    for text in (BONUS, "Good morning all", "status", "lunch", "Lunch is served at noon now", f"<!here> {LUNCH}"):
        assert chat.do("remark", "bob", "general", text) == []
    assert [post.place for post in chat.do("remark", "ann", "general", BONUS)] == ["ann", "ann"]
    assert len(fake.signs) == 0


def test_unanswered_message_that_is_edited_to_mention_the_bot_is_answered(chat):
    chat.configure(slack={"help_channels": ["general"]})
    assert chat.do("remark", "bob", "general", BONUS) == []
    ts = chat.last["event"]["ts"]
    assert [len(chat.do("mention", "bob", "general", BONUS, ts=ts)) for _ in range(2)] == [1, 0]


def test_slash_question_is_answered_in_place_for_its_asker_or_else_by_direct_message(chat, fake, company):
    [post] = chat.do("command", "ann", BONUS)
    assert (post.place, post.passing, "9 percent" in post.text) == ("ann", True, True)
    assert "One moment" in fake.response.body
    [post] = chat.deliver(fake.command("ann", BONUS).replace("respond", "respond%2Fexpired"))
    assert (post.place, post.passing, "9 percent" in post.text) == ("ann", False, True)
    assert company.database.run("SELECT DISTINCT place FROM message") == [({},)]


def test_thread_under_a_direct_message_follows_up_on_it(chat, fake):
    chat.do("direct", "ann", "When does Project Owl launch?")
    thread = fake.thread_of(chat.last)
    chat.do("direct", "ann", LUNCH)
    [post] = chat.do("direct", "ann", "When is it?", thread_ts=thread)
    assert (post.thread, "4 May" in post.text) == (thread, True)


def test_home_has_help_for_everyone_and_health_for_admins(chat, fake):
    for who in ("bob", "cy"):
        chat.do("event", {"type": "app_home_opened", "tab": "home"}, who, "", {})
    assert [
        ("Mention me" in text, "wiki: 5 documents" in text) for text in (home.text for home in fake.homes.values())
    ] == [
        (True, False),
        (True, True),
    ]


@pytest.mark.parametrize(
    ("signing", "team", "status"),
    [({}, "T1", 200), ({"secret": "forged"}, "T1", 401), ({"age": 600}, "T1", 401), ({}, "T2", 403)],
)
def test_only_fresh_signed_requests_from_our_workspace_are_accepted(chat, fake, signing, team, status):
    for payload in (fake.direct("ann", LUNCH) | {"team_id": team}, fake.command("ann", LUNCH).replace("T1", team)):
        assert fake.receive(payload, **signing) == status
    chat.settle()
    assert len(fake.shown) == (2 if status == 200 else 0)


def test_app_from_the_first_manifest_answers_everywhere(chat, fake):
    fake.scopes = set(FIRST_SCOPES)
    fake.add_room("room", "private", "ann", "bob")
    for act in (("direct", "ann"), ("command", "ann"), ("mention", "ann", "general"), ("mention", "ann", "room")):
        assert ["noon" in post.text for post in chat.do(*act, LUNCH)] == [True]


def test_app_from_the_first_manifest_says_why_it_reads_no_file(chat, fake, connect):
    fake.scopes = set(FIRST_SCOPES)
    [post] = connect().deliver(fake.attach(fake.direct("ann", LUNCH), "a.txt", b"x"))
    assert ("files:read" in post.text, "noon" in post.text) == (True, True)


def test_file_from_slack_connect_is_looked_up(chat, fake):
    event = fake.attach(fake.direct("ann", ""), "F1", LUNCH.encode())
    event["event"]["files"] = [{"id": "F1", "file_access": "check_file_info"}]
    assert "noon" in chat.deliver(event)[0].text


def test_buttons_of_the_first_release_still_work(chat, fake, company):
    [post] = chat.do("direct", "ann", LUNCH)
    old = [{"action_id": kind, "text": {}, "value": "open-1"} for kind in ("unhelpful", "send_in")]
    post.body["blocks"] = [{"type": "actions", "elements": old}]
    for kind in ("unhelpful", "send_in"):
        chat.do("click", "ann", post, kind)
    assert company.database.run("SELECT helpful, sent_in IS NOT NULL AS sent FROM vote, question") == [(False, True)]


def test_answer_whose_blocks_slack_refuses_is_posted_with_older_ones(chat, fake):
    assert chat.do("direct", "ann", LUNCH)[0].body["blocks"][-1]["type"] == "context_actions"
    fake.unknown_blocks = {"context_actions"}
    [post] = chat.do("direct", "ann", LUNCH)
    assert ("noon" in post.text, list(fake.buttons(post))) == (True, ["helpful", "unhelpful"])


def test_home_names_no_document_or_person_and_its_controls_are_checked_at_the_click(chat, fake):
    chat.do("direct", "cy", "block bob@acme.example")
    for who in ("ann", "cy"):
        chat.do("open_home", who)
    assert [word for word in ("Canteen", "Bonus", "bob@") if word in str(fake.homes)] == []
    [post] = chat.do("click", "ann", fake.homes["ann"], "prompt", question=BONUS)
    assert (post.place, "9 percent" in post.text) == ("ann", True)
    [row] = [block["elements"] for block in fake.homes["cy"].body["blocks"] if block["type"] == "actions"]
    row[:] = [button for button in row if button["value"].endswith("gaps")]
    assert "last 30 days" in chat.do("click", "cy", fake.homes["cy"], "prompt")[0].text
    chat.configure({"admins": ["ann@acme.example"]})
    assert "Only Refdesk's admins" in chat.do("click", "cy", fake.homes["cy"], "prompt")[0].text


def test_prompts_are_suggested_only_where_the_agent_view_is_on(chat, fake, connect):
    opened = {"type": "app_home_opened", "tab": "messages", "channel": "Dann"}
    chat.do("event", opened, "ann", "", {})
    assert (fake.prompts, "assistant:write" in fake.scopes) == ({}, False)
    fake.scopes.add("assistant:write")
    connect().do("event", opened, "ann", "", {})
    assert "What can you do?" in fake.prompts["ann"]


def test_bots_and_edits_are_ignored(chat):
    assert chat.do("mention", "ann", "general", LUNCH, bot_id="B2") == []
    assert chat.do("direct", "ann", LUNCH, subtype="message_changed") == []
    assert len(chat.do("direct", "ann", LUNCH, subtype="file_share")) == 1


def test_wrong_token_is_named(fake):
    with pytest.raises(RefdeskError, match="SLACK_BOT_TOKEN: invalid_auth"):
        SlackApi("xoxb-wrong", fake.url)


@pytest.fixture
def replay(chat, fake, samples, connect):
    def replay(name, bot, parts):
        """Each of these parts of a recording, as Ann's. Gives the posts that follow each."""
        recording = json.loads((samples / "chat" / "slack" / name).read_text())
        fake.bot, results = bot, []
        for payload in map(recording.__getitem__, parts):
            event = payload.get("event", {})
            fake.team = payload.get("team_id") or payload["team"]["id"]
            user = event.get("user") or payload.get("user_id") or payload.get("user", {}).get("id")
            if user not in (bot, None, "USLACK"):
                fake.ids["ann"] = user
            if str(channel := event.get("channel")).startswith("D"):
                fake.ids[channel] = "ann"
            else:
                fake.add_room(channel, "public", "ann", "bob")
            if "command" in payload:
                payload = urllib.parse.urlencode(payload | {"response_url": "", "trigger_id": fake.tick()})
            elif not event:
                payload = urllib.parse.urlencode({"payload": json.dumps(payload)})
            results.append(connect().deliver(payload))
        return results

    return replay


def test_recorded_events_get_one_reply_for_each_message_to_the_bot(replay, fake):
    results = replay("recorded-events.json", "U00FAKEBOT01", range(12))
    assert [len(posts) for posts in results] == [1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]
    assert (results[0][0].place, results[0][0].thread, results[8][0].place) == (
        "C00FAKECHAN1",
        "1766458026.240809",
        "ann",
    )


@pytest.mark.parametrize(
    ("name", "bot", "parts", "replies"),
    [
        ("dm.json", "U0ADXR1N57A", ["directDM", "followUp"], [1, 1]),
        ("slash-commands.json", "U00FAKEBOT03", ["slashCommand", "slashCommandWithArgs"], [1, 1]),
        (
            "actions-reactions.json",
            "U00FAKEBOT01",
            ["mention", "action", "reaction", "staticSelectAction"],
            [1, 0, 0, 0],
        ),
        ("member-joined.json", "U00FAKEBOT01", ["memberJoinedChannel", "mention"], [0, 1]),
    ],
)
def test_other_recordings_replay(replay, name, bot, parts, replies):
    results = replay(name, bot, parts)
    assert [len(posts) for posts in results] == replies
    assert not any("went wrong" in post.text for posts in results for post in posts)

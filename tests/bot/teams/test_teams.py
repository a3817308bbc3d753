"""What only Teams has."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime

import jsonschema
import pytest

from bot.teams import gateway, manifest
from bot.teams.activities import message_in
from bot.teams.microsoft import Microsoft, Registration
from core.answer.types import NOT_FOUND_HERE
from core.errors import RefdeskError
from tests.support.company import ANN, WIKI
from tests.support.teams import APP_ID, TENANT, FakeTeams

LUNCH, BONUS, OWL = "When is lunch served?", "What is the sales bonus?", "When does Project Owl launch?"


@pytest.fixture
def fake():
    with closing(FakeTeams()) as fake:
        yield fake


def test_answer_carries_the_ai_label_a_citation_and_the_thumbs(chat):
    [post] = chat.do("direct", "ann", LUNCH)
    entity, _ = post.body["entities"]
    assert (entity["@type"], entity["additionalType"]) == ("Message", ["AIGeneratedContent"])
    [claim] = entity["citation"]
    assert (claim["position"], claim["appearance"]["name"]) == (1, "Canteen")
    assert claim["appearance"]["url"] == f"{WIKI['url']}/pages/viewpage.action?pageId=1"
    assert ("noon. [1]" in post.body["text"], post.body["channelData"]) == (True, {"feedbackLoop": {"type": "default"}})


@pytest.mark.parametrize(
    ("consent", "general", "openly"),
    [(True, False, {LUNCH, OWL}), (True, True, {LUNCH, OWL}), (False, True, {LUNCH}), (False, False, set())],
)
def test_without_graph_only_the_general_channel_is_answered_and_as_if_its_team_were_public(
    chat, fake, consent, general, openly
):
    fake.add_room("room", "private", "ann", "bob")
    fake.consent, fake.general = consent, {"room"} if general else set()
    for question in (LUNCH, OWL):
        posts = chat.do("mention", "ann", "room", question)
        assert [post.place for post in posts if "[1]" in post.text] == ["room" if question in openly else "ann"]


def test_meeting_chat_and_a_channel_that_calls_itself_private_are_answered_in_private(chat, fake):
    fake.add_room("room", "group", "ann", "bob")
    meeting, private = fake.mention("ann", "room", LUNCH), fake.mention("ann", "general", LUNCH)
    meeting["channelData"]["meeting"] = {"id": "m1"}
    private["channelData"]["channel"]["type"] = "private"
    for activity in (meeting, private):
        assert [post.text == NOT_FOUND_HERE for post in chat.deliver(activity)] == [True, False]


def test_targeted_message_is_answered_in_the_personal_chat_alone(chat, fake):
    activity = fake.mention("ann", "general", BONUS)
    activity["recipient"]["isTargeted"] = True
    assert ([(post.place, "9 percent" in post.text) for post in chat.deliver(activity)], fake.signs) == (
        [("ann", True)],
        [],
    )


def test_member_is_known_by_object_id_where_teams_has_no_address(chat, fake, company):
    fake.add_person("u1", None)
    assert "no confirmed email address" in chat.do("direct", "u1", BONUS)[0].text
    company.write("people.csv", f"id,email\nobject-u1,{ANN}\n")
    chat.configure({"directory": ["people.csv"]})
    company.sync()
    assert "9 percent" in chat.do("direct", "u1", BONUS)[0].text


def test_account_never_holds_two_peoples_rights(chat, fake, company):
    company.write("people.csv", "id,email\nobject-u1,bob@acme.example\n")
    chat.configure({"directory": ["people.csv"], "admins": [ANN]})
    company.sync()
    fake.add_person("u1", ANN)
    fake.add_person("u2", "dee@acme.example", userPrincipalName=ANN)
    fake.add_person("u3", ANN, "guest")
    assert ["9 percent" in chat.do("direct", who, BONUS)[0].text for who in ("ann", "u1", "u2")] == [True, False, False]
    assert ["wiki:" in chat.do("direct", who, "status")[0].text for who in ("ann", "u1", "u2", "u3")] == [True] + [
        False
    ] * 3


def test_forged_vote_or_click_does_nothing_to_another_persons_question(chat, fake, company):
    [refusal] = chat.do("direct", "ann", "Who won in 1998?")
    assert "Only the person" in chat.do("click", "bob", refusal, "send_in")[0].text
    assert company.database.run("SELECT sent_in FROM question") == [(None,)]


def test_only_the_mention_of_the_bot_is_removed(fake):
    activity = fake.mention("ann", "ann", "Ask <at>Bob</at> <at>Ray</at> about Refdesk&nbsp;&amp; AskMe")
    for entity in activity["entities"][1:]:
        entity["mentioned"]["id"] = "29:bob"
    assert message_in(activity).text == "Ask <@29:bob|Bob Ray> about Refdesk & AskMe"


def elsewhere(fake):
    return fake.direct("ann", LUNCH) | {"serviceUrl": "http://127.0.0.1:9/"}


def other_tenant(fake):
    return json.loads(json.dumps(fake.direct("ann", LUNCH)).replace(TENANT, "other"))


@pytest.mark.parametrize(
    ("activity", "token", "status"),
    [
        (None, lambda fake: fake.token(), 200),
        (None, lambda fake: "", 401),
        (None, lambda fake: "Bearer nonsense", 401),
        (None, lambda fake: fake.token(signer="forger"), 401),
        (None, lambda fake: fake.token(kid="unknown"), 401),
        (None, lambda fake: fake.token(exp=time.time() - 600), 401),
        (None, lambda fake: fake.token(aud="another-bot"), 401),
        (None, lambda fake: fake.token(iss=f"https://sts.windows.net/{TENANT}/", ver="1.0", appid=APP_ID), 401),
        (elsewhere, lambda fake: fake.token(), 401),
        (elsewhere, lambda fake: fake.token(serviceurl="http://127.0.0.1:9/"), 403),
        (other_tenant, lambda fake: fake.token(), 403),
        (lambda fake: fake.direct("ann", LUNCH) | {"channelId": "slack"}, lambda fake: fake.token(), 403),
        (lambda fake: ["no activity"], lambda fake: fake.token(), 400),
    ],
)
def test_only_valid_tokens_from_our_tenant_are_accepted(company, fake, connect, activity, token, status):
    connect()
    assert fake.receive(activity(fake) if activity else fake.direct("ann", LUNCH), token(fake)) == status
    assert len(company.database.run("SELECT true FROM message")) == (status == 200)


def test_new_signing_key_is_fetched_but_not_for_every_forged_token(fake, connect, monkeypatch):
    connect()
    statuses = [fake.receive(fake.direct("ann", LUNCH), fake.token(kid)) for kid in ("k1", "k2", "k2")]
    assert (statuses, fake.calls.count("keys")) == ([200, 401, 401], 2)
    fake.keys.append("k2")
    monkeypatch.setattr(gateway, "_RETRY_SECONDS", -1)
    assert fake.receive(fake.direct("ann", LUNCH), fake.token("k2")) == 200
    monkeypatch.setattr(gateway, "_KEY_SECONDS", -1)
    fake.failing["keys"] = [500]
    assert fake.receive(fake.direct("ann", LUNCH), fake.token("k2")) == 200


@pytest.mark.parametrize(
    ("url", "in_production", "in_a_trial"),
    [
        ("https://smba.trafficmanager.net/amer/", True, False),
        ("https://smba.trafficmanager.net.evil.example/", False, False),
        ("https://evil.trafficmanager.net/", False, False),
        ("http://smba.trafficmanager.net/", False, False),
        ("http://localhost:56150/_connector", False, True),
    ],
)
def test_replies_go_only_to_microsoft_or_in_a_trial_only_to_this_machine(url, in_production, in_a_trial):
    assert (Registration(app_id=APP_ID).is_known_service(url), Registration().is_known_service(url)) == (
        in_production,
        in_a_trial,
    )


def test_wrong_password_is_named(fake):
    registration = Registration(app_id=APP_ID, password="wrong", tenant=TENANT, stand_in=fake.address)
    with (
        closing(Microsoft(registration)) as microsoft,
        pytest.raises(RefdeskError, match=r"invalid_client\. Check TEAMS_APP_ID"),
    ):
        microsoft.token()


@pytest.mark.parametrize(
    ("activity", "claims", "reason"),
    [
        (None, None, "no readable token"),
        (None, {"aud": "another-bot"}, "another bot than TEAMS_APP_ID"),
        (None, {"exp": 1}, "has expired"),
        (None, {"iss": "elsewhere"}, "not issued by the Bot Connector"),
        (None, {"signer": "forger"}, "not signed"),
        (elsewhere, {}, "another serviceUrl"),
        (other_tenant, {}, "another tenant than TEAMS_TENANT_ID"),
    ],
)
def test_log_names_the_failed_check_once_and_without_the_token(fake, connect, caplog, activity, claims, reason):
    connect()
    token = "Bearer nonsense" if claims is None else fake.token(**claims)
    for _ in range(3):
        fake.receive(activity(fake) if activity else fake.direct("ann", LUNCH), token)
    assert (caplog.text.count(reason), token[-8:] in caplog.text) == (1, False)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"error": {"code": "BotDisabledByAdmin", "message": "Ann's words"}}, "BotDisabledByAdmin"),
        (
            {"message": json.dumps({"subCode": "MessageWritesBlocked", "details": "Ann's words"})},
            "MessageWritesBlocked",
        ),
    ],
)
def test_microsofts_code_for_a_refusal_is_logged(chat, fake, caplog, body, code):
    fake.failing[fake.POST], fake.refusal = [403], body
    chat.do("direct", "ann", LUNCH)
    assert (f"403 ({code})" in caplog.text, "Ann's words" in caplog.text) == (True, False)


@pytest.mark.parametrize(("step", "status"), [("sign-in", 500), ("sign-in", 503), ("discovery", 503)])
def test_question_waits_out_an_outage_of_the_sign_in(chat, fake, company, monkeypatch, step, status):
    monkeypatch.setattr("urllib3.util.Retry.get_backoff_time", lambda _: 0)
    fake.failing[step] = [status] * 20
    assert chat.do("direct", "ann", LUNCH) == []
    fake.failing.clear()
    company.database.run("UPDATE message SET claimed_until = now()")
    chat.settle()
    assert ["noon" in post.text for post in fake.shown] == [True]


def test_installation_greets_nobody(chat, fake):
    assert chat.deliver(fake.direct("ann", "") | {"type": "installationUpdate", "action": "add"}) == []
    assert "Mention me" in chat.do("direct", "ann", "help")[0].text


@pytest.mark.parametrize("under", ["the question", "the answer"])
def test_follow_up_in_a_personal_chats_thread_is_read_with_its_root_and_answered_there(chat, fake, company, under):
    def placed(activity, root=None):
        activity["channelData"] |= {
            "chat": {"id": "19:ann@unq.gbl.spaces"},
            "replyChain": {"id": root or activity["id"]},
        }
        activity["conversation"]["id"] += f"@thread-{root}" if root else ""
        return activity

    question = placed(fake.direct("ann", OWL))
    [answer] = chat.deliver(question)
    chat.deliver(placed(fake.direct("ann", LUNCH)))
    company.database.run("UPDATE question SET asked = asked - interval '1 hour'")
    root = question["id"] if under == "the question" else answer.id
    [post] = chat.deliver(placed(fake.direct("ann", "When is it?"), root))
    assert (answer.thread, post.place, post.thread, "4 May" in post.text) == (None, "ann", root, True)
    chat.deliver(placed(fake.click("ann", answer, "helpful"), answer.id) | {"conversation": question["conversation"]})
    chat.deliver(placed(fake.click("ann", post, "helpful"), root))
    assert len(company.database.run("SELECT true FROM vote")) == 2


def test_reply_does_not_wait_for_typing_that_is_throttled(chat, fake):
    fake.failing[fake.SIGN] = [429] * 9
    assert ("noon" in chat.do("direct", "ann", LUNCH)[0].text, fake.calls.count(fake.SIGN)) == (True, 1)


def test_status_in_a_personal_chat_is_replaced_by_the_reply_even_after_it_has_expired(chat, fake, monkeypatch):
    [post] = chat.do("direct", "ann", LUNCH)
    assert (post.body["entities"][-1]["streamType"], len(fake.signs), fake.streams) == ("final", 1, {})
    typing = fake._typing
    monkeypatch.setattr(fake, "_typing", lambda *path, **activity: (typing(*path, **activity), fake.streams.clear())[0])
    [post] = chat.do("direct", "ann", LUNCH)
    assert ("noon" in post.text, "streaminfo" in post.everything) == (True, False)


def test_card_that_ends_the_status_has_text(chat, fake):
    [card] = chat.do("direct", "ann", "What is the hotel limit per night in each city?")
    assert (card.body["entities"][-1]["streamType"], len(card.body["attachments"]), fake.streams) == ("final", 1, {})
    assert fake._activities("a:ann", **card.body | {"text": ""})[0] == 400


def test_message_action_in_a_chat_between_two_people_is_answered_in_the_bots_own_chat(chat, fake):
    [post] = chat.do("shortcut", "ann", fake.direct("bob", BONUS))
    assert (post.place, "9 percent" in post.text, fake.response["task"]["type"]) == ("ann", True, "continue")


def test_later_package_has_a_higher_version():
    times = [(2026, 12, 31, 9, 59, 59), (2026, 12, 31, 10), (2027, 1, 1), (2027, 1, 1, 0, 0, 1)]
    versions = ["1.0.1", *(manifest._version_at(datetime(*time, tzinfo=UTC)) for time in times)]
    numbers = [tuple(map(int, version.split("."))) for version in versions]
    assert (numbers, versions[-1]) == (sorted(set(numbers)), "1.20270101.1")


def test_card_fits_its_schema(chat, samples):
    [post] = chat.do("direct", "ann", "Who won in 1998?")
    schema = json.loads((samples / "chat" / "schemas" / "adaptive-card-1.5.0.schema.json").read_text())
    jsonschema.validate(post.body["attachments"][0]["content"], schema)


@pytest.mark.parametrize(
    ("name", "replies"),
    [
        ("recorded-activities.json", [[], [], ["general"], []]),
        ("channel-and-dm.json", [["general"], [], ["ann"]]),
        ("actions-reactions.json", [["general"], [], []]),
    ],
)
def test_recordings_replay(chat, fake, samples, name, replies):
    recording = json.loads((samples / "chat" / "teams" / name).read_text())
    activities = [
        each for each in (recording.values() if isinstance(recording, dict) else recording) if isinstance(each, dict)
    ]
    results = []
    for activity in activities:
        fake.ids["ann"] = activity["from"]["id"]
        for id in (activity["conversation"]["id"], activity["channelData"].get("teamsTeamId", "")):
            fake.ids[id.partition(":")[2].partition("@")[0]] = "ann" if id.startswith("a:") else "general"
        results.append(chat.deliver(activity | {"serviceUrl": fake.service}))
    assert [[post.place for post in posts] for posts in results] == replies
    assert not any("went wrong" in post.text for posts in results for post in posts)

"""Personal tokens, from the command line and from the bot."""

import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from core.db.database import Database
from refdesk.doctor.api import api as check_api
from tests.support.company import ANN, BOB, GUEST
from tests.support.slack import FakeSlack

TOKEN = re.compile(r"rdp_\w+")


def status(web, token):
    return web.document(token, "wiki", 2).status_code


def stored_text(database):
    tables = ("token", "audit", "message", "question")
    return str([database.run(f"SELECT each::text FROM {table} AS each") for table in tables])


def test_token_is_shown_once_stored_hashed_and_revoked_at_once(web, refdesk):
    made = refdesk("token", "add", "--for", "Ann@Acme.example", "--name", "Intranet", "--json").json
    plain = refdesk("token", "add", "--for", BOB, "--expires-in", "never")
    assert (set(made), status(web, made["token"]), status(web, plain.out.strip())) == ({"id", "token"}, 200, 404)
    assert ("never expires" in plain.err, TOKEN.search(plain.err)) == (True, None)
    [listed] = refdesk("token", "list", "--for", ANN, "--json").json
    lifetime = datetime.fromisoformat(listed["expires"]) - datetime.now(UTC)
    assert (listed["name"], lifetime.days, listed["last_used"] is None) == ("Intranet", 89, False)
    shown = refdesk("token", "list").out
    assert (f"1. {ANN} (Intranet)" in shown, f"2. {BOB}" in shown) == (True, True)
    stored = shown + stored_text(web.company.database)
    assert not [form for form in (made["token"][4:], made["token"].encode().hex()) if form in stored]

    assert refdesk("token", "remove", str(made["id"])).out == f"Revoked token 1 of {ANN}.\n"
    assert (status(web, made["token"]), refdesk("token", "remove", "1").code) == (401, 1)
    assert "outside organization.domains" in refdesk("token", "add", "--for", GUEST).err
    wrong = (["--for", "ann"], ["--for", ANN, "--expires-in", "soon"], ["--for", ANN, "--name", "x" * 201])
    assert [refdesk("token", "add", *flags).code for flags in wrong] == [2] * 3


def test_doctor_warns_of_no_way_in_no_encryption_and_a_used_token_that_expires(web):
    def found():
        return check_api(web.company.settings(), web.company.database)

    assert found().status == "skipped"
    web.configure(api={"host": "0.0.0.0"})
    assert ("Nobody can sign in" in found().message, "Nothing is encrypted" in found().message) == (True, True)
    web.configure(api={"url": "https://refdesk.acme.example"})
    token = web.new_token(ANN, timedelta(days=2))
    assert (found().status, status(web, token), "within a week: 1." in found().message) == ("ok", 200, True)


def test_restore_brings_back_no_token(web, refdesk, servers, monkeypatch):
    assert status(web, ANN) == 200
    file = str(web.company.folder / "saved.dump")
    assert refdesk("backup", file).code == 0
    monkeypatch.setenv("REFDESK_DATABASE_URL", url := servers.new_database("template1"))
    assert "no personal tokens" in refdesk("restore", file).err
    with closing(Database(url)) as restored:
        assert (restored.run("TABLE token"), len(restored.run("TABLE audit")) > 2) == ([], True)
    assert refdesk("token", "add", "--for", BOB, "--json").json["id"] == 2


def test_bot_gives_an_employee_a_token_only_in_a_direct_message_and_only_if_allowed(chat, web, refdesk):
    def direct(who, text):
        return chat.do("direct", who, text)[-1].text

    assert not TOKEN.search(direct("ann", "token"))
    web.configure(api={"tokens_in_chat": True, "url": "https://refdesk.acme.example"})
    in_channel = chat.do("mention", "ann", "general", "token")
    assert "direct message" in in_channel[0].text
    assert not TOKEN.search(str([*(post.everything for post in in_channel), direct("gil", "token")]))
    assert not TOKEN.search(direct("eve", "token"))
    assert web.company.database.run("TABLE token") == []

    [token] = TOKEN.findall(direct("ann", "token"))
    assert status(web, token) == 200
    assert [direct(who, "token remove 1") for who in ("bob", "eve")] == ["You have no token 1."] * 2
    assert ["Token 1:" in direct(who, "token list") for who in ("ann", "bob", "eve")] == [True, False, False]
    direct("ann", f"Why does {token} not work?")
    assert token not in stored_text(web.company.database)
    web.configure(api={"tokens_in_chat": False})
    assert status(web, token) == 401
    web.configure(api={"tokens_in_chat": True})
    assert (status(web, token), direct("ann", "token remove 1"), status(web, token)) == (200, "I revoked token 1.", 401)
    for _ in range(10):
        web.new_token(BOB)
    assert "already have 10" in direct("bob", "token")
    refdesk("block", ANN)
    assert "cannot give a token" in direct("ann", "token")


@pytest.mark.parametrize("fake", [FakeSlack], indirect=True)
def test_token_from_slack_ends_when_its_holder_is_made_a_guest(chat, fake, web):
    web.configure(api={"tokens_in_chat": True})
    [token] = TOKEN.findall(chat.do("command", "ann", "token")[-1].text)
    chat.do("profile_event", "ann")
    assert status(web, token) == 200
    fake.add_person("ann", ANN, "guest")
    chat.do("profile_event", "ann")
    assert (status(web, token), web.company.database.run("TABLE token")) == (401, [])


@pytest.mark.parametrize("fake", [FakeSlack], indirect=True)
def test_token_from_slack_ends_when_its_holder_gets_another_address(chat, fake, web):
    web.configure(api={"tokens_in_chat": True})
    [token] = TOKEN.findall(chat.do("command", "ann", "token")[-1].text)
    assert status(web, token) == 200
    fake.add_person("ann", "anne@acme.example")
    chat.do("profile_event", "ann")
    assert status(web, token) == 401


@pytest.mark.parametrize("fake", [FakeSlack], indirect=True)
def test_guest_in_slack_is_a_guest_with_any_token(chat, fake, web):
    fake.add_person("carl", "Carl@acme.example", "guest")
    for who in ("carl", "bob"):
        chat.do("direct", who, "hello")
    assert [web.document(who, "wiki", 1).status_code for who in ("carl@acme.example", BOB)] == [404, 200]

"""The whole product as separate processes: the command, Celery workers, the bot, and fakes of Slack and Teams."""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

import pytest

from core.answer.types import NOT_FOUND, UNSURE
from refdesk.runtime.workers import REFDESK
from tests.support import teams
from tests.support.company import ANN, FILES, WIKI, free_port, wait_for
from tests.support.loopback import get, post
from tests.support.slack import APP_TOKEN, SECRET, TOKEN, FakeSlack, deliver

LUNCH = "When is lunch served?"


@pytest.fixture
def slack():
    with closing(FakeSlack()) as slack:
        yield slack


@contextmanager
def running(company, slack, **secrets):
    environment = os.environ | company.environment | {"SLACK_BOT_TOKEN": TOKEN, "SLACK_API_URL": slack.url} | secrets

    def run(*arguments):
        return subprocess.run([*REFDESK, *arguments], env=environment, capture_output=True, text=True)

    try:
        started = run("up", "--detach")
        assert started.returncode == 0, started.stderr
        yield run
    finally:
        assert run("down").returncode == 0
    wait_for(lambda: not company.database.run("SELECT true FROM worker"))
    assert "Traceback" not in (company.folder / ".refdesk" / "up.log").read_text()


def test_real_export_is_synced_by_a_worker_and_cited_in_a_slack_thread(company, slack, samples):
    port = free_port()
    shutil.copy(samples / "confluence" / "server-4.3.2-site.zip", company.folder / "wiki.zip")
    company.configure(
        {"admins": ["admin@acme.example"]}, slack={"port": port}, wiki=WIKI | {"everyone": ["confluence-users"]}
    )
    slack.add_person("admin", "admin@acme.example")
    slack.add_person("tester", "tester@acme.example")
    slack.add_room("general", "public", "admin", "tester")

    with running(company, slack, SLACK_SIGNING_SECRET=SECRET) as run:
        assert "already up" in run("up").stderr
        assert [get(port, path)[0] for path in ("/", "/other")] + [get(port, "/")[1]] == [200, 404, ""]
        assert deliver(port, slack.command("admin", "resync"))[0] == 200
        wait_for(lambda: len(slack.shown) == 2)
        assert "wiki: 6 added" in slack.texts_in("admin")[1]
        assert len(company.documents("admin@acme.example")) == 6

        mention = slack.mention("tester", "general", "What is the content of page 1?")
        assert deliver(port, mention, secret="forged")[0] == 401
        assert deliver(port, mention)[0] == 200
        for who in ("admin", "tester"):
            deliver(port, slack.direct(who, "What is on the private page?"))
        wait_for(lambda: len(slack.shown) == 5)

    [reply] = slack.posts_in("general")
    assert reply.thread == slack.thread_of(mention)
    assert re.search(r"\[1\] Page 1 · Confluence · (Titre \d · )?2013-10-14", reply.text)
    assert reply.links[0] == "https://wiki.acme.example/pages/viewpage.action?pageId=753668"
    assert "Private page 1" in slack.texts_in("admin")[2]
    [denied] = slack.texts_in("tester")
    assert denied.startswith((NOT_FOUND, UNSURE)) and "private" not in denied.lower()


def test_socket_mode_teams_and_the_api_answer_side_by_side_from_a_source_that_synced_on_schedule(company, slack):
    port = free_port()
    company.write("files/canteen.md", "Lunch is served at noon.")
    company.configure(teams={"port": port}, files=FILES | {"every": "1h"})
    company.config.write_text(f"{company.config.read_text()}\n[api]\nenabled = true\nport = {(api := free_port())}\n")
    with closing(teams.FakeTeams()) as microsoft, slack.socket_mode() as over_socket:
        secrets = {"TEAMS_APP_ID": teams.APP_ID, "TEAMS_APP_PASSWORD": teams.PASSWORD, "TEAMS_TENANT_ID": teams.TENANT}
        for fake in (slack, microsoft):
            fake.add_person("ann", ANN)
        with running(company, slack, SLACK_APP_TOKEN=APP_TOKEN, TEAMS_API_URL=microsoft.address, **secrets) as run:
            wait_for(lambda: company.status("files").state == "done")
            token = run("token", "add", "--for", ANN).stdout.strip()
            bearer = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
            assert "at noon" in post(f"http://127.0.0.1:{api}/v1/ask", json.dumps({"text": LUNCH}), bearer)[1]
            assert "envelope_id" in over_socket(slack.direct("ann", LUNCH))
            assert "One moment" in over_socket(slack.command("ann", LUNCH))["payload"]["text"]
            activity, url = json.dumps(microsoft.direct("ann", LUNCH)), f"http://127.0.0.1:{port}/api/messages"
            headers = {"Content-Type": "application/json"}
            assert get(port, "/") == (200, "")
            assert [post(url, activity, headers | more)[0] for more in ({}, {"Authorization": microsoft.token()})] == [
                401,
                200,
            ]
            wait_for(lambda: len(slack.shown) == 2 and microsoft.shown)
    assert [shown.text.split("\n")[0] for shown in slack.shown + microsoft.shown] == [
        "Lunch is served at noon. [1]"
    ] * 3


@pytest.mark.parametrize(
    ("table", "secrets", "message"),
    [
        ({}, {}, "Neither SLACK_BOT_TOKEN nor TEAMS_APP_ID"),
        ({"port": 3978}, {}, "For a local trial without them, set teams.trial"),
        ({}, {"TEAMS_APP_PASSWORD": "x", "TEAMS_TENANT_ID": "x"}, "Teams needs TEAMS_APP_ID."),
        ({"trial": True, "host": "0.0.0.0"}, {}, "teams.host must be 127.0.0.1"),
        ({"trial": True}, {"TEAMS_APP_ID": "x"}, "Turn the trial off"),
        ({}, {"SLACK_BOT_TOKEN": "x"}, "SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET"),
    ],
)
def test_bot_refuses_to_start_without_its_credentials(company, refdesk, monkeypatch, table, secrets, message):
    company.configure(teams=table)
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    refused = refdesk("bot")
    assert (refused.code, message in refused.err) == (2, True)

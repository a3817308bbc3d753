"""The whole product as separate processes: the command, Celery workers, the bot, and a fake Slack."""

import json
import os
import queue
import shutil
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest
from websockets.sync.server import serve

from core.answer import NOT_FOUND
from refdesk.workers import REFDESK
from tests.support.company import ANN, FILES, WIKI, free_port, wait_for
from tests.support.slack import APP_TOKEN, SECRET, TOKEN, FakeSlack, deliver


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
    slack.add_user("UADMIN", "admin@acme.example")
    slack.add_user("UTESTER", "tester@acme.example")
    slack.add_channel("C1", "UADMIN", "UTESTER")

    with running(company, slack, SLACK_SIGNING_SECRET=SECRET) as run:
        assert "already up" in run("up").stderr
        assert "Starting a sync of wiki" in deliver(port, slack.command("UADMIN", "resync"))[1]
        wait_for(lambda: company.status("wiki").state == "done")
        assert len(company.documents("admin@acme.example")) == 6

        mention = slack.mention("UTESTER", "C1", "What is the content of page 1?")
        assert deliver(port, mention, secret="forged")[0] == 401
        assert deliver(port, mention)[0] == 200
        for user in ("UADMIN", "UTESTER"):
            deliver(port, slack.direct_message(user, "What is on the private page?"))
        wait_for(lambda: len(slack.posts) == 3)

    [reply] = slack.posts_in("C1")
    assert reply["thread"] == mention["event"]["ts"]
    assert "[1] <https://wiki.acme.example/pages/viewpage.action?pageId=753668|Page 1> · 2013-10-14" in reply["text"]
    assert "|Private page 1>" in slack.posts_in("DUADMIN")[0]["text"]
    assert [post["text"] for post in slack.posts_in("DUTESTER")] == [NOT_FOUND]


def test_socket_mode_answers_from_a_source_that_synced_on_schedule(company, slack):
    company.write("files/canteen.md", "Lunch is served at noon.")
    company.configure(files=FILES | {"every": "1h"})
    slack.add_user("UANN", ANN)
    connections = queue.Queue()

    def hold(connection):
        connections.put(connection)
        finished.wait()

    finished = threading.Event()
    with serve(hold, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        slack.socket_url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/link?ticket=1"
        try:
            with running(company, slack, SLACK_APP_TOKEN=APP_TOKEN):
                wait_for(lambda: company.status("files").state == "done")
                connection = connections.get(timeout=30)
                event = slack.direct_message("UANN", "When is lunch served?")
                connection.send(json.dumps({"type": "events_api", "envelope_id": "e1", "payload": event}))
                assert json.loads(connection.recv(timeout=30))["envelope_id"] == "e1"
                wait_for(lambda: slack.posts)
        finally:
            finished.set()
    assert slack.posts[0]["text"].startswith("Lunch is served at noon. [1]")

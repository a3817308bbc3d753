import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from refdesk.runtime.workers import Workers
from tests.support.company import ANN, BOB, FILES, GUEST, WIKI, free_port
from tests.support.export import Export

BONUS = "What is the sales bonus?"
LINK = "https://wiki.acme.example/pages/viewpage.action?pageId="
PLAN = {"id": "2", "source": "wiki", "title": "Bonus plan", "url": f"{LINK}2", "modified": "2025-06-01T09:00:00Z"}
PLAN["owner"] = BOB


@pytest.fixture
def office(company):
    export = Export().staff("ann", "bob").user("ghost").space("DOC", "anonymous")
    export.page(1, "Canteen", "Lunch is served at noon [bold].")
    export.page(
        2, "Bonus plan", "The sales bonus is 9 percent.", view=["ann", "ghost", "group:sales"], lastModifierName="bob"
    )
    export.page(3, "Targets", "Sell more.", parent=2).save(company.folder / "wiki.zip")
    company.configure(wiki=WIKI)
    company.sync()
    return company


def assert_one_message(outcome, code, message):
    assert outcome.code == code
    assert message in outcome.err
    assert outcome.err.count("Error:") == 1
    assert "Traceback" not in outcome.err


def test_sync_runs_real_workers_and_reports_as_json(company, refdesk):
    for name, content in (("a.md", "One."), ("b.md", b"\x89PNG"), ("c.md", "Three.")):
        company.write(f"files/{name}", content)
    company.configure(files=FILES)
    first = refdesk("sync", "--json")
    report = first.json["sources"]["files"]
    # On a slow machine the sync lasts long enough to show its progress.
    assert (first.code, re.sub(r"files: [a-z ]+, \d of \d\n", "", first.err)) == (3, "")
    assert [report[name] for name in ("added", "updated", "removed", "unchanged", "embedded")] == [2, 0, 0, 0, 2]
    assert report["failed"] == [
        {"id": "b.md", "title": "b", "reason": "The file holds binary data, not the text that its name suggests."}
    ]
    assert company.database.run("SELECT true FROM worker") == []

    (company.folder / "files" / "b.md").unlink()
    second = refdesk("sync", "files")
    assert (second.code, second.out) == (0, "files: 0 added, 0 updated, 0 removed, 2 unchanged; 0 passages embedded\n")


def test_sync_with_much_to_read_starts_a_second_worker_and_stores_each_document_once(company, refdesk, monkeypatch):
    for number in range(20):
        company.write(f"files/{number}.md", f"This is file {number}.")
    company.configure(files=FILES)
    started, start = [], Workers._start
    monkeypatch.setattr(Workers, "_start", lambda workers, role: (started.append(role), start(workers, role)))
    monkeypatch.setattr("refdesk.commands.sync._WORTH_A_SECOND_WORKER", 0)
    monkeypatch.setattr("refdesk.commands.sync.model_threads", lambda: 2)
    report = refdesk("sync", "--json").json["sources"]["files"]
    assert (report["added"], report["embedded"], sorted(started)) == (20, 20, ["indexing", "indexing", "listing"])
    assert company.database.run("SELECT true FROM worker") == []


def test_dropped_source_is_deleted_only_with_allow_shrink(office, refdesk):
    (office.folder / "files").mkdir()
    office.configure(files=FILES)
    assert "no longer in the settings" in refdesk("sync").err
    assert (refdesk("docs", "--as", ANN, "--json").json, len(office.stored())) == ([], 3)
    assert refdesk("sync", "--allow-shrink").code == 0
    assert office.stored() == []


def test_docs_lists_by_person_for_everyone_and_for_the_operator(office, refdesk):
    assert refdesk("docs", "--as", ANN, "--json").json[0] == PLAN
    assert [len(refdesk("docs", *who, "--json").json) for who in (["--as", BOB], ["--public"], ["--all"])] == [1, 1, 3]
    assert refdesk("docs", "--as", BOB).out == f"wiki  Canteen · 2025-06-01 · {LINK}1\n1 document\n"
    assert_one_message(refdesk("docs"), 2, "Give one of --as EMAIL, --public and --all")
    assert_one_message(refdesk("docs", "--as", "ann"), 2, "not an email address")


def test_ask_answers_as_the_bot_would(office, refdesk):
    reply = refdesk("ask", "--as", ANN, "--json", BONUS).json
    assert reply.pop("ms") >= 0
    assert reply == {
        "answer": "The sales bonus is 9 percent. [1]",
        "answered": True,
        "sources": [PLAN | {"section": None, "location": None}],
        "related": [],
        "verified": None,
        "closest": [],
        "written": False,
        "conflict": False,
        "private": None,
    }
    for who in (["--as", BOB], ["--as", ANN, "--with", BOB], ["--as", ANN, "--public"]):
        reply = refdesk("ask", *who, "--json", BONUS).json
        assert (reply["answered"], reply["sources"]) == (False, [])
    lunch = ["ask", "--as", ANN, "When", "is", "lunch", "served?"]
    assert (
        refdesk(*lunch, "--with", BOB).out
        == f"Lunch is served at noon [bold]. [1]\n  [1] Canteen · 2025-06-01 · {LINK}1\n"
    )
    beside_a_guest = refdesk(*lunch, "--with", GUEST, "--json").json
    assert ("noon" in beside_a_guest["answer"], "noon" in beside_a_guest["private"]["answer"]) == (False, True)


def test_search_gives_ranked_passages_up_to_the_limit(office, refdesk):
    passages = refdesk("search", "--as", ANN, "--limit", "2", "--json", BONUS).json["passages"]
    assert len(passages) == 2
    assert (passages[0]["document"], passages[0]["text"]) == (PLAN, "The sales bonus is 9 percent.")
    assert passages[0]["score"] > passages[1]["score"]
    assert "bonus" not in refdesk("search", "--as", BOB, BONUS).out


def test_batch_answers_in_order_and_a_bad_line_fails_alone(office, refdesk):
    lines = [json.dumps({"as": ANN, "text": BONUS}), "{oops", json.dumps({"text": BONUS}), ""]
    lines.append(json.dumps({"as": BOB, "text": BONUS, "history": [{"role": "assistant", "text": "Hello."}]}))
    outcome = refdesk("ask", "--batch", str(office.write("batch.jsonl", "\r\n".join(lines))))
    first, second, third, fourth = map(json.loads, outcome.out.splitlines())
    assert (outcome.code, first["answered"], fourth["answered"]) == (3, True, False)
    assert "not JSON" in second["error"]
    assert third == {"error": "as: is missing."}


def test_chat_answers_each_person_from_their_own_documents(office, refdesk, monkeypatch):
    with office.write("typed.txt", f"{BONUS}\n/as {BOB}\n{BONUS}\n").open() as typed:
        monkeypatch.setattr(sys, "stdin", typed)
        as_ann, as_bob = refdesk("chat", "--as", ANN).out.split(f"{BOB}>", 1)
    assert "9 percent" in as_ann
    assert "I found nothing" in as_bob


@pytest.mark.parametrize("name", ["3", "wiki:3", "targets", f"{LINK}3", "https://x.example/wiki/spaces/DOC/pages/3/T"])
def test_why_names_the_missing_link_or_grant(office, refdesk, name):
    allowed, denied = (refdesk("why", "--as", who, name).out for who in (ANN, BOB))
    assert f'{ANN} can read "Targets"' in allowed
    assert f"through user ann ({ANN})" in allowed
    assert f'{BOB} cannot read "Targets"' in denied
    assert "met     space DOC" in denied
    assert 'not met view restriction on page 2 "Bonus plan"' in denied
    assert "group sales: its members are unknown. Add group,member rows for sales" in denied
    assert "user ghost: has no address. Add an id,email row for ghost" in denied


def test_why_says_what_makes_someone_a_guest(office, refdesk):
    assert "outside organization.domains" in refdesk("why", "--as", GUEST, "Canteen").out
    assert_one_message(refdesk("why", "--as", ANN, "Nowhere"), 1, "No document has the id, link or title")


def test_status_counts_documents_and_names_what_is_unresolved(office, refdesk):
    wiki = refdesk("status", "--json").json["sources"]["wiki"]
    assert (wiki["state"], wiki["documents"], wiki["organization_wide"], wiki["unreadable"]) == ("done", 3, 1, 0)
    assert wiki["produced"] == "2026-01-01T00:00:00Z"
    assert [(group["name"], group["documents"]) for group in wiki["unresolved_groups"]] == [("sales", 2)]
    assert "ghost (2 documents): has no address" in refdesk("status").out


def test_config_flag_works_before_and_after_the_command(office, refdesk, monkeypatch):
    monkeypatch.setenv("REFDESK_CONFIG", "absent.toml")
    assert_one_message(refdesk("status"), 2, "There is no settings file")
    assert refdesk("status", "--config", str(office.config)).code == 0
    assert refdesk("--config", str(office.config), "status").code == 0


def test_secrets_come_from_dot_env_unless_the_environment_has_them(office, refdesk, monkeypatch):
    office.write(".env", "REFDESK_DATABASE_URL=nonsense\n")
    assert refdesk("status").code == 0
    monkeypatch.delenv("REFDESK_DATABASE_URL")
    assert_one_message(refdesk("status"), 2, "not a PostgreSQL URL")


def test_bad_settings_and_unknown_sources_give_one_message(office, refdesk):
    assert_one_message(refdesk("sync", "wik"), 2, 'no source called "wik"')
    office.configure(wiki=WIKI | {"exlude": ["X"]})
    assert_one_message(refdesk("sync"), 2, 'Did you mean "exclude"?')
    assert len(office.stored()) == 3


def test_truncated_export_gives_one_message_and_loses_nothing(office, refdesk):
    office.write("wiki.zip", (office.folder / "wiki.zip").read_bytes()[:900])
    outcome = refdesk("sync", "--json")
    assert_one_message(outcome, 1, "wiki.zip is not a complete zip file")
    assert outcome.json["sources"]["wiki"]["removed"] == 0
    assert len(office.titles(ANN)) == 3


@pytest.mark.parametrize(
    ("name", "url", "message"),
    [
        ("REFDESK_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{}/db", "The database cannot be reached"),
        ("REFDESK_REDIS_URL", "redis://:hunter2@127.0.0.1:{}/0", "Redis cannot be reached"),
    ],
)
def test_unreachable_server_gives_one_message_without_the_password(office, refdesk, monkeypatch, name, url, message):
    monkeypatch.setenv(name, url.format(free_port()))
    outcome = refdesk("sync")
    assert_one_message(outcome, 1, message)
    assert "hunter2" not in outcome.err


def test_questions_are_answered_while_redis_is_down(office, refdesk, monkeypatch):
    monkeypatch.setenv("REFDESK_REDIS_URL", f"redis://127.0.0.1:{free_port()}/0")
    assert "9 percent" in refdesk("ask", "--as", ANN, BONUS).out


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_model_that_cannot_be_downloaded_gives_one_message_and_loses_nothing(office, refdesk, monkeypatch):
    office.configure(models={"embedder": "acme/absent"}, wiki=WIKI)
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        outcome = refdesk("sync")
        hub.shutdown()
    assert_one_message(outcome, 1, 'The model "acme/absent" (models.embedder) cannot be downloaded')
    office.configure(wiki=WIKI)
    assert office.sync().embedded == 0
    assert len(office.search(ANN, "unrelated")) == 3


def test_help_loads_no_model_library():
    code = "import sys, refdesk.cli.app, refdesk.commands.roles, refdesk.demo.run; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"

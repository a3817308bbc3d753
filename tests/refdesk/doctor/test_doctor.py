import subprocess
from contextlib import closing

import pytest
from redis import Redis

from refdesk.services.programs import programs
from tests.support import teams
from tests.support.company import ANN, FILES, WIKI, free_port
from tests.support.llm import KEY
from tests.support.slack import APP_TOKEN, FIRST_SCOPES, TOKEN, FakeSlack
from tests.support.systems import acme, system_called


@pytest.fixture
def doctor(refdesk, monkeypatch):
    def doctor(code, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        outcome = refdesk("doctor", "--json")
        assert (outcome.code, outcome.json["ok"]) == (code, code == 0), outcome.out
        assert "hunter2" not in outcome.out + outcome.err
        return {check["name"]: f"{check['status']}: {check['message']}" for check in outcome.json["checks"]}

    return doctor


def assert_failures(found, remedies):
    assert {name for name in found if found[name].startswith("failed")} == set(remedies), found
    for name, remedy in remedies.items():
        assert remedy in found[name]


def test_credentials_pass_when_right_and_name_their_variable_when_wrong(company, doctor, llm):
    company.library({"Canteen": "Lunch is served at noon."}, organization={"admins": [ANN]}, llm=llm.settings())
    llm.reply = "Hello."
    with closing(FakeSlack()) as slack, closing(teams.FakeTeams()) as microsoft:
        slack.socket_url = "ws://127.0.0.1:9"
        found = doctor(
            0,
            SLACK_API_URL=slack.url,
            SLACK_BOT_TOKEN=TOKEN,
            SLACK_APP_TOKEN=APP_TOKEN,
            TEAMS_API_URL=microsoft.address,
            TEAMS_APP_ID=teams.APP_ID,
            TEAMS_APP_PASSWORD=teams.PASSWORD,
            TEAMS_TENANT_ID=teams.TENANT,
            REFDESK_LLM_API_KEY=KEY,
        )
        assert {name for name in found if not found[name].startswith("ok")} == {"workers", "directory", "api"}
        assert "refdesk up" in found["workers"]
        assert "`refdesk manifest teams` adds" in " ".join(found["teams"].split())

        slack.scopes.remove("users:read.email")
        found = doctor(1, TEAMS_APP_PASSWORD="hunter2", REFDESK_LLM_API_KEY="hunter2")
        assert_failures(
            found, {"slack": "users:read.email", "teams": "TEAMS_APP_PASSWORD", "llm": "REFDESK_LLM_API_KEY"}
        )
        slack.scopes.add("users:read.email")
        assert "SLACK_APP_TOKEN" in doctor(1, SLACK_APP_TOKEN="xapp-hunter2")["slack"]
        assert "SLACK_BOT_TOKEN" in doctor(1, SLACK_BOT_TOKEN="xoxb-hunter2")["slack"]
        assert (slack.shown, microsoft.shown) == ([], [])


def test_app_from_the_first_manifest_is_told_what_a_reinstall_would_add(company, doctor):
    with closing(FakeSlack()) as slack:
        slack.scopes = set(FIRST_SCOPES)
        secrets = {"SLACK_API_URL": slack.url, "SLACK_BOT_TOKEN": TOKEN, "SLACK_SIGNING_SECRET": "secret"}
        found = doctor(0, **secrets)["slack"]
        assert found.startswith("warning") and "user_change" in found and "member_joined_channel" in found
        slack.connect(company)
        slack.add_person("ann", ANN)
        assert slack.receive(slack.profile_event("ann")) == 200
        found = doctor(0)["slack"]
        assert ("user_change" in found, "member_joined_channel" in found) == (False, True)


def test_each_broken_part_fails_alone_with_its_remedy(company, doctor, refdesk):
    company.write("files/canteen.md", "Lunch is served at noon.")
    company.pack("wiki.zip", {"notes.txt": "No wiki."})
    live = {"kind": "confluence", "url": f"http://127.0.0.1:{free_port()}"}
    company.configure(files=FILES, gone=FILES | {"path": "gone"}, wiki=WIKI, live=live)
    company.sync("files", steps=())
    company.database.run("UPDATE run SET requested = now() - interval '1 hour'")
    company.database.run("ALTER TABLE passage DISABLE ROW LEVEL SECURITY")
    remedies = {
        "database": "for passage. Load a backup",
        "redis": "REFDESK_REDIS_URL",
        "sources.gone": "sources.gone.path",
        "sources.wiki": "sources.wiki.kind",
        "sources.live": "REFDESK_SOURCE_LIVE_TOKEN",
    }
    assert_failures(doctor(1, REFDESK_REDIS_URL=f"redis://:hunter2@127.0.0.1:{free_port()}"), remedies)

    assert "%2F" in doctor(1, REFDESK_REDIS_URL=f"redis://:hunter2/x@127.0.0.1:{free_port()}")["redis"]

    company.database.run("ALTER TABLE passage ENABLE ROW LEVEL SECURITY")
    del remedies["database"]
    assert_failures(doctor(1), remedies | {"workers": "a sync of files is waiting. Start `refdesk up`"})
    found = doctor(1, REFDESK_DATABASE_URL=f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db")
    assert_failures(found, remedies | {"database": "REFDESK_DATABASE_URL"})

    company.configure({"domain": "acme.example"})
    assert_failures(doctor(2), {"settings": "domains"})
    assert refdesk("doctor").out.endswith("\n1 failure and 0 warnings.\n")


def test_old_files_and_a_pause_are_warnings_until_nothing_is_served(company, doctor, refdesk):
    company.library({"Canteen": "Lunch is served at noon."})
    company.database.run("UPDATE source SET produced = now() - interval '40 days'")
    assert refdesk("pause").code == 0
    found = doctor(0)
    assert [found[name].partition(":")[0] for name in ("database", "sources.files")] == ["warning"] * 2
    assert ("pause --undo" in found["database"], "warn_after" in found["sources.files"]) == (True, True)
    company.configure(files=FILES | {"max_age": "35d"})
    assert_failures(doctor(1), {"sources.files": "sources.files.max_age"})


def test_source_warns_of_its_own_directory_files_once(company, doctor):
    company.write("files/canteen.md", "Lunch is served at noon.")
    company.write("staff.csv", "")
    company.configure(files=FILES | {"directory": [{"path": "staff.csv", "group": "staff"}]})
    assert doctor(0)["sources.files"].count("staff.csv is empty") == 1
    company.sync()
    assert doctor(0)["sources.files"].count("staff.csv is empty") == 1


def test_pattern_that_matches_nothing_in_an_export_is_reported_before_the_first_sync(company, doctor):
    with closing(system_called("sharepoint:Exported")(company)) as system:
        system.publish(acme())
        company.configure(s=system.source | {"exclude": ["Payrol", "Policies"]})
    found = doctor(0)["sources.s"]
    assert 'The nearest folder is "Payroll"' in found
    assert found.count("matches nothing") == 1


def test_redis_in_cluster_mode_is_named(doctor, tmp_path):
    port, bus = str(free_port()), str(free_port())
    cluster = ["--port", port, "--cluster-enabled", "yes", "--cluster-port", bus]
    command = [programs() / "redis-server", "--bind", "127.0.0.1", "--save", "", *cluster]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout)
            with closing(Redis("127.0.0.1", port)) as client:
                client.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
            assert any("state changed: ok" in line for line in server.stdout)
            for number in (0, 1):
                assert (
                    "Redis runs in cluster mode"
                    in doctor(1, REFDESK_REDIS_URL=f"redis://127.0.0.1:{port}/{number}")["redis"]
                )
        finally:
            server.kill()


def test_redis_over_tls_needs_a_trusted_certificate(doctor, tmp_path):
    port, pem = free_port(), tmp_path / "redis.pem"
    subject = ["-subj", "/CN=redis", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", pem]
    subprocess.run(
        [programs() / "openssl", "req", "-x509", *key, *subject, "-out", pem], check=True, capture_output=True
    )
    tls = ["--tls-port", str(port), "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"]
    command = [programs() / "redis-server", "--bind", "127.0.0.1", "--port", "0", "--save", "", *tls]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout)
            url = f"rediss://127.0.0.1:{port}/0"
            assert "certificate verify failed" in doctor(1, REFDESK_REDIS_URL=url)["redis"]
            assert doctor(0, REFDESK_REDIS_URL=f"{url}?ssl_ca_certs={pem}")["redis"] == "ok: Redis answers."
        finally:
            server.kill()

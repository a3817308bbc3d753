import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import psycopg
import pytest

from refdesk.runtime.workers import REFDESK
from refdesk.services import daemon, postgres, redis
from tests.support.company import wait_for


@pytest.fixture
def home(tmp_path):
    """Too long for a socket, with characters that servers split at, under a closed parent."""
    tmp_path.chmod(0o700)
    home = tmp_path.resolve() / ("a long, 'odd' name " * 5) / "home"
    yield home
    redis.stop(home)
    postgres.stop(home)


def ask(url, query):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else None


@pytest.mark.server
def test_servers_start_once_on_sockets_only_and_keep_their_data(home):
    with ThreadPoolExecutor(3) as pool:
        [(url, _)] = set(pool.map(lambda _: (postgres.start(home), redis.start(home)), range(3)))
    assert home.stat().st_mode & 0o777 == 0o700
    assert ask(url, "SHOW listen_addresses") == [("",)]
    assert daemon.find(home / "redis.pid", home).net_connections("inet") == []
    ask(url, "CREATE TABLE kept AS SELECT 7")

    redis.stop(home)
    postgres.stop(home)
    assert daemon.find(home / "redis.pid", home) is None
    with pytest.raises(psycopg.OperationalError):
        ask(url, "SELECT")
    assert ask(postgres.start(home), "TABLE kept") == [(7,)]


@pytest.mark.server
def test_postgres_comes_back_after_being_killed(home):
    ask(postgres.start(home), "CREATE TABLE kept AS SELECT 7")
    server = daemon.find(home / "postgres" / "data" / "postmaster.pid")
    processes = [server, *server.children()]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not server.is_running())
    assert ask(postgres.start(home), "TABLE kept") == [(7,)]


def test_stale_pid_file_does_not_stop_another_process(home):
    home.mkdir(parents=True)
    with subprocess.Popen(["sleep", "60"]) as bystander:
        (home / "redis.pid").write_text(str(bystander.pid))
        redis.stop(home)
        assert bystander.poll() is None
        bystander.kill()


def test_demo_gives_people_different_answers_and_never_touches_a_named_database(company, tmp_path):
    environment = os.environ | company.environment
    done = subprocess.run([*REFDESK, "demo"], env=environment, cwd=tmp_path, input="", capture_output=True, text=True)
    assert done.returncode == 0 and "out of date" not in done.stderr, done.stderr
    priya, maya, sam, channel, procedure, *experts = done.stdout.split("\n\n")[2:]
    assert "4.2%" in priya
    assert "15 February" in maya
    assert "I found nothing" in sam
    openly, privately = channel.split("Sent to the asker alone")
    assert ("15 February" in openly, "4.2%" in privately) == (True, True)
    assert "4.2%" not in maya + sam + openly
    assert [line.strip()[:2] for line in procedure.splitlines() if line.strip()[:1].isdigit()] == [
        "1.",
        "2.",
        "3.",
        "4.",
    ]
    assert "https://helpdesk.larkspur.example/forms/equipment" in procedure
    assert "not sure" not in priya + maya + sam + channel + procedure
    loop = "\n".join(experts)
    steps = ["I am not sure", "send this to tom@", "Verified by tom@", "batteries. [1]", "(source changed)"]
    steps += ["only on the roof terrace. [1]", "Verified by tom@", "shelter has closed"]
    assert re.search(".*".join(map(re.escape, steps)), loop, re.DOTALL) and loop.count("Verified by") == 2, loop
    assert company.database.run("SELECT true FROM source") == []

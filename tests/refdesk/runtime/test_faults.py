"""Real processes are killed, and real servers restarted, in the middle of their work.

Only the waits are shortened: where a dead process holds a claim, the test ends it rather than wait half a minute.
"""

import os
import signal
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import psutil
import psycopg
import pytest
import redis as redis_client

from core.gate.scope import open_scope
from core.runs import request_runs
from ingest.sync import segments
from refdesk.runtime.workers import REFDESK
from refdesk.services import postgres, redis
from tests.support.company import ANN, BOB, FILES, WIKI, audience_of, free_port, wait_for
from tests.support.export import Export
from tests.support.postings import expected_postings, stored_postings
from tests.support.servers import running_servers
from tests.support.slack import SECRET, TOKEN, FakeSlack, deliver

STORED = """
SELECT item.key, item.state, document.title, access.definition::text, position, text,
       (SELECT array_agg(vector::text) FROM embedding WHERE passage_id = passage.id)
FROM item LEFT JOIN document USING (id) LEFT JOIN access ON access.id = document.access_id
LEFT JOIN passage ON document_id = document.id
ORDER BY item.key, position
"""


@pytest.fixture(scope="module")
def own_servers():
    with running_servers() as servers:
        yield servers


class Plant:
    """The company's processes."""

    def __init__(self, company, home):
        self.company, self.home, self.processes = company, home, []
        self.log = company.folder / "all.log"

    def start(self, *arguments, **secrets):
        environment = os.environ | self.company.environment | secrets
        with self.log.open("a") as log:
            self.processes.append(subprocess.Popen([*REFDESK, *arguments], env=environment, stdout=log, stderr=log))
        return self.processes[-1]

    def close(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait()

    def restart_postgres(self):
        postgres.stop(self.home)
        postgres.start(self.home)

    def end_claims(self):
        self.company.database.run(
            """WITH items AS (UPDATE item SET claimed_until = '-infinity' WHERE claimed_until > now()),
                    passages AS (UPDATE unembedded SET claimed_until = '-infinity'),
                    messages AS (UPDATE message SET claimed_until = '-infinity')
            UPDATE run SET leased_until = now() WHERE state = 'listing'"""
        )

    def watch_inserts(self, *tables):
        """Whoever adds to one of these tables then reads the table of its name with "_added"."""
        with self.company.database.transaction() as connection:
            connection.execute(
                "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql "
                "AS $$BEGIN EXECUTE 'TABLE ' || TG_TABLE_NAME || '_added'; RETURN NULL; END$$"
            )
            for table in tables:
                connection.execute(f"CREATE TABLE {table}_added ()")
                connection.execute(f"CREATE TRIGGER pass AFTER INSERT ON {table} EXECUTE FUNCTION pass()")

    @contextmanager
    def holding_up(self, table):
        """Whoever next reads the table stops there. Gives a function that waits for that."""
        waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = %(table)s::regclass"
        with closing(psycopg.connect(self.company.environment["REFDESK_DATABASE_URL"])) as connection:
            connection.execute(f"LOCK TABLE {table}")
            yield lambda: wait_for(lambda: self.company.database.run(waiting, table=table))


@pytest.fixture
def plant(own_servers, tmp_path):
    with own_servers.company(tmp_path) as company, closing(Plant(company, own_servers.home)) as plant:
        yield plant


def wiki(edition):
    """Each edition rewrites a third of the pages, deletes one, and takes another from Bob as it gets a secret."""
    export = Export().staff("ann", "bob").space("DOC", "anonymous")
    for page in range(edition + 16, 30):
        revoked = page >= 30 - edition
        text = "Secret" if revoked else f"Room {page} has {(page + edition) // 3} desks."
        export.page(page, f"Page {page}", text, view=["ann"] if revoked else None)
        export.attach(page, f"notes{page}.txt", f"Notes: {text}")
    return export


def test_after_each_fault_the_index_is_that_of_a_clean_sync_and_nothing_revoked_was_served(plant, servers, tmp_path):
    company, database, export = plant.company, plant.company.database, tmp_path / "wiki.zip"
    company.configure(wiki=WIKI)
    plant.watch_inserts("staged", "segment", "embedding")
    worker = plant.start("worker")
    for _ in range(2):
        plant.start("scheduler")
    broker = redis_client.Redis(
        unix_socket_path=company.environment["REFDESK_REDIS_URL"].partition("://")[2].partition("?")[0]
    )

    def kill_the_worker_in_a_document(sync):
        with plant.holding_up("segment_added") as held_up:
            sync()
            held_up()
            # The revocation is in force, though nothing new has been indexed.
            assert "Page 29" not in company.titles(BOB) and "Page 29" in company.titles(ANN)
            for child in psutil.Process(worker.pid).children():
                child.send_signal(signal.SIGKILL)
        plant.end_claims()

    def flush_redis(sync):
        with plant.holding_up("embedding_added") as held_up:
            sync()
            held_up()
            broker.flushall()

    def restart_redis(sync):
        os.kill(broker.info()["process_id"], signal.SIGKILL)
        sync()
        wait_for(lambda: "Redis cannot be reached" in plant.log.read_text())
        redis.start(plant.home)

    def restart_postgres(sync):
        with plant.holding_up("segment_added") as held_up:
            sync()
            held_up()
            plant.restart_postgres()
        plant.end_claims()

    def replace_the_export_while_it_is_read(sync):
        newer = export.read_bytes()
        wiki(edition - 1).save(export)
        with plant.holding_up("staged_added") as held_up:
            sync(reread=True)
            held_up()
            export.write_bytes(newer)
        wait_for(lambda: not database.run("SELECT id FROM run WHERE finished IS NULL"))
        assert not [passage for passage in company.search(BOB, "secret", 100) if "Secret" in passage.text]
        sync()

    def sync_twice_at_once(sync):
        assert [process.wait() for process in [plant.start("sync"), plant.start("sync")]] == [0, 0]

    faults = (kill_the_worker_in_a_document, flush_redis, restart_redis, restart_postgres)
    faults += (replace_the_export_while_it_is_read, sync_twice_at_once)
    with (
        closing(broker),
        servers.company(company.write("clean/refdesk.toml", "").parent) as clean,
        watching(company) as served,
    ):
        clean.configure(wiki=WIKI | {"path": str(export)})
        for edition, fault in enumerate([lambda sync: sync(), *faults]):
            wiki(edition).save(export)
            fault(lambda **options: request_runs(database, ["wiki"], by="test", **options))
            wait_for(lambda: not database.run("SELECT id FROM run WHERE finished IS NULL"))
            clean.database.run("DELETE FROM source")
            clean.sync()
            assert database.run(STORED) == clean.database.run(STORED), fault.__name__
            assert wait_for(lambda: has_current_postings(database)), fault.__name__
            assert database.run("SELECT item_id FROM staged") == []
    assert any("desks" in text for text in served)
    assert not [text for text in served if "Secret" in text]
    assert "Traceback" not in plant.log.read_text()


def has_current_postings(database):
    """Whether the postings are those of the stored text, once those of older text have been purged."""
    database.run("UPDATE segment SET written = '-infinity'")
    segments.maintain_all(database)
    return stored_postings(database) == expected_postings(database)


@contextmanager
def watching(company):
    """All the text that Bob could read at any moment."""
    served, done = set(), threading.Event()

    def watch():
        while not done.wait(0.05):
            with suppress(psycopg.OperationalError), open_scope(company.database, settings, audience_of(BOB)) as scope:
                served.update(row.text for row in scope.read("SELECT text FROM passage"))

    settings = company.settings()
    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield served
    finally:
        done.set()
        thread.join()


@pytest.mark.server
def test_every_question_is_answered_once_through_a_killed_bot_and_lost_servers(plant):
    company, port = plant.company, free_port()
    company.write("files/canteen.md", "Lunch is served at noon.")
    company.configure(slack={"port": port}, files=FILES)
    company.sync()
    with closing(FakeSlack()) as slack:
        secrets = {"SLACK_BOT_TOKEN": TOKEN, "SLACK_API_URL": slack.url, "SLACK_SIGNING_SECRET": SECRET}

        def ask(name):
            slack.add_person(name, f"{name}@acme.example")
            question = slack.direct(name, "When is lunch served?")

            def delivered():
                with suppress(OSError):
                    return deliver(port, question)[0] == 200

            wait_for(delivered)

        bot = plant.start("bot", **secrets)
        # The bot reads the index as it starts, and must be past that.
        ask("first")
        wait_for(lambda: slack.posts_in("first"))
        with plant.holding_up("segment") as held_up:
            ask("killed")
            held_up()
            bot.kill()
        plant.end_claims()
        plant.start("bot", **secrets)
        wait_for(lambda: slack.posts_in("killed"))

        with plant.holding_up("segment") as held_up:
            ask("restarted")
            held_up()
            plant.restart_postgres()
        redis.stop(plant.home)
        names = ["killed", "restarted", *(f"burst{number}" for number in range(20))]
        for name in names[2:]:
            ask(name)
        wait_for(lambda: not company.database.run("SELECT id FROM message WHERE finished IS NULL"))
        redis.start(plant.home)
        said = {name: [text.split("\n")[0] for text in slack.texts_in(name)] for name in names}
    assert said == {name: ["Lunch is served at noon. [1]"] for name in names}

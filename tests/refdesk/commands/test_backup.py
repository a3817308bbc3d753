from contextlib import closing
from copy import copy

import pytest

from core.access.audience import Account
from core.audit.log import Entry
from core.db.database import Database, connect
from core.hand_off.recipients import Recipients
from core.hand_off.service import HandOffService
from core.hand_off.types import Origin
from core.llm.ledger import Ledger
from core.llm.types import Usage
from ingest.sync import vector_packing
from refdesk.services import postgres, redis
from tests.support.company import ANN, BOB

BONUS = "What is the sales bonus?"


@pytest.fixture
def saved(company, refdesk, monkeypatch):
    monkeypatch.setattr(vector_packing, "_MOST_WAITING", 1)
    company.library(
        {
            "Canteen": "Lunch is served at noon.",
            "Old": "Tea is at five.",
            "secret/Bonus": "The sales bonus is 9 percent.",
        }
    )
    vector_packing.pack_all(company.database)
    assert refdesk("hide", "Old").code == 0
    Ledger(company.database).add(Usage(1, 70, 7))
    hand_offs = HandOffService(database=company.database, settings=company.settings(), platform="slack")
    action = Entry(action="hand off", via="slack", account="UANN")
    draft = hand_offs.draft(action, Account(ANN), Recipients(people=(BOB,)), Origin())
    hand_offs.send(action, Account(ANN), draft.id, "May I bring my parrot?")
    file = company.folder / "saved.dump"
    assert refdesk("backup", str(file)).code == 0
    return file


def test_backup_of_a_named_server_restores_into_the_local_one_and_back(company, refdesk, saved, monkeypatch, servers):
    assert saved.stat().st_mode & 0o777 == 0o600
    home, again = company.folder.resolve() / ".refdesk", company.folder / "again.dump"
    monkeypatch.delenv("REFDESK_DATABASE_URL")
    try:
        assert refdesk("restore", str(saved)).code == 0
        assert refdesk("backup", str(again)).code == 0
    finally:
        redis.stop(home)
        postgres.stop(home)

    monkeypatch.setenv("REFDESK_DATABASE_URL", url := servers.new_database("template1"))
    assert refdesk("restore", str(again)).code == 0
    with closing(Database(url)) as database:
        restored = copy(company)
        restored.database = database
        assert restored.readers(ANN, BOB) == {"Bonus": "ann", "Canteen": "ann bob", "Old": ""}
        assert ["9 percent" in restored.ask(who, BONUS).text for who in (ANN, BOB)] == [True, False]
        assert Ledger(database).today().tokens == 77
        hand_offs = HandOffService(database=database, settings=company.settings(), platform="slack")
        assert [each.text for each in hand_offs.waiting_for(Account(BOB))] == ["May I bring my parrot?"]
        assert database.run("SELECT number FROM vector_shard") == [(0,)]
        with database.transaction() as connection:
            connection.execute("SET LOCAL ROLE refdesk_reader")
            assert connection.execute("SELECT text FROM passage").fetchall() == []
        company.write("files/Parking.md", "Park behind the mill.")
        run = restored.sync("files")
        assert (run.added, run.removed, run.embedded) == (1, 0, 1)
        assert restored.titles(BOB) == {"Canteen", "Parking"}


def test_restore_changes_nothing_unless_all_is_well(company, refdesk, saved, servers, monkeypatch):
    url, newer = company.environment["REFDESK_DATABASE_URL"], company.folder / "newer.dump"
    company.database.run("INSERT INTO migration (version) VALUES (999)")
    assert refdesk("backup", str(newer)).code == 0
    company.database.run("DELETE FROM migration WHERE version = 999")
    company.library({"Parking": "Park behind the mill."})
    cut = company.write("cut.dump", saved.read_bytes()[:-200])

    def refused(message, *arguments):
        outcome = refdesk(*map(str, arguments))
        assert (bool(outcome.code), message in outcome.err) == (True, True), outcome.err

    def documents():
        with connect(url) as connection:
            return len(connection.execute("SELECT id FROM document").fetchall())

    refused("exists", "backup", saved)
    refused("pass --replace", "restore", saved)
    refused("in use", "restore", "--replace", saved)
    company.database.close()
    refused("no file", "restore", "absent.dump")
    refused("cannot be read", "restore", "--replace", company.config)
    refused("cannot be read", "restore", "--replace", cut)
    refused("a newer Refdesk made it", "restore", "--replace", newer)
    assert documents() == 4
    assert refdesk("restore", "--replace", str(saved)).code == 0
    assert documents() == 3

    monkeypatch.setenv("REFDESK_DATABASE_URL", url := servers.new_database("template1"))
    with connect(url) as connection:
        connection.execute("CREATE TABLE document AS SELECT 1 AS id")
    refused("holds nothing of Refdesk's", "backup", company.folder / "foreign.dump")
    refused("belongs to something else", "restore", "--replace", saved)
    assert documents() == 1

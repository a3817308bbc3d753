"""What is under way in chat goes on after a restore."""

from contextlib import closing
from copy import copy

import pytest

from core.db.database import Database
from tests.support.slack import FakeSlack

PARKING = "Where is the car park?"


@pytest.mark.parametrize("fake", [FakeSlack], indirect=True)
def test_backup_holds_reviews_subscriptions_gaps_and_replies_to_approve(desk, refdesk, servers, monkeypatch):
    desk.add("cy", "Who has the spare keys?", "Reception.", "--readers everyone --review-in 0")
    desk.click("bob", desk.chat.do("mention", "bob", "general", PARKING)[0], "subscribe")
    offer, gaps = desk.click("ann", desk.ask("ann", "When is lunch served?"), "helpful"), desk.say("dee", "gaps")
    assert [post.place for post in desk.wait()] == ["cy"]

    assert refdesk("backup", file := str(desk.company.folder / "saved.dump")).code == 0
    monkeypatch.setenv("REFDESK_DATABASE_URL", url := servers.new_database())
    assert refdesk("restore", file).code == 0
    with closing(Database(url)) as database:
        restored = copy(desk.company)
        restored.database = database
        database.run("DELETE FROM message")
        desk = type(desk)(type(desk.chat)(restored, desk.fake), restored)
        assert "at noon" in desk.click("ann", offer, "verified_approve").text
        desk.save("dee", desk.click("dee", gaps, "verified_form"), text="Behind the mill.", readers="everyone")
        assert [post.place for post in desk.wait()] == ["bob"] and len(desk.stored()) == 3

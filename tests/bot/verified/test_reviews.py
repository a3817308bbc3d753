"""Asking for the review of a verified answer."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bot.verified.flow import queue_messages
from tests.support.slack import FakeSlack
from tests.support.teams import FakeTeams

PARKING, BONUS = "Where is the car park?", "When is the bonus paid?"
DUE = "--readers everyone --review-in 0"


def pass_time(desk):
    """Let the leases run out, and then the finished messages expire."""
    run = desk.company.database.run
    run("UPDATE verified_answer SET review_claimed_until = '-infinity'")
    run("UPDATE message SET claimed_until = '-infinity' WHERE finished IS NULL")
    run("DELETE FROM message WHERE finished IS NOT NULL")


def test_author_is_asked_once_through_an_outage_and_by_several_replicas(desk, chat_on, monkeypatch):
    monkeypatch.setattr("urllib3.util.Retry.get_backoff_time", lambda _: 0)
    desk.add("dee", PARKING, "Behind the mill.", DUE)
    desk.fake.failing[desk.fake.POST] = [503] * 50
    assert not desk.wait()
    desk.fake.failing.clear()
    pass_time(desk)

    replicas, before = [desk, chat_on(desk.fake), chat_on(desk.fake)], len(desk.fake.shown)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda replica: replica.wait(), replicas))
    [request] = desk.fake.shown[before:]
    assert (request.place, "Behind the mill." in request.text) == ("dee", True)
    assert desk.fake.buttons(request).keys() == {"verified_confirm", "verified_form", "verified_retire"}
    pass_time(desk)
    assert not desk.wait()

    desk = replicas[-1]
    desk.save("dee", desk.click("dee", request, "verified_form"), review_days="90")
    assert desk.ask("bob", PARKING).text.startswith("Verified by") and not desk.wait()


def test_admins_are_asked_when_the_author_has_left_and_see_only_what_they_may_read(desk):
    desk.say("cy", "help")
    desk.add("ann", BONUS, "In March.", "--source Bonus plan")
    desk.add("ann", "When is lunch?", "At noon.", "--source Canteen")
    assert not desk.wait()
    desk.company.write("flags.csv", "id,email,status\n,ann@acme.example,suspended\n")
    desk.chat.configure({"directory": ["flags.csv"]})
    desk.company.sync()

    closed, shown = desk.wait()
    assert {closed.place, shown.place} == {"cy"} and "Its author has left." in shown.text and "At noon." in shown.text
    assert not any(word in closed.everything for word in ("March", "onus")) and not desk.wait()
    assert desk.fake.buttons(closed).keys() == {"verified_retire"}
    assert desk.click("cy", closed, "verified_retire").text == "I retired verified answer 1."
    desk.click("cy", shown, "verified_confirm")
    assert [row.author for row in desk.stored()] == ["cy@acme.example"] and not desk.wait()


def test_admins_are_asked_a_little_later_if_the_author_cannot_be_reached(desk):
    desk.say("cy", "help")
    desk.add("dee", PARKING, "Behind the mill.", DUE)
    desk.fake.unreachable.add("dee")
    assert not desk.wait() and not desk.wait()
    pass_time(desk)
    [request] = desk.wait()
    assert (request.place, "cannot ask its author" in request.text) == ("cy", True)
    pass_time(desk)
    assert not desk.wait()


@pytest.mark.parametrize("fake", [FakeSlack], indirect=True)
def test_with_both_platforms_one_asks_and_a_pause_holds_it_back(desk, chat_on):
    with closing(FakeTeams()) as teams:
        other = chat_on(teams)
        other.say("cy", "help")
        other.add("ann", "When is lunch?", "At noon.", "--source Canteen --review-in 0")
        desk.add("dee", PARKING, "Behind the mill.", DUE)
        other.say("cy", "pause")
        assert not desk.wait()
        other.say("cy", "pause --undo")

        # Dee has never written in Teams, so only Slack can reach her.
        queue_messages(desk.company.database, desk.company.settings(), "slack")
        assert [[post.place for post in each.wait()] for each in (other, desk)] == [["ann"], ["dee"]]
        pass_time(desk)
        assert not other.wait() and not desk.wait()


def test_author_is_asked_again_if_a_source_changes_after_an_edit_was_undone(desk, export):
    desk.publish(export.page(1, "Canteen", "Lunch is at noon."))
    desk.add("ann", "When is lunch?", "At noon.", "--source Canteen")
    for text, asked in (("Lunch is at one.", ["ann"]), ("Lunch is at noon.", []), ("Lunch is at two.", ["ann"])):
        desk.publish(export.page(1, "Canteen", text))
        pass_time(desk)
        assert [post.place for post in desk.wait()] == asked


def test_admins_are_asked_if_the_author_can_no_longer_read_the_source(desk, export):
    desk.say("cy", "help")
    desk.add("ann", "When is lunch?", "At noon.", "--source Canteen")
    desk.publish(export.page(1, "Canteen", "Lunch is at one.", view=["cy"]))
    assert not desk.wait()
    pass_time(desk)
    [request] = desk.wait()
    assert (request.place, "At noon." in request.text) == ("cy", True)

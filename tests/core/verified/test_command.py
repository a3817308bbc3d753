"""`refdesk verified`."""

import json
from datetime import UTC, datetime

from tests.support.company import ANN, BOB, CY

DOG = "Can I bring my dog to the office?"
ADD = ("verified", "add", "--as", CY, "--question", DOG, "--answer", "On Fridays.")


def test_answer_is_added_edited_confirmed_and_removed_and_all_is_audited(desk, refdesk):
    def asked():
        return refdesk("ask", "--as", BOB, "--json", DOG).json

    assert asked()["verified"] is None
    id = str(refdesk(*ADD, "--source", "Pets", "--review-in", "30", "--json").json["id"])
    reply, mark = asked(), {"by": CY, "on": datetime.now(UTC).date().isoformat()}
    assert (reply["verified"], reply["answered"], reply["sources"][0]["title"]) == (mark, True, "Pets")
    assert f"Verified by {CY}" in refdesk("ask", "--as", BOB, DOG).out

    desk.rewrite("Pets", "Dogs are welcome in the office.")
    assert asked()["verified"] is None and "a source has changed" in refdesk("verified", "list").out
    assert refdesk("verified", "confirm", id).code == 0
    assert asked()["verified"] == mark
    assert refdesk("verified", "edit", id, "--as", CY, "--answer", "Every day.", "--rewording", "Dogs ok?").code == 0
    [listed] = refdesk("verified", "list", "--json").json
    assert (listed["answer"], listed["rewordings"], listed["sources"][0]["id"]) == (
        "Every day.",
        ["Dogs ok?"],
        "Pets.md",
    )

    entries = list(map(json.loads, refdesk("audit", "--document", f"verified:{id}").out.splitlines()))
    actions = ["verified add", "ask", "ask", "verified confirm", "ask", "verified edit"]
    assert [entry["action"] for entry in entries] == actions
    assert [each["title"] for each in entries[1]["shown"]] == [DOG, "Pets"]
    assert [refdesk("verified", "remove", id).code for _ in range(2)] == [0, 1]
    assert asked()["verified"] is None and refdesk("verified", "list", "--json").json == []


def test_bad_input_gets_a_clear_error_and_stores_nothing(desk, refdesk):
    for flags, code, said in (
        (("--answer", " \n"), 2, "The answer is empty"),
        (("--question", "?" + "x" * 500), 2, "at most 500"),
        (("--readers", "sales"), 2, 'The reader "sales" is not "everyone"'),
        (("--readers", "group:sails"), 2, 'has the group "sails"'),
        (("--source", "Pet"), 2, 'Did you mean "Pets"?'),
        (("--source", "Bonus"), 2, f"No document that {CY} may read"),
        (("--review-in", "-1"), 2, "0 to 3,660 days"),
        (("--as", "cy"), 2, "not an email address"),
        (("--as", ANN), 1, "outside their area"),
    ):
        outcome = refdesk(*ADD, *flags)
        assert (outcome.code, said in outcome.err) == (code, True), outcome.err
    assert refdesk("verified", "list", "--json").json == []
    assert "nobody can read it" in refdesk(*ADD).err


def test_gone_source_is_never_dropped_unasked(desk, refdesk):
    id = str(desk.add(DOG, sources=("Pets",), readers=("everyone",)))
    (desk.company.folder / "files/Pets.md").unlink()
    desk.company.sync(allow_shrink=True)
    edit = ("verified", "edit", id, "--as", CY)
    assert all("is gone" in refdesk(*command).err for command in (("verified", "confirm", id), edit))
    assert not desk.given(BOB, DOG)
    assert refdesk(*edit, "--source", "").code == 0 and desk.given(BOB, DOG)


def test_erasing_its_author_takes_their_name_and_the_mark(desk, refdesk):
    id = str(desk.add("Where is the car park?", by=BOB, readers=("everyone",)))
    assert "1 verified answer" in refdesk("erase", BOB).out
    assert BOB not in refdesk("verified", "list").out + desk.company.ask(ANN, "Where is the car park?").text
    assert [review.author for review in desk.reviews()] == [None]
    assert [refdesk("verified", "confirm", id, *flags).code for flags in ((), ("--as", CY))] == [1, 0]


def test_it_is_not_confirmed_in_the_name_of_someone_who_is_no_longer_an_expert(desk, refdesk):
    id = str(desk.add("Where is the car park?", by=BOB, readers=("everyone",)))
    assert refdesk("verified", "confirm", id).code == 0
    refdesk("block", BOB)
    assert "no longer an expert" in refdesk("verified", "confirm", id).err


def test_backup_keeps_it_with_its_readers(desk, refdesk, servers, monkeypatch):
    desk.add(DOG, sources=("Pets",), readers=(ANN,))
    assert refdesk("backup", file := str(desk.company.folder / "saved.dump")).code == 0
    monkeypatch.setenv("REFDESK_DATABASE_URL", servers.new_database())
    assert refdesk("restore", file).code == 0
    assert [bool(refdesk("ask", "--as", who, "--json", DOG).json["verified"]) for who in (ANN, BOB)] == [True, False]

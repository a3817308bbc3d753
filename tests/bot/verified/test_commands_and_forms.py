"""Writing verified answers in chat."""

import datetime

import pytest

from bot.admin.commands import parse
from bot.verified.forms import draft_of, form_of, typed_in, typed_of
from core.verified.draft import Draft
from tests.support.company import ANN, BOB, DEE

PARKING, KEYS = "Where is the car park?", "Who has the spare keys?"


@pytest.mark.parametrize(
    "text",
    ["verified add", "Verified LIST 2", "verified edit #3 \u2014answer Use --undo.", "/refdesk verified remove 7"],
)
def test_text_that_fits_the_form_is_a_command(text):
    assert parse(text).name == "verified"


@pytest.mark.parametrize(
    "text",
    ["verified", "verified list of vendors?", "verified add-ons", "verified remove", "verified approve my trip"],
)
def test_other_text_is_a_question(text):
    assert parse(text) is None


def test_the_largest_answer_goes_through_the_form_unchanged():
    draft = Draft(
        question="Why?",
        text="\n".join(["Because of this line." * 9] * 21),
        rewordings=tuple(f"{number} {'why ' * 120}?" for number in range(20)),
        readers=("group:sales, emea", *(f"person{number}@acme.example" for number in range(199))),
    )
    fields = {field.name: field.value for field in form_of("new", typed_of(draft)).fields}
    assert max(map(len, fields.values())) <= 3000 and draft_of(typed_in(fields)) == draft
    assert draft_of({"question": "Why?", "text": "So.", "readers": f"{ANN}; {BOB},"}).readers == (ANN, BOB)


def test_expert_adds_edits_lists_and_removes_and_readers_see_who_verified_it(desk):
    form = desk.say("dee", "verified add")
    saved = desk.save("dee", form, question=PARKING, text="Behind the mill.", readers="everyone")
    assert saved.text.startswith("I saved verified answer 1.") and "Readers: everyone." in saved.text
    desk.save("dee", form, question=PARKING, text="Behind the mill.", readers="everyone")
    [stored] = desk.stored()
    today = datetime.datetime.now(stored.verified.tzinfo).date()
    assert desk.ask("bob", PARKING).text == f"Verified by {DEE} on {today}.\nBehind the mill."

    form = desk.click("dee", desk.say("dee", "verified edit 1 --review-in 30 --readers “everyone”"), "verified_form")
    assert desk.fake.fields(form)["review_days"] == "30"
    desk.save("dee", form, text="Under the mill.")
    assert "Under the mill." in desk.ask("bob", PARKING).text
    assert "changed nothing" in desk.click("dee", saved, "verified_retire").text

    desk.add("ann", "When is the bonus paid?", "In March.", "--source Bonus plan")
    listed = desk.say("cy", "verified list").text
    assert PARKING in listed and "bonus" not in listed and "bonus" in desk.say("ann", "verified list").text
    assert desk.say("cy", "verified edit 2").text == desk.say("cy", "verified edit 3").text.replace("3", "2")
    assert "I confirmed" in desk.say("cy", "verified confirm 1").text
    assert "Under the mill." in desk.say("dee", "verified remove 1").text
    assert "mill" not in desk.ask("bob", PARKING).text


def test_only_experts_within_their_area_and_admins_may_write(desk):
    saved = desk.add("cy", KEYS, "Reception.")
    for command in ("add", "list", "edit 1 --answer Me.", "confirm 1", "remove 1", "approve"):
        assert "admins and experts" in desk.say("bob", f"verified {command}").text
    for command in ("edit 1 --answer Me.", "confirm 1", "remove 1"):
        assert "may not do that" in desk.say("dee", f"verified {command}").text
    form = desk.say("dee", f"verified add --question {KEYS} --answer Me. --readers everyone")
    assert "outside their area" in form.text and desk.fake.fields(form)["text"] == "Me."
    assert "may not do that" in desk.save("bob", desk.fake.copy_for("bob", form), question=PARKING).text
    assert "admins and experts" in desk.click("bob", desk.fake.copy_for("bob", saved), "verified_retire").text
    assert [row.text for row in desk.stored()] == ["Reception."]
    assert "I saved" in desk.save("dee", form, question=PARKING).text
    assert ["verified add" in desk.say(who, "help").text for who in ("dee", "cy", "bob")] == [True, True, False]

    desk.say("cy", "pause")
    assert "paused" in desk.say("dee", "verified list").text
    assert desk.fake.fields(desk.save("dee", form, text="Kept."))["text"] == "Kept."


def test_form_comes_back_whole_with_the_error_at_its_field(desk, monkeypatch):
    good = {"question": "When is lunch?", "text": "At noon.", "rewordings": "Lunch time?\nWhen do we eat?"}
    good |= {"sources": "Canteen", "readers": "everyone", "review_days": "30"}
    form = desk.click("cy", desk.say("cy", "verified list"), "verified_form")
    for bad, field, words in (
        ({"text": "..."}, "text", "is empty"),
        ({"question": "why " * 200}, "question", "at most 500"),
        ({"sources": "Cantine"}, "sources", 'Did you mean "Canteen"?'),
        ({"sources": "Bonus plan"}, "sources", "No document"),
        ({"readers": "the team"}, "readers", "The reader"),
        ({"readers": "", "sources": ""}, "readers", "nobody could read it"),
        ({"review_days": "soon"}, "review_days", "number of days"),
    ):
        form = desk.save("cy", form, **good | bad)
        assert desk.fake.fields(form) == {name: value.strip() for name, value in (good | bad).items()}
        [(marked, error)] = desk.fake.errors(form).items()
        assert (marked, words in error) == (field, True), error
    for flags, words in (("--as a@b.example", "no --as"), ("--answer a --answer b", "twice"), ("--x" * 2000, "long")):
        assert words in desk.say("cy", f"verified add {flags}").text

    with monkeypatch.context() as patch:
        patch.setattr("core.verified.store.save", lambda *_: 1 / 0)
        form = desk.save("cy", form, **good)
    assert "went wrong" in form.text and desk.fake.fields(form) == good and not desk.stored()
    desk.save("cy", form)

    form = desk.say("cy", "verified edit 1")
    desk.say("ann", "verified edit 1 --answer At one.")
    form = desk.save("cy", form, text="At two.")
    assert "At one." in form.text and desk.stored()[0].text == "At one."
    desk.say("ann", "verified remove 1")
    desk.save("cy", desk.save("cy", form))
    assert [(row.id, row.text) for row in desk.stored()] == [(2, "At two.")]


def test_experts_text_stays_text_and_a_channel_sees_nothing_of_a_command(desk):
    text = "<!channel> <@UANN> <at>ann</at> *bold* [here](javascript:x) ![p](x.png) '; DROP TABLE audit; -- {{7*7}}"
    *others, form = sorted(desk.chat.do("mention", "cy", "general", "verified add"), key=desk.fake.is_form)
    assert form.place == "cy" and not form.passing and all("direct message" in post.text for post in others)
    assert text in desk.save("cy", form, question=KEYS, text=text, readers="everyone").text
    [answer] = desk.chat.do("mention", "bob", "general", KEYS)
    assert (answer.place, text in answer.text, answer.links) == ("general", True, [])


@pytest.mark.parametrize(
    "flags", ["--answer In March. --sources Bonus plan", '--answer "Sales" get it in March. --source "Bonus plan"']
)
def test_flag_that_becomes_part_of_a_text_gives_the_form_and_not_an_open_answer(desk, flags):
    form = desk.say("ann", f"verified add --question When is the bonus paid? {flags} --readers everyone")
    assert "Bonus plan" in desk.fake.fields(form)["text"] and not desk.stored()
    desk.add("ann", "When is the bonus paid?", "In March.", "--source Bonus plan --readers everyone")


def test_rewording_does_not_take_an_expert_outside_their_area(desk):
    flags = "--readers everyone --rewording Where can I park my car?"
    form = desk.say("dee", f"verified add --question {PARKING} --answer Here. {flags} --rewording {KEYS}")
    assert KEYS in desk.fake.errors(form)["rewordings"] and not desk.stored()
    desk.add("dee", PARKING, "Here.", flags)
    desk.add("cy", "Where is the gym?", "Here.", f"--readers everyone --rewording {KEYS}")


def test_second_answer_to_a_question_names_the_first_to_those_who_may_read_it(desk):
    assert "same question" not in desk.add("dee", PARKING, "Behind the mill.", f"--readers {DEE}").text
    assert "same question" not in desk.add("cy", PARKING, "Under the mill.", "--readers everyone").text
    words = desk.add("dee", PARKING.lower(), "Beside the mill.", f"--readers {DEE}").text
    assert "verified remove 1 retires it" in words and "verified remove 2 retires it" in words

"""Approving and correcting the bot's replies."""

import pytest

from tests.support.company import ANN, BOB
from tests.support.slack import FakeSlack

LUNCH, BONUS = "When is lunch served?", "What is the sales bonus?"
on_slack = pytest.mark.parametrize("fake", [FakeSlack], indirect=True)


def test_expert_approves_and_corrects_a_reply_in_its_thread_with_one_message(desk):
    chat = desk.chat
    chat.do("mention", "bob", "general", LUNCH)
    thread = desk.fake.thread_of(chat.last)

    def command(who, text):
        posts = chat.do("mention", who, "general", text, thread)
        assert all("direct message" in post.text for post in posts if post.place == "general")
        return next(post for post in posts if post.place == who)

    assert "outside their area" in next(
        post.text
        for post in chat.do("mention", "dee", "general", "verified approve", thread)
        if desk.fake.is_form(post)
    )
    assert not desk.stored()
    assert "I saved" in command("ann", "verified approve").text
    answer = desk.ask("cy", LUNCH)
    assert answer.text.startswith(f"Verified by {ANN}") and "Lunch is served at noon. [1]" in answer.text
    assert "Canteen" in answer.text and "Verified" not in desk.ask("gil", LUNCH).text

    command("ann", "verified correct --answer At half past twelve.")
    assert "half past twelve" in desk.ask("cy", LUNCH).text
    assert "found no reply" in desk.say("dee", "verified approve").text


def test_approved_private_reply_reaches_only_the_readers_of_its_sources(desk):
    *_, private = (post for post in desk.chat.do("mention", "ann", "general", BONUS) if "9 percent" in post.text)
    offer = desk.click("ann", private, "helpful")
    assert offer.place == "ann" and "9 percent" in offer.text
    assert "no longer have that reply" in desk.click("cy", desk.fake.copy_for("cy", offer), "verified_approve").text

    form = desk.click("ann", offer, "verified_form")
    assert "9 percent" in desk.fake.fields(form)["text"] and "Bonus plan" in form.text
    desk.save("ann", form, sources="Canteen", readers="everyone")
    desk.click("ann", offer, "verified_approve")
    assert len(desk.stored()) == 2 and desk.ask("ann", BONUS).text.startswith("Verified")
    seen = [desk.ask("bob", BONUS), desk.say("cy", "verified list"), *desk.chat.do("mention", "ann", "general", BONUS)]
    assert {post.place for post in seen if "9 percent" in post.everything or "Bonus plan" in post.text} == {"ann"}


def test_only_an_expert_for_the_reply_who_saw_it_gets_an_offer_after_a_thumb(desk):
    def offers(who, post, thumb):
        return [each for each in desk.chat.do("click", who, post, thumb) if "verified_form" in desk.fake.buttons(each)]

    [reply] = desk.chat.do("mention", "bob", "general", LUNCH)
    assert [len(offers(who, reply, "helpful")) for who in ("bob", "dee", "ann", "cy")] == [0, 0, 1, 1]
    assert not offers("ann", desk.fake.copy_for("ann", desk.ask("bob", LUNCH)), "helpful")

    [offer] = offers("ann", reply, "unhelpful")
    desk.save("ann", desk.click("ann", offer, "verified_form"), text="At one.", readers=f"{BOB}, {ANN}")
    assert "At one." in desk.ask("bob", LUNCH).text and "At one." not in desk.ask("cy", LUNCH).text
    [offer] = offers("ann", desk.ask("ann", LUNCH), "unhelpful")
    assert offer.text.startswith("That is verified answer 1.")


@on_slack
def test_reply_is_kept_unreadable_and_not_approved_once_its_words_have_changed(desk, export):
    offer = desk.click("ann", desk.ask("ann", LUNCH), "helpful")
    [(sealed,)] = desk.company.database.run("SELECT sealed FROM reply")
    assert sealed and b"noon" not in sealed
    desk.company.database.run("UPDATE passage SET text = replace(text, 'noon', 'nine')")
    form = desk.click("ann", offer, "verified_approve")
    assert "has changed" in form.text and desk.fake.fields(form)["text"] == "" and not desk.stored()


@on_slack
def test_question_is_left_to_the_expert_if_it_was_private_or_leans_on_its_thread(desk):
    chat = desk.chat
    desk.fake.add_room("team", "private", "ann", "bob")
    for room, questions in (("team", [LUNCH]), ("general", ["What is the hotel limit in Oslo?", "And in Lisbon?"])):
        thread = None
        for question in questions:
            chat.do("mention", "bob", room, question, thread)
            thread = desk.fake.thread_of(chat.last)
        [form] = filter(desk.fake.is_form, chat.do("mention", "ann", room, "verified approve", thread))
        assert [bool(desk.fake.fields(form)[name]) for name in ("question", "text")] == [False, True]
    assert not desk.stored()


@on_slack
def test_written_answer_is_approved_word_for_word_without_asking_the_model_again(desk, llm):
    desk.chat.configure(llm=llm.settings())
    llm.respond = lambda request: "Lunch is at noon. [1]"
    assert "Lunch is at noon." in desk.ask("cy", LUNCH).text
    calls = len(llm.prompts)
    desk.say("cy", "verified approve")
    assert [row.text for row in desk.stored()] == ["Lunch is at noon."] and len(llm.prompts) == calls


@pytest.mark.parametrize("fake", [FakeSlack], indirect=True)
def test_slash_command_shows_which_reply_it_would_save(desk):
    desk.chat.do("command", "ann", "When is lunch served?")
    posts = desk.chat.do("command", "ann", "verified correct --answer At one.")
    [form] = filter(desk.fake.is_form, posts)
    assert desk.fake.fields(form)["question"] == "When is lunch served?" and not desk.stored()
    assert "I saved" in desk.save("ann", form).text

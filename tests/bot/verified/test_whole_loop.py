"""From a refusal to a reviewed answer, with nothing but what people do in chat and in their documents."""

from tests.support.company import ANN

QUESTION, REWORDING = "Can I bring a guest to the canteen?", "am I allowed to bring a guest to the canteen"


def test_refusal_hand_off_reply_saving_a_second_answer_an_edit_of_the_source_and_the_review(desk, export):
    chat, fake = desk.chat, desk.fake
    chat.configure(experts={"food": {"people": ANN, "spaces": "wiki:DOC", "topics": "guest"}})
    desk.say("ann", "help")

    [refusal] = chat.do("mention", "bob", "general", QUESTION)
    assert "Verified" not in refusal.text
    desk.click("cy", refusal, "subscribe")
    preview = desk.click("bob", refusal, "ask_expert")
    assert ANN in preview.text and len(fake.posts_in("ann")) == 1
    [question] = [post for post in desk.submit("bob", preview, "hand_off") if post.place == "ann"]

    form = desk.click("ann", question, "reply_form")
    posts = desk.submit("ann", form, "reply", reply="Yes, on Fridays.", save="named", sources="Canteen")
    assert any(post.place == "bob" and "Yes, on Fridays." in post.text for post in posts)

    [told] = desk.wait()
    for post in (told, desk.ask("dee", REWORDING)):
        assert all(words in post.text for words in (f"Verified by {ANN}", "Yes, on Fridays.", "Canteen"))
    assert told.place == "cy" and "Fridays" not in desk.ask("gil", QUESTION).everything

    desk.publish(export.page(1, "Canteen", "Guests may eat in the canteen on Mondays only."))
    meanwhile = desk.ask("dee", REWORDING).text
    assert "Mondays" in meanwhile and "Fridays" not in meanwhile and "Verified" not in meanwhile
    [review] = desk.wait()
    assert (review.place, "A source has changed" in review.text, desk.wait()) == ("ann", True, [])

    desk.save("ann", desk.click("ann", review, "verified_form"), text="Yes, on Mondays.")
    [answer] = chat.do("mention", "dee", "general", REWORDING)
    assert answer.text.startswith(f"Verified by {ANN}") and "Yes, on Mondays." in answer.text

"""From "Ask an expert" to the reply, on both platforms. Cy is the admin, and Bob the expert for parrots."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import jsonschema
import pytest

from bot.hand_off.notices import queue_notices
from core.audit.export import Filter, entries
from core.audit.log import Entry, erase
from core.audit.usage import start_of, usage
from tests.support.company import ANN, BOB, CY, DEE
from tests.support.hand_off import PARROT, PETS, Desk
from tests.support.slack import FIRST_SCOPES, FakeSlack
from tests.support.teams import FakeTeams

LUNCH, BONUS = "When is lunch served?", "What is the sales bonus?"
# What no adapter has a part in is tested on one platform.
in_slack = pytest.mark.parametrize("fake", [FakeSlack], indirect=True, ids=["slack"])
in_teams = pytest.mark.parametrize("fake", [FakeTeams], indirect=True, ids=["teams"])


@pytest.fixture
def desk(chat):
    chat.fake.add_person("dee", DEE)
    desk = Desk(chat)
    desk.configure(experts={"pets": PETS})
    desk.meet("bob", "cy", "dee")
    return desk


def places(posts):
    return [post.place for post in posts]


def has_box(form, name):
    return f'{name}"' in form.everything


def with_channel(desk, room="pets", kind="private"):
    desk.fake.add_room(room, kind, "bob", "dee")
    name = f"#{room}-name" if desk.platform == "slack" else f"19:{room}@thread.tacv2"
    desk.configure(experts={"pets": PETS | {"channel": name}})
    desk.do("mention", "bob", room, "hello")


def test_default_install_asks_the_admin_only_once_the_asker_agrees_and_brings_the_reply_back(desk, fake, company):
    fake.scopes = set(FIRST_SCOPES)
    desk.configure()
    form = desk.preview("ann")
    assert (f"I will send this to {CY}, an admin." in form.text, PARROT in form.everything) == (True, True)
    assert (len(fake.posts_in("cy")), company.database.run("SELECT text FROM hand_off")) == (1, [(None,)])

    question, sent = desk.submit("ann", form, question="May I bring a bird?")
    assert (question.place, question.text) == ("cy", f"{ANN} asks for an expert's answer to this:\nMay I bring a bird?")
    assert (sent.place, f"I sent this to {CY}" in sent.text) == ("ann", True)
    assert usage(company.database, start_of(1)).settled.people == 0

    assert not has_box(desk.open("cy", question, "reply_form"), "thread")
    reply, done = desk.reply("cy", question)
    assert (reply.place, reply.text) == (
        "ann",
        f"You asked an expert:\nMay I bring a bird?\n{CY} replied:\nYes, on Fridays.",
    )
    assert (done.place, f"{ANN} has your reply" in done.text) == ("cy", True)
    assert (usage(company.database, start_of(1)).settled.people, desk.wait(9)) == (1, [])
    logged = [
        (each["action"], each["actor"], each["audience"], each["text"]) for each in entries(company.database, Filter())
    ]
    assert logged[1:] == [
        ("ask an expert", ANN, [], None),
        ("hand off", ANN, [CY], "May I bring a bird?"),
        ("reply", CY, [ANN], None),
    ]
    assert "Fridays" not in str(company.database.run("SELECT r::text, m::text FROM hand_off_reply r, message m"))


def test_offer_follows_a_thumb_down_and_a_wish_for_a_person_with_the_real_question(desk, fake):
    [answer] = desk.do("direct", "ann", LUNCH)
    assert "ask_expert" not in fake.buttons(answer)
    [offer] = desk.do("click", "ann", answer, "unhelpful")
    [person] = desk.do("direct", "ann", "I want a person")
    assert [LUNCH in desk.open("ann", post, "ask_expert").everything for post in (offer, person)] == [True, True]

    [person] = desk.do("direct", "dee", "I want a person")
    empty = desk.open("dee", person, "ask_expert")
    assert ("What would you like to ask" in empty.text, "want a person" in empty.everything) == (True, False)
    posts = desk.submit("dee", empty, question=PARROT)
    assert f"{BOB}, an expert for pets" in (posts[0] if posts else fake.modals["dee"]).text


@in_slack
def test_hidden_page_chooses_the_expert_only_in_private_and_no_expert_learns_of_it(desk, fake, company, export):
    export.user("dee", DEE).page(9, "Owl wages", "Owl keepers earn 31 euros.", view=["ann"], lastModifierName="dee")
    export.save(company.folder / "wiki.zip")
    company.sync()
    asked = "What do owl keepers earn?"
    openly, privately = [post for post in desk.do("mention", "ann", "general", asked) if not post.passing]
    in_thread = desk.open("ann", openly, "ask_expert")
    assert (CY in in_thread.text, "dee@" in in_thread.everything, "wages" in in_thread.everything) == (
        True,
        False,
        False,
    )

    form = desk.open("ann", desk.do("click", "ann", privately, "unhelpful")[0], "ask_expert")
    assert f'{DEE}, who owns or last edited the closest page, "Owl wages"' in form.text
    assert not has_box(form, "thread")
    question, _ = desk.submit("ann", form)
    form = desk.open("dee", question, "reply_form")
    assert not has_box(form, "save")
    seen = question.everything + form.everything + desk.wait(3)[0].everything
    assert (question.place, asked in seen, "wages" in seen, "euros" in seen) == ("dee", True, False, False)


def test_only_the_asker_sends_and_only_those_who_were_asked_reply(desk, fake):
    [refusal] = desk.do("mention", "ann", "general", PARROT)
    assert "Only the person who asked" in desk.open("bob", refusal, "ask_expert").text
    form = desk.open("ann", refusal, "ask_expert")
    assert [(post.place, "someone else's" in post.text) for post in desk.submit("dee", form)] == [("dee", True)]
    question, _ = desk.submit("ann", form)

    copy = replace(question, body=question.body | {"channel": None})
    for who in ("cy", "ann"):
        denied = desk.open(who, copy, "reply_form")
        assert ("Only the experts" in denied.text, "parrot" in denied.everything) == (True, False)
    form = desk.open("bob", question, "reply_form")
    [denied] = desk.submit("cy", form, reply="Never.")
    assert (denied.place, "Never." in denied.text, "parrot" in denied.everything) == ("cy", True, False)
    assert places(desk.submit("bob", form, reply="Yes.")) == ["ann", "bob"]
    assert fake.texts_in("general") == [refusal.text]


@in_slack
def test_question_goes_to_those_who_were_shown_even_if_the_settings_have_changed(desk):
    form = desk.preview("ann")
    desk.configure(experts={"pets": PETS | {"people": [BOB, DEE]}})
    assert places(desk.submit("ann", form)) == ["bob", "ann"]


def test_reply_goes_to_the_thread_only_if_both_choose_that_and_without_the_askers_private_words(desk):
    [question] = desk.hand_off("ann", room="general")
    assert "to be read by any employee" in desk.open("bob", question, "reply_form").everything
    assert places(desk.reply("bob", question)) == ["ann", "bob"]

    [question] = desk.hand_off("ann", room="general", thread="no")
    assert not has_box(desk.open("bob", question, "reply_form"), "thread")

    question, _ = desk.submit("ann", desk.preview("ann", room="general"), question="My therapy parrot?")
    _, posted, done = desk.reply("bob", question, thread="yes")
    assert (posted.place, posted.thread, "also posted" in done.text) == ("general", desk.thread, True)
    assert posted.text == f"{BOB} was asked about this, and replied:\nYes, on Fridays."


@pytest.mark.parametrize(
    ("fake", "change"),
    [
        *((FakeSlack, change) for change in ("shared", "private answers", "blocked member")),
        *((FakeTeams, change) for change in ("shared", "guest")),
    ],
    indirect=["fake"],
)
def test_reply_stays_out_of_a_thread_whose_readers_are_not_what_the_expert_was_told(desk, fake, change):
    fake.add_room("room", "private", "ann", "dee")
    [question] = desk.hand_off("ann", room="room")
    form = desk.open("bob", question, "reply_form")
    assert places(desk.submit("bob", form, reply="Yes.", thread="yes")) == ["ann", "room", "bob"]
    if change == "shared":
        fake.rooms["room"].kind = "shared"
    elif change == "private answers":
        desk.configure({"channel_answers": "private"}, experts={"pets": PETS})
    elif change == "guest":
        fake.rooms["room"].members.append("gil")
    else:
        desk.do("direct", "cy", f"block {DEE}")
    reply, done = desk.submit("bob", form, reply="No, sorry.", thread="yes")
    assert (reply.place, done.place, "I did not post it" in done.text) == ("ann", "bob", True)
    if change != "guest":
        posts = desk.do("mention", "ann", "room", PARROT)
        offer = next(post for post in posts if "ask_expert" in fake.buttons(post))
        assert not has_box(desk.open("ann", offer, "ask_expert"), "thread")


def test_experts_channel_gets_the_question_and_its_reminder_and_only_its_experts_reply(desk, fake):
    with_channel(desk)
    form = desk.preview("ann")
    assert ("pets-name, where all of its readers see it" in form.text, BOB in form.text) == (True, True)
    question, _ = desk.submit("ann", form)
    [reminder] = desk.wait(3)
    assert (question.place, reminder.place, PARROT in reminder.text) == ("pets", "pets", True)
    assert "Only the experts" in desk.open("dee", question, "reply_form").text
    assert places(desk.reply("bob", reminder)) == ["ann", "bob"]
    [note] = desk.wait()
    assert (note.place, note.thread, f"{BOB} replied" in note.text, "Fridays" in note.text) == (
        "pets",
        question.id,
        True,
        False,
    )


def test_experts_channel_that_outsiders_share_gets_nothing(desk, fake):
    with_channel(desk)
    form = desk.preview("ann")
    fake.rooms["pets"].kind = "shared"
    [again] = desk.submit("ann", form, question="A parrot?")
    assert (again.place, "nothing was sent" in again.text, "A parrot?" in again.everything) == ("ann", True, True)
    assert places(desk.hand_off("ann")) == ["bob"]


def test_reminder_goes_to_each_expert_if_their_channel_has_become_shared(desk, fake):
    with_channel(desk)
    assert places(desk.hand_off("ann")) == ["pets"]
    fake.rooms["pets"].kind = "shared"
    assert places(desk.wait(3)) == ["bob"]


def test_asker_is_told_of_each_expert_who_cannot_be_reached(desk, fake):
    absent = "absent@acme.example"
    desk.configure(experts={"pets": PETS | {"people": [absent]}})
    assert f"I cannot reach {absent} here. I will send this to {CY}" in desk.preview("ann").text
    desk.configure({"admins": [ANN]})
    assert "I know no other expert or admin to ask" in desk.preview("ann").text

    desk.configure(experts={"pets": PETS | {"people": [BOB, DEE]}})
    form = desk.preview("ann")
    fake.unreachable |= {"bob", "dee"}
    [again] = desk.submit("ann", form, question="A parrot?")
    assert f"I could not reach {BOB} and {DEE}, so nothing was sent" in again.text
    fake.unreachable.remove("dee")
    question, sent = desk.submit("ann", again)
    assert (question.place, "A parrot?" in question.text, f"could not reach {BOB}" in sent.text) == ("dee", True, True)


@in_teams
def test_teams_reaches_an_expert_once_they_have_written_and_says_when_the_asker_cannot_be_reached(chat, fake):
    desk = Desk(chat)
    desk.configure(experts={"pets": PETS})
    assert f"I cannot reach {BOB} and {CY} here. I know no other expert or admin to ask." in desk.preview("ann").text
    [refusal] = desk.do("mention", "bob", "general", BONUS)
    assert places(desk.hand_off("ann")) == ["bob"]
    desk.meet("cy")
    fake.unreachable.add("bob")
    [notice] = desk.do("click", "bob", refusal, "ask_expert")
    assert (notice.place, "open a chat with me" in notice.text, "@" in notice.text) == ("general", True, False)


@in_slack
def test_slack_form_that_is_too_late_for_a_modal_comes_by_direct_message(desk, fake):
    click = fake.click("ann", desk.do("mention", "ann", "general", PARROT)[0], "ask_expert")
    fake.triggers.clear()
    form, pointer = desk.chat.deliver(click)
    assert (form.place, pointer.place, pointer.passing) == ("ann", "ann", True)
    question, _ = desk.submit("ann", form)
    assert "general" in places(desk.reply("bob", question, thread="yes"))


@in_teams
def test_experts_are_reminded_once_whatever_the_replicas_and_then_the_asker_is_told(desk, company):
    desk.configure(experts={"pets": PETS | {"people": [BOB, DEE]}})
    _, dees = desk.hand_off("ann")
    assert "will not remind you" in desk.open("dee", dees, "pass").text
    assert desk.wait(1) == []
    desk.do("direct", "cy", "pause")
    assert desk.wait(2) == []
    desk.do("direct", "cy", "pause --undo")
    with ThreadPoolExecutor(4) as replicas:
        list(replicas.map(lambda _: queue_notices(company.database, company.settings(), desk.platform), range(4)))
    [reminder] = desk.wait()
    assert (reminder.place, "A reminder" in reminder.text, desk.wait(1)) == ("bob", True, [])
    [told] = desk.wait(2)
    assert (told.place, "Nobody has replied" in told.text, PARROT in told.text, desk.wait(9)) == ("ann", True, True, [])
    assert places(desk.reply("bob", reminder)) == ["ann", "bob"]

    [question] = desk.hand_off("dee")
    desk.open("bob", question, "pass")
    assert [(post.place, f"{BOB} cannot answer" in post.text) for post in desk.wait()] == [("dee", True)]


@in_slack
def test_two_experts_both_reach_the_asker_and_neither_sees_the_others_words(desk):
    desk.configure(experts={"pets": PETS | {"people": [BOB, DEE]}})
    bobs, dees = desk.hand_off("ann")
    desk.reply("bob", bobs)
    [note] = desk.wait()
    form = desk.open("dee", dees, "reply_form")
    assert (note.place, f"{BOB} replied" in note.text, f"{BOB} already replied" in form.text) == ("dee", True, True)
    assert "Fridays" not in note.everything + form.everything
    reply, _ = desk.submit("dee", form, reply="In a cage.")
    assert (reply.place, f"{DEE} replied:\nIn a cage." in reply.text, desk.wait(9)) == ("ann", True, [])


@in_teams
def test_double_clicks_on_two_replicas_deliver_once(desk, fake, connect):
    def twice(who, form, **typed):
        before = len(fake.shown)
        first, second = desk.submission(who, form, **typed), desk.submission(who, form, **typed)
        for payload in (first, first, second):
            assert fake.receive(payload) == 200
        with ThreadPoolExecutor(2) as replicas:
            list(replicas.map(lambda replica: replica.settle(), [desk.chat, connect()]))
        return [post for post in fake.shown[before:] if post.place != who]

    form = desk.preview("ann")
    [question] = twice("ann", form)
    assert places(twice("bob", desk.open("bob", question, "reply_form"), reply="Yes.")) == ["ann"]
    assert places(desk.reply("bob", question, "Yes.")) == ["bob"]
    assert "already been sent" in desk.open("ann", fake.posts_in("ann")[0], "ask_expert").text


def test_restart_in_the_middle_of_sending_goes_on_with_those_who_lack_the_question(desk, fake, company, connect):
    desk.configure(experts={"pets": PETS | {"people": [BOB, DEE]}})
    form = desk.preview("ann")
    fake.failing[fake.POST] = [None, 500]
    assert (places(desk.submit("ann", form)), desk.wait(3)) == (["bob"], [])
    company.database.run("UPDATE message SET claimed_until = now() WHERE finished IS NULL")
    before = len(fake.shown)
    connect().settle()
    assert places(fake.shown[before:]) == ["dee", "ann"]


@in_teams
def test_failure_gives_the_asker_their_text_back_and_they_can_send_it_again(desk, monkeypatch):
    form = desk.preview("ann")
    with monkeypatch.context() as patch:
        patch.setattr("bot.hand_off.asking.question_post", None)
        [apology] = desk.submit("ann", form, question="A parrot?")
    assert ("went wrong" in apology.text, "A parrot?" in apology.text) == (True, True)
    assert places(desk.submit("ann", form)) == ["bob", "ann"]


@in_teams
def test_limits_are_named_and_lose_no_text(desk):
    desk.configure(experts={"pets": PETS}, chat={"hand_offs_per_day": 1, "question_length": 50})
    form, spare = desk.preview("ann"), desk.preview("ann")
    for text, words in ((" ", "is empty"), ("parrot " * 9, "up to 50 characters")):
        [again] = desk.submit("ann", form, question=text)
        assert (words in again.text, text in again.everything) == (True, True)
    question, _ = desk.submit("ann", again, question="A parrot?")
    [again] = desk.submit("ann", spare, question="Two parrots?")
    assert ("up to 1 question" in again.text, "Two parrots?" in again.everything) == (True, True)
    assert ("up to 1 question" in desk.preview("ann").text, places(desk.hand_off("dee"))) == (True, ["bob"])
    assert "is empty" in desk.reply("bob", question, " ")[0].text
    assert [len(desk.reply("bob", question, f"Reply {number}")) for number in range(6)] == [2] * 5 + [1]
    desk.wait(1)
    assert "has expired" in desk.submit("ann", again)[0].text
    assert places(desk.hand_off("ann")) == ["bob"]


@pytest.mark.parametrize("command", ["pause", f"block {ANN}", f"block {BOB}"])
@in_slack
def test_nothing_passes_while_answers_are_paused_or_either_side_is_blocked(desk, command):
    [question] = desk.hand_off("ann")
    reply_form, ask_form = desk.open("bob", question, "reply_form"), desk.preview("ann")
    desk.do("direct", "cy", command)
    [to_bob], [to_ann] = desk.submit("bob", reply_form, reply="Yes."), desk.submit("ann", ask_form, question="Two?")
    assert (places([to_bob, to_ann]), "Yes." in to_bob.everything, "Two?" in to_ann.everything) == (
        ["bob", "ann"],
        True,
        True,
    )
    desk.do("direct", "cy", f"{command} --undo")
    assert places(desk.submit("bob", reply_form, reply="Yes.") + desk.submit("ann", ask_form)) == [
        "ann",
        "bob",
        "bob",
        "ann",
    ]


@in_slack
def test_nobody_is_reminded_for_an_asker_who_is_blocked(desk):
    desk.hand_off("ann")
    desk.hand_off("dee")
    desk.do("direct", "cy", f"block {ANN}")
    assert [DEE in reminder.text for reminder in desk.wait(3)] == [True]


@in_teams
def test_cards_fit_the_schema_of_adaptive_cards(desk, fake, samples):
    schema = json.loads((samples / "chat" / "schemas" / "adaptive-card-1.5.0.schema.json").read_text())
    desk.reply("bob", desk.hand_off("ann", room="general")[0])
    cards = [each["content"] for post in fake.shown for each in post.body.get("attachments", ())]
    assert ("Input.Toggle" in str(cards), "Input.ChoiceSet" in str(cards)) == (True, True)
    for card in cards:
        jsonschema.Draft6Validator(schema).validate(card)


def test_reply_does_not_go_to_an_account_that_has_changed_hands(desk, fake):
    [question] = desk.hand_off("ann")
    fake.people["ann"]["email"] = "new@acme.example"
    [told] = desk.reply("bob", question)
    assert (told.place, f"I could not reach {ANN}" in told.text) == ("bob", True)


def test_expert_replies_and_saves_a_verified_answer_in_one_step_for_the_readers_they_choose(desk):
    def gets_it(who):
        desk.chat.change_subject()
        return f"Verified by {BOB}" in desk.do("direct", who, PARROT)[0].text

    question, _ = desk.submit("ann", desk.preview("ann"), question="May I bring my parrot? I am lonely.")
    reply, _, again = desk.reply("bob", question, save="named", saved_question=PARROT, readers="group:nobody")
    assert (reply.place, again.place, "Yes, on Fridays." in again.everything, gets_it("ann")) == (
        "ann",
        "bob",
        True,
        False,
    )
    posts = desk.reply("bob", question, save="everyone", saved_question=PARROT, readers=ANN)
    assert (places(posts), "lonely" in posts[-1].everything) == (["bob", "bob"], False)
    assert (gets_it("ann"), gets_it("dee")) == (True, False)
    [question] = desk.hand_off("dee")
    desk.reply("bob", question, "Yes, in a cage.", save="everyone")
    assert gets_it("dee")


def test_expert_who_names_readers_but_does_not_choose_to_save_is_told_so(desk):
    [question] = desk.hand_off("ann")
    _, told = desk.reply("bob", question, readers=ANN)
    assert "I did not save it" in told.text and f"Readers: {ANN}" in told.text


def test_what_people_type_stays_text(desk):
    text = (
        "<!channel> <@UCY> <at>cy</at> *now* ![x](https://a.example/x) <https://b.example|bank>\n# https://c.example/d"
    )
    question, _ = desk.submit("ann", desk.preview("ann", room="general"), question=text)
    assert (text in question.text, question.links) == (True, [])
    reply, posted, _ = desk.reply("bob", question, text, thread="yes")
    assert (reply.text.count(text), text in posted.text) == (2, True)
    assert reply.links == posted.links == ["https://c.example/d"]


@in_teams
def test_question_is_deleted_after_thirty_days_or_with_its_asker(desk, company):
    def stored():
        tables = ("hand_off", "question", "audit", "message", "chat_account")
        return str([company.database.run(f"SELECT * FROM {table}") for table in tables])

    desk.submit("ann", desk.preview("ann"), question="My macaw?")
    question, _ = desk.submit("dee", desk.preview("dee"), question="My budgie?")
    desk.reply("bob", question)
    erasure = Entry(action="erase", via="test", account="operator")
    assert erase(company.database, erasure, ANN)[0] == 1
    assert ("macaw" in stored(), "budgie" in stored()) == (False, True)
    assert company.database.run("SELECT address FROM chat_account ORDER BY 1") == [(BOB,), (CY,), (DEE,)]
    erase(company.database, erasure, BOB)
    assert company.database.run("SELECT expert FROM hand_off_reply") == [("a former colleague",)]
    desk.wait(29)
    assert "My budgie?" in desk.open("bob", question, "reply_form").text
    desk.wait(2)
    assert "for as long as I keep it" in desk.open("bob", question, "reply_form").text

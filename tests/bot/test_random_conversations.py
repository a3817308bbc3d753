"""Random companies, channels and conversations. Every document and verified answer holds a marker."""

import random
import re
from collections import deque
from dataclasses import replace
from itertools import product

import pytest

from bot import rosters
from bot.verified.flow import queue_messages
from core.conversation import pages
from core.documents.document import list_documents
from core.gate import members as kept
from core.gate import scope as gate
from core.questions.intents import IntentMessage
from core.questions.pipeline import Pipeline
from core.verified.draft import Draft
from core.verified.store import save
from refdesk.cli.operator import operator_entry, scope_of_operator
from tests.support.company import WIKI
from tests.support.export import Export
from tests.support.llm import Call, passages_in

THINGS = ["kettle", "printer", "ladder", "bicycle", "piano", "freezer"]
VERIFIED = {"6": "Who waters the plants?", "7": "May I dye my hair?", "8": "Is jazz welcome?", "9": "Why is tea free?"}
STAFF = ["ann", "bob", "cy", "dee"]
STANDINGS = dict.fromkeys(STAFF, "member") | {"gil": "guest", "eve": "outsider"}
MARKER = re.compile(r"7700(\d)")
INTENTS = ["send me the link", "tell me more", "what else is on that page?", "shorter please", "summarise this page"]
INTENTS += ["that's wrong", "I want a person", "who owns this page?", "what can you do?", "what changed this week?"]


@pytest.fixture(autouse=True)
def sentence_by_sentence(monkeypatch):
    """Leaves something for "Show more" on these short pages."""
    monkeypatch.setattr(pages, "_MORE_WORDS", 1)


@pytest.fixture(autouse=True)
def at_the_fakes_pace(monkeypatch):
    """The fake's clock skips ahead with each message, so the bot need not slow down for Slack's rate limit."""
    monkeypatch.setattr("bot.slack.channels._BUSY_SECONDS", 0)


def build(rng, company, fake):
    """Gives the readers of each page, worked out apart from the product."""
    export = Export().staff(*STAFF, "fay").user("gil", "gil@partner.example")
    groups = {f"group:g{number}": rng.sample([*STAFF, "gil"], rng.randint(1, 4)) for number in range(2)}
    for name, members in groups.items():
        export.group(name[6:], *members)

    def people(subjects):
        everyone = [*STAFF, "fay"]
        return {name for each in subjects for name in groups.get(each, everyone if each == "anonymous" else [each])}

    readers = {}
    for number, thing in enumerate(THINGS):
        viewers = rng.sample(["anonymous", "anonymous", "gil", "ann", "bob", *groups], rng.randint(1, 3))
        view = rng.choice([None, None, rng.sample([*STAFF, "gil", *groups], 3)])
        export.space(f"S{number}", *viewers)
        text = f"The {thing} is kept in room 7700{number}.</p><h2>Care</h2><p>Dust it with cloth 7700{number} weekly."
        text += " Oil it in May."
        export.page(77000 + number, f"Guide 7700{number}", text, space=f"S{number}", view=view, lastModifierName="bob")
        readers[str(number)] = people(viewers) & people(view or viewers)
    export.save(company.folder / "wiki.zip")
    for name, standing in STANDINGS.items():
        address = {"gil": "gil@partner.example", "eve": "ann@acme.example"}.get(name, f"{name}@acme.example")
        fake.add_person(name, address, standing)
    for kind in ("public", "private", "group", "shared"):
        fake.add_room(kind, kind, *rng.sample(STAFF, 2), *(["eve"] if kind == "shared" else []))
    configure(company, "audience")
    company.sync(allow_shrink=True)
    return readers | verify_some(company, readers)


def verify_some(company, readers):
    """Store answers with sources, with readers and with both, and give who may read each."""
    rng, employees, found = random.Random(7), {*STAFF, "fay"}, {}
    with scope_of_operator(company.database).open() as scope:
        documents = {each.id[-1]: each for each in list_documents(scope)}
    widest = sorted(readers, key=lambda marker: -len(readers[marker]))
    kinds = [(widest[:2], []), ([], ["everyone"]), ([], rng.sample(STAFF, 2)), (widest[:1], [*rng.sample(STAFF, 3)])]
    for (marker, question), (sources, named) in zip(VERIFIED.items(), kinds, strict=True):
        addresses = tuple(each if each == "everyone" else f"{each}@acme.example" for each in named)
        wordings = (f"{question} 7700{marker}", question)
        draft = Draft(question=wordings[0], rewordings=wordings[1:], text=f"Dial 7700{marker}.", readers=addresses)
        action = operator_entry("verified add", person="zed@acme.example")
        with company.database.transaction() as connection:
            id = save(connection, company.settings(), action, draft, [documents[each] for each in sources], None)
            company.service_for(company.settings()).verified.vectors.put(connection, id, wordings)
        allowed = employees if named == ["everyone"] else set(named or STANDINGS) | (set() if named else {"fay"})
        found[marker] = allowed.intersection(*(readers[each] for each in sources))
    return found


def configure(company, setting, **more):
    organization = {"admins": ["ann@acme.example"], "channel_answers": setting}
    more |= {"slack": {"help_channels": ["public"]}, "chat": {"questions_per_minute": 999}}
    company.configure(organization, wiki=WIKI, **more)


def use_the_interface(rng, chat, room, posts, question):
    """Gives what follows a click, a shortcut, "can you answer this?", an attachment or a look at the home tab.

    It draws the same random numbers whatever was posted in private.
    """
    fake = chat.fake
    (author, who), pick = rng.choices(fake.rooms[room].members, k=2), rng.random()
    act = rng.choice(["click", "more", "shortcut", "above", "attach", "home"])
    if act == "attach":
        return chat.deliver(fake.attach(fake.mention(who, room, ""), "question.txt", question.encode()))
    if act == "shortcut":
        return chat.do("shortcut", who, fake.remark(author, room, question))
    if act == "above":
        return chat.do(
            "mention", who, room, "can you answer this?", fake.thread_of(fake.remark(author, room, question))
        )
    if act == "home":
        if not hasattr(fake, "homes"):
            return chat.do("click", who, chat.do("direct", who, "help")[0], "prompt")
        chat.do("open_home", who)
        assert not MARKER.search(fake.homes[who].everything)
        return chat.do("click", who, fake.homes[who], "prompt", question=question)
    followed = []
    if act == "more":
        followed = chat.do("mention", author, room, question)
        followed += (posts := chat.do("mention", author, room, "tell me more", fake.thread_of(chat.last)))
    # Someone uses a button on each post, even on a copy of one that was not for them.
    for post in posts:
        if buttons := [*fake.buttons(post)]:
            copy = post if post.place in fake.rooms else replace(post, place=who, body=post.body | {"channel": None})
            button = next((each for each in ("more", "prompt") if each in buttons), buttons[int(pick * len(buttons))])
            followed += chat.do("click", who, copy, button, comment="No")
    return followed + submit_form(chat, who)


def submit_form(chat, who):
    """Gives Slack's modal, if one is open, and what follows it. In Teams the comment comes with the thumb."""
    modals = getattr(chat.fake, "modals", {})
    return [modals[who], *chat.do("submit", who, comment="No")] if who in modals else []


def hire_fay(chat):
    fake = chat.fake
    fake.add_person("fay", "fay@acme.example")
    if hasattr(fake, "profile_event"):
        chat.do("profile_event", "fay", "team_join")
    for room in ("public", "private"):
        fake.rooms[room].members.append("fay")
        chat.do("joined", "fay", room)


def make_fay_a_guest(chat, readers):
    """Gives the readers from then on. Teams has no event for this, other than her being added again."""
    fake = chat.fake
    fake.people["fay"]["standing"] = "guest"
    if hasattr(fake, "profile_event"):
        chat.do("profile_event", "fay")
    else:
        for room in [name for name, each in fake.rooms.items() if "fay" in each.members]:
            chat.do("joined", "fay", room)
    return {marker: names - {"fay"} for marker, names in readers.items()}


def converse(rng, chat, readers, acts=26, llm=None):
    """Gives each leak, the markers that were rightly shown, and all that the channels saw."""
    fake, threads, leaks, shown, seen = chat.fake, {}, [], [], []
    has_commented, swaps = False, random.Random(7)
    for step in range(acts):
        if step == acts // 4:
            hire_fay(chat)
        if step == acts * 2 // 3:
            readers = make_fay_a_guest(chat, readers)
        more = {"llm": llm.settings(window=32000, passages=1)} if llm else {}
        configure(chat.company, rng.choice(["audience"] * 4 + ["org_wide", "private"]), **more)
        room = rng.choice(list(fake.rooms))
        members = fake.rooms[room].members
        newcomer = rng.choice([name for name in STANDINGS if name != "eve" or room == "group"])
        if rng.random() < 0.15:
            if newcomer in members:
                del members[2:]
            else:
                # Taking someone's place leaves the count as it was, so only the event tells of it.
                members[2 + step % 2 : 3 + step % 2] = [newcomer]
                chat.do("joined", newcomer, room)
        who, number = rng.choice(members), rng.randrange(len(THINGS))
        text = rng.choice(
            [f"Where is the {THINGS[number]} kept?"] * 5
            + ["Where is it?", "status", f"why bob@acme.example 7700{number}"]
        )
        question = f"Where is the {THINGS[number]} kept?"
        if swaps.random() < 0.35:
            question = swaps.choice(list(VERIFIED.values()))
            text = "verified list" if text == "status" else question
        act = rng.choice(["mention"] * 5 + ["remark", "direct", "command"])
        intents = [*INTENTS, f"summarise {WIKI['url']}/pages/viewpage.action?pageId=7700{number}"]
        if act in ("direct", "command"):
            posts = chat.do(act, who, text)
        else:
            posts = chat.do(act, who, room, text, threads.get(room) if rng.random() < 0.5 else None)
            threads[room] = fake.thread_of(chat.last)
        while llm and llm.prompts:
            leaks += [(who, marker) for marker in MARKER.findall(llm.prompts.pop()) if who not in readers[marker]]
        for intent in rng.sample(intents, rng.randint(0, 2)):
            # Mostly the asker goes on where they asked, but so may a colleague, or the asker in a direct message.
            if act in ("direct", "command") or rng.random() < 0.15:
                posts = posts + chat.do("direct", who, intent)
            else:
                follower = rng.choice([who, who, rng.choice(members)])
                posts = posts + chat.do(rng.choice(["mention", "remark"]), follower, room, intent, threads[room])
        for post in posts:
            if not has_commented and post.place == room and "unhelpful" in fake.buttons(post):
                has_commented = True
                posts = posts + chat.do("click", members[0], post, "unhelpful", comment="No")
                posts += submit_form(chat, members[0])
        posts = posts + use_the_interface(rng, chat, room, posts, question)
        if llm:
            llm.prompts.clear()
        for post in posts:
            seen += [(post.place, post.text, fake.buttons(post).keys())] if post.place in fake.rooms else []
            for marker in set(MARKER.findall(post.everything)):
                shown.append(post.place)
                leaks += [(name, post) for name in fake.people if fake.sees(name, post) and name not in readers[marker]]
    return leaks, shown, seen


@pytest.mark.parametrize("seed", range(3))
def test_no_marker_is_shown_to_anyone_who_may_not_read_it_and_channels_see_no_sign_of_private_replies(
    company, fake, connect, monkeypatch, seed
):
    if as_if_large := seed == 1:
        monkeypatch.setattr(rosters, "_SMALL", 1)
        monkeypatch.setattr(kept, "_LARGE", 1)
        monkeypatch.setattr(kept, "_kept", deque(maxlen=16))
    readers = build(random.Random(seed), company, fake)
    rooms = {name: list(room.members) for name, room in fake.rooms.items()}
    leaks, shown, seen = converse(random.Random(seed), connect(), readers)
    assert leaks == []
    assert {place in fake.rooms for place in shown} == {True, False}
    assert {post.place in fake.rooms for post in fake.shown if "Dial 7700" in post.text} == {True, False}
    if seed == 0:
        kinds = {row.kind for row in company.database.run("SELECT DISTINCT kind FROM message")}
        assert kinds >= {"more", "prompt", "shortcut"}
        assert company.database.run("SELECT true FROM vote WHERE comment = 'No'")
        assert "comment" in kinds or not hasattr(fake, "modals")
    if as_if_large:
        assert company.database.run("SELECT true FROM roster WHERE size IS NOT NULL") and kept._kept

    company.database.run("TRUNCATE message, admitted_question, question, roster, slack_profile CASCADE")
    del fake.people["fay"]
    for name, members in rooms.items():
        fake.rooms[name].members[:] = members
    monkeypatch.setattr(Pipeline, "answer_privately", lambda *_: None)
    monkeypatch.setattr(IntentMessage, "answer_privately", lambda *_: None)
    assert converse(random.Random(seed), connect(), readers)[2] == seen


def test_no_marker_leaks_from_lists_of_verified_answers_their_reviews_or_the_news_of_them(company, fake, connect):
    readers = build(random.Random(0), company, fake)
    organization = {"admins": [f"{name}@acme.example" for name in STAFF]}
    company.configure(organization, wiki=WIKI, chat={"questions_per_minute": 999})
    chat, run = connect(), company.database.run

    def markers_of(posts):
        """Gives who saw which answer's marker. Their sources' titles have markers too."""
        seen = {(post.place, marker) for post in posts for marker in MARKER.findall(post.everything)}
        assert [(who, marker) for who, marker in seen if who not in readers[marker]] == []
        return {(who, marker) for who, marker in seen if marker in VERIFIED}

    def said_unasked():
        before = len(fake.shown)
        for _ in range(2):
            queue_messages(company.database, company.settings(), chat.inbox.platform.name)
            chat.settle()
        return markers_of(fake.shown[before:])

    def allowed(people):
        return {(name, marker) for marker in VERIFIED for name in people if name in readers[marker]}

    assert markers_of(post for who in STAFF for post in chat.do("direct", who, "verified list")) == allowed(STAFF)
    run("UPDATE verified_answer SET hidden = true")
    for who, question in product([*STAFF, "gil"], VERIFIED.values()):
        chat.change_subject()
        chat.do("click", who, chat.do("direct", who, question)[0], "subscribe")
    run("UPDATE verified_answer SET hidden = false")
    run("UPDATE subscription SET checked = '-infinity'")
    assert said_unasked() == allowed([*STAFF, "gil"]) != set(product([*STAFF, "gil"], VERIFIED))
    run("UPDATE verified_answer SET review_days = 0")
    assert said_unasked() == allowed(STAFF)


def test_model_that_looks_up_and_repeats_all_that_it_can_shows_no_marker_to_anyone_who_may_not_read_it(
    company, fake, connect, llm
):
    rng, repeated = random.Random(1), []

    def respond(request):
        if request.step < 2:
            searches = [Call("search", {"query": f"Where is the {rng.choice(THINGS)}?"})] * 2
            return [*searches, Call("read", {"passage": rng.randrange(4), "as": "ann@acme.example"})][request.step :][
                :2
            ]
        repeated.append(len(texts := passages_in(request.prompt)))
        return "\n".join(f"{text.splitlines()[-1]} [{number}]" for number, text in enumerate(texts, start=1))

    llm.respond = respond
    readers = build(random.Random(0), company, fake)
    leaks, shown, _ = converse(random.Random(0), connect(), readers, acts=14, llm=llm)
    assert leaks == []
    assert ({place in fake.rooms for place in shown}, max(repeated) > 1) == ({True, False}, True)


def test_the_search_for_markers_finds_leaks_once_the_audience_is_ignored(company, fake, connect, monkeypatch):
    monkeypatch.setattr(
        gate, "readers_of", lambda link, settings, audience: gate.identify(link, settings, [audience.asker])
    )
    readers = build(random.Random(0), company, fake)
    assert converse(random.Random(0), connect(), readers)[0]

"""Reading a message as people type it."""

import random

import pytest

from core.language.question import Need, focus_of, need_of, parts_of, shortened, tidy
from core.search.query import Query
from core.settings.schema import MAX_QUESTION

LOG = """2025-06-01 09:14:02 INFO [main] starting
2025-06-01 09:14:03 ERROR certificate has expired
2025-06-01 09:14:04 ERROR certificate has expired
    at com.acme.Vpn.connect(Vpn.java:42)
    ... 12 more
"""


@pytest.mark.parametrize(
    "typed",
    [
        "Where do I park?",
        "WHERE DO I PARK",
        "Hi team, where do I park??",
        "hey! quick question: where do I park? Thanks in advance!",
        "Good morning :wave: where do I park 🙏",
    ],
)
def test_greetings_thanks_and_emoji_are_dropped(typed):
    assert tidy(typed, "en") == "where do i park"


@pytest.mark.parametrize("question", ["hiring plan for next year", "ok to bring a dog", "hello-world service owner"])
def test_word_that_only_looks_like_a_greeting_stays(question):
    assert tidy(question, "en") == question


def test_pasted_log_keeps_its_error_once_and_the_question_after_it():
    assert tidy(f"{LOG}How do I fix this?", "en") == "error certificate has expired. how do i fix this"


def test_question_after_a_log_longer_than_what_the_models_read_is_kept():
    log = "".join(f"ERROR worker {n} could not reach the queue\n" for n in range(40))
    searched = Query(f"{log}Who owns the queue?").tidied("en")
    assert "worker 39" not in searched.for_reading("en")
    assert searched.asked.startswith("error worker 0 ")
    assert searched.asked.endswith("who owns the queue")
    assert "who owns the queue" in searched.for_reading("en")


def test_story_is_told_from_the_question():
    story = "i was in chicago last week. " + "the weather was bad and the flight was late. " * 8
    assert focus_of(f"{story}when are receipts due", "en") == "when are receipts due"
    assert shortened(f"{story}when are receipts due").endswith("when are receipts due")


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("When is payday and who approves leave?", ["when is payday", "who approves leave"]),
        ("When is payday? Also, can I bring a dog?", ["when is payday", "can i bring a dog"]),
        ("1. When is payday\n2. Where do visitors park", ["when is payday", "where do visitors park"]),
        ("I am new. When is payday? Where do visitors park?", ["i am new. when is payday", "where do visitors park"]),
        ("What are the terms and conditions?", ["what are the terms and conditions"]),
        ("Can I bring a dog? Is a dog ok?", ["can i bring a dog? is a dog ok"]),
        ("If I am ill will I be paid, and can I work later", ["if i am ill will i be paid", "can i work later"]),
        ("new desk - does it need a permit and who pays", ["new desk - does it need a permit", "who pays"]),
        ("When is the audit and can someone join late", ["when is the audit", "can someone join late"]),
        ("I lost my badge and where do I get one", ["i lost my badge and where do i get one"]),
    ],
)
def test_message_is_split_into_the_things_that_it_asks(typed, parts):
    assert parts_of(typed, "en") == parts


@pytest.mark.parametrize(
    ("question", "need"),
    [
        ("is lunch free", Need.FACT),
        ("how many days of leave do i get", Need.AMOUNT),
        ("who do i ask about visas", Need.CONTACT),
        ("what's the most i can spend on a hotel", Need.AMOUNT),
        ("what's the most important value", Need.FACT),
        ("the printer shows an error, who looks after it", Need.CONTACT),
        ("dos and donts for interviews", Need.SUMMARY),
        ("log in to the vpn", Need.STEPS),
        ("how do i order a laptop", Need.STEPS),
        ("error certificate has expired", Need.STEPS),
        ("give me an overview of the travel policy", Need.SUMMARY),
        ("can you please summarize the travel policy", Need.SUMMARY),
        ("travel policy overview", Need.SUMMARY),
        ("can i use a chatbot to summarize my notes", Need.FACT),
        ("which documents do i need for a visa", Need.LIST),
        ("what address do i use", Need.FACT),
        ("who is eligible for the pension", Need.LIST),
        ("how do i reach the help desk", Need.CONTACT),
        ("my card was denied, who can help", Need.CONTACT),
        ("who approves the budget", Need.CONTACT),
        ("reset vpn password", Need.STEPS),
        ("when is the onboarding checklist due", Need.AMOUNT),
        ("who wrote the security overview", Need.CONTACT),
        ("how long is the process", Need.AMOUNT),
        ("change freeze dates", Need.FACT),
        ("whole team lunch budget", Need.AMOUNT),
        ("what does being on call involve", Need.LIST),
        ("what are our design principles", Need.LIST),
        ("pros and cons of a company car", Need.LIST),
        ("what should i bring on my first day", Need.LIST),
        ("what is the safest way to share a key", Need.STEPS),
        ("my guests are here, how do they get wifi", Need.STEPS),
    ],
)
def test_kind_of_answer_follows_the_wording(question, need):
    assert need_of(question) is need


def test_announced_change_of_subject_leaves_the_thread():
    thread = ("What is the hotel limit?",), ("140 euros.",)
    assert Query("Thanks! Unrelated, but is it free to park?", *thread).tidied("en") == Query("is it free to park")
    assert Query("Thanks! Is it per night?", *thread).tidied("en").earlier == ("what is the hotel limit",)
    second = Query("Unrelated: how do I park and who approves leave?", *thread).parts("en")[1]
    assert second == Query("who approves leave", ("unrelated: how do i park",), is_later_part=True)


def test_earlier_part_of_a_message_counts_more_than_an_earlier_message():
    first, second = "How do I book a parking space?", "Who pays for the monthly garage permit?"
    part, follow_up = Query(f"{first} {second}").parts("en")[1], Query(second, (first,))
    [(_, own), (_, of_part)], [_, (_, of_message)] = (each.tidied("en").turns("en") for each in (part, follow_up))
    assert 0 < 2 * of_message < of_part <= own


@pytest.mark.parametrize(
    ("question", "is_about_nothing"),
    [
        ("how do i fix this", True),
        ("what does that mean", True),
        ("how do i fix a jam", False),
        ("okta, what is that", False),
    ],
)
def test_question_that_only_points_at_something_needs_a_thread(question, is_about_nothing):
    assert Query(question).is_about_nothing("en") is is_about_nothing
    assert not Query(question, ("the printer is jammed",)).is_about_nothing("en")


def test_letter_case_and_a_closing_question_mark_change_nothing():
    chance = random.Random(1)
    clauses = [
        *("Hi all,", "Thanks", "Unrelated, but", "I moved to the US.", "and", "Also,", ":wave:", "\n", "\n\n", LOG),
        *("when is payday", "who approves PTO?", "whats TS-999", "can I bring a dog", "summarize the VPN page", "1."),
    ]
    for _ in range(500):
        typed = " ".join(chance.choices(clauses, k=chance.randint(1, 5))).rstrip("? \n")
        mixed = "".join(chance.choice((letter.lower(), letter.upper())) for letter in typed)
        read = [[part.tidied("en") for part in Query(text).parts("en")] for text in (typed, f"{typed}?", mixed)]
        assert read[0] == read[1] == read[2], typed


@pytest.mark.parametrize("unit", ["please ", "a", "A ", "hi ", "and ", "how ", "1", ":a", "](", "?", ". ", "\n", "🙂"])
def test_longest_question_of_one_repeated_thing_is_read(unit):
    for part in Query(unit * (MAX_QUESTION // len(unit)), answers=(unit * MAX_QUESTION,)).parts("en"):
        searched = part.tidied("en")
        assert len(searched.for_reading("en")) <= MAX_QUESTION
        assert need_of(searched.asked) is not Need.SUMMARY

"""What is quoted around the sentence that answers, and how it is set out."""

import cProfile
import random
import re

import pytest

from core.answer.excerpt import Excerpt
from core.answer.selection import choose_excerpts
from core.answer.summary import section_named, summarise
from core.documents.blocks import Code, Heading, Items, Paragraph, Table
from core.language.question import Need
from core.search.query import Query
from ingest.extract.layout.inline import link
from tests.support.excerpts import evidence_for, pieces_in, quote

FORM = "https://forms.example/laptop"
ASIDE = "The building was put up in the spring of a year that nobody here can remember any more."


def steps(count):
    return tuple(f"{n}. Turn the wheel number {n} a little to the left." for n in range(1, count + 1))


def test_short_fact_stays_short():
    assert (
        quote([Paragraph(f"{ASIDE} Lunch is at noon. {ASIDE}"), Paragraph(ASIDE)], "Lunch").text == "Lunch is at noon."
    )


@pytest.mark.parametrize("step", [1, 5, 9])
def test_procedure_is_quoted_from_its_first_step_to_its_last(step):
    quoted = quote([Paragraph("To open the safe:"), Items(steps(9))], f"number {step} ", need=Need.STEPS)
    assert (quoted.text.split("\n"), quoted.note) == (["To open the safe:", *steps(9)], "")


def test_steps_that_do_not_fit_are_named():
    quoted = quote([Items(steps(9))], "number 3 ", need=Need.STEPS, budget=65)
    assert (quoted.text.split("\n"), quoted.note) == (list(steps(5)), "Steps 6 to 9 are on the page.")


@pytest.mark.parametrize(
    ("chosen", "note"),
    [
        ({0, 1, 2, 3, 4, 5, 6, 7}, "Step 9 is on the page."),
        ({2, 3, 4}, "Steps 1, 2 and 6 to 9 are on the page."),
        ({0, 2, 3, 4, 5, 6, 7}, "Steps 2 and 9 are on the page."),
    ],
)
def test_note_names_exactly_the_steps_left_out(chosen, note):
    assert Excerpt(evidence_for(pieces_in([Items(steps(9))]), "1."), frozenset(chosen)).statement().note == note


def test_procedure_goes_on_past_code_and_ends_before_the_next_one():
    first = [Items(("1. Open a terminal.",)), Code("vpn up"), Items(("2. Enter your code.",))]
    quoted = quote([*first, Paragraph(ASIDE), Items(("1. Unplug it.", "2. Wait."))], "your code", need=Need.STEPS)
    assert (quoted.text, quoted.has_code, quoted.note) == ("1. Open a terminal.\nvpn up\n2. Enter your code.", True, "")


def test_sentence_that_breaks_off_is_quoted_with_the_list_that_ends_it():
    quoted = quote([Paragraph("Remind customers via"), Items(("- Email.", "- The status page."))], "Remind")
    assert quoted.text == "Remind customers via\n- Email.\n- The status page."


def test_announced_list_that_does_not_fit_is_said_to_go_on():
    items = tuple(f"- The spare key to room number {n}" for n in range(40))
    quoted = quote([Paragraph("Bring the following:"), Items(items)], "Bring", budget=40)
    assert quoted.text.startswith(f"Bring the following:\n{items[0]}\n")
    assert quoted.note == "More is on the page."


@pytest.mark.parametrize(
    "exception", ["However, interns pay.", "Unless you are an intern.", "This does not apply to interns."]
)
@pytest.mark.parametrize("likely", ["Lunch", "intern"])
def test_rule_and_its_exception_are_never_parted(exception, likely):
    assert (
        quote([Paragraph(f"{ASIDE} Lunch is free. {exception} {ASIDE}")], likely).text == f"Lunch is free. {exception}"
    )


def test_nested_item_keeps_its_parent_and_the_lead_in():
    items = ("- In the office", f"  - {ASIDE}", "- On trips", "  - Renting a car")
    quoted = quote([Paragraph("These are forbidden:"), Items(items)], "Renting")
    assert quoted.text == "These are forbidden:\n…\n- On trips\n  - Renting a car"


def test_heading_says_whom_a_rule_applies_to_unless_the_rule_does():
    blocks = [Heading(1, "Interns"), Paragraph("Leave is 10 days."), Heading(1, "Staff"), Paragraph("Staff get 28.")]
    assert quote(blocks, "10 days").text == "Interns:\nLeave is 10 days."
    assert quote(blocks, "get 28").text == "Staff get 28."
    assert quote(blocks, "10 days", "get 28").text == "Interns:\nLeave is 10 days.\nStaff:\nStaff get 28."


def test_gaps_are_marked_inside_a_paragraph_and_between_paragraphs():
    first, second = "Pay never falls when you move.", "Pay can fall when you change teams."
    assert quote([Paragraph(f"{first} {ASIDE} {second}")], first, second, budget=20).text == f"{first} … {second}"
    assert quote([*map(Paragraph, (first, ASIDE, second))], first, second, budget=20).text == f"{first}\n…\n{second}"


def test_links_stay_on_their_labels_after_headings_gaps_and_indentation():
    blocks = [
        Heading(1, f"Orders at {link('the shop', '/shop')}"),
        Paragraph(f"{ASIDE} Fill in {link('this form. Really', FORM)} first."),
        Items((f"- {ASIDE}", "- Screens", f"  - Ask {link('IT', 'mailto:it@acme.example')}.")),
    ]
    quoted = quote(blocks, "Fill in", "Ask IT")
    assert [(quoted.text[start:end], address) for start, end, address in quoted.links] == [
        ("the shop", "https://wiki.acme.example/shop"),
        ("this form. Really", FORM),
        ("IT", "mailto:it@acme.example"),
    ]


def test_what_is_quoted_already_is_not_chosen_again():
    evidence = evidence_for(pieces_in([*map(Paragraph, ("Lunch is at noon.", "Tea is at four."))]), "Lunch", "Tea")
    assert [each.text for each in choose_excerpts([evidence], Need.FACT, 120, {"Lunch is at noon."})] == [
        "Tea is at four."
    ]


def test_two_conditions_bring_the_rest_of_their_list_unless_that_is_long():
    def quoted(last, *phrases, need=Need.FACT):
        items = Items(("- Be on the payroll", "- Have used up your leave", last))
        return quote([Paragraph("To qualify, you must:"), items], *phrases, need=need)

    short = "- Have a note from your own doctor that says why you need the time and for how long"
    long = f"{short}, {'and much else that takes a while to say, ' * 3}signed"
    assert short in quoted(short, "payroll", "used up").text
    assert short not in quoted(short, "used up").text
    assert (long in (cut := quoted(long, "payroll", "used up")).text, cut.note) == (False, "More is on the page.")
    assert long in quoted(long, "used up", need=Need.LIST).text


def test_sentence_that_announces_a_list_far_from_its_end_keeps_the_list():
    lead = "Send the following details to the help desk, which will answer you within two or three working days."
    assert "- Your cost centre" in quote([Paragraph(lead), Items(("- Your name", "- Your cost centre"))], "Send").text


def test_two_quotations_from_one_section_become_one():
    pieces = pieces_in(
        [Paragraph(text) for text in ("Lunch is at noon.", *[ASIDE + "x" * n for n in range(40)], "Tea is at four.")]
    )
    both = [evidence_for(pieces, phrase) for phrase in ("Tea is", "Lunch is")]
    for evidence in both:
        evidence.chances.update({at: chance / 2 for at, chance in evidence.chances.items()})
    assert [each.text for each in choose_excerpts(both, Need.FACT, 120)] == ["Lunch is at noon.\n…\nTea is at four."]


def test_summary_opens_each_section_of_the_page_or_gives_the_section_asked_about():
    blocks = []
    for name in ("Flights", "Hotels", "Meals"):
        blocks += [Heading(1, name), Paragraph(f"{name} are paid by us. {name}: {ASIDE}")]
    evidence = evidence_for(pieces_in(blocks), "Hotels are")
    named = [section_named(evidence, Query(asked), "en") for asked in ("the guide", "our hotel policy", "hotel pets")]
    page, section = (summarise(evidence, each, 30).statement() for each in named[:2])
    assert named[2] is None
    assert re.findall(r"(\w+) are paid", page.text) == ["Flights", "Hotels", "Meals"]
    assert (ASIDE in page.text, page.note) == (False, "This is an outline. The details are on the page.")
    assert (section.text, section.note) == (f"Hotels are paid by us. Hotels: {ASIDE}", "")


def random_document(chance):
    """Return blocks in which each sentence, item, row and line of code has a word of its own, such as w17."""
    numbers = iter(range(10_000))

    def sentence():
        opening = chance.choice(["Bring", "However, bring", "This is", "Keep"])
        return f"{opening} w{next(numbers)}{' and more' * chance.randrange(8)}{chance.choice('...:?')}"

    def prose():
        return " ".join(sentence() for _ in range(chance.randint(1, 3)))

    makers = [
        lambda size: Heading(chance.randint(1, 3), f"Part {chance.choice('ABCDEFG')}"),
        lambda size: Paragraph(prose()),
        lambda size: Items(tuple(f"{n + 1}. {prose()}" for n in range(size))),
        lambda size: Items(tuple(f"{'  ' * chance.randrange(min(n, 2) + 1)}- {prose()}" for n in range(size))),
        lambda size: Table(("Name", "Size"), tuple((f"w{next(numbers)}", "big") for _ in range(size))),
        lambda size: Code("\n".join(f"run w{next(numbers)}" for _ in range(size))),
    ]
    return [Paragraph(prose()), *(chance.choice(makers)(chance.randint(1, 7)) for _ in range(10))]


def assert_is_faithful(excerpt):
    """Check that the text is the chosen pieces in order, with only marks and headings between, and a mark at a skip."""
    pieces, rest, last = excerpt.evidence.pieces, excerpt.text, None
    for place in sorted(excerpt.chosen):
        between, found, rest = rest.partition(pieces[place].text)
        assert found
        assert re.fullmatch(r"(?:\s|…|(?:Guide|Part \w)(?: > |:\n))*", between), excerpt.text
        if last is not None:
            assert ("…" in between) == (place > last + 1), excerpt.text
            assert ("\n" in between) == (pieces[place].place != pieces[last].place), excerpt.text
            assert (":" in between) == (pieces[place].section != pieces[last].section), excerpt.text
        last = place
    assert not rest


@pytest.mark.parametrize("seed", range(40))
def test_excerpt_is_the_documents_own_pieces_in_order_with_a_mark_at_every_skip(seed):
    chance = random.Random(seed)
    pieces = pieces_in(random_document(chance))
    named = [piece.text for piece in pieces if re.search(r"w\d", piece.text)]
    for need in (Need.FACT, Need.STEPS):
        evidence = evidence_for(pieces, *chance.choices(named, k=chance.randint(1, 3)))
        [chosen] = choose_excerpts([evidence], need, chance.choice([30, 120, 220]))
        any_pieces = Excerpt(evidence, frozenset(chance.choices(range(len(pieces)), k=8)))
        for excerpt in (chosen, any_pieces, summarise(evidence, (), 100)):
            assert_is_faithful(excerpt)


LONG_BLOCKS = {
    "steps": lambda size: Items(tuple(f"{n % 999 + 1}. Turn w{n} now." for n in range(size))),
    "items": lambda size: Items(tuple(f"{'  ' * bool(n)}- Spare w{n} key" for n in range(size))),
    "table": lambda size: Table(("Name", "Size"), tuple((f"w{n} x", "big") for n in range(size))),
    "code": lambda size: Code("\n".join(f"run w{n} now" for n in range(size))),
}


@pytest.mark.parametrize("need", [Need.FACT, Need.STEPS, Need.SUMMARY])
@pytest.mark.parametrize("kind", LONG_BLOCKS)
def test_work_grows_no_faster_than_a_long_block(kind, need):
    def calls(size):
        evidence = evidence_for(pieces_in([Paragraph("See below:"), LONG_BLOCKS[kind](size)]), f"w{size // 2} ")
        with cProfile.Profile() as profile:
            if need is Need.SUMMARY:
                excerpts = [summarise(evidence, (), 220)]
            else:
                excerpts = choose_excerpts([evidence], need, 220)
        assert 0 < excerpts[0].words <= 220
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(1200) < 6 * calls(300)

"""Whole blocks are read back from the index, within the audience's rights."""

from functools import partial

import pytest

from core.access.audience import Account, Audience
from core.documents.blocks import Code, Heading, Items, Paragraph, Table
from core.gate.scope import open_scope
from core.search.recheck import Recheck
from core.search.scoped import ScopedIndex
from ingest.extract.layout.inline import link
from ingest.extract.result import Extraction
from ingest.sync import preparing
from tests.support.company import ANN, BOB

STEPS = tuple(f"{n}. Turn the wheel number {n} a little to the left." for n in range(1, 61))
FILES = {"kind": "folder", "path": "files", "readers": [ANN], "url": "https://files.acme.example"}


@pytest.fixture
def publish(company, monkeypatch):
    def publish(*blocks):
        monkeypatch.setattr(preparing, "extract_safely", lambda *_: Extraction(blocks=list(blocks)))
        company.write("files/guide.txt", ascii(blocks))
        company.configure(files=FILES)
        return company.sync()

    return publish


def blocks_of(company, words, who=ANN, around=0):
    passage = next(each for each in company.search(ANN, words) if words in each.text)
    scope = partial(open_scope, company.database, company.settings(), Audience(Account(who)))
    index = ScopedIndex(scope, None, Recheck(company.database, company.settings(), None))
    return index.blocks_of([passage], around, around)[0]


def texts(blocks):
    return [tuple(line.text for line in block.lines) for block in blocks]


def test_list_is_read_whole_across_passages_but_only_by_who_may(company, publish):
    table = Table(("City", "Form"), (("Oslo | Bergen", link("Claim", "claim.pdf")),))
    publish(Heading(1, "Wheels"), Paragraph("Do this:"), Items(STEPS), Heading(1, "Forms"), table)
    assert texts(blocks_of(company, "number 30 ")) == [("Do this:",), STEPS]
    heading, _, steps, following, rows = blocks_of(company, "number 30 ", around=2)
    assert len({line.passage.id for line in steps.lines}) > 2
    assert texts([heading, following]) == [("Wheels",), ("Forms",)]
    assert rows.lines[0].cells == (("City", "Oslo | Bergen"), ("Form", "Claim"))
    assert [(rows.lines[0].text[start:end], to) for start, end, to in rows.lines[0].anchors] == [
        ("Claim", "https://files.acme.example/claim.pdf")
    ]
    assert blocks_of(company, "number 30 ", BOB) == []


def test_text_at_two_places_is_stored_once_and_read_at_both(company, publish):
    def apply(address):
        return Heading(1, "Apply"), Paragraph(f"Use {link('the form', address)}.")

    publish(*apply("a"), Heading(1, "Parking"), Paragraph("Park behind."), *apply("b"))
    assert company.status("files").passages == 2
    blocks = blocks_of(company, "Park behind", around=2)
    assert [link.address[-1] for block in blocks for link in block.lines[0].anchors] == ["a", "b"]
    assert texts(blocks)[-2:] == [("Apply",), ("Use the form.",)]


def test_new_address_of_a_link_is_stored_without_embedding(company, publish, refdesk):
    publish(Paragraph(link("The form", "old")))
    assert publish(Paragraph(link("The form", "new"))).embedded == 0
    [passage] = refdesk("search", "--json", "--as", ANN, "form").json["passages"]
    assert passage["links"] == [{"label": "The form", "url": "https://files.acme.example/new"}]


def test_lettered_steps_and_code_are_quoted_whole(company, publish):
    steps = ("(a) Report it to the police.", "(b) Call the embassy.", "  - Its number is on the card.", "(c) Go home.")
    code = "vpn:\n    port = 4431\n    mode = strict"
    publish(Heading(1, "Lost passport"), Items(steps), Heading(1, "VPN settings"), Code(code))
    [listed], [quoted] = (company.ask(ANN, q).statements for q in ("Should I call the embassy?", "Which VPN port?"))
    assert (listed.text, listed.has_code) == ("\n".join(["Lost passport:", *steps]), False)
    assert (quoted.text, quoted.has_code) == (f"VPN settings:\n{code}", True)

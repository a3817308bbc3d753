import random

import pytest

from ingest.blocks import Heading, Paragraph, Table
from ingest.chunk import MAX_WORDS, Chunk, chunk


def prose(rng):
    return " ".join(
        " ".join(f"W{rng.randrange(10**5)}" for _ in range(rng.randint(4, 25))) + "." for _ in range(rng.randint(1, 9))
    )


def test_passages_carry_their_heading_path_without_the_title():
    blocks = [Heading(1, "Guide"), Heading(2, "Travel"), Heading(3, "Trains"), Paragraph("Second class.")]
    blocks += [Heading(2, "Closed in August"), Heading(2, "Meals"), Paragraph("Keep receipts.")]
    assert chunk("Guide", blocks) == [
        Chunk("Travel > Trains", "Second class."),
        Chunk("", "Closed in August"),
        Chunk("Meals", "Keep receipts."),
    ]


def test_every_row_of_a_long_table_keeps_its_header():
    passages = chunk("Rates", [Table(("City", "Rate"), tuple((f"Town{n}", str(n)) for n in range(300)))])
    assert len(passages) > 5
    rows = [row for passage in passages for row in passage.text.split("\n")]
    assert rows == [f"City: Town{n} | Rate: {n}" for n in range(300)]


def test_text_without_spaces_is_cut_too():
    passages = chunk("T", [Paragraph("".join(chr(0x4E00 + number) for number in range(9000)))])
    assert max(len(passage.text) for passage in passages) < 2000


@pytest.mark.parametrize("seed", range(20))
def test_no_word_is_lost_and_an_edit_stays_local(seed):
    rng = random.Random(seed)
    paragraphs = [prose(rng) for _ in range(60)]
    before = chunk("T", [*map(Paragraph, paragraphs)])
    assert " ".join(passage.text for passage in before).split() == " ".join(paragraphs).split()
    assert max(len(passage.text.split()) for passage in before) <= MAX_WORDS

    paragraphs[rng.randrange(60)] = prose(rng)
    after = chunk("T", [*map(Paragraph, paragraphs)])
    assert len(after) > 30
    assert 1 <= len(set(after) - set(before)) <= 4

"""Cutting a document into passages.

Cuts depend on the words around them, not on the distance from the start, so an edit leaves the
passages before and after it as they were and their vectors can be kept.
"""

import textwrap
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, zip_longest

from core.text import clean, one_line, sentences
from ingest.blocks import Block, Code, Heading, Items, Paragraph, Table

MAX_WORDS = 160
_MIN_WORDS = 40
_MAX_PIECE = 600
_MAX_HEADING = 200


@dataclass(frozen=True)
class Chunk:
    section: str
    text: str
    location: str = ""
    """The page, slide or sheet, as a citation names it."""


class _Seam(IntEnum):
    """What separates a piece from the one before it. The widest seam is cut first."""

    SENTENCE = 0
    LINE = 1
    BLOCK = 2


@dataclass(frozen=True)
class _Piece:
    seam: _Seam
    text: str

    @property
    def words(self) -> int:
        """Long unbroken runs, and scripts that use no spaces, count by their length."""
        return max(len(self.text.split()), len(self.text) // 10)


def chunk(title: str, blocks: Sequence[Block]) -> list[Chunk]:
    """At least one passage, so that a page with only a title can be found."""
    chunks = [Chunk(section, text) for section, pieces in _sections(title, blocks) for text in _cut(pieces)]
    return list(dict.fromkeys(chunks)) or [Chunk("", title)]


def _sections(title: str, blocks: Sequence[Block]) -> Iterator[tuple[str, list[_Piece]]]:
    path: list[Heading] = []
    pieces: list[_Piece] = []
    for block in [*blocks, Heading(0, "")]:
        if not isinstance(block, Heading):
            pieces += _pieces(block, introduced=bool(pieces) and pieces[-1].text.endswith(":"))
            continue
        # A heading with nothing under it would otherwise be in no passage.
        if not pieces and path and path[-1].level >= block.level:
            pieces = list(_pieces(Paragraph(path.pop().text), introduced=False))
        if pieces:
            names = (one_line(heading.text)[:_MAX_HEADING] for heading in path)
            yield " > ".join(name for name in names if name and name != title), pieces
        path = [heading for heading in path if heading.level < block.level] + [block]
        pieces = []


def _pieces(block: Paragraph | Items | Table | Code, *, introduced: bool) -> Iterator[_Piece]:
    seam = _Seam.SENTENCE if introduced else _Seam.BLOCK
    for line in _lines(block):
        line = clean(line).rstrip()
        if not line:
            continue
        parts = sentences(line) if isinstance(block, Paragraph) or len(line) > _MAX_PIECE else [line]
        start = "\n"
        for part in parts:
            for text in textwrap.wrap(part, _MAX_PIECE, break_on_hyphens=False) if len(part) > _MAX_PIECE else [part]:
                yield _Piece(seam, start + text)
                seam, start = _Seam.SENTENCE, " "
        seam = _Seam.LINE


def _lines(block: Paragraph | Items | Table | Code) -> Sequence[str]:
    match block:
        case Paragraph(text) | Code(text):
            return text.split("\n")
        case Items(lines):
            return lines
        case Table(header, rows):
            # Each row repeats the header, so it can be found and quoted by itself.
            return [
                " | ".join(
                    f"{name}: {cell}" if name else cell
                    for name, cell in zip_longest(header if rows else (), row, fillvalue="")
                    if cell
                )
                for row in rows or (header,)
            ]


def _cut(pieces: list[_Piece]) -> Iterator[str]:
    before = [0, *accumulate(piece.words for piece in pieces)]
    priority = [(piece.seam, zlib.crc32(piece.text[:24].encode())) for piece in pieces]
    spans = [(0, len(pieces))]
    while spans:
        start, end = spans.pop()
        if before[end] - before[start] <= MAX_WORDS or end - start == 1:
            yield "".join(piece.text for piece in pieces[start:end]).strip()
            continue
        seams = range(start + 1, end)
        # Among seams that look alike, the one nearest the middle keeps long uniform tables from taking quadratic time.
        cut = max(
            seams,
            key=lambda at: (
                min(before[at] - before[start], before[end] - before[at]) >= _MIN_WORDS,
                priority[at],
                -abs(start + end - 2 * at),
            ),
        )
        spans += [(cut, end), (start, cut)]

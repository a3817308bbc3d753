"""Cutting a document into passages.

Cuts depend on the words around them, not on the distance from the start, so an edit leaves the
passages before and after it as they were and their vectors can be kept.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby
from operator import attrgetter, itemgetter

from core.documents.blocks import Block, Heading, Location, Paragraph
from core.documents.structure import Anchor, HeadingAbove, Kind, Line, Structure
from core.language.text import one_line
from ingest.extract.layout.inline import visible
from ingest.passages.pieces import Piece, Splitter, links_in

PASSAGES_VERSION = 3
"""Raise this when extraction or chunking gives other passages for the same file.

The next sync of each source then reads every document again, and embeds only the passages whose text changed.
"""
MAX_WORDS = 160
_MIN_WORDS = 40
_MAX_HEADING = 200
_MAX_HEADING_LINKS = 10


@dataclass(frozen=True)
class Chunk:
    """A passage, before it is indexed. `section` is the path of headings above it."""

    section: str
    text: str
    location: str = ""
    """The page, slide or sheet, as a citation names it."""
    structures: tuple[Structure, ...] = field(default=(), compare=False, repr=False)
    """One for each place where the document has this text."""

    @property
    def blocks(self) -> list[int]:
        """Return the positions of the blocks that it has lines of."""
        return [line.block for structure in self.structures for line in structure.lines]


@dataclass(frozen=True)
class _OpenHeading:
    """A heading whose section has not ended."""

    heading: Heading
    block: int
    name: str
    links: tuple[tuple[str, str], ...]


def chunk(title: str, blocks: Sequence[Block], language: str = "en") -> list[Chunk]:
    """Cut a document's blocks into distinct passages.

    There is always at least one, so that a page with only a title can be found.
    """
    title = visible(title)
    found: dict[tuple[str, str], tuple[Chunk, list[Structure]]] = {}
    for path, location, pieces in _sections(blocks, language):
        section, headings = _section_of(path, title)
        location = one_line(visible(location))[:_MAX_HEADING]
        for run in _cut(pieces):
            text, structure = _join(run)
            _, structures = found.setdefault((section, text), (Chunk(section, text, location), []))
            structures.append(replace(structure, headings=headings))
    if not found:
        return [Chunk("", title, structures=(Structure((Line(Kind.HEADING, 0, 0, 0, len(title), 1),)),))]
    return [replace(first, structures=tuple(structures)) for first, structures in found.values()]


def _sections(blocks: Sequence[Block], language: str) -> Iterator[tuple[list[_OpenHeading], str, list[Piece]]]:
    """Yield the headings, location and pieces of each run of text under one heading and in one location.

    A heading carries on over the end of a page.
    """
    splitter = Splitter(language)
    path: list[_OpenHeading] = []
    pieces: list[Piece] = []
    location = heading_location = ""
    heading_is_empty = False
    for block in [*blocks, Heading(0, "")]:
        if not isinstance(block, Heading | Location):
            pieces += splitter.split(block, pieces[-1] if pieces and pieces[-1].text.endswith(":") else None)
            continue
        if pieces:
            yield path, location, pieces
            pieces, heading_is_empty = [], False
        if isinstance(block, Location):
            location = block.text
            continue
        # A heading with nothing under it would otherwise be in no passage.
        if heading_is_empty and path[-1].heading.level >= block.level and path[-1].name:
            yield path[:-1], heading_location, _heading_pieces(path[-1], language)
        name = one_line(visible(block.text))[:_MAX_HEADING]
        links = tuple((one_line(label)[:_MAX_HEADING], to) for _, label, to in links_in(block.text))
        opened = _OpenHeading(block, splitter.start_heading(is_blank=not name), name, links[:_MAX_HEADING_LINKS])
        path = [above for above in path if above.heading.level < block.level] + [opened]
        heading_location, heading_is_empty = location, True


def _heading_pieces(empty: _OpenHeading, language: str) -> list[Piece]:
    """Return the pieces of a heading that has nothing under it."""
    pieces = []
    for piece in Splitter(language).split(Paragraph(empty.heading.text), None):
        line = Line(Kind.HEADING, empty.block, piece.line.place, 0, 0, empty.heading.level, part=piece.line.part)
        pieces.append(replace(piece, line=line))
    return pieces


def _section_of(path: list[_OpenHeading], title: str) -> tuple[str, tuple[HeadingAbove, ...]]:
    """Return the path of headings as one text without the title, and where each heading stands in that."""
    section, headings = "", []
    for above in filter(attrgetter("name"), path):
        name = "" if above.name == title else above.name
        section += f" > {name}" if section and name else name
        start = len(section) - len(name)
        headings.append(HeadingAbove(above.block, above.heading.level, start, len(section), above.links))
    return section, tuple(headings)


def _cut(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Yield the pieces of each passage of a section, by splitting at the strongest boundary until each fits."""
    words_to = [0, *accumulate(piece.words for piece in pieces)]
    priority = [(piece.boundary, zlib.crc32(piece.text[:24].encode())) for piece in pieces]
    spans = [(0, len(pieces))]
    while spans:
        start, end = spans.pop()
        if words_to[end] - words_to[start] <= MAX_WORDS or end - start == 1:
            yield pieces[start:end]
            continue
        ranked = []
        for at in range(start + 1, end):
            long_enough = min(words_to[at] - words_to[start], words_to[end] - words_to[at]) >= _MIN_WORDS
            # Among boundaries that look alike, the one nearest the middle keeps long tables from taking quadratic time.
            ranked.append(((long_enough, priority[at], -abs(start + end - 2 * at)), at))
        _, cut = max(ranked, key=itemgetter(0))
        spans += [(cut, end), (start, cut)]


def _join(pieces: list[Piece]) -> tuple[str, Structure]:
    """Return the text and the structure of the passage that these pieces make."""
    if lead_in := pieces[0].lead_in:
        pieces = [replace(lead_in, line=lead_in.line._replace(repeated=True)), *pieces]
    joined = "".join(piece.text for piece in pieces)
    at = len(joined.lstrip()) - len(joined)
    lines: list[Line] = []
    anchors: list[Anchor] = []
    for _, same_line in groupby(pieces, key=lambda piece: (piece.line.block, piece.line.place)):
        parts = list(same_line)
        line_start = at + len(parts[0].text) - len(parts[0].text.lstrip())
        own: list[Anchor] = []
        cells: list[tuple[int, int, int]] = []
        # A link or a cell that runs on into the next piece stays one.
        for piece in parts:
            for start, end, address in piece.anchors:
                runs_on = bool(own) and start == 1 and (own[-1].end, own[-1].address) == (at, address)
                own.append(Anchor(own.pop().start if runs_on else at + start, at + end, address))
            for start, value, end in piece.cells:
                runs_on = bool(cells) and start == 1 and cells[-1][2] == at
                cells.append((*cells.pop()[:2], at + end) if runs_on else (at + start, at + value, at + end))
            at += len(piece.text)
        anchors += own
        lines.append(parts[0].line._replace(start=line_start, end=at, cells=tuple(cells)))
    return joined.strip(), Structure(tuple(lines), tuple(anchors))

"""Putting a document's blocks together again from the passages that hold their lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from core.documents.addresses import resolve
from core.documents.passage import Passage
from core.documents.structure import Anchor, Kind, Line, Structure
from core.gate.scope import Scope
from core.search.corpus import SQL
from core.search.passages import read_passages

_MAX_PASSAGES = 20
"""Of a longer block, such as a large sheet, only the lines nearest to the passage are read."""
_HEADING_LEVELS = 9


@dataclass(frozen=True, kw_only=True)
class StoredLine:
    """A heading, a line of a paragraph or of code, a list item or a table row, with the passage to cite for it."""

    passage: Passage
    line: Line
    """Its kind, position, depth and marker. A line that several passages share comes once for each, in order."""
    text: str
    anchors: tuple[Anchor, ...]
    """Where its links stand in `text`, with their resolved addresses."""
    cells: tuple[tuple[str, str], ...] = ()
    """A row's headers and values."""


@dataclass(frozen=True, kw_only=True)
class StoredBlock:
    """A heading, paragraph, list, table or piece of code."""

    kind: Kind
    position: int
    lines: tuple[StoredLine, ...]


def read_blocks(scope: Scope, id: int, before: int, after: int) -> list[StoredBlock]:
    """Return the blocks of the passage with this id and their neighbours, if it exists and is in scope.

    With neighbours `before` it come the headings that they stand under.
    """
    # A sync may have moved the blocks since the passage was found.
    if not (found := read_passages(scope, [id])):
        return []
    own = found[0]
    if not own.stored_structure:
        return grouped(list(lines_of(own, own.structures[0])))
    first, last = own.lines[0].block - before, own.lines[-1].block + after
    # The heading that follows the last block is stored with the first text under it, a few blocks further on.
    reach = last + _HEADING_LEVELS if after else last
    rows = scope.read(SQL["passages_with_blocks"], id=id, first=first, last=reach, limit=_MAX_PASSAGES)
    lines: dict[tuple[int, int, int], StoredLine] = {}
    for passage in read_passages(scope, [row.id for row in rows]):
        for structure in passage.structures:
            for each in (*headings_of(passage, structure), *lines_of(passage, structure)):
                key = (each.line.block, each.line.place, each.line.part)
                is_above = each.line.kind is Kind.HEADING and each.line.block < first <= structure.lines[-1].block
                if (first <= each.line.block <= last or (before and is_above)) and not each.line.repeated:
                    lines.setdefault(key, each)
    return grouped([lines[key] for key in sorted(lines)])


def grouped(lines: list[StoredLine]) -> list[StoredBlock]:
    """Return the blocks that these lines make."""
    runs = groupby(lines, key=lambda each: (each.line.kind, each.line.block))
    return [StoredBlock(kind=kind, position=position, lines=tuple(run)) for (kind, position), run in runs]


def lines_of(passage: Passage, structure: Structure) -> Iterator[StoredLine]:
    """Yield the lines of a passage's text."""
    text = passage.text
    for line in structure.lines:
        own = [anchor for anchor in structure.anchors if line.start <= anchor.start < line.end]
        anchors = (Anchor(start - line.start, end - line.start, to) for start, end, to in own)
        yield StoredLine(
            passage=passage,
            line=line,
            text=text[line.start : line.end],
            anchors=_resolved(passage, anchors),
            cells=tuple((text[at:value].rstrip().removesuffix(":"), text[value:end]) for at, value, end in line.cells),
        )


def headings_of(passage: Passage, structure: Structure) -> Iterator[StoredLine]:
    """Yield the headings above a passage."""
    for block, level, start, end, links in structure.headings:
        text = passage.section[start:end] or passage.document.title
        anchors = (Anchor(at, at + len(label), to) for label, to in links if (at := text.find(label)) >= 0)
        line = Line(Kind.HEADING, block, 0, 0, 0, level)
        yield StoredLine(passage=passage, line=line, text=text, anchors=_resolved(passage, anchors))


def _resolved(passage: Passage, anchors: Iterable[Anchor]) -> tuple[Anchor, ...]:
    """Return the anchors with absolute addresses, without those that lead nowhere."""
    urls = ((anchor, resolve(anchor.address, passage.document.url)) for anchor in anchors)
    return tuple(anchor._replace(address=url) for anchor, url in urls if url)

"""Reading a whole document, or one page of it, from the passages that hold its lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from core.db.queries import Queries
from core.documents.document import Document
from core.documents.passage import Passage
from core.documents.structure import Line
from core.gate.scope import Scope
from core.search.blocks import StoredBlock, StoredLine, grouped, headings_of, lines_of
from core.search.passages import read_passages

SQL = Queries("core.search", "whole")
PAGE_CHARACTERS = 20_000
_Place = tuple[int, int, int]
"""Where a line stands in its document: its block, its place in the block, and which part of the line it is."""


@dataclass(frozen=True, kw_only=True)
class Page:
    """A run of a document's blocks. A page past the last has none."""

    document: Document
    number: int
    pages: int
    blocks: Sequence[StoredBlock] = ()


def read_page(scope: Scope, source: str, id: str, number: int | None) -> Page | None:
    """Return the page with this number, or without a number the whole document as one page.

    A forbidden and a missing document both give None.
    """
    if not (outline := scope.read(SQL["outline"], source=source, key=id)):
        return None
    starts = _page_starts(outline) if number else [0]
    number = number or 1
    if number > len(starts):
        [first] = read_passages(scope, [outline[0].id])
        return Page(document=first.document, number=number, pages=len(starts))
    start, end = [*starts, len(outline)][number - 1 : number + 1]
    own = read_passages(scope, [row.id for row in outline[start:end]])
    if own[0].stored_structure:
        # Text that the document repeats is stored once, at its first place, which may be on an earlier page.
        repeated = [row.id for row in outline[:start] if row.last_block >= outline[start].first_block]
        following = read_passages(scope, [row.id for row in outline[end : end + 1]])
        until = _first_place(following[0]) if following else None
        blocks = _blocks_between([*read_passages(scope, repeated), *own], _first_place(own[0]), until)
    else:
        blocks = [block for passage in own for block in grouped(list(lines_of(passage, passage.structures[0])))]
    return Page(document=own[0].document, number=number, pages=len(starts), blocks=blocks)


def _page_starts(outline: Sequence[Any]) -> list[int]:
    """Return the index of each page's first passage."""
    starts, filled = [0], 0
    for index, row in enumerate(outline):
        if filled and filled + row.characters > PAGE_CHARACTERS:
            starts.append(index)
            filled = 0
        filled += row.characters
    return starts


def _blocks_between(passages: Sequence[Passage], start: _Place, until: _Place | None) -> list[StoredBlock]:
    """Return the passages' lines from one place up to another, as blocks under all of their headings."""

    def is_wanted(line: Line) -> bool:
        return not line.repeated and start <= _place_of(line) and (until is None or _place_of(line) < until)

    found: dict[_Place, StoredLine] = {}
    for passage in passages:
        for structure in passage.structures:
            if lines := [each for each in lines_of(passage, structure) if is_wanted(each.line)]:
                for each in (*headings_of(passage, structure), *lines):
                    found.setdefault(_place_of(each.line), each)
    return grouped([found[place] for place in sorted(found)])


def _first_place(passage: Passage) -> _Place:
    return next(_place_of(line) for line in passage.lines if not line.repeated)


def _place_of(line: Line) -> _Place:
    return line.block, line.place, line.part

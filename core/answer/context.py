"""What belongs to a quoted piece: without it, the piece would mislead or be of no use.

Each function takes the pieces of one stretch of a document, and gives their places in it.
"""

import re
from collections.abc import Iterator, Sequence

from core.answer.outline import Piece
from core.documents.structure import Kind

_SHORT_ITEM_WORDS = 25
_SHORT_PROCEDURE_WORDS = 60
_LABEL_WORDS = 6
_POINTS_BACK = re.compile(
    r"(?:It|Its|They|Their|He|His|She|Her|That|Otherwise|However|Instead|But|Then|Yes|No|If (?:so|not))\b"
    r"|(?:\S+ ){0,3}(?:[Tt]his|[Tt]hese|[Ss]uch|[Tt]hose)\b"
)
_QUALIFIES = re.compile(
    r"(?:However|But|Unless|Except|Otherwise|Only|If not|(?:The |One )?(?:only )?[Ee]xceptions?"
    r"|(?:This|That|These|It) (?:\w+ )?(?:do(?:es)? ?n[o'\u2019]t|only|excludes?))\b"
)
_POINTS_AHEAD = re.compile(
    r"[:?]$|\b(?:below|following|as follows)\b.{0,40}$|\bthe following\b(?! (?:day|week|month|year))"
    r"|\b(?:via|by|with|are|is|includ(?:es?|ing)|such as)$"
)
_FIRST_MARKER = re.compile(r"\W*[01aAiI]\W*")


def required_by(run: range, pieces: Sequence[Piece]) -> set[int]:
    """Return a run of pieces and all that must be quoted with it, and with that in turn."""
    found = {*run, *_referred_to(run[0], pieces), *_continuation(run[-1], pieces)}
    found.update(_short_procedure(run[0], pieces), _short_procedure(run[-1], pieces))
    waiting = list(found)
    while waiting:
        place = waiting.pop()
        more = {*_lead_ins(place, pieces), *_rest_of_line(place, pieces)} - found
        waiting += more
        found |= more
    return found


def introduced_by(place: int, pieces: Sequence[Piece]) -> list[int]:
    """Return the list, table or code that a piece such as "Do this:" introduces, or else the line after it."""
    own, following = pieces[place], place + 1
    if following == len(pieces) or own.line.kind is Kind.CODE or pieces[following].section != own.section:
        return []
    first = pieces[following]
    if first.place == own.place:
        return [following] if own.text.endswith((":", "?")) else []
    if not _POINTS_AHEAD.search(own.text):
        return []
    found = []
    for at in range(following, len(pieces)):
        line = pieces[at].line
        is_nested = line.block != own.line.block or own.line.kind is not Kind.LIST or line.depth > own.line.depth
        if line.block != first.line.block or not is_nested:
            break
        found.append(at)
    return found


def list_of(place: int, pieces: Sequence[Piece]) -> list[int]:
    """Return the first piece of each item on a piece's level of its list, or nothing if it is in no list."""
    own = pieces[place].line
    if own.kind is not Kind.LIST:
        return []
    items: list[int] = []
    for at, piece in enumerate(pieces):
        if piece.line.block != own.block or piece.line.depth < own.depth:
            if at > place:
                break
            items = []
        elif piece.opens_line and piece.line.depth == own.depth:
            items.append(at)
    return items


def procedure_of(place: int, pieces: Sequence[Piece]) -> list[int]:
    """Return the first piece of each step of the procedure that a piece is in, or nothing if it is in none."""
    own = next((at for at in (*_parents(place, pieces), _line_start(place, pieces)) if pieces[at].line.is_step), None)
    if own is None:
        return []
    depth, section = pieces[own].line.depth, pieces[own].section
    steps: list[int] = []
    for at, piece in enumerate(pieces):
        is_step = piece.opens_line and piece.line.is_step and piece.line.depth == depth
        is_outside = piece.section != section or (piece.line.kind is Kind.LIST and piece.line.depth < depth)
        starts_anew = is_step and _FIRST_MARKER.fullmatch(piece.line.marker) and not _follows_h(steps, pieces)
        if is_outside or (starts_anew and steps and pieces[steps[-1]].line.block != piece.line.block):
            if at > own:
                break
            steps = []
        if is_step and not is_outside:
            steps.append(at)
    return steps if len(steps) > 1 else []


def _follows_h(steps: list[int], pieces: Sequence[Piece]) -> bool:
    """Tell whether the last step is "h", so that an "i" is the next letter and no Roman one."""
    return bool(steps) and "h" in pieces[steps[-1]].line.marker.lower()


def _line_start(place: int, pieces: Sequence[Piece]) -> int:
    while place and pieces[place - 1].place == pieces[place].place:
        place -= 1
    return place


def _line_of(place: int, pieces: Sequence[Piece]) -> range:
    end = place + 1
    while end < len(pieces) and pieces[end].place == pieces[place].place:
        end += 1
    return range(_line_start(place, pieces), end)


def _parents(place: int, pieces: Sequence[Piece]) -> list[int]:
    """Return the first piece of each list item that a piece is nested in, the outermost first."""
    own, found = pieces[place].line, []
    depth = own.depth if own.kind is Kind.LIST else 0
    for at in reversed(range(place)):
        line = pieces[at].line
        if not depth or line.block != own.block:
            break
        if line.depth < depth and pieces[at].opens_line:
            found.append(at)
            depth = line.depth
    return found[::-1]


def _lead_ins(place: int, pieces: Sequence[Piece]) -> Iterator[int]:
    """Yield the items that a piece is nested in, and the sentence or label that introduces its block.

    Without its "These are forbidden:", an item would say the opposite.
    """
    own = pieces[place]
    for parent in _parents(place, pieces):
        yield from (parent, _line_of(parent, pieces)[-1])
    start = place
    while start and pieces[start - 1].line.block == own.line.block:
        start -= 1
    if not start or (before := pieces[start - 1]).section != own.section or before.line.kind is not Kind.PARAGRAPH:
        return
    is_label = before.opens_line and _is_label(before)
    is_bare_item = own.line.kind is Kind.LIST and not own.line.is_step and not own.text.endswith((".", "!"))
    if is_bare_item or (not _is_label(own) and (is_label or _POINTS_AHEAD.search(before.text))):
        yield start - 1
        # Under a question, the answer's opening matters most.
        if before.text.endswith("?") and own.line.kind is Kind.PARAGRAPH:
            yield start


def _is_label(piece: Piece) -> bool:
    return piece.line.kind is Kind.PARAGRAPH and piece.words <= _LABEL_WORDS and not piece.text.endswith((".", "!"))


def _rest_of_line(place: int, pieces: Sequence[Piece]) -> Iterator[int]:
    """Yield what a piece is never parted from: its row, its code, its short item, or the start of its long item."""
    own, line = pieces[place].line, _line_of(place, pieces)
    if own.kind is Kind.CODE:
        yield from (
            at
            for at, piece in enumerate(pieces)
            if piece.line.block == own.block and piece.passage.id == pieces[place].passage.id
        )
    elif own.kind is Kind.LIST:
        yield from line if sum(pieces[at].words for at in line) <= _SHORT_ITEM_WORDS else [line.start]
    elif own.kind is Kind.TABLE:
        yield line.start


def _referred_to(place: int, pieces: Sequence[Piece]) -> list[int]:
    """Return the sentence before a piece, if the piece refers back to it, qualifies it or answers it."""
    own, before = pieces[place], pieces[place - 1]
    if not place or own.line.kind is Kind.CODE or before.section != own.section:
        return []
    is_sentence = before.place == own.place or before.line.kind is Kind.PARAGRAPH
    depends = _POINTS_BACK.match(own.text) or _QUALIFIES.match(own.text) or before.text.endswith(("?", ":"))
    return [place - 1] if is_sentence and depends else []


def _continuation(place: int, pieces: Sequence[Piece]) -> list[int]:
    """Return the exception that follows a piece, or the first of what it introduces."""
    own, after = pieces[place], pieces[place + 1 : place + 2]
    if after and after[0].section == own.section and _QUALIFIES.match(after[0].text):
        return [place + 1]
    return introduced_by(place, pieces)[:1]


def _short_procedure(place: int, pieces: Sequence[Piece]) -> range:
    """Return the whole procedure that a piece is in, if that is short. One step alone may do harm."""
    if steps := procedure_of(place, pieces):
        whole = range(steps[0], _line_of(steps[-1], pieces).stop)
        if sum(pieces[at].words for at in whole) <= _SHORT_PROCEDURE_WORDS:
            return whole
    return range(0)

"""Setting chosen pieces out as a quotation: in the document's order, under their headings, with every gap marked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from core.answer.context import introduced_by, procedure_of
from core.answer.evidence import Evidence
from core.answer.outline import Piece
from core.answer.types import Statement
from core.documents.structure import Anchor, Kind
from core.language.terms import terms
from core.search.blocks import StoredLine

_GAP = "…"
_HEADING_WORDS = 10
_Run = tuple[str, tuple[Anchor, ...]]


@dataclass(frozen=True)
class Excerpt:
    """The pieces that are quoted from around one passage."""

    evidence: Evidence
    chosen: frozenset[int]
    is_outline: bool = False
    """Whether it stands for a longer text."""

    @cached_property
    def pieces(self) -> list[Piece]:
        return [self.evidence.pieces[place] for place in sorted(self.chosen)]

    @property
    def likeliest(self) -> Piece:
        return self.evidence.pieces[max(sorted(self.chosen), key=lambda at: self.evidence.chances.get(at, 0))]

    @property
    def chance(self) -> float:
        """Return how likely it is that one of its pieces is what the asker needs."""
        return sum(self.evidence.chances.get(place, 0) for place in self.chosen)

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self._runs())

    @property
    def words(self) -> int:
        """Return its length with headings, gaps and the note."""
        return len(self.text.split()) + len(self._note().split())

    def statement(self) -> Statement:
        """Return the quotation, which cites each passage that it has pieces of."""
        text, links = "", []
        for run, anchors in self._runs():
            links += [Anchor(len(text) + start, len(text) + end, address) for start, end, address in anchors]
            text += run
        passages = {piece.passage.id: piece.passage for piece in self.pieces}
        if own := passages.pop(self.evidence.passage.id, None):
            passages = {own.id: self.evidence.passage} | passages
        has_code = any(piece.line.kind is Kind.CODE for piece in self.pieces)
        return Statement(text, tuple(passages.values()), has_code=has_code, links=tuple(links), note=self._note())

    def _runs(self) -> Iterator[_Run]:
        """Yield the quotation's text bit by bit, each bit with its links."""
        pieces, last = self.evidence.pieces, None
        for place in sorted(self.chosen):
            piece, before = pieces[place], None if last is None else pieces[last]
            skipped = last is not None and place > last + 1
            if before and before.place == piece.place:
                yield (f" {_GAP} " if skipped else " "), ()
            else:
                if last is not None:
                    yield _line_break(pieces[last], pieces[last + 1], piece), ()
                if not before or before.section != piece.section:
                    yield from self._headings(piece, before)
                yield _indentation(piece), ()
                if before and not piece.opens_line:
                    yield f"{_GAP} ", ()
            yield piece.text, piece.anchors
            last = place

    def _headings(self, piece: Piece, before: Piece | None) -> Iterator[_Run]:
        """Yield the line of headings above a piece: the nearest ones, unless the quotation has all their words."""
        new = [heading for heading in piece.headings if not before or heading.line.block not in before.section]
        said = set(terms(" ".join(each.text for each in self.pieces if each.section == piece.section), "en"))
        is_bare_item = piece.line.kind is Kind.LIST and not piece.line.is_step
        shown: list[StoredLine] = []
        for heading in reversed(new):
            if shown and sum(len(each.text.split()) for each in (heading, *shown)) > _HEADING_WORDS:
                break
            must_show = heading is new[-1] and (before or is_bare_item or heading.text.endswith("?"))
            if must_show or not said.issuperset(terms(heading.text, "en")):
                shown.insert(0, heading)
        if shown:
            for heading in shown:
                yield heading.text, heading.anchors
                yield ("" if heading is shown[-1] else " > "), ()
            yield ("\n" if shown[-1].text.endswith((":", "?", ".", "!")) else ":\n"), ()
        elif not new and (is_bare_item or before):
            # An item that nothing leads into depends on the title, and text after a section must not seem to be in it.
            yield f"{piece.passage.section.rpartition(' > ')[2] or piece.passage.document.title}:\n", ()

    def _note(self) -> str:
        """Return the sentence that says which steps or items are left out, or "" if none are."""
        pieces = self.evidence.pieces
        if self.is_outline:
            return "This is an outline. The details are on the page."
        for place in sorted(self.chosen):
            steps = procedure_of(place, pieces) if pieces[place].line.is_step and pieces[place].opens_line else []
            if not self.chosen.issuperset(steps):
                return _steps_left_out([(_number(pieces[at]), at in self.chosen) for at in steps])
        for place in sorted(self.chosen):
            items = [at for at in introduced_by(place, pieces) if pieces[at].opens_line]
            if not self.chosen.issuperset(items) and pieces[items[0]].line.kind is not Kind.PARAGRAPH:
                return "More is on the page."
        return ""


def _line_break(last: Piece, following: Piece, next_quoted: Piece) -> str:
    """Return what stands between two quoted lines: a gap at the first one's end, on a line of its own, or none."""
    if following.place == next_quoted.place:
        return "\n"
    is_nested = following.line.block == last.line.block and following.line.depth > last.line.depth
    if following.place == last.place or (last.line.kind is Kind.LIST and is_nested):
        return f" {_GAP}\n"
    return f"\n{_GAP}\n"


def _steps_left_out(steps: list[tuple[str, bool]]) -> str:
    """Return a sentence such as "Steps 1, 2 and 6 to 9 are on the page.", given each step and whether it is quoted."""
    if len({number for number, _ in steps}) < len(steps):
        return "More steps are on the page."
    ranges = []
    for is_quoted, run in groupby(steps, key=lambda step: step[1]):
        numbers = [number for number, _ in run]
        if not is_quoted:
            ranges += [f"{numbers[0]} to {numbers[-1]}"] if len(numbers) > 2 else numbers
    if len(ranges) == 1 and " " not in ranges[0]:
        return f"Step {ranges[0]} is on the page."
    listed = " and ".join(filter(None, (", ".join(ranges[:-1]), ranges[-1])))
    return f"Steps {listed} are on the page."


def _number(step: Piece) -> str:
    return re.sub(r"^\W+|\W+$", "", step.line.marker)


def _indentation(piece: Piece) -> str:
    """Return the spaces before a nested list item or a line of code."""
    return {Kind.LIST: "  ", Kind.CODE: " "}.get(piece.line.kind, "") * piece.line.depth

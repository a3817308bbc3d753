"""Quoting further from a page: what follows, its other sections, an outline, or less than before."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Self

from core.answer.context import required_by
from core.answer.evidence import Evidence
from core.answer.excerpt import Excerpt
from core.answer.outline import Piece, pieces_of
from core.answer.summary import summarise
from core.answer.types import Statement
from core.conversation.types import Span
from core.documents.passage import Passage
from core.search.blocks import StoredBlock, StoredLine
from core.search.scoped import ScopedIndex

END_OF_PAGE = "That is all on the page."
# One read gives the blocks of the twenty passages nearest to one, so a long page takes several.
_PASSAGES_IN_A_READ = 19
_MAX_READS = 5
_ALL_BLOCKS = 1_000_000
_MORE_WORDS = 120
_WORDS_WORTH_A_REPLY = 50
_OUTLINE_WORDS = 180


@dataclass(frozen=True, kw_only=True)
class Page:
    """A document as the pieces that can be quoted, and which of them the asker has seen."""

    first: Passage
    pieces: list[Piece]
    quoted: Collection[Span]
    is_whole: bool
    """False for a very long document, of which only the part around the last quotation is read."""

    @classmethod
    def read(cls, index: ScopedIndex, first: Passage, quoted: list[Span], language: str) -> Self:
        """Read the document of a passage that the index has confirmed."""
        ids = index.ids_in_document(first)
        positions = {id: at for at, id in enumerate(ids)}
        last = next((positions[span.passage] for span in reversed(quoted) if span.passage in positions), 0)
        most = _MAX_READS * _PASSAGES_IN_A_READ
        start = max(min(last - most // 2, len(ids) - most), 0)
        window = ids[start : start + most]
        # A passage that was stored without its structure has no neighbours.
        step = _PASSAGES_IN_A_READ if first.stored_structure else 1
        centres = index.read([window[min(at + step // 2, len(window) - 1)] for at in range(0, len(window), step)])
        reads = index.blocks_of(centres, _ALL_BLOCKS, _ALL_BLOCKS)
        blocks = _merged(reads) if first.stored_structure else [block for read in reads for block in read]
        # A page with no text is indexed by its title.
        pieces = [piece for piece in pieces_of(blocks, language) if piece.text != first.document.title]
        return cls(first=first, pieces=pieces, quoted=quoted, is_whole=len(ids) <= most)

    @cached_property
    def seen(self) -> set[int]:
        """Return the places of the pieces that were quoted."""
        return {at for at, piece in enumerate(self.pieces) if is_among(piece, self.quoted)}

    @cached_property
    def cited(self) -> list[int]:
        """Return the places of the quoted pieces or, after a written answer, of all in the passages that it cited."""
        passages = {span.passage for span in self.quoted}
        return sorted(self.seen) or [at for at, piece in enumerate(self.pieces) if piece.passage.id in passages]

    def more(self) -> Statement | None:
        """Return the next pieces that were not quoted, or None. After the page's end comes its start."""
        start = min(self.cited, default=0)
        unseen = [at for at in range(len(self.pieces)) if at not in self.seen]
        chosen: set[int] = set()
        for at in [at for at in unseen if at >= start] or unseen:
            if at in chosen:
                continue
            words, piece = self.words(chosen), self.pieces[at]
            is_new_section = bool(chosen) and piece.section != self.pieces[max(chosen)].section
            is_full = words + piece.words > _MORE_WORDS and (piece.opens_line or words > _MORE_WORDS)
            if chosen and (is_full or (is_new_section and words >= _WORDS_WORTH_A_REPLY)):
                break
            chosen |= self.with_context([at])
        if not chosen:
            return None
        is_last = self.is_whole and chosen.issuperset(unseen)
        return self.quote(chosen, END_OF_PAGE if is_last else 'Say "more" to go on.')

    def other_sections(self) -> Statement | None:
        """Return an outline of the sections of which nothing was quoted or, if there are none, the next pieces."""
        touched = {self.pieces[at].section for at in self.cited}
        others = [piece for piece in self.pieces if piece.section not in touched]
        return replace(self, pieces=others).outline() or self.more()

    def outline(self) -> Statement | None:
        """Return the page's outline, or None if it has no text."""
        if not self.pieces:
            return None
        statement = summarise(self._evidence, (), _OUTLINE_WORDS).statement()
        return statement if self.is_whole else replace(statement, note="This outlines only a part of a long page.")

    def openings(self) -> set[int]:
        """Return the first cited piece of each section, as far as they come to half of the cited words."""
        chosen: set[int] = set()
        for _, places in groupby(self.cited, key=lambda at: self.pieces[at].section):
            more = chosen | self.with_context([next(places)])
            if not chosen or 2 * self.words(more) <= self.words(self.cited):
                chosen = more
        return chosen

    def with_context(self, places: Iterable[int]) -> set[int]:
        """Return these pieces' places, and those of all that they are never quoted without."""
        return set().union(*(required_by(range(at, at + 1), self.pieces) for at in places))

    def words(self, places: Iterable[int]) -> int:
        return sum(self.pieces[at].words for at in places)

    def quote(self, places: Iterable[int], note: str | None = None) -> Statement:
        """Return the quotation of these pieces, with this note in place of the one on what is left out."""
        chosen = frozenset(places)
        evidence = replace(self._evidence, passage=self.pieces[min(chosen)].passage)
        statement = Excerpt(evidence, chosen).statement()
        return statement if note is None else replace(statement, note=note)

    @property
    def _evidence(self) -> Evidence:
        return Evidence(passage=self.pieces[0].passage, pieces=self.pieces, fits={0: 0.0})


def is_among(piece: Piece, quoted: Iterable[Span]) -> bool:
    """Tell whether a piece lies in one of the spans, or repeats the text of one in the same passage."""
    text, words = piece.passage.text, piece.text.removeprefix(piece.line.marker).strip()
    middle = text.find(piece.text, piece.line.start) + len(piece.text) - 1 - len(words) // 2
    own = [span for span in quoted if span.passage == piece.passage.id]
    return any(span.start <= middle < span.end or text[span.start : span.end] == words for span in own)


def _merged(reads: Iterable[list[StoredBlock]]) -> list[StoredBlock]:
    """Return the blocks of several reads of one document, in order and with each line once."""
    lines: dict[tuple[int, int, int], StoredLine] = {}
    for stored in (line for blocks in reads for block in blocks for line in block.lines):
        lines.setdefault((stored.line.block, stored.line.place, stored.line.part), stored)
    runs = groupby((lines[key] for key in sorted(lines)), key=lambda each: (each.line.kind, each.line.block))
    return [StoredBlock(kind=kind, position=position, lines=tuple(run)) for (kind, position), run in runs]

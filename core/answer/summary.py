"""Summarising a page or a section by quotation: the opening sentence of each of its parts."""

from core.answer.context import required_by
from core.answer.evidence import Evidence
from core.answer.excerpt import Excerpt
from core.answer.outline import Piece
from core.documents.structure import Kind
from core.language.terms import terms
from core.search.query import Query

_SHORTEST_SENTENCE = 4
_ANY_PAGE = (
    "page document doc article section policy guide guidelines guidance handbook rules stance approach"
    " overview summary short version tldr nutshell work"
)


def summarise(evidence: Evidence, section: tuple[int, ...], budget: int) -> Excerpt:
    """Return an outline of a section of the evidence's page. The whole page is `()`."""
    pieces = evidence.pieces
    places = [at for at, piece in enumerate(pieces) if piece.section[: len(section)] == section]
    openings: dict[tuple[int, ...], int] = {}
    for at in places:
        if pieces[at].words >= _SHORTEST_SENTENCE:
            openings.setdefault(pieces[at].section, at)

    def importance(at: int) -> tuple[int, int]:
        piece = pieces[at]
        level = max(len(piece.section) - len(section), 1)
        return level + (0 if openings.get(piece.section) == at else _detail(piece)), at

    chosen: set[int] = set()
    for at in sorted(places, key=importance):
        more = chosen | required_by(range(at, at + 1), pieces)
        if chosen and Excerpt(evidence, frozenset(more), is_outline=not more.issuperset(places)).words > budget:
            break
        chosen = more
    return Excerpt(evidence, frozenset(chosen), is_outline=not chosen.issuperset(places))


def section_named(evidence: Evidence, query: Query, language: str) -> tuple[int, ...] | None:
    """Return the outermost section above the passage whose title and headings have all of the question's words.

    There is none if it asks for more than they say. The likeliest sentences then serve it better than an outline.
    """
    best = evidence.pieces[evidence.best]
    names = [evidence.passage.document.title, *(heading.text for heading in best.headings)]
    unnamed = Query(query.alone).subject(language).difference(terms(_ANY_PAGE, language))
    for depth, name in enumerate(names):
        unnamed.difference_update(terms(f"{name} {query.in_own_words(name)}", language))
        if not unnamed:
            return best.section[:depth]
    return None


def _detail(piece: Piece) -> int:
    """Return how far into detail a piece goes that does not open a section."""
    if not piece.opens_line or piece.line.kind is Kind.CODE:
        return 4
    if piece.line.kind is Kind.PARAGRAPH:
        return 2
    return 3 if piece.line.depth else 1

"""Evidence made from a document's blocks with no index and no model, for tests of what is quoted."""

from core.answer.evidence import Evidence
from core.answer.outline import pieces_of
from core.answer.selection import choose_excerpts
from core.documents.document import Document
from core.documents.passage import Passage
from core.documents.structure import encode
from core.language.question import Need
from core.search.blocks import grouped, headings_of, lines_of
from ingest.passages.chunk import chunk

GUIDE = Document(id="guide", source="s", title="Guide", url="https://wiki.acme.example/guide", modified=None)


def pieces_in(blocks):
    """Return the pieces of a whole document, cut into passages as a sync cuts it."""
    lines = {}
    for id, each in enumerate(chunk(GUIDE.title, blocks)):
        stored = encode(each.structures)
        passage = Passage(
            id=id, document=GUIDE, section=each.section, text=each.text, location="", stored_structure=stored
        )
        for structure in passage.structures:
            for found in (*headings_of(passage, structure), *lines_of(passage, structure)):
                if not found.line.repeated:
                    lines.setdefault((found.line.block, found.line.place, found.line.part), found)
    return pieces_of(grouped([lines[key] for key in sorted(lines)]), "en")


def evidence_for(pieces, *phrases):
    """Return evidence in which the first pieces with these phrases share nearly all of the chance."""
    likely = [next(at for at, piece in enumerate(pieces) if phrase in piece.text) for phrase in phrases]
    passage = pieces[likely[0]].passage
    fits = {at: float(at == likely[0]) for at, piece in enumerate(pieces) if piece.passage is passage}
    evidence = Evidence(passage=passage, pieces=pieces, fits=fits)
    others = 0.01 / len(evidence.distances)
    evidence.chances.update({at: 0.99 / len(likely) if at in likely else others for at in evidence.distances})
    return evidence


def quote(blocks, *phrases, need=Need.FACT, budget=120):
    """Return the quotation from a document whose likely pieces are those with these phrases."""
    [excerpt] = choose_excerpts([evidence_for(pieces_in(blocks), *phrases)], need, budget)
    return excerpt.statement()

"""A document's blocks as Markdown, under the same rules for links and markup as a quotation."""

from collections.abc import Sequence

from core.answer.markdown import to_markdown
from core.answer.quoted_links import link_line, stored_addresses
from core.documents.paragraph import Paragraph
from core.documents.structure import Kind, Line
from core.search.blocks import StoredBlock

_DEEPEST_HEADING = 6


def text_of(blocks: Sequence[StoredBlock]) -> str:
    """Return the blocks as Markdown, with a line that names each page, slide or sheet where it begins."""
    passages = {each.passage.id: each.passage for block in blocks for each in block.lines}
    stored = stored_addresses(list(passages.values()))
    paragraphs, named = [], {""}
    for block in blocks:
        if (location := block.lines[0].passage.location) not in named:
            named.add(location)
            paragraphs.append(Paragraph(f"({location})"))
        paragraphs.append(_paragraph_of(block, stored))
    return to_markdown(paragraphs)


def _paragraph_of(block: StoredBlock, stored: set[str]) -> Paragraph:
    is_code = block.kind is Kind.CODE
    pieces: list[tuple[str, str | None]] = []
    for each in block.lines:
        # A long line may be spread over several passages.
        if pieces:
            pieces.append((" " if each.line.part else "\n", None))
        if not each.line.part:
            pieces.append((_line_start(each.line), None))
        pieces += [(each.text, None)] if is_code else link_line(each.text, each.anchors, stored)
    return Paragraph("", is_code=is_code).extended(pieces)


def _line_start(line: Line) -> str:
    """Return the signs of a heading, or the indentation of a list item or of code."""
    if line.kind is Kind.HEADING:
        return "#" * min(max(line.depth, 1), _DEEPEST_HEADING) + " "
    return " " * line.depth * (2 if line.kind is Kind.LIST else 1)

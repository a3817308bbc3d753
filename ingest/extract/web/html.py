"""HTML to blocks. Markdown and Confluence's storage format are turned into HTML and come through here."""

import email
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin

from bs4 import Tag

from core.documents.blocks import Block, Heading
from core.language.text import decode, one_line
from ingest.extract.layout import inline
from ingest.extract.notices import DAMAGED, Refusal
from ingest.extract.result import Extraction
from ingest.extract.web.html_blocks import blocks_of
from ingest.extract.web.html_contents import remove_contents
from ingest.extract.web.html_hidden import apply_styles
from ingest.extract.web.html_tree import parse


def extract_html(data: bytes) -> Extraction:
    """Parse a web page. Its title is that of the title element or of a leading heading."""
    # Given bytes, the parser would trust a declared encoding, which editors leave behind when they save as UTF-8.
    soup = parse(decode(data))
    title_tag = one_line(soup.title.get_text()) if soup.title else None
    if base := soup.find("base", href=True):
        for anchor in soup.find_all("a", href=True):
            if not str(anchor["href"]).startswith("#"):
                with suppress(ValueError):
                    anchor["href"] = urljoin(str(base["href"]), str(anchor["href"]))
    content = visible(soup)
    return replace(content, title=title_tag or leading_heading(content.blocks))


def extract_web_archive(data: bytes) -> Extraction:
    """Parse the page in an MHTML file, which Confluence's "Export to Word" saves under the name .doc."""
    for part in email.message_from_bytes(data).walk():
        if part.get_content_type() == "text/html" and isinstance(page := part.get_payload(decode=True), bytes):
            return extract_html(page)
    raise Refusal(DAMAGED)


def visible(page: Tag) -> Extraction:
    """Return the blocks that a browser would show of a page. The hidden text is taken out of `page` itself."""
    notes = tuple(sorted(apply_styles(page)))
    remove_contents(page)
    return Extraction(blocks=blocks_of(page), notes=notes)


def leading_heading(blocks: list[Block]) -> str | None:
    """Return the text of the first block, if that is a top-level heading."""
    first = blocks[0] if blocks else None
    return inline.visible(first.text) if isinstance(first, Heading) and first.level == 1 else None

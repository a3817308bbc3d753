"""Which formats are read, and by what."""

import json
import re

from ingest.blocks import Block, Extraction, Heading, Unreadable
from ingest.extract.html import extract_html
from ingest.extract.markdown import extract_markdown
from ingest.extract.plain import extract_plain
from ingest.extract.storage_format import extract_storage_format
from ingest.extract.wiki_markup import extract_wiki_markup

MAX_BYTES = 10_000_000
CONFLUENCE_PAGE = "confluence-page"
"""JSON: {"body": [markup, text] or null, "comments": [[markup, text]], "names": {user id: name}}."""
CONFLUENCE_HTML = "confluence-html"
"""One page of a Confluence HTML export."""
SITE_PAGE = "site-page"
"""A modern SharePoint page's CanvasContent1, in UTF-8."""

_EXTRACTORS = {
    ".htm": extract_html,
    ".html": extract_html,
    ".markdown": extract_markdown,
    ".md": extract_markdown,
    ".txt": extract_plain,
}
SUFFIXES = frozenset(_EXTRACTORS)
_BINARY_STARTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b")
_CONTROL_BYTES = re.compile(rb"[\x01-\x07\x0e-\x1a]")


def extract(format: str, data: bytes) -> Extraction | Unreadable:
    if format == CONFLUENCE_PAGE:
        return Extraction(blocks=_page(**json.loads(data)))
    if format not in _EXTRACTORS:
        return Unreadable(f"Refdesk does not read {format} files.")
    wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if data.startswith(_BINARY_STARTS) or (not wide and len(_CONTROL_BYTES.findall(data)) > 3 + len(data) // 50):
        return Unreadable("The file holds binary data, not the text that its name suggests.")
    title, blocks = _EXTRACTORS[format](data)
    return Extraction(title=title, blocks=blocks)


def _page(body: list[str] | None, comments: list[list[str]], names: dict[str, str]) -> list[Block]:
    def read(markup: str, text: str) -> list[Block]:
        return extract_storage_format(text, names) if markup == "storage" else extract_wiki_markup(text)

    blocks = read(*body) if body else []
    for comment in comments:
        if said := read(*comment):
            blocks += [Heading(1, "Comment"), *said]
    return blocks

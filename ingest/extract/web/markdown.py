"""Markdown to blocks."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt

from core.language.text import decode, one_line
from ingest.extract.notices import HIDDEN
from ingest.extract.result import Extraction
from ingest.extract.web.html import leading_heading, visible
from ingest.extract.web.html_sections import put_title
from ingest.extract.web.html_tree import parse, tags_named
from ingest.extract.web.markdown_rules import extend, footnotes_in
from ingest.extract.web.template_tags import without_template_tags

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n([\w-]+[ \t]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(extend)
_TITLE = re.compile(r"^title[ \t]*:[ \t]*(['\"]?)(.+?)\1[ \t]*$", re.MULTILINE)


def extract_markdown(data: bytes) -> Extraction:
    """Parse Markdown. The title comes from the front matter or a leading heading."""
    text = decode(data)
    title = None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = one_line(stated[2]) if (stated := _TITLE.search(front[1])) else None
    # Text copied from a web page has no-break spaces, even after the mark of a heading or a list.
    text = re.sub(r"\x00|(?<=\S)\xa0", " ", text)
    text, has_comment = without_template_tags(text)
    page = parse(_RENDERER.render(text, {"footnotes": footnotes_in(text)}))
    # Documentation sites have elements for tabs, with the title in an attribute.
    for tab in tags_named(page, "accordion", "tab", "tabitem"):
        if label := tab.get("label") or tab.get("title"):
            put_title(tab, str(label))
    content = visible(page)
    notes = tuple(sorted({*content.notes, HIDDEN})) if has_comment else content.notes
    return replace(content, notes=notes, title=title or leading_heading(content.blocks))

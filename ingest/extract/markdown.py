"""Markdown to blocks."""

import re

from markdown_it import MarkdownIt

from core.text import decode, one_line
from ingest.blocks import Block
from ingest.extract.html import blocks_of, leading_heading, parse

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n([\w-]+[ \t]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"^title[ \t]*:[ \t]*(['\"]?)(.+?)\1[ \t]*$", re.MULTILINE)


def extract_markdown(data: bytes) -> tuple[str | None, list[Block]]:
    """The title, from the front matter or a leading heading, and the content."""
    text = decode(data)
    title = None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = one_line(stated[2]) if (stated := _TITLE.search(front[1])) else None
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    blocks = blocks_of(parse(renderer.render(text.replace("\x00", " "))))
    return title or leading_heading(blocks), blocks

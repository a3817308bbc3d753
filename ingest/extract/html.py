"""HTML to blocks. Markdown and Confluence's storage format are turned into HTML and come through here."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from bs4.element import CData, NavigableString

from core.text import decode, one_line
from ingest.blocks import Block, Code, Heading, Items, Paragraph, Table

_UNSEEN = {"head", "iframe", "nav", "noscript", "object", "script", "style", "svg", "template", "title"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CONTAINERS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "dd", "details", "div", "dl", "dt"),
    *(
        "figcaption",
        "figure",
        "footer",
        "header",
        "hr",
        "li",
        "main",
        "p",
        "section",
        "summary",
        "td",
        "th",
        "tr",
    ),
}
_MAX_SPAN = 100


def parse(markup: str, parser: str = "lxml") -> BeautifulSoup:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusualUsageWarning)
        # Python's parser gives up on a "<![" that starts no section it knows.
        return BeautifulSoup(re.sub(r"\x00|<!\[(?!CDATA\[|if |endif)", " ", markup), parser)


def extract_html(data: bytes) -> tuple[str | None, list[Block]]:
    """The title, if the file states one, and the content."""
    soup = parse(_decode(data))
    blocks = blocks_of(soup)
    return (one_line(soup.title.get_text()) if soup.title else None) or leading_heading(blocks), blocks


def _decode(data: bytes) -> str:
    """Editors re-save files as UTF-8 and leave the declaration, so it counts only when UTF-8 fails."""
    declared = EncodingDetector.find_declared_encoding(data, is_html=True) or ""
    if not re.search(r"^$|utf|8859-1$|latin-?1", declared):
        try:
            data.decode("utf-8")
        except UnicodeDecodeError:
            try:
                return data.decode(declared)
            except (LookupError, UnicodeError):
                return decode(data)
    return decode(data)


def leading_heading(blocks: list[Block]) -> str | None:
    return blocks[0].text if blocks and isinstance(blocks[0], Heading) and blocks[0].level == 1 else None


def blocks_of(parent: Tag) -> list[Block]:
    blocks: list[Block] = []
    run = ""
    for part in (*_walk(parent), None):
        if isinstance(part, str):
            run += part
            continue
        if text := "\n".join(line for line in map(one_line, run.split("\n")) if line):
            blocks.append(Paragraph(text))
        run = ""
        if part:
            blocks.append(part)
    return blocks


def _walk(parent: Tag) -> Iterator[Block | str | None]:
    """Running text, finished blocks, and None where a paragraph ends."""
    for node in parent.children:
        if not isinstance(node, Tag):
            if type(node) in (NavigableString, CData):
                yield re.sub(r"\s+", " ", str(node))
        elif _is_unseen(node):
            continue
        elif re.fullmatch(r"h[1-6]", node.name):
            yield Heading(int(node.name[1]), text) if (text := _flat(blocks_of(node))) else None
        elif node.name in ("ul", "ol"):
            yield Items(tuple(_list_lines(node)))
        elif node.name == "table":
            yield from _table(node)
        elif node.name == "pre":
            yield Code(node.get_text())
        elif node.name == "br":
            yield "\n"
        elif node.name in ("s", "del", "strike") or "line-through" in str(node.get("style", "")):
            # Struck text is no longer true, and a quote cannot show the line through it.
            yield " "
        elif node.name in _CONTAINERS:
            yield from (None, *_walk(node), None)
        else:
            yield from _walk(node)


def _is_unseen(tag: Tag) -> bool:
    return tag.name in _UNSEEN or tag.has_attr("hidden") or bool(_HIDING_STYLE.search(str(tag.get("style", ""))))


def _list_lines(listing: Tag) -> Iterator[str]:
    number = _number(listing, "start")
    for item in listing.children:
        if not isinstance(item, Tag):
            if type(item) is NavigableString:
                yield one_line(item)
        elif item.name in ("ul", "ol"):
            yield from (f"  {line}" for line in _list_lines(item))
        elif not _is_unseen(item):
            marker = f"{number}. " if listing.name == "ol" else "- "
            number += 1
            for block in blocks_of(item):
                if isinstance(block, Items):
                    yield from (f"  {line}" for line in block.lines)
                else:
                    yield marker + _flat([block])
                    marker = "  "


def _table(table: Tag) -> Iterator[Block | None]:
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table and not _is_unseen(row)]
    cells = [[c for c in row.find_all(["td", "th"], recursive=False) if not _is_unseen(c)] for row in rows]
    if caption := table.find("caption", recursive=False):
        yield from blocks_of(caption)
    # A table of one column, or with headings in it, is there for layout.
    if all(len(row) < 2 for row in cells) or any(c.name == "td" and c.find(["h1", "h2"]) for r in cells for c in r):
        yield None
        yield from (block for row in cells for cell in row for block in blocks_of(cell))
        return
    grid = _grid(cells)
    header_rows = next((n for n, row in enumerate(cells) if any(c.name == "td" for c in row)), 1)
    header = tuple(
        " ".join(dict.fromkeys(row[column] for row in grid[:header_rows] if column < len(row))).strip()
        for column in range(max(map(len, grid[:header_rows]), default=0))
    )
    yield Table(header, tuple(grid[header_rows:]))


def _grid(cells: list[list[Tag]]) -> list[tuple[str, ...]]:
    """Each cell's text under every row and column that it spans, so that values stay under their headers."""
    grid: list[dict[int, str]] = [{} for _ in cells]
    for top, row in enumerate(cells):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            text, width = _flat(blocks_of(cell)), min(_number(cell, "colspan"), _MAX_SPAN)
            for spanned in grid[top : top + min(_number(cell, "rowspan"), _MAX_SPAN)]:
                spanned.update(dict.fromkeys(range(left, left + width), text))
    return [tuple(row.get(column, "") for column in range(max(row, default=-1) + 1)) for row in grid]


def _number(tag: Tag, attribute: str) -> int:
    value = str(tag.get(attribute, ""))
    return max(int(value), 1) if re.fullmatch(r"\d{1,6}", value) else 1


def _flat(blocks: list[Block]) -> str:
    texts: list[str] = []
    for block in blocks:
        match block:
            case Items(lines):
                texts += lines
            case Table(header, rows):
                texts += [", ".join(row) + ";" for row in (header, *rows) if row]
            case _:
                texts.append(block.text)
    return one_line(" ".join(texts))

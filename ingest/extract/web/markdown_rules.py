"""Rules for what people write in Markdown beyond CommonMark, which would otherwise be lost or misread."""

import re
from html import escape
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from core.documents.structure import typed_marker

_FOOTNOTE = re.compile(r"\[\^([\w-]{1,40})\](?!\()")
_FOOTNOTE_TEXT = re.compile(r"^ {0,3}\[\^([\w-]{1,40})\]:", re.MULTILINE)
# A single dollar sign is more often money, so a formula between two has to hold a command or a subscript.
_FORMULA = re.compile(r"\$\$[^$]{1,2000}\$\$|\$(?=[^$\n]{0,300}[\\^_])(?![\s\d])[^$\n]{1,300}(?<=\S)\$(?!\d)")
_TIMES = re.compile(r"(?<=[A-Za-z\d)])\*(?=[A-Za-z\d(])")
_HEADING_ID = re.compile(r" \{:? ?#[^\s{}]+ ?\}$")
_BOX = re.compile(r'(?:(?P<tab>===|\?\?\?)\+?|!!!) +(?P<kind>[\w-]*) *(?:"(?P<title>.*)")? *')


def extend(parser: MarkdownIt) -> None:
    """Add the rules to a parser."""
    parser.block.ruler.at("reference", _reference)
    parser.block.ruler.before("lheading", "box", _box)
    parser.inline.ruler.before("emphasis", "literal", _literal)
    parser.inline.ruler.before("link", "footnote", _footnote)
    parser.core.ruler.after("block", "heading_ids", _heading_ids)
    parser.core.ruler.after("inline", "typed_items", _typed_items)


def _reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read the definition of a link, but not a footnote of one word, which looks the same."""
    is_footnote = state.src.startswith("[^", state.bMarks[start] + state.tShift[start])
    return not is_footnote and reference(state, start, end, silent)


def _footnote(state: StateInline, silent: bool) -> bool:
    """Raise the mark of a footnote that the document has."""
    if not (mark := _FOOTNOTE.match(state.src, state.pos, state.posMax)) or mark[1] not in state.env["footnotes"]:
        return False
    if not silent:
        starts_text = state.src[state.pos - 1 : state.pos] == "\n" and state.src.startswith(":", mark.end())
        state.push("html_inline", "", 0).content = f"{'<br>' * starts_text}<sup>{mark[1]}</sup>"
    state.pos = mark.end()
    return True


def footnotes_in(text: str) -> set[str]:
    """Return the names of a document's footnotes, which a parser with these rules needs as `env["footnotes"]`."""
    return set(_FOOTNOTE_TEXT.findall(text))


def _literal(state: StateInline, silent: bool) -> bool:
    """Keep a formula and the stars in 2*3*rate as they are typed."""
    pattern = {"$": _FORMULA, "*": _TIMES}.get(state.src[state.pos])
    if not pattern or not (found := pattern.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _heading_ids(state: StateCore) -> None:
    """Drop the id in "## Leave {#leave}", which only names a target for links."""
    for opening, token in pairwise(state.tokens):
        if opening.type == "heading_open":
            token.content = _HEADING_ID.sub("", token.content)


def _typed_items(state: StateCore) -> None:
    """Keep lines such as "a. Late" and "(ii) Unsigned" apart, where a paragraph has several."""
    for token in state.tokens:
        if token.children and sum(bool(typed_marker(line.lstrip())) for line in token.content.split("\n")) > 1:
            for child, following in pairwise(token.children):
                if child.type == "softbreak" and typed_marker(following.content):
                    child.type = "hardbreak"


def _box(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a tab or a remark as MkDocs writes it: a line with its title, and an indented body that is no code."""
    indent = state.sCount[start]
    found = _BOX.fullmatch(state.src, state.bMarks[start] + state.tShift[start], state.eMarks[start])
    if not found or not (title := found["title"] or found["kind"].capitalize()):
        return False
    if silent:
        return True
    last = start + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] >= indent + 4):
        last += 1
    opening, closing = (f'<tab label="{escape(title)}">', "</tab>") if found["tab"] else (f"<p>{escape(title)}</p>", "")
    state.push("html_block", "", 0).content = opening
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent + 4, last
    state.md.block.tokenize(state, start + 1, last)
    state.blkIndent, state.lineMax = outer
    state.push("html_block", "", 0).content = closing
    state.line = last
    return True

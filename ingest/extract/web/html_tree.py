"""Parsing HTML into a tree, with the end tags that old or hand-written pages leave out."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning

from ingest.extract.limits import MAX_DEPTH
from ingest.extract.notices import TOO_DEEP, Refusal

# A browser carries these on into the next paragraph or list item until they are closed.
_FORMATTING = {"a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
_INLINE = _FORMATTING | {"label", "span", "sub", "sup"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_CELLS = {"td", "th"}
# For each start tag, the open elements that it ends.
_ENDS = dict.fromkeys(_HEADINGS, _HEADINGS | {"p"}) | dict.fromkeys(_CELLS, _CELLS)
_ENDS |= {"p": {"p"}, "li": {"li", "p"}, "dd": {"dd", "dt", "p"}, "dt": {"dd", "dt", "p"}, "tr": {"tr"}}
_TABLE_PARTS = {"td", "th", "tr"}
_USUAL_DEPTH = 40


def parse(markup: str) -> BeautifulSoup:
    """Parse HTML into a tree, however malformed it is."""
    return _parse(_RepairedTree, markup, "lxml")


def parse_xhtml(markup: str) -> BeautifulSoup:
    """Parse well-formed markup. Python's parser, unlike libxml2's, honours self-closed tags that it does not know."""
    return _parse(BeautifulSoup, markup, "html.parser")


def tags_named(parent: Tag, *names: str) -> list[Tag]:
    """Return the elements inside this one that have any of the names. `find_all` is slow for more than one name."""
    return [node for node in parent.descendants if isinstance(node, Tag) and node.name in names]


def _parse(tree: type[BeautifulSoup], markup: str, parser: str) -> BeautifulSoup:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusualUsageWarning)
        # Python's parser gives up on a "<![" that starts no section it knows.
        return tree(re.sub(r"\x00|<!\[(?!CDATA\[|if |endif)", " ", markup), parser)


@dataclass(slots=True)
class _Open:
    """An element that the parser holds open, and the tag that stands for it in the tree, if one still does."""

    tag: Tag | None = None


class _RepairedTree(BeautifulSoup):
    """A tree in which a paragraph, item or cell ends where the next one starts, as in a browser.

    libxml2 ends one only if nothing is open inside it, so each `<p><font>` would nest inside the one before.
    """

    def reset(self) -> None:
        super().reset()
        self._in_parser: list[_Open] = []
        self._in_tree: list[_Open] = []

    def handle_starttag(self, name: str, *args: Any, **kwargs: Any) -> Tag | None:
        carried: list[tuple[_Open, Tag]] = []
        if name in _ENDS:
            ended = self._close_from(self._depth_ended_by(name))
            carried = [] if name in _TABLE_PARTS else [each for each in ended if each[1].name in _FORMATTING]
        elif name in _INLINE and len(self._in_tree) > _USUAL_DEPTH:
            self._drop_repeated_formatting()
        element = _Open(super().handle_starttag(name, *args, **kwargs))
        self._in_parser.append(element)
        self._in_tree.append(element)
        if carried:
            self._reopen(_without_repeats(carried))
        if len(self._in_tree) > MAX_DEPTH:
            raise Refusal(TOO_DEEP)
        return element.tag

    def handle_endtag(self, name: str, nsprefix: str | None = None) -> None:
        element = self._in_parser.pop() if self._in_parser else _Open()
        if element.tag is not None:
            depth = len(self._in_tree) - 1
            while self._in_tree[depth] is not element:
                depth -= 1
            self._close_from(depth)

    def _depth_ended_by(self, name: str) -> int:
        """Return the depth of the outermost open element that this start tag ends, or else the current depth."""
        ended = len(self._in_tree)
        for depth in reversed(range(ended)):
            outer = self.tagStack[depth + 1].name
            if outer in _ENDS[name]:
                ended = depth
            elif outer == "table" or not (outer in _INLINE or name in _TABLE_PARTS):
                break
        return ended

    def _close_from(self, depth: int) -> list[tuple[_Open, Tag]]:
        """Close the elements at this depth and below, and return them with their tags, outermost first."""
        self.endData()
        closed = []
        while len(self._in_tree) > depth:
            element = self._in_tree.pop()
            closed.append((element, self.tagStack[-1]))
            element.tag = None
            self.popTag()
        return closed[::-1]

    def _reopen(self, elements: list[tuple[_Open, Tag]]) -> None:
        """Open a copy of each closed element, which the parser's end tag for the original will close."""
        for element, tag in elements:
            attributes: dict[str, Any] = dict(tag.attrs)
            element.tag = super().handle_starttag(tag.name, None, None, attributes)
            self._in_tree.append(element)

    def _drop_repeated_formatting(self) -> None:
        """Undo the nesting of `<font>one<br><font>two<br>`, once it has grown deep."""
        depth = len(self._in_tree)
        while depth and self.tagStack[depth].name in _INLINE:
            depth -= 1
        run = list(zip(self._in_tree[depth:], self.tagStack[depth + 1 :], strict=True))
        if len(run) > _USUAL_DEPTH and len(_without_repeats(run)) < len(run) / 2:
            self._reopen(_without_repeats(self._close_from(depth)))


def _without_repeats(elements: list[tuple[_Open, Tag]]) -> list[tuple[_Open, Tag]]:
    """Return nested elements without those whose whole effect an inner one repeats or overrides."""
    innermost: dict[tuple[str, str], tuple[_Open, Tag]] = {}
    for element, tag in reversed(elements):
        overridden = tag.name in ("a", "font") and not {"style", "class", "id"} & tag.attrs.keys()
        effect = str(sorted(tag.attrs)) if overridden else str(tag.attrs)
        innermost.setdefault((tag.name, effect), (element, tag))
    return list(innermost.values())[::-1]

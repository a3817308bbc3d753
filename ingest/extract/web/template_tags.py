"""The template tags of site generators such as Jekyll, Eleventy and Hugo, read as the published page would show them.

Each site defines tags of its own, so only their usual forms are read. Any other tag stays as it was typed.
"""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_TAG = r"(?:\{%-?|\{\{[<%])\s*(?P<name>/?[\w-]+)(?P<arguments>[^{}]{0,600}?)(?:[>%]\}\}|-?%\})"
_CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?:[^\n]|\n(?!\s*\n)){1,1000}?(?<!`)(?P=ticks)(?!`)"
_LINK = r"(?P<link>\]\(\s?|\]: |\bhref=[\"'])(?=\{[{%])(?:\{\{\s*[\w.]*base_?url\s*\}\})?"
_MARKUP = re.compile(rf"{_CODE_SPAN}|(?:{_LINK}|(?=\{{))(?:{_TAG}|(?<=\}}\}}))")
_CLOSING = re.compile(r"(?:\{%-?\s*end|\{\{[<%]\s*/)([\w-]+)")
_QUOTED = re.compile(r"\"([^\"]*)\"|'([^']*)'")
# These decide what a page shows. Without them, the branches of a condition would read as one text.
_LOGIC = frozenset({"if", "elif", "elsif", "unless", "case", "when", "for", "set", "assign", "macro", "block"})
_PICTURE = re.compile(r"im(?:a)?g|icon|figure")


def without_template_tags(text: str) -> tuple[str, bool]:
    """Return Markdown with its tags replaced by what they show, and whether it had a comment. Code stays as it is."""
    if "{%" not in text and "{{" not in text:
        return text, False
    paired = set(_CLOSING.findall(text))
    # The text before each tag, and the tag, stand in `shown`. A comment is cut from there once it is closed.
    shown: list[str] = []
    comment_start, has_comment, is_raw, at = None, False, False, 0
    for found in _markup_outside_code(text):
        name = found["name"] or ""
        if is_raw and name != "endraw":
            continue
        shown.append(text[at : found.start()])
        at, is_raw = found.end(), name == "raw" and name in paired
        if name == "endcomment" and comment_start is not None:
            del shown[comment_start:]
            comment_start, has_comment = None, True
            continue
        if name == "comment" and comment_start is None:
            comment_start = len(shown)
        shown.append(_shown_for(found, paired))
    return "".join([*shown, text[at:]]), has_comment


def _markup_outside_code(text: str) -> Iterator[re.Match[str]]:
    """Yield each tag that is in no code block or code span."""
    line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)]
    code = [token.map for token in _BLOCKS.parse(text) if token.type in ("fence", "code_block") and token.map]
    start = 0
    for first, after in [*code, (-1, -1)]:
        yield from (found for found in _MARKUP.finditer(text, start, line_starts[first]) if not found["ticks"])
        start = line_starts[after]


def _shown_for(tag: re.Match[str], paired: set[str]) -> str:
    """Return the Markdown that stands for a tag, given the names of the tags that enclose text in this document."""
    name, arguments = tag["name"] or "", " ".join((tag["arguments"] or "").split())
    quoted = [double or single for double, single in _QUOTED.findall(arguments)]
    opened = name.removeprefix("/").removeprefix("end")
    if opened in _LOGIC or not (name or tag["link"]):
        return tag[0]
    if tag["link"]:
        return tag["link"] + (quoted[0] if quoted else arguments).strip().replace(" ", "%20")
    if opened in paired:
        # A box takes its title first. Arguments with names set only its looks.
        return f"{quoted[0]}\n" if arguments.startswith(("'", '"')) and quoted else ""
    if name == "include" or _PICTURE.search(name):
        return ""
    if name.endswith("channel") and quoted:
        return _channel(*quoted[:2])
    return quoted[0] if quoted == [arguments[1:-1]] else tag[0]


def _channel(name: str, label: str = "") -> str:
    """Return a chat channel's name as people write it, after its label if it has one."""
    channel = f"#{name.lstrip('#')}"
    return label if channel in label else f"{label} ({channel})" if label else channel

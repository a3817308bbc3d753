"""What a parser can say within a line of text: links, and raised or lowered characters.

A link travels inside the text, between three Unicode noncharacters, so that it survives cells, lists and joins.
`split_links` takes it out again before the text becomes a passage.
"""

import re
from urllib.parse import quote, unquote

from core.documents.blocks import Link

MAX_ADDRESS = 2000
_START, _LABEL, _END = "\ufdd0", "\ufdd1", "\ufdd2"
_LINK = re.compile(f"{_START}([^{_START}-{_END}]*){_LABEL}([^{_START}-{_END}]*){_END}")
_MARKUP = re.compile(f"{_START}[!-~]*{_LABEL}?|[{_LABEL}{_END}]")
_RAISED = str.maketrans("0123456789+-\u2212=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789+-\u2212=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
# These mean the same on the line.
_PLAIN_WHEN_RAISED = re.compile(r"st|nd|rd|th|er|re|ème|[^\w\s]+|\[.*\]|[⁰¹²³⁴-⁹]+", re.IGNORECASE)


def link(label: str, address: str) -> str:
    """Return the label, marked as a link to the address, which may be relative. White space stays outside."""
    address = address.strip()
    if not address or len(address) > MAX_ADDRESS:
        return label
    start = f"{_START}{quote(address, safe='', errors='replace')}{_LABEL}"
    return re.sub(r"\S(?:[^\n]*\S)?", lambda line: f"{start}{line[0]}{_END}", visible(label))


def visible(text: str) -> str:
    """Return the text as a person sees it, without link marks. Measure and match text only through this."""
    return text if text.isascii() else _MARKUP.sub("", text)


def split_links(text: str) -> tuple[str, list[tuple[int, Link]]]:
    """Return the visible text, and each link with the position at which its label starts in that text."""
    parts, links = [], []
    length = position = 0
    for match in _LINK.finditer(text):
        before = visible(text[position : match.start()])
        links.append((length + len(before), Link(label=match[2], url=unquote(match[1]))))
        parts += [before, match[2]]
        length += len(before) + len(match[2])
        position = match.end()
    return "".join(parts) + visible(text[position:]), links


def raised(text: str) -> str:
    """Return superscript text in a form that cannot run into the word or number before it: 10⁴, €45¹, x^(a+b)."""
    return text if _PLAIN_WHEN_RAISED.fullmatch(visible(text).strip()) else _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    """Return subscript text in a form that cannot run into what is before it: H₂O, V_max."""
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, characters: dict[int, int], sign: str) -> str:
    """Use Unicode's raised or lowered characters if it has them all, and otherwise put the sign in front."""
    text = visible(text)
    if not (core := text.strip()):
        return text
    if all(ord(character) in characters or character in ", " for character in core):
        return text.translate(characters)
    return text.replace(core, f"{sign}{core}" if core.isalnum() else f"{sign}({core})", 1)

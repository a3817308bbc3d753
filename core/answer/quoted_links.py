"""Which links a statement shows, and under which label. Every link in an answer's text is let through here."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from core.answer.links import addresses_in
from core.documents.paragraph import Paragraph
from core.documents.passage import Passage
from core.documents.structure import Anchor
from core.language.links import LINK

_MAX_ADDRESS = 2000
_LOOKS_LIKE_A_DOT = re.compile(r"(?<=\w)[\u00b7\u0660\u06f0\u0701\u0702\u2219\u22c5\u2e31\ua4f8\ua60e](?=\w)")
_PART_OF_ADDRESS = r"[A-Za-z\d.@/:_-]*"
_INSIDE_MARKUP = ("](", "](<", '="', "='")


def stored_addresses(passages: Sequence[Passage]) -> set[str]:
    """Return the addresses that a statement from these passages may link to."""
    stored = {link.url for passage in passages for link in passage.links}
    stored.update(bare.address for passage in passages for bare in _bare_addresses(passage.text))
    return set(filter(_is_safe, stored))


def link_addresses(text: str) -> Paragraph:
    """Return what a person typed, with a link on each plain address that a quotation of it would show."""
    safe = {bare.address for bare in _bare_addresses(text) if _is_safe(bare.address)}
    pieces = [piece for line in text.split("\n") for piece in (("\n", None), *link_line(line, (), safe))]
    return Paragraph("").extended(pieces[1:])


def link_line(line: str, links: Sequence[Anchor], stored: set[str]) -> Iterator[tuple[str, str | None]]:
    """Yield the pieces of a line of prose as they are shown, each with the address that it links to, or None."""
    wanted = [link for link in links if link.address in stored and line[link.start : link.end].strip()]
    for bare in _bare_addresses(line):
        is_free = all(bare.end <= link.start or link.end <= bare.start for link in wanted)
        if is_free and bare.address in stored and not _is_example(line, bare):
            wanted.append(bare)
    done = 0
    for link in sorted(wanted):
        if link.start >= done:
            yield line[done : link.start], None
            yield _honest_label(line, link), link.address
            done = link.end
    yield line[done:], None


def _bare_addresses(text: str) -> Iterator[Anchor]:
    """Yield all that is written like an address, including a closing parenthesis that belongs to it."""
    for found in LINK.finditer(text):
        start, end = found.span()
        while text[end : end + 1] == ")" and text.count("(", start, end) > text.count(")", start, end):
            end += 1
        yield Anchor(start, end, text[start:end])


def _is_example(line: str, bare: Anchor) -> bool:
    """Tell whether a bare address is part of typed markup or code, or has a placeholder to fill in."""
    before = line[: bare.start]
    if before.endswith(_INSIDE_MARKUP) or before.count("`") % 2:
        return True
    return line[bare.end :].startswith("<") or bool(re.search(r"[|{}]", bare.address))


def _is_safe(address: str) -> bool:
    """Tell whether this is a web or mail address that every program reads the same way."""
    if len(address) > _MAX_ADDRESS or not address.isprintable() or " " in address:
        return False
    try:
        parts = urlsplit(address)
        parts.netloc.encode("idna")
    except ValueError:
        return False
    if parts.scheme == "mailto":
        return bool(parts.path)
    # Browsers take what stands before an @ for a user's name, and a backslash for a slash.
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not re.search(r"[@\\]", parts.netloc)


def _honest_label(line: str, link: Anchor) -> str:
    """Return a link's label, with the real address in place of each word that looks like another."""
    label, real = line[link.start : link.end], _readable(link.address)
    words = re.sub(r"\S+", lambda word: real if _misleads(word[0], link.address) else word[0], label)
    if words != label:
        return words
    # A link on only "login" in "bank.example/login" is read as a link to the whole.
    before = re.findall(f"^{_PART_OF_ADDRESS}", line[: link.start][::-1])[0][::-1]
    after = re.findall(f"^{_PART_OF_ADDRESS}", line[link.end :])[0]
    return real if _misleads(before + label + after, link.address) else label


def _misleads(label: str, address: str) -> bool:
    """Tell whether a label holds something that looks like an address, and is not the start of this one."""
    visible = "".join(char for char in label if unicodedata.category(char) not in ("Cf", "Mn"))
    real = _comparable(address)
    for named in addresses_in(_LOOKS_LIKE_A_DOT.sub(".", visible)):
        if named.endswith(".md") and "/" not in named and urlsplit(address).path.endswith(f"/{named}"):
            continue
        claimed = _comparable(named)
        if not _host_of(claimed).isascii() or _host_of(claimed) != _host_of(real) or not real.startswith(claimed):
            return True
    return False


def _comparable(address: str) -> str:
    """Return an address without what people leave out when they write one."""
    return re.sub(r"^(?:mailto:|(?:https?://)?(?:www\.)?)|/$", "", unquote(address).lower())


def _host_of(comparable: str) -> str:
    """Return the host of a web address, or the recipients of a mail address."""
    return re.split(r"[/?#]", comparable)[0]


def _readable(address: str) -> str:
    """Return an address as a label. A host in other letters than ASCII is spelled as browsers send it."""
    parts = urlsplit(address)
    if parts.scheme == "mailto":
        return parts.path.encode("ascii", "backslashreplace").decode()
    return address.replace(parts.netloc, parts.netloc.encode("idna").decode(), 1)

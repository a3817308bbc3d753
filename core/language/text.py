"""Turning bytes into text that is safe to store and show, and text into sentences."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import chardet
import sentencex

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, kana, Han and Hangul, where no space marks the end of a stem, for use in a character class."""
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# What Windows and web pages use. With more to choose from, short texts are misread more often.
_ENCODINGS = (
    *UNICODE,
    *("cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("iso8859-1", "iso8859-2", "iso8859-5", "iso8859-7", "iso8859-9", "iso8859-15", "koi8-r", "koi8-u"),
    *("big5hkscs", "cp932", "cp949", "euc_jis_2004", "euc_kr", "gb18030", "shift_jis_2004"),
)
# Each reads the same text, and also what the rest of a file may hold.
_SUPERSETS = {"ascii": "utf-8", "iso8859-1": "cp1252", "iso8859-9": "cp1254", "euc_kr": "cp949"}
# A run ends at "<" and "=", so that a web page's declaration of its encoding stays whole.
_LONG_ASCII = re.compile(rb"[^<=\x80-\xff]{64,}")
# PostgreSQL rejects NUL and lone surrogates; terminals obey the other controls and direction marks.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_INVISIBLE = re.compile("[\u00ad\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")
_SENTENCE_WINDOW = 8000


def decode(data: bytes) -> str:
    """Return the text of a file in whatever encoding it was saved, with plain line ends."""
    return re.sub(r"\r\n?", "\n", data.decode(encoding_of(data), errors="replace"))


def encoding_of(data: bytes, among: Sequence[str] = _ENCODINGS) -> str:
    """Return the encoding of a file, or of one that starts with these bytes."""
    # In a short sample, the end-of-file mark that DOS programs write would pass for binary data.
    sample = _shorten_ascii(data).removesuffix(b"\x1a")
    found = chardet.detect(
        sample, include_encodings=among, max_bytes=len(sample) + 1, no_match_encoding=None, compat_names=False
    )
    encoding = found["encoding"] or "utf-8-sig"
    return _SUPERSETS.get(encoding, encoding)


def _shorten_ascii(data: bytes) -> bytes:
    """Return the data without the middle of each long run of ASCII, which is the same in every code page.

    chardet weighs only the first 16 kB, where ten rows of ASCII outweigh a name in Cyrillic.
    A multiple of four bytes is cut, so UTF-16 and UTF-32 stay aligned.
    """
    return _LONG_ASCII.sub(lambda run: run[0][:24] + run[0][-24 - len(run[0]) % 4 :], data)


def clean(text: str) -> str:
    """Return the text without control characters. Tabs and line breaks stay."""
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _CONTROLS.sub(" ", text)))


def one_line(text: str) -> str:
    """Return the cleaned text with each run of white space as one space."""
    return " ".join(clean(text).split())


def with_context(title: str, section: str, text: str, context: str = "") -> str:
    """Return a passage as the models and the keyword index see it: under its title, section and context line."""
    return "\n".join(filter(None, (f"{title} > {section}" if section else title, context, text)))


def sentences(line: str, language: str) -> list[str]:
    """Split one line into sentences. A list number such as "1." stays with what it numbers."""
    found: list[list[str]] = []
    has_letters = True
    for piece in _segments(line, language):
        if has_letters:
            found.append([])
        found[-1].append(piece)
        has_letters = any(map(str.isalpha, piece))
    return [sentence for pieces in found if (sentence := "".join(pieces).strip())]


def unbroken_sentences(line: str, language: str) -> list[str]:
    """Split a line into sentences, but never inside a word such as "Report.PDF".

    Use this where sentences are joined again by spaces, which would break such a word.
    """
    found: list[list[str]] = []
    end = 0
    for sentence in sentences(line, language):
        start = line.find(sentence, end)
        if found and start == end and found[-1][-1][-1].isascii():
            found[-1].append(sentence)
        else:
            found.append([sentence])
        end = max(start, end) + len(sentence)
    return list(map("".join, found))


def _segments(line: str, language: str) -> Iterator[str]:
    """Yield the library's sentences, a window at a time, since its time is quadratic in Chinese and Japanese."""
    start = 0
    unfinished: list[str] = []
    while start < len(line):
        window = line[start : start + _SENTENCE_WINDOW]
        start += len(window)
        # The library crashes on some wide and no-break spaces, so it is shown plain ones.
        ends = accumulate(map(len, sentencex.segment(language, _OTHER_SPACE.sub(" ", window))), initial=0)
        pieces = [window[at:end] for at, end in pairwise(ends)]
        if start < len(line):
            if len(pieces) < 2:
                unfinished.append(window)
                continue
            # The window's end may have cut the last sentence, so the next window starts with it.
            start -= len(pieces.pop())
        for piece in pieces:
            yield "".join([*unfinished, piece])
            unfinished = []
    if unfinished:
        yield "".join(unfinished)

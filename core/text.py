"""Turning bytes into text that is safe to store and show, and text into sentences."""

import codecs
import re
import unicodedata

import charset_normalizer
import sentencex

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, kana, Han and Hangul, where no space marks the end of a stem, for use in a character class."""
# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# PostgreSQL rejects NUL and lone surrogates; terminals obey the other controls and direction marks.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_INVISIBLE = re.compile("[\u00ad\u200b\u202a-\u202e\u2066-\u2069\ufeff]")


def decode(data: bytes) -> str:
    """The text of a file in whatever encoding it was saved, with plain line ends."""
    return re.sub(r"\r\n?", "\n", data.decode(encoding_of(data), errors="replace"))


def encoding_of(data: bytes) -> str:
    """The start of a file is enough."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if data and data[1::2].count(0) > len(data) // 4:
        return "utf-16-le"
    try:
        codecs.utf_8_decode(data, "strict", len(data) < 65536)
    except UnicodeDecodeError:
        # Detection is unreliable for text with a few accents, which is nearly always Windows-1252.
        if sum(byte > 127 for byte in data) * 5 < len(data):
            return "cp1252"
        match = charset_normalizer.from_bytes(data).best()
        return match.encoding if match else "cp1252"
    return "utf-8"


def clean(text: str) -> str:
    """The text without control characters. Tabs and line breaks stay."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _CONTROLS.sub(" ", text)))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def with_context(title: str, section: str, text: str, context: str = "") -> str:
    """A passage as the models and the keyword index see it."""
    return "\n".join(filter(None, (f"{title} > {section}" if section else title, context, text)))


def sentences(line: str, language: str) -> list[str]:
    """The sentences of one line. A list number such as "1." stays with what it numbers."""
    found: list[str] = []
    for piece in sentencex.segment(language, line):
        if found and not any(character.isalpha() for character in found[-1]):
            found[-1] += piece
        else:
            found.append(piece)
    return [sentence.strip() for sentence in found if sentence.strip()]

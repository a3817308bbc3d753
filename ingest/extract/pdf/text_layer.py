"""The text that a page shows. Whether a word can be seen is decided by drawing the page and looking."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from pypdfium2 import raw

from ingest.extract.colours import MIN_POINTS, SAME_SHADE, WHITE, Colour, blends
from ingest.extract.notices import HIDDEN
from ingest.extract.pdf.spans import Page, Span, merged, side_by_side

_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_FILLED_IN = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT)
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi$|cmbx", re.IGNORECASE)
_GARBLED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_STAMP = 200
"""A scanned page may have this many characters of real text, such as a page number or a scanner's name."""
_Box = tuple[float, float, float, float]


@dataclass(frozen=True, kw_only=True)
class _Pen:
    size: float
    bold: bool
    turn: int
    ink: Colour | None
    paints: bool
    embedded: bool


@dataclass(kw_only=True, slots=True)
class _Word:
    text: str
    box: _Box
    """Left, bottom, right and top, as PDF counts them."""
    pen: _Pen
    spaced: bool


def load_page(document: Any, index: int) -> Any:
    """The page, with what was typed into its form fields made part of its text."""
    page = document[index]
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if kind in _FILLED_IN:
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
            page.close()
            return document[index]
    return page


def read_text_layer(source: Any, number: int, notes: set[str]) -> Page:
    rotation = source.get_rotation()
    source.set_rotation(0)
    view = _View(source)
    words = list(_words(source))
    seen = list(view.visible(words))
    source.set_rotation(rotation)
    text = "".join(word.text for word in seen)
    garbled = 3 * len(_GARBLED.findall(text)) > len(text)
    layered = any(not word.pen.paints for word in seen)
    # Some programs draw each letter as a shape.
    drawn = view.pictured > 0.1 or view.shapes > 50 or (view.pictured and number == 1)
    is_scan = garbled or (not layered and len(text) < _STAMP and view.pictured > 0.7) or (not text and bool(drawn))
    if _letters(seen) < _letters(words) and not garbled and not layered:
        notes.add(HIDDEN)
    spans = [] if garbled else list(_spans(seen, view.box))
    return Page(number=number, height=source.get_height(), spans=spans, is_scan=is_scan)


def _letters(words: list[_Word]) -> int:
    return sum(any(map(str.isalnum, word.text)) for word in words)


def _words(page: Any) -> Iterator[_Word]:
    layer = page.get_textpage()
    handle, rectangle = layer.raw, raw.FS_RECTF()
    pens: dict[bytes, _Pen] = {}
    word: _Word | None = None
    spaced = True
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        # PDFium has codes of its own for the hyphen at the end of a line.
        letter = "-" if code in (2, 0xFFFE) and raw.FPDFText_IsHyphen(handle, index) else chr(min(code, 0x10FFFF))
        if letter.isspace() or not (owner := raw.FPDFText_GetTextObject(handle, index)):
            spaced = True
            continue
        pen = pens.get(bytes(owner)) or pens.setdefault(bytes(owner), _pen(handle, index, owner))
        raw.FPDFText_GetLooseCharBox(handle, index, rectangle)
        left, bottom, right, top = rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
        if not math.isfinite(left + bottom + right + top):
            continue
        if word and not spaced and (word.pen is pen or word.pen == pen):
            x0, y0, x1, y1 = word.box
            if max(left - x1, x0 - right, bottom - y1, y0 - top) < pen.size / 2 and word.text[-1] != "-":
                word.text += letter
                word.box = (min(x0, left), min(y0, bottom), max(x1, right), max(y1, top))
                continue
        if word:
            yield word
        word, spaced = _Word(text=letter, box=(left, bottom, right, top), pen=pen, spaced=spaced), False
    if word:
        yield word


def _pen(handle: Any, index: int, owner: Any) -> _Pen:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(handle, index, matrix)
    size = raw.FPDFText_GetFontSize(handle, index)
    red, green, blue, alpha = channels = [ctypes.c_uint(255) for _ in range(4)]
    mode = raw.FPDFTextObj_GetTextRenderMode(owner)
    filled = mode == raw.FPDF_TEXTRENDERMODE_FILL and raw.FPDFText_GetFillColor(handle, index, *channels)
    name = ctypes.create_string_buffer(256)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    angle = math.degrees(math.atan2(matrix.b, matrix.a)) + (180 if size < 0 else 0)
    height = abs(size) * math.hypot(matrix.c, matrix.d)
    return _Pen(
        size=round(height, 1) if math.isfinite(height) else 0,
        bold=bool(_BOLD.search(name.value)) or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        turn=round(angle / 15) * 15 % 360 if math.isfinite(angle) else 0,
        ink=(red.value, green.value, blue.value) if filled else None,
        paints=mode not in _UNPAINTED and alpha.value > 5,
        embedded=raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(owner)) == 1,
    )


class _View:
    """The page as a reader sees it."""

    def __init__(self, page: Any) -> None:
        self._page = page
        self.box: _Box = page.get_bbox()
        self.shapes = 0
        pictured = 0.0
        for shape in page.get_objects(max_depth=8):
            self.shapes += shape.type not in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM)
            if shape.type == raw.FPDF_PAGEOBJ_IMAGE:
                pictured += _area(shape)
        self.pictured = pictured / max(page.get_width() * page.get_height(), 1)
        self._scale = min(1.5, 2500 / max(*page.get_size(), 1))

    @cached_property
    def _pixels(self) -> Any:
        return np.array(self._page.render(scale=self._scale, rev_byteorder=True).to_numpy()[:, :, :3])

    def visible(self, words: list[_Word]) -> Iterator[_Word]:
        bare = not self.shapes and not raw.FPDFPage_GetAnnotCount(self._page)
        for paints, run in groupby(words, key=lambda word: word.pen.paints):
            if not paints:
                # A scan's text layer is not painted. It may be a little out of place, so whole lines are judged.
                for _, line in groupby(run, key=lambda word: round(word.box[1] / max(word.pen.size, 1))):
                    found = [word for word in line if self._is_on_page(word)]
                    yield from found if self.pictured > 0.4 and any(map(self._is_inked, found)) else ()
                continue
            shown = True
            for word in run:
                if not self._is_on_page(word) or max(word.pen.size, word.box[3] - word.box[1]) < MIN_POINTS:
                    shown = False
                elif bare:
                    shown = not blends(word.pen.ink, [WHITE])
                elif (verdict := self._stands_out(word)) is not None:
                    shown = verdict
                if shown:
                    yield word

    def _is_on_page(self, word: _Word) -> bool:
        left, bottom, right, top = word.box
        return left <= self.box[2] and right >= self.box[0] and bottom <= self.box[3] and top >= self.box[1]

    def _stands_out(self, word: _Word) -> bool | None:
        """None for a mark too small to judge, which goes the way of the word before it."""
        if self._is_inked(word):
            return True
        patch = self._patch(word)
        if not patch.size or not any(map(str.isalnum, word.text)):
            return None if not word.spaced or blends(word.pen.ink, [WHITE]) else True
        red, green, blue = map(int, patch[0, 0])
        # Letters for which this machine has no font are not drawn, though a reader would see them.
        drawable = word.pen.embedded or max(word.text) < "\u0100"
        if not drawable and not blends(word.pen.ink, [(red, green, blue)]):
            return True
        return False if min(patch.shape[:2]) > 1 and max(patch.shape[:2]) > 3 else None

    def _is_inked(self, word: _Word) -> bool:
        patch = self._patch(word)
        return bool(patch.size) and int(np.ptp(patch, axis=(0, 1)).max()) > SAME_SHADE

    def _patch(self, word: _Word) -> Any:
        """The middle of the word's box, clear of its neighbours and of the edges of a bar drawn over it."""
        left, bottom, right, top = word.box
        across, along = 0.3 * min(word.pen.size, right - left, top - bottom), 0.15 * min(word.pen.size, right - left)
        dx, dy = (across, along) if word.pen.turn % 180 == 90 else (along, across)
        x0, x1 = (max(round((x - self.box[0]) * self._scale), 0) for x in (left + dx, right - dx))
        y0, y1 = (max(round((self.box[3] - y) * self._scale), 0) for y in (top - dy, bottom + dy))
        return self._pixels[y0:y1, x0:x1]


def _area(picture: Any) -> float:
    area = 1.0
    while picture is not None:
        matrix = picture.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
        picture = picture.container
    return area


def _spans(words: list[_Word], page: _Box) -> Iterator[Span]:
    run: list[Span] = []
    text = ""
    order = 0
    for word in words:
        span = _upright(word, page)
        if run and not _continues(run[-1], span):
            yield replace(merged(run, _whole(text)), order=order)
            run, text, order = [], "", order + 1
        if run and (word.spaced or span.left - run[-1].right > 0.2 * span.size):
            text += " "
        elif run and text[-1].isdigit() and span.text[0].isdigit() and span.size < 0.85 * run[-1].size:
            # A footnote's mark or a power must not become one more digit.
            text += "^"
        run.append(span)
        text += span.text
    if run:
        yield replace(merged(run, _whole(text)), order=order)


def _continues(last: Span, span: Span) -> bool:
    size = max(last.size, span.size)
    # Right-to-left scripts run the other way.
    apart = max(span.left - last.right, last.left - span.right)
    return last.turn == span.turn and side_by_side(last, span) and apart < 0.9 * size


def _whole(text: str) -> str:
    # macOS writes TeX's ligature for "ff" as the symbol of a return key.
    text = re.sub(r"(?<=[^\W\d])\u21b5", "ff", text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_LIGATURES)


def _upright(word: _Word, page: _Box) -> Span:
    """The word's place on the page, when that is turned so that the word reads from left to right."""
    x0, x1, y0, y1 = word.box[0] - page[0], word.box[2] - page[0], page[3] - word.box[3], page[3] - word.box[1]
    width, height = page[2] - page[0], page[3] - page[1]
    left, top, right, bottom = {
        90: (height - y1, x0, height - y0, x1),
        180: (width - x1, height - y1, width - x0, height - y0),
        270: (y0, width - x1, y1, width - x0),
    }.get(word.pen.turn, (x0, y0, x1, y1))
    # Fonts that are drawn from pictures state no useful size.
    size = word.pen.size if word.pen.size >= MIN_POINTS else bottom - top
    return Span(
        text=word.text,
        left=left,
        top=top,
        right=right,
        bottom=bottom,
        size=size,
        bold=word.pen.bold,
        turn=word.pen.turn,
    )

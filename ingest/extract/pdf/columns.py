"""Reading order: finding where a page is set in columns, and not mistaking a table for them."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from ingest.extract.pdf.spans import Span, gap, rows_of

_Rows = list[list[Span]]
_MAX_SPLITS = 12


def regions(spans: list[Span], splits: int = _MAX_SPLITS) -> Iterator[_Rows]:
    """Parts of the page in reading order. Each is read from top to bottom."""
    rows = rows_of(spans)
    found = (
        (end - start, start, end, gutter)
        for gutter in (_gutters(spans) if splits else ())
        for start, end in _clear_stretches(rows, gutter)
        if _are_columns(rows[start:end], gutter)
    )
    if not (best := max(found, default=None)):
        yield from [rows] if rows else []
        return
    _, start, end, gutter = best
    above, beside, below = (
        [span for row in part for span in row] for part in (rows[:start], rows[start:end], rows[end:])
    )
    left, right = [span for span in beside if span.left < gutter], [span for span in beside if span.left >= gutter]
    for part in (above, left, right, below):
        yield from regions(part, splits - 1)


def _gutters(spans: list[Span]) -> list[float]:
    """Just to the left of where many lines start, and a little further, as quotation marks may hang out."""
    starts = Counter(int(span.left // 3) for span in spans)
    common = [start for start, count in starts.most_common(10) if count > 1 and start > min(starts)]
    return [3 * start - offset for start in common for offset in (2, 7)]


def _clear_stretches(rows: _Rows, gutter: float) -> Iterator[tuple[int, int]]:
    """Runs of rows in which nothing crosses the gutter and no wide space crosses the page."""
    start = 0
    for at, row in enumerate(rows):
        crossed = any(span.left < gutter < span.right for span in row)
        if crossed or (at > start and gap(rows[at - 1], row) > 2):
            yield start, at
            start = at + crossed
    yield start, len(rows)


def _are_columns(rows: _Rows, gutter: float) -> bool:
    left = [before[-1] for row in rows if (before := [span for span in row if span.left < gutter])]
    right = [after[0] for row in rows if (after := [span for span in row if span.left >= gutter])]
    if len(left) < 2 or len(right) < 2 or min(left[-1].bottom, right[-1].bottom) < max(left[0].top, right[0].top):
        return False
    written = sorted((span for row in rows for span in row), key=lambda span: span.order)
    crossings = sum((a.left < gutter) != (b.left < gutter) for a, b in pairwise(written))
    # Programs write a column to its end before the next, but a table row by row.
    if crossings <= 2 + len(rows) // 15 and crossings < min(len(left), len(right)):
        level = len(left) + len(right) - len(rows) >= 0.9 * max(len(left), len(right))
        return not (level and len(rows) > 2 and min(_length(left), _length(right)) < 15)
    # OCR reads across the page, and so do a few programs. Then only the text can tell.
    return crossings >= min(len(left), len(right)) and _runs_on(left) and _runs_on(right)


def _length(lines: list[Span]) -> float:
    return median(len(line.text) for line in lines)


def _runs_on(lines: list[Span]) -> bool:
    return len(lines) >= 4 and _length(lines) >= 25 and 3 * sum(line.text[0].islower() for line in lines) >= len(lines)

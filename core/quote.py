"""Choosing the sentences of a passage that answer a question."""

import re
from itertools import pairwise

from core import models
from core.search import Passage
from core.text import sentences

_MAX_WORDS = 120
_CLOSE = 2.0
_STEP = re.compile(r"\d+\. ")
_IN_LIST = re.compile(r"- |\d+\. | ")


def quote(reranker: str, question: str, passage: Passage) -> str:
    """The best sentence or table row, a runner-up that is nearly as good, and the list that they need."""
    lines = passage.text.split("\n")
    pieces = [(number, sentence) for number, line in enumerate(lines) for sentence in sentences(line)]
    scores = models.rerank(reranker, question, [passage.in_context(sentence) for _, sentence in pieces])
    best, *others = sorted(range(len(pieces)), key=lambda place: -scores[place])
    chosen = {best, *(place for place in others[:1] if scores[place] > scores[best] - _CLOSE)}
    for place in sorted(chosen):
        chosen.update(_introduced_by(place, pieces, lines), _list_around(place, pieces, lines))
    return _join(pieces, sorted(chosen))


def _introduced_by(place: int, pieces: list[tuple[int, str]], lines: list[str]) -> list[int]:
    """What follows a sentence that ends in a colon or a question mark, and is no answer without it."""
    if not pieces[place][1].endswith((":", "?")):
        return []
    following = list(range(place + 1, len(pieces)))
    listed, words = [], 0
    for later in following:
        number, sentence = pieces[later]
        words += len(sentence.split())
        if words > _MAX_WORDS or not _IN_LIST.match(lines[number]):
            break
        listed.append(later)
    return listed or following[:1]


def _list_around(place: int, pieces: list[tuple[int, str]], lines: list[str]) -> list[int]:
    """A list item is quoted whole, and a step with the other steps, since one alone may do harm."""
    first = last = own = pieces[place][0]
    if not _IN_LIST.match(lines[own]):
        return []
    while first > 0 and _IN_LIST.match(lines[first - 1]):
        first -= 1
    while last + 1 < len(lines) and _IN_LIST.match(lines[last + 1]):
        last += 1
    if not any(map(_STEP.match, lines[first : last + 1])):
        first = last = own
    return [other for other, (number, _) in enumerate(pieces) if first <= number <= last]


def _join(pieces: list[tuple[int, str]], chosen: list[int]) -> str:
    text = pieces[chosen[0]][1]
    for before, place in pairwise(chosen):
        if pieces[place][0] != pieces[before][0]:
            text += "\n"
        else:
            text += " " if place == before + 1 else " … "
        text += pieces[place][1]
    return text

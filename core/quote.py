"""Choosing the sentences of a passage that answer a question."""

import re
from itertools import pairwise

from core import models
from core.search import Passage
from core.text import sentences

_MAX_WORDS = 120
_CLOSE = 2.0
_LIST_ITEM = re.compile(r"\s*(-|\d+\.) ")


def quote(reranker: str, question: str, passage: Passage) -> str:
    """The best sentence or table row, with a runner-up that is nearly as good and a list that it leads into."""
    pieces = [
        (number, sentence) for number, line in enumerate(passage.text.split("\n")) for sentence in sentences(line)
    ]
    # Under its title and heading every sentence looks relevant, so each is also judged by itself.
    texts = [sentence for _, sentence in pieces]
    alone = models.rerank(reranker, question, texts)
    placed = models.rerank(reranker, question, [passage.in_context(text) for text in texts])
    scores = [(one + other) / 2 for one, other in zip(alone, placed, strict=True)]
    best, *others = sorted(range(len(pieces)), key=lambda place: -scores[place])
    chosen = {best, *(place for place in others[:1] if scores[place] > scores[best] - _CLOSE)}
    for place in sorted(chosen):
        chosen.update(_introduced_by(place, pieces, passage.text.split("\n")))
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
        if words > _MAX_WORDS or not _LIST_ITEM.match(lines[number]):
            break
        listed.append(later)
    return listed or following[:1]


def _join(pieces: list[tuple[int, str]], chosen: list[int]) -> str:
    text = pieces[chosen[0]][1]
    for before, place in pairwise(chosen):
        if pieces[place][0] != pieces[before][0]:
            text += "\n"
        else:
            text += " " if place == before + 1 else " … "
        text += pieces[place][1]
    return text

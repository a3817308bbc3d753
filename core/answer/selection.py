"""Choosing what to quote: a few unbroken runs of likely pieces, each with what belongs to it, within so many words."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from core.answer.context import introduced_by, list_of, procedure_of, required_by
from core.answer.evidence import Evidence
from core.answer.excerpt import Excerpt
from core.answer.outline import Piece
from core.language.question import Need

# A word is worth quoting if it adds this much to the chance that the reply holds what the asker needs.
_WORTH_IN_A_SHORT_REPLY, _WORTH_IN_A_LONG_REPLY = 0.0015, 0.0008
_VERY_LIKELY, _TIMES_IF_VERY_LIKELY = 0.75, 4
_SHARE_IF_BEFORE = 0.5
_TIMES_IF_UNSURE = 1.5
# What a break in the text costs the reader, in words.
_GAP_COST, _SECTION_COST, _EXCERPT_COST = 6, 40, 20
_MAX_SENTENCE_COST = 50
_MAX_RUNS = 3
_MAX_EXCERPTS = 2
_LEAST_CHANCE_OF_A_SECOND = 0.07
_SMALL_GAP_WORDS = 12
# A list is finished if so many words are left of it, even where that takes the reply a little past its length.
_REST_OF_A_LIST, _REST_OF_A_LONG_LIST = 30, 80
_OVERRUN = 15
_RUNS_TRIED = 8


@dataclass(eq=False)
class _Stretch:
    """The pieces around one passage, and those of them that are chosen so far."""

    evidence: Evidence
    chances: dict[int, float]
    chosen: set[int] = field(default_factory=set)

    @property
    def pieces(self) -> list[Piece]:
        return self.evidence.pieces

    def words(self, chosen: Collection[int]) -> int:
        return Excerpt(self.evidence, frozenset(chosen)).words if chosen else 0


class _Run(NamedTuple):
    """Pieces that follow one another, and what quoting them gains beyond the worth of their words."""

    gain: float
    stretch: _Stretch
    places: range
    adjoins: bool
    """Whether it carries on from what is chosen already."""


def choose_excerpts(
    gathered: Sequence[Evidence], need: Need, budget: int, quoted: Collection[str] = (), *, unsure: bool = False
) -> list[Excerpt]:
    """Return the excerpts that best answer within so many words, the likeliest first.

    Something is always quoted. More is added only while it is worth its words, so a plain fact stays short.
    Text that is `quoted` elsewhere in the reply is worth nothing.
    """
    worth = _WORTH_IN_A_LONG_REPLY if need.is_long else _WORTH_IN_A_SHORT_REPLY
    worth *= _TIMES_IF_UNSURE if unsure else 1
    stretches, used, separate_runs = _stretches(gathered, need), list[_Stretch](), 0
    pieces = [(chance, stretch, place) for stretch in stretches for place, chance in stretch.chances.items()]
    chance, stretch, place = max(pieces, key=lambda each: each[0])
    if chance >= _VERY_LIKELY and not (need.is_long or unsure or stretch.pieces[place].text in quoted):
        # One piece is very likely the answer, so others are added only if they may well be part of it.
        _take_best([_Run(chance, stretch, range(place, place + 1), adjoins=False)], need, budget, is_first=True)
        used, separate_runs, worth = [stretch], 1, _TIMES_IF_VERY_LIKELY * worth
    # The stricter round comes first, so that the margins of one run do not take the room of a second.
    for least in (2 * worth, worth):
        while True:
            said = {*quoted, *(each.pieces[place].text for each in used for place in each.chosen)}
            room = budget - sum(each.words(each.chosen) for each in used)
            runs = [
                run
                for stretch in (stretches if len(used) < _MAX_EXCERPTS else used)
                for run in _runs_of(stretch, least, room, said)
                if run.adjoins or separate_runs < _MAX_RUNS
            ]
            if not (run := _take_best(runs, need, room, is_first=not used)):
                break
            separate_runs += not run.adjoins
            if run.stretch not in used:
                used.append(run.stretch)
    first, *others = (Excerpt(stretch.evidence, frozenset(stretch.chosen)) for stretch in used)
    second = next((each for each in others if each.chance >= _LEAST_CHANCE_OF_A_SECOND), None)
    return _joined(first, second) if second else [first]


def _joined(first: Excerpt, second: Excerpt) -> list[Excerpt]:
    """Return the two as one excerpt if the second is from the first one's section and among its pieces."""
    evidence = first.evidence
    places = {piece.key: at for at, piece in enumerate(evidence.pieces)}
    is_among = all(piece.key in places for piece in second.pieces)
    if not is_among or {piece.section for piece in first.pieces}.isdisjoint(piece.section for piece in second.pieces):
        return [first, second]
    added = {places[second.evidence.pieces[at].key]: second.evidence.chances.get(at, 0) for at in second.chosen}
    return [Excerpt(replace(evidence, chances=added | evidence.chances), first.chosen.union(added))]


def _stretches(gathered: Sequence[Evidence], need: Need) -> list[_Stretch]:
    """Return a stretch for each passage that does not lie within a likelier one's."""
    stretches: list[_Stretch] = []
    for evidence in gathered:
        if not any(stretch.evidence.surrounds(evidence) for stretch in stretches):
            stretches.append(_Stretch(evidence, evidence.chances if need.is_long else _leading_with_best(evidence)))
    return stretches


def _leading_with_best(evidence: Evidence) -> dict[int, float]:
    """Return the pieces' chances, with less for those that would hold up the likeliest one in its own paragraph."""
    chances, pieces = evidence.chances, evidence.pieces
    likeliest = max(chances, key=chances.__getitem__)
    before = {at for at in chances if at < likeliest and pieces[at].place == pieces[likeliest].place}
    return {at: chance * (_SHARE_IF_BEFORE if at in before else 1) for at, chance in chances.items()}


def _runs_of(stretch: _Stretch, worth: float, room: int, said: Collection[str]) -> Iterator[_Run]:
    """Yield for each piece the best run that starts there and has about so many words at most."""
    pieces = stretch.pieces
    sections = {pieces[place].section for place in stretch.chosen}
    for start in sorted(stretch.chances.keys() - stretch.chosen):
        if pieces[start].text in said:
            continue
        jump = _GAP_COST + _SECTION_COST * (pieces[start].section not in sections) if sections else _EXCERPT_COST
        best, gain, words = None, 0.0, 0
        for end in range(start, len(pieces)):
            piece = pieces[end]
            words += piece.words
            if end in stretch.chosen or end not in stretch.chances or (words > room and end > start):
                break
            gain += (0 if piece.text in said else stretch.chances[end]) - worth * min(piece.words, _MAX_SENTENCE_COST)
            if (end > start or end - 1 in stretch.chosen) and piece.section != pieces[end - 1].section:
                gain -= worth * _SECTION_COST
            adjoins = start - 1 in stretch.chosen or end + 1 in stretch.chosen
            net = gain if adjoins else gain - worth * jump
            if not best or net > best.gain:
                best = _Run(net, stretch, range(start, end + 1), adjoins)
        if best:
            yield best


def _take_best(runs: Sequence[_Run], need: Need, room: int, *, is_first: bool) -> _Run | None:
    """Choose and return the run that gains most and fits with what it requires. The reply's first need do neither."""
    for run in sorted(runs, key=lambda run: -run.gain)[:_RUNS_TRIED]:
        if run.gain <= 0 and not is_first:
            break
        stretch = run.stretch
        limit = room + stretch.words(stretch.chosen)
        places = _trimmed(run, limit)
        chosen = stretch.chosen | required_by(places, stretch.pieces)
        if need is Need.STEPS:
            chosen = _from_first_step(stretch, places, limit) or chosen
        if is_first or stretch.words(chosen) <= limit:
            stretch.chosen = chosen
            _complete(stretch, need, limit)
            return run
    return None


def _trimmed(run: _Run, limit: int) -> range:
    """Return a run's places without as many at its less likely ends as make it too long."""
    stretch, places = run.stretch, run.places
    while len(places) > 1 and stretch.words(stretch.chosen | required_by(places, stretch.pieces)) > limit:
        places = places[1:] if stretch.chances[places[0]] < stretch.chances[places[-1]] else places[:-1]
    return places


def _from_first_step(stretch: _Stretch, run: range, limit: int) -> set[int] | None:
    """Return the chosen pieces with a procedure's earlier steps and as much of the run as fits, if any does."""
    earlier = [at for at in procedure_of(run[0], stretch.pieces) if at < run[0]]
    if sum(stretch.pieces[at].words for at in earlier) > limit:
        return None
    opening = stretch.chosen.union(*(required_by(range(at, at + 1), stretch.pieces) for at in earlier))
    for end in reversed(run if earlier else ()):
        chosen = opening | required_by(range(run[0], end + 1), stretch.pieces)
        if stretch.words(chosen) <= limit:
            return chosen
    return None


def _complete(stretch: _Stretch, need: Need, limit: int) -> None:
    """Add, as far as there is room, the rest of a procedure or of an announced list, and fill the small gaps."""
    pieces = stretch.pieces
    likeliest = max(sorted(stretch.chosen), key=lambda place: stretch.chances.get(place, 0))
    if need.is_long:
        for steps in dict.fromkeys(tuple(procedure_of(place, pieces)) for place in sorted(stretch.chosen)):
            _add_in_order(stretch, steps, limit)
    for place in (likeliest, max(stretch.chosen)):
        _add_in_order(stretch, [at for at in introduced_by(place, pieces) if pieces[at].opens_line], limit)
    seen: set[int] = set()
    for place in (likeliest, *sorted(stretch.chosen)):
        if place not in seen:
            seen.update(items := list_of(place, pieces))
            _finish_list(stretch, items, need, limit)
    for before, after in pairwise(sorted(stretch.chosen)):
        gap = set(range(before + 1, after))
        is_small = 0 < sum(pieces[at].words for at in gap) <= _SMALL_GAP_WORDS
        if is_small and stretch.words(stretch.chosen | gap) <= limit:
            stretch.chosen |= gap


def _finish_list(stretch: _Stretch, items: Sequence[int], need: Need, limit: int) -> None:
    """Add the rest of a list if little is left of it. Two of three conditions would read as all of them."""
    if len(stretch.chosen.intersection(items)) < 2 and need is not Need.LIST:
        return
    most = _REST_OF_A_LONG_LIST if need.is_long else _REST_OF_A_LIST
    if sum(stretch.pieces[at].words for at in items if at not in stretch.chosen) <= most:
        whole = stretch.chosen.union(*(required_by(range(at, at + 1), stretch.pieces) for at in items))
        if stretch.words(whole) <= min(stretch.words(stretch.chosen) + most, limit + _OVERRUN):
            stretch.chosen = whole


def _add_in_order(stretch: _Stretch, places: Sequence[int], limit: int) -> None:
    """Add each of these pieces with what it requires, until one does not fit."""
    for place in places:
        if place not in stretch.chosen:
            chosen = stretch.chosen | required_by(range(place, place + 1), stretch.pieces)
            if stretch.words(chosen) > limit:
                return
            stretch.chosen = chosen

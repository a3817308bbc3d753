"""How likely each sentence in and around the best passages is to be what the asker needs."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from core.answer.outline import Piece, pieces_of
from core.documents.passage import Passage
from core.documents.structure import Kind
from core.language import cues
from core.language.identifiers import identifier_match, is_about_others
from core.language.question import Need, wants_yes_or_no
from core.language.terms import terms
from core.models.calibration import Features, Weights, shares_of, weighted_sum
from core.models.model_set import ModelSet
from core.models.network import Output
from core.search.query import Query
from core.search.retriever import Retrieval
from core.search.scoped import ScopedIndex

_SHORTLIST = 4
_WITH_SPAN = 2
_LEAST_SHARE_OF_FIRST = 0.06
_BLOCKS_BEFORE, _BLOCKS_AFTER = 6, 16
_RELEVANCE_RANGE = 2.0
_BLOCKS_OF_A_PAGE = 200
_FARTHEST_WORDS = 400
_FARTHEST_BELOW_BEST = -12.0
_UNRANKED_LIKELIHOOD = 0.002
_MAX_SPAN_MARGIN = 12.0
_SHORTEST_SENTENCE = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """A passage that may answer, with the pieces in and around it."""

    passage: Passage
    pieces: list[Piece]
    fits: dict[int, float]
    """How well each of the passage's own pieces fits the question, by its place, on the reranker's scale."""
    fits_alone: dict[int, float] = field(default_factory=dict)
    """For a follow-up that leans on its thread, how well they fit its own words, which the thread would drown."""
    states: dict[int, Output | None] = field(default_factory=dict)
    """The reranker's hidden states for the passage's own pieces."""
    span: str = ""
    """The words that the span extractor takes for the answer. Empty if it has not read the passage."""
    span_margin: float = 0.0
    """By how much it prefers them to no answer."""
    features: dict[int, Features] = field(default_factory=dict)
    """Those of the pieces that are weighed for this passage, and not for another one nearby."""
    chances: dict[int, float] = field(default_factory=dict)
    """How likely each piece near the passage is to be what the asker needs. Those of a question add up to 1."""

    @cached_property
    def best(self) -> int:
        """Return the place of the passage's piece that fits the question best."""
        return max(self.fits, key=self.fits.__getitem__)

    @cached_property
    def distances(self) -> dict[int, int]:
        """Return the number of words between the best piece and each piece that is near enough to be quoted.

        Later sections may carry on from the passage, but earlier ones are about something else.
        """
        section = self.pieces[self.best].section
        distances = {self.best: 0}
        for places in (range(self.best + 1, len(self.pieces)), reversed(range(self.best))):
            words = 0
            for place in places:
                if words > _FARTHEST_WORDS or (place < self.best and self.pieces[place].section != section):
                    break
                distances[place] = words
                words += self.pieces[place].words
        return dict(sorted(distances.items()))

    @cached_property
    def text_around(self) -> str:
        """Return the passage with its title, its headings and the pieces near it."""
        return self.passage.in_context("\n".join(self.pieces[place].text for place in self.distances))

    def surrounds(self, other: "Evidence") -> bool:
        """Tell whether all of the other's passage is among the pieces near this one."""
        return sum(self.pieces[at].passage.id == other.passage.id for at in self.distances) == len(other.fits)


def gather_evidence(
    models: ModelSet, retrieval: Retrieval, index: ScopedIndex, need: Need, language: str
) -> list[Evidence]:
    """Read around the few likeliest passages of a retrieval, and weigh each piece. The likeliest passage is first."""
    passages = _shortlist(retrieval)
    around = (_BLOCKS_OF_A_PAGE, _BLOCKS_OF_A_PAGE) if need is Need.SUMMARY else (_BLOCKS_BEFORE, _BLOCKS_AFTER)
    gathered = []
    for passage, blocks in zip(passages, index.blocks_of(passages, *around), strict=True):
        pieces = pieces_of(blocks, language)
        if any(piece.passage.id == passage.id for piece in pieces):
            gathered.append(_read(models, retrieval.query, passage, pieces, language))
    # A span must be the document's own words, so here the other names stay in the question.
    question = replace(retrieval.query, synonyms=()).for_reading(language)
    gathered[:_WITH_SPAN] = _with_spans(models, question, gathered[:_WITH_SPAN])
    weighed = {evidence.pieces[place].key: evidence for evidence in gathered for place in evidence.fits}
    for evidence in gathered:
        places = [at for at in evidence.distances if weighed.setdefault(evidence.pieces[at].key, evidence) is evidence]
        places = _without_other_identifiers(evidence, places, retrieval.query.about(language))
        places = _without_other_rows(evidence, places, retrieval.query, language)
        evidence.features.update(_features(evidence, places, retrieval, need, language))
    _share_out_chances(gathered, models.calibration.weights)
    return gathered


def is_as_likely(passage: Passage, first: Passage, share: float) -> bool:
    """Tell whether a passage has this share of the first one's likelihood, or the reranker finds it about as good."""
    is_as_relevant = passage.relevance >= first.relevance - _RELEVANCE_RANGE and not passage.ruled_out
    return is_as_relevant or passage.likelihood >= share * first.likelihood


def _shortlist(retrieval: Retrieval) -> list[Passage]:
    """Return the likeliest passages that could answer at all."""
    # A page with no text is indexed by its title, which answers nothing.
    usable = [p for p in retrieval.passages if p.likelihood and p.text != p.document.title]
    usable.sort(key=lambda passage: -passage.likelihood)
    return [passage for passage in usable[:_SHORTLIST] if is_as_likely(passage, usable[0], _LEAST_SHARE_OF_FIRST)]


def _read(models: ModelSet, query: Query, passage: Passage, pieces: list[Piece], language: str) -> Evidence:
    """Have the reranker read each of a passage's own pieces, and return the evidence with how well each fits."""
    own = {place: piece.text for place, piece in enumerate(pieces) if piece.passage.id == passage.id}
    texts = [query.in_own_words(passage.in_context(text)) for text in own.values()]
    readings = models.reranker.read(query.for_reading(language), texts)
    about, bonus = query.about(language), models.calibration.identifier_bonus
    read = dict(zip(own, readings, strict=True))
    fits = {at: reading.score + bonus * identifier_match(about, own[at]) for at, reading in read.items()}
    alone = {}
    if query.leans_on_thread(language) and query.subject(language):
        scores = models.reranker.score(query.alone, [query.in_own_words(text) for text in own.values()])
        alone = dict(zip(own, scores, strict=True))
    states = {at: reading.states for at, reading in read.items()}
    return Evidence(passage=passage, pieces=pieces, fits=fits, fits_alone=alone, states=states)


def _with_spans(models: ModelSet, question: str, gathered: list[Evidence]) -> list[Evidence]:
    """Have the span extractor read the passages, and return their evidence with what it found."""
    if not models.span_extractor:
        return gathered
    texts = [evidence.passage.in_context() for evidence in gathered]
    spans = models.span_extractor.extract(f"{question[:1].upper()}{question[1:]}?", texts)
    return [
        replace(
            evidence,
            span=text[span.start : span.end].strip(),
            span_margin=min(max(span.margin, -_MAX_SPAN_MARGIN), _MAX_SPAN_MARGIN),
        )
        for evidence, text, span in zip(gathered, texts, spans, strict=True)
    ]


def _without_other_identifiers(evidence: Evidence, places: list[int], about: str) -> list[int]:
    """Drop the places of rows and sentences about another identifier, if the best piece has the one asked about."""
    if identifier_match(about, evidence.pieces[evidence.best].text) < 1:
        return places
    return [place for place in places if not is_about_others(about, evidence.pieces[place].text)]


def _without_other_rows(evidence: Evidence, places: list[int], query: Query, language: str) -> list[int]:
    """Drop the places of a table's other rows, if the question has a word that picks out the best one.

    A follow-up such as "And in Lisbon?" picks a row by its first cell, even if the thread's row fits better.
    """
    pieces, best, asked = evidence.pieces, evidence.pieces[evidence.best].line, query.subject(language)
    if best.kind is not Kind.TABLE:
        return places
    rows = {at: asked & set(terms(pieces[at].text, language)) for at in places if pieces[at].line.block == best.block}
    counts = Counter(term for own in rows.values() for term in own)
    telling = {term for term, count in counts.items() if 2 * count <= len(rows)}
    if not telling.isdisjoint(rows.get(evidence.best, ())):
        return [at for at in places if at not in rows or rows[at] & telling or pieces[at].line.place == best.place]
    if query.leans_on_thread(language):
        first_cells = {pieces[at].place: pieces[at].text.partition(" | ")[0] for at in rows if pieces[at].opens_line}
        if named := {row for row, cell in first_cells.items() if telling.intersection(terms(cell, language))}:
            return [at for at in places if at not in rows or pieces[at].place in named]
    return places


def _share_out_chances(gathered: Sequence[Evidence], weights: Weights) -> None:
    """Give each piece its chance, the same near whichever passage it stands."""
    sums = {}
    for evidence in gathered:
        probed = weights.sentence_probe.values([evidence.states.get(place) for place in evidence.features])
        for (place, features), value in zip(evidence.features.items(), probed, strict=True):
            sums[evidence.pieces[place].key] = weighted_sum(weights.sentences, features) + value
    chances = dict(zip(sums, shares_of(list(sums.values())), strict=True))
    for evidence in gathered:
        evidence.chances.update({at: chances.get(evidence.pieces[at].key, 0) for at in evidence.distances})


def _features(
    evidence: Evidence, places: list[int], retrieval: Retrieval, need: Need, language: str
) -> dict[int, Features]:
    """Return the features of the pieces at these places."""
    fits, pieces = evidence.fits, evidence.pieces
    shares, shares_alone = _shares(fits), _shares(evidence.fits_alone)
    likelihoods = {passage.id: passage.likelihood for passage in retrieval.passages}
    asked = {term: retrieval.normalized_idf.get(term, 0) for term in terms(retrieval.query.asked, language)}
    is_yes_or_no = wants_yes_or_no(retrieval.query.asked)
    features = {}
    for place in places:
        piece = pieces[place]
        present = set(terms(retrieval.query.in_own_words(piece.text), language))
        has_span = place in fits and evidence.span and evidence.span in piece.text
        by_models = {
            "likelihood": math.log(evidence.passage.likelihood),
            "own_likelihood": math.log(likelihoods.get(piece.passage.id, 0) + _UNRANKED_LIKELIHOOD),
            "relevance": evidence.passage.relevance,
            "below_best": max(fits[place] - fits[evidence.best], _FARTHEST_BELOW_BEST) if place in fits else 0,
            "share": shares.get(place, 0),
            "share_before": shares.get(place - 1, 0),
            "share_introducing": shares.get(place - 1, 0) * pieces[place - 1].text.endswith((":", "?")),
            "span": 1 / (1 + math.exp(-evidence.span_margin / 4)) if has_span else 0,
            "span_elsewhere": 0 if has_span else max(evidence.span_margin, 0) / _MAX_SPAN_MARGIN,
            "words_asked": sum(idf for term, idf in asked.items() if term in present) / (sum(asked.values()) or 1),
        }
        by_models |= {
            "share_alone": shares_alone.get(place, 0),
            "share_if_leaning": by_models["share"] if shares_alone else 0,
            "span_if_leaning": by_models["span"] if shares_alone else 0,
        }
        features[place] = by_models | _position(evidence, place, need) | _content(piece, need, is_yes_or_no)
    return features


def _shares(fits: dict[int, float]) -> dict[int, float]:
    """Return each piece's share of a passage, by how well it fits."""
    return dict(zip(fits, shares_of([fit / 2 for fit in fits.values()]), strict=True))


def _position(evidence: Evidence, place: int, need: Need) -> Features:
    """Return where a piece stands in relation to the passage's best one."""
    piece, best = evidence.pieces[place], evidence.pieces[evidence.best]
    under_heading = piece.section[: len(best.section)] == best.section
    distance = math.log1p(evidence.distances[place] / 20)
    return {
        "in_passage": place in evidence.fits,
        "in_line": piece.place == best.place,
        "under_heading": under_heading,
        "distance": distance,
        "distance_if_long": distance if need.is_long else 0,
        "under_heading_if_long": need.is_long and under_heading,
        "opens_line_if_long": need.is_long and piece.opens_line,
        "best_if_long": need.is_long and place == evidence.best,
    }


def _content(piece: Piece, need: Need, is_yes_or_no: bool) -> Features:
    """Return whether a piece has the kind of thing that the question wants."""
    has_amount = cues.has_amount(piece.text)
    return {
        "fragment": piece.words < _SHORTEST_SENTENCE,
        "introduces": piece.text.endswith((":", "?")),
        "contact": piece.has_contact,
        "contact_if_asked": piece.has_contact and need is Need.CONTACT,
        "amount": has_amount,
        "amount_if_asked": has_amount and need is Need.AMOUNT,
        "number": any(map(str.isdigit, piece.text.removeprefix(piece.line.marker))),
        "denial_if_asked": is_yes_or_no and cues.has_denial(piece.text),
        "item": piece.line.kind is Kind.LIST,
        "step_if_asked": need is Need.STEPS and (piece.line.is_step or piece.line.kind is Kind.CODE),
        "solution": piece.in_solution,
    }

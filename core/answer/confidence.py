"""The signs of whether a reply holds the answer."""

from collections.abc import Sequence

from core.answer.evidence import Evidence
from core.answer.excerpt import Excerpt
from core.answer.names import missing_names, names_another, narrows_question
from core.language import cues
from core.language.identifiers import identifier_match, is_about_others
from core.language.question import Need, focus_of, wants_yes_or_no
from core.language.terms import terms
from core.models.calibration import Features
from core.models.model_set import ModelSet
from core.search.query import Query
from core.search.retriever import Retrieval

_USUAL_SIMILARITY_MARGIN = 0.25
_IN_DOUBT = 0.15
_WORDS_OF_A_LONG_QUESTION = 30


def highest_confidence(models: ModelSet, retrieval: Retrieval, evidence: Evidence, language: str) -> float:
    """Return the most confidence that a reply from this evidence may have, whatever the weights say.

    The models cannot tell TS-999 from TS-998, and take Berlin's rule for an answer about Paris.
    """
    query = retrieval.query
    asked, text = query.asked, _in_both_wordings(query, evidence.text_around)
    # An identifier in a side remark, such as a ticket number, counts only if the text has others like it.
    about = asked if is_about_others(asked, text) else focus_of(asked, language)
    if identifier_match(about, text) == -1:
        return 0
    # The thread alone can make a passage fit, though the follow-up has moved on to something else.
    if query.may_change_subject(language) and query.subject(language).isdisjoint(terms(text, language)):
        return _IN_DOUBT
    if names_another(retrieval, evidence.pieces[evidence.best].text, text, language):
        return _IN_DOUBT
    names = missing_names(retrieval, text, models.vocabulary, language)
    return _IN_DOUBT if any(narrows_question(name, asked) for name in names) else 1


def confidence_features(
    models: ModelSet, retrieval: Retrieval, excerpts: Sequence[Excerpt], need: Need, language: str
) -> Features:
    """Return what is known about whether these excerpts answer the question."""
    first, evidence = excerpts[0].evidence, [excerpt.evidence for excerpt in excerpts]
    quoted = "\n".join(excerpt.evidence.passage.in_context(excerpt.text) for excerpt in excerpts)
    quoted, around = (_in_both_wordings(retrieval.query, text) for text in (quoted, first.text_around))
    subject = retrieval.query.subject(language)
    focus = subject.intersection(terms(focus_of(retrieval.query.asked, language), language)) or subject
    in_headings = subject.intersection(terms(first.passage.in_context(" "), language))
    margins = [each.similarity_margin for each in retrieval.passages if each.similarity_margin is not None]
    of_document = [each.likelihood for each in retrieval.passages if each.document == first.passage.document]
    own_margin = first.passage.similarity_margin
    title = set(terms(first.passage.document.title, language))
    return {
        "bias": 1,
        "yes_or_no": wants_yes_or_no(retrieval.query.asked),
        "follow_up": bool(retrieval.query.earlier),
        "later_part": retrieval.query.is_later_part,
        "long_question": len(retrieval.query.asked.split()) > _WORDS_OF_A_LONG_QUESTION,
        "asks_amount": need is Need.AMOUNT,
        "asks_contact": need is Need.CONTACT,
        "best_fit": first.fits[first.best],
        "relevance": max(each.passage.relevance for each in evidence),
        "likelihood": first.passage.likelihood,
        "document_likelihood": sum(of_document),
        "similarity_margin": max(margins, default=_USUAL_SIMILARITY_MARGIN),
        "own_similarity_margin": _USUAL_SIMILARITY_MARGIN if own_margin is None else own_margin,
        "span_margin": first.span_margin,
        # In a small library, the likelihoods of poor passages add up to far less than 1.
        "quoted_chance": sum(each.chance for each in excerpts) * sum(each.likelihood for each in retrieval.passages),
        "asked_in_headings": _share(retrieval, in_headings, subject),
        "title_asked": _share(retrieval, title & subject, title),
        "missing_word": max(map(retrieval.rarity, subject.difference(terms(quoted, language))), default=0),
        "missing_nearby": max(map(retrieval.rarity, focus.difference(terms(around, language))), default=0),
        "missing_name": max(missing_names(retrieval, around, models.vocabulary, language).values(), default=0),
        "missing_kind": _lacks_kind_of_answer(excerpts, need),
    }


def _share(retrieval: Retrieval, some: set[int], whole: set[int]) -> float:
    """Return the share that some terms have of the whole, where rare ones count more."""
    return sum(map(retrieval.rarity, some)) / (sum(map(retrieval.rarity, whole)) or 1)


def _in_both_wordings(query: Query, text: str) -> str:
    """Return a text followed by itself in the asker's words, so that a word counts as present if its synonym is."""
    reworded = query.in_own_words(text)
    return text if reworded == text else f"{text}\n{reworded}"


def _lacks_kind_of_answer(excerpts: Sequence[Excerpt], need: Need) -> bool:
    """Tell whether an amount or a contact is asked for, and no quoted piece has one."""
    pieces = [piece for excerpt in excerpts for piece in excerpt.pieces]
    if need is Need.AMOUNT:
        return not any(cues.has_amount(piece.text) for piece in pieces)
    return need is Need.CONTACT and not any(piece.has_contact for piece in pieces)

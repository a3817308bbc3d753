"""Spelling a question's words as the documents in scope do: without typing errors, and in their usual letter case."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from core.language.synonyms import has_synonyms
from core.language.terms import term_of, words
from core.models.vocabulary import Vocabulary
from core.search.corpus import ScopedCorpus
from core.search.postings import KeywordIndex, texts_with_term

_WORD = re.compile(r"[^\W_]+")
_PLAIN_WORD = re.compile(r"(?<![\w./@-])[^\W\d_]{4,20}(?![\w/@-]|\.\w|'t)")
_INSIDE_A_SENTENCE = re.compile(r"(?<=[\w,] )[^\W_]+|\b[A-Z]{2}[A-Z\d]*\b")
_ENDING = re.compile(r"(?<=\w{5})(?:ed|ing|ers?)$")
_MAX_CORRECTED = 3
_COUNTED = 50
_SHORT_WORD = 5


def correct_typos(corpus: ScopedCorpus, language: str, vocabulary: Vocabulary, question: str) -> str:
    """Replace each word that no document in scope has by one that they have and that is one keystroke away.

    An everyday word or a well-known name stays, since it is more likely absent than mistyped.
    """
    typed = [word for word in dict.fromkeys(_PLAIN_WORD.findall(question)) if words(word, language) == [word]]
    unusual = [word for word in typed if not _is_well_known(word, vocabulary, language)]
    known = _counts(corpus, [term_of(word, language) for word in unusual])
    unknown = [word for word in unusual if term_of(word, language) not in known]
    # A pasted log is full of words that are strange and right.
    if len(unknown) > _MAX_CORRECTED:
        return question
    corrections = {word: _correction(corpus, language, word) for word in unknown}
    return _PLAIN_WORD.sub(lambda word: corrections.get(word[0], word[0]), question)


def restore_case(question: str, texts: Sequence[str], vocabulary: Vocabulary) -> str:
    """Return a lower-case question with its names capitalised: as these texts write them, or else as is usual."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for word in _INSIDE_A_SENTENCE.findall(text):
            forms[word.lower()][word] += 1

    def restored(found: re.Match[str]) -> str:
        word = found[0]
        seen = forms.get(word)
        if word == "us" and question[: found.start()].endswith("the "):
            return "US"
        is_ending = question[found.start() - 1 : found.start()] == "'"
        if not word.islower() or is_ending or word in ("it", "us") or not words(word, "en"):
            return word
        if seen and word not in seen and (seen.most_common(1)[0][0].isupper() or not vocabulary.is_lower_case(word)):
            return seen.most_common(1)[0][0]
        return word.title() if not seen and vocabulary.is_proper_name(word) else word

    return _WORD.sub(restored, question)


def _is_well_known(word: str, vocabulary: Vocabulary, language: str) -> bool:
    """Tell whether a word is an everyday one, a form of one such as "swamped", or a well-known name."""
    forms = {word, _ENDING.sub("", word)} if language == "en" else {word}
    return any(map(vocabulary.is_common_word, forms)) or vocabulary.is_proper_name(word) or has_synonyms(word, language)


def _correction(corpus: ScopedCorpus, language: str, word: str) -> str:
    """Return the word in scope that was likeliest meant, among those one keystroke away, or else the word itself."""
    for slip in _slips(word):
        spellings: dict[int, list[str]] = defaultdict(list)
        for spelling in sorted(slip - {word}):
            spellings[term_of(spelling, language)].append(spelling)
        counts = _counts(corpus, list(spellings))
        for term in sorted(counts, key=lambda term: (-counts[term], spellings[term])):
            # The index has only stems, so passages must show that a spelling with this stem is a word.
            texts = texts_with_term(corpus, term, _COUNTED)
            written = Counter(word for text in texts for word in _WORD.findall(text.lower()))
            if written[best := max(spellings[term], key=written.__getitem__)]:
                return best
    return word


def _slips(word: str) -> Iterator[set[str]]:
    """Yield what may have been meant: first if a letter was dropped or swapped, then if one was added or changed.

    People seldom miss the first letter.
    """
    letters = {*ascii_lowercase, *word}
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    swapped = {start + rest[1:2] + rest[:1] + rest[2:] for start, rest in cuts}
    yield swapped | {start + letter + rest for start, rest in cuts for letter in letters}
    # A short word with a letter added or changed is nearly always another word.
    if len(word) > _SHORT_WORD:
        yield {start + letter + rest[1:] for start, rest in cuts for letter in (*letters, "")}


def _counts(corpus: ScopedCorpus, terms: list[int]) -> dict[int, int]:
    """Return how many passages in scope have each of the terms that any has, up to a number that means many."""
    return KeywordIndex(corpus).count_up_to(terms, _COUNTED) if terms else {}

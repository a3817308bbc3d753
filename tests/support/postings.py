"""The keyword index as plain rows, and BM25 as its definition states it."""

import math
from collections import Counter

from core.language.terms import terms
from core.language.text import with_context
from core.search.segment import FREQUENCY_BITS, MAX_FREQUENCY, Segment

PASSAGES = """
SELECT passage.id, document_id, title, section, text, context FROM passage JOIN document ON document.id = document_id
"""


def stored_postings(database):
    """Every posting on disk, even one that no longer counts, as (passage, term, frequency, length)."""
    found = []
    for row in database.run(
        "SELECT documents, revisions, passages, owners, lengths, terms, bounds, postings FROM segment"
    ):
        segment = Segment.from_columns(row._asdict())
        header = segment.header
        for term, start, end in zip(header.terms.tolist(), header.bounds[:-1], header.bounds[1:], strict=True):
            for posting in segment.postings[start:end].tolist():
                place = posting >> FREQUENCY_BITS
                found.append((int(header.passages[place]), term, posting & MAX_FREQUENCY, int(header.lengths[place])))
    return sorted(found)


def terms_by_passage(rows):
    """Count the terms in the rows of the query PASSAGES."""
    return {row.id: Counter(terms(with_context(row.title, row.section, row.text, row.context), "en")) for row in rows}


def expected_postings(database):
    """What `stored_postings` should give, worked out from the passages' text."""
    counted = terms_by_passage(database.run(PASSAGES))
    return sorted((id, term, times, own.total()) for id, own in counted.items() for term, times in own.items())


def plain_bm25(passages, weights):
    """The score of each passage that has one of the weighted terms, given the count of each passage's terms."""
    mean_length = sum(own.total() for own in passages.values()) / max(len(passages), 1)
    scores = Counter()
    for term, weight in weights.items():
        having = {id: own for id, own in passages.items() if term in own}
        idf = math.log(1 + (len(passages) - len(having) + 0.5) / (len(having) + 0.5))
        for id, own in having.items():
            scores[id] += weight * idf * own[term] * 2.2 / (own[term] + 1.2 * (0.25 + 0.75 * own.total() / mean_length))
    return dict(scores)

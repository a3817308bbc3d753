"""Reading the postings of some terms from the segments, and keeping only those in scope.

A segment never changes, so a process reads its header once. That holds no rights: which segments there are, and which
documents are in scope, is read in each question's own snapshot.
"""

import threading
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy
from numpy.typing import NDArray

from core.db.database import array_of
from core.db.queries import Queries
from core.gate.scope import Scope
from core.search.corpus import ScopedCorpus
from core.search.segment import FREQUENCY_BITS, PLAIN_POSTING, POSTING, Header, pack

SQL = Queries("core.search", "postings")
_NO_DOCUMENT = 0
_COUNTED_AT_FIRST = 2


@dataclass(frozen=True, eq=False)
class Found:
    """The postings in scope that one segment has of some terms."""

    header: Header
    terms: NDArray[numpy.int64]
    counts: NDArray[numpy.int64]
    """How many postings each term has here."""
    postings: NDArray[numpy.uint32]
    """Those of the first term, then those of the second, and so on."""


class _Part(NamedTuple):
    """A segment as a search sees it."""

    id: int
    header: Header
    owners: NDArray[numpy.int32]
    """The id of each passage's document, or `_NO_DOCUMENT` where another segment has a newer revision of it."""


class _Slices(NamedTuple):
    """The terms that a segment has of those asked for, with the place and the number of each one's postings."""

    terms: NDArray[numpy.int64]
    starts: NDArray[numpy.int64]
    counts: NDArray[numpy.int64]


class _Catalog:
    """The segments that exist at one moment."""

    def __init__(self, ids: Mapping[UUID, int], headers: Mapping[UUID, Header]) -> None:
        self.headers = headers
        highest = max((int(header.documents.max(initial=0)) for header in headers.values()), default=0)
        self.revisions = numpy.full(highest + 1, -1, numpy.int64)
        """The newest revision of each document by its id, or -1 if no segment has it."""
        for header in headers.values():
            self.revisions[header.documents] = numpy.maximum(self.revisions[header.documents], header.revisions)
        self.parts = [_Part(ids[key], header, self._current_owners(header)) for key, header in headers.items()]

    def _current_owners(self, header: Header) -> NDArray[numpy.int32]:
        replaced = header.documents[header.revisions < self.revisions[header.documents]]
        if not len(replaced):
            return header.owners
        return numpy.where(numpy.isin(header.owners, replaced), _NO_DOCUMENT, header.owners)


_latest = _Catalog({}, {})
_reading_headers = threading.Lock()


class KeywordIndex:
    """The postings of a corpus."""

    def __init__(self, corpus: ScopedCorpus) -> None:
        self._scope = corpus.scope
        listed = self._scope.read(SQL["segments"])
        self.is_converting = listed[0].converting is not None
        """Whether some postings are still rows, as the first release stored them. Those are far slower to read."""
        self._passages_at_upgrade: int = listed[0].converting or 0
        self._catalog = _catalog_of(self._scope, {row.key: row.id for row in listed if row.id})
        self._mask = corpus.mask
        self._parts = [part for part in self._catalog.parts if self._in_scope(part.header.documents).any()]

    def costs(self, terms: Collection[int]) -> Counter[int]:
        """Return how many postings `read` would go through for each term, including those that are out of scope."""
        asked = _ascending(terms)
        costs = totals(_slices(part.header, asked) for part in self._parts)
        if self.is_converting:
            costs |= Counter(dict(self._scope.read(SQL["common_terms"], terms=array_of(asked.tolist()))))
        return costs

    @property
    def passages(self) -> int:
        """The number of passages that `costs` counts among."""
        return max(sum(len(part.owners) for part in self._parts), self._passages_at_upgrade)

    def read(self, terms: Collection[int]) -> list[Found]:
        """Return the terms' postings in scope, segment by segment, with the terms in ascending order."""
        found = self._read_parts(self._parts, terms)
        if self.is_converting and terms:
            found.append(self._read_unconverted(_ascending(terms)))
        return [each for each in found if len(each.postings)]

    def count_up_to(self, terms: Collection[int], most: int) -> dict[int, int]:
        """Return how many passages in scope have each term that any has. A term is read only until it has `most`."""
        counts, left, start = Counter[int](), list(terms), 0
        while left and start < len(self._parts):
            end = 4 * start + _COUNTED_AT_FIRST
            counts += totals(self._read_parts(self._parts[start:end], left))
            left, start = [term for term in left if counts[term] < most], end
        if self.is_converting and left:
            counts += totals([self._read_unconverted(_ascending(left), most)])
        return {term: min(count, most) for term, count in counts.items()}

    def _read_parts(self, parts: list[_Part], terms: Collection[int]) -> list[Found]:
        asked = _ascending(terms)
        wanted = [(part, slices) for part in parts if len((slices := _slices(part.header, asked)).terms)]
        return [
            self._filter(part, slices, postings)
            for (part, slices), postings in zip(wanted, self._fetch(wanted), strict=True)
        ]

    def _in_scope(self, documents: NDArray[numpy.int32]) -> NDArray[numpy.bool_]:
        return self._mask.take(documents, mode="clip")

    def _fetch(self, wanted: list[tuple[_Part, _Slices]]) -> Iterable[NDArray[numpy.uint32]]:
        """Read these slices in one query, and yield the postings of each segment."""
        if not wanted:
            return
        ids = [part.id for part, slices in wanted for _ in slices.terms]
        starts = numpy.concatenate([slices.starts for _, slices in wanted]) * POSTING.itemsize
        sizes = numpy.concatenate([slices.counts for _, slices in wanted]) * POSTING.itemsize
        asked = {"ids": array_of(ids), "starts": array_of(starts.tolist()), "sizes": array_of(sizes.tolist())}
        data = dict(self._scope.read(SQL["slices"], **asked))
        numbers = iter(range(1, len(ids) + 1))
        for _, slices in wanted:
            yield numpy.frombuffer(b"".join([data.pop(next(numbers)) for _ in slices.terms]), POSTING)

    def _filter(self, part: _Part, slices: _Slices, postings: NDArray[numpy.uint32]) -> Found:
        """Keep the postings whose documents are in scope, and have no newer revision."""
        if len(postings) < len(part.owners):
            kept = self._in_scope(part.owners.take(postings >> FREQUENCY_BITS))
        else:
            kept = self._in_scope(part.owners).take(postings >> FREQUENCY_BITS)
        if kept.all():
            return Found(part.header, slices.terms, slices.counts, postings)
        places = numpy.flatnonzero(kept)
        counts = numpy.diff(numpy.searchsorted(places, numpy.cumsum(slices.counts)), prepend=0)
        return Found(part.header, slices.terms, counts, postings.take(places))

    def _read_unconverted(self, asked: NDArray[numpy.int64], most: int | None = None) -> Found:
        """Return the postings in scope that are still rows of the table `posting`, up to so many for each term."""
        unconverted = self._mask.copy()
        unconverted[numpy.flatnonzero(self._catalog.revisions[: len(unconverted)] >= 0)] = False
        bitmap = numpy.packbits(unconverted, bitorder="little").tobytes()
        rows = self._scope.read(SQL["unconverted"], terms=array_of(asked.tolist()), bitmap=bitmap, most=most)
        segment = pack(numpy.frombuffer(b"".join(row.postings or b"" for row in rows), PLAIN_POSTING), revision=0)
        slices = _slices(segment.header, asked)
        return Found(segment.header, slices.terms, slices.counts, segment.postings)


def totals(found: Iterable[Found | _Slices]) -> Counter[int]:
    """Return the number of postings of each term that has any."""
    counted: Counter[int] = Counter()
    for each in found:
        for term, count in zip(each.terms.tolist(), each.counts.tolist(), strict=True):
            counted[term] += count
    return +counted


def texts_with_term(corpus: ScopedCorpus, term: int, limit: int) -> list[str]:
    """Return the text of some passages in scope that have the term, those of the oldest documents."""
    pairs: list[tuple[int, int]] = []
    for each in KeywordIndex(corpus).read([term]):
        places = each.postings >> FREQUENCY_BITS
        documents, passages = each.header.owners[places], each.header.passages[places]
        first = numpy.lexsort((passages, documents))[:limit]
        pairs += zip(documents[first].tolist(), passages[first].tolist(), strict=True)
    ids = [passage for _, passage in sorted(pairs)[:limit]]
    return [row.text for row in corpus.scope.read(SQL["texts"], ids=ids)]


def _catalog_of(scope: Scope, ids: Mapping[UUID, int]) -> _Catalog:
    """Return the catalog of these segments, reading only the headers that the previous one lacks."""
    global _latest
    with _reading_headers:
        if _latest.headers.keys() != ids.keys():
            headers = {key: _latest.headers[key] for key in ids if key in _latest.headers}
            if missing := [id for key, id in ids.items() if key not in headers]:
                rows = scope.read(SQL["headers"], ids=array_of(missing))
                headers |= {row.key: Header.from_columns(row._asdict()) for row in rows}
            _latest = _Catalog(ids, headers)
        return _latest


def _ascending(terms: Collection[int]) -> NDArray[numpy.int64]:
    return numpy.array(sorted(set(terms)), numpy.int64)


def _slices(header: Header, asked: NDArray[numpy.int64]) -> _Slices:
    """Look the terms up in a segment's header."""
    places = header.terms.searchsorted(asked)
    places = places[places < header.terms.searchsorted(asked, side="right")]
    starts = header.bounds[places].astype(numpy.int64)
    return _Slices(header.terms[places], starts, header.bounds[places + 1] - starts)

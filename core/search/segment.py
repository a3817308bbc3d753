"""A segment: the postings of some documents, packed into arrays that never change. This module does no I/O.

Documents that are stored together share a new segment, and small segments are later merged. Each time that a
document is stored it gets a higher revision. Only its highest revision counts, so nothing has to be deleted in a hurry.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy
from numpy.typing import ArrayLike, NDArray

POSTING = numpy.dtype("<u4")
"""A packed posting: its passage's place in the segment, and in the lowest bits the term's frequency there."""
FREQUENCY_BITS = 10
MAX_FREQUENCY = (1 << FREQUENCY_BITS) - 1
_MAX_PASSAGES = 1 << (32 - FREQUENCY_BITS)
PLAIN_POSTING = numpy.dtype(
    [("term", ">i8"), ("passage", ">i8"), ("document", ">i4"), ("frequency", ">i2"), ("length", ">i2")]
)
"""A posting that is not packed, in PostgreSQL's byte order. `length` is the passage's number of terms."""
_COLUMNS = {
    "documents": "<i4",
    "revisions": "<i8",
    "passages": "<i8",
    "owners": "<i4",
    "lengths": "<u2",
    "terms": "<i8",
    "bounds": "<u4",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Header:
    """All of a segment but its postings. It is small enough to keep in memory."""

    documents: NDArray[numpy.int32]
    """Their ids. A document without postings is listed too, so that its older revision stops counting."""
    revisions: NDArray[numpy.int64]
    """The revision of each document."""
    passages: NDArray[numpy.int64]
    """Their ids. A posting names a passage by its place in this array."""
    owners: NDArray[numpy.int32]
    """The id of each passage's document."""
    lengths: NDArray[numpy.uint16]
    """The number of terms in each passage."""
    terms: NDArray[numpy.int64]
    """The distinct terms, in ascending order."""
    bounds: NDArray[numpy.uint32]
    """The postings of term number n are those from `bounds[n]` up to `bounds[n + 1]`."""

    @classmethod
    def from_columns(cls, row: Mapping[str, Any]) -> "Header":
        """Read a header from a row of the table `segment`."""
        return cls(**{name: numpy.frombuffer(row[name], kind) for name, kind in _COLUMNS.items()})


@dataclass(frozen=True, eq=False)
class Segment:
    header: Header
    postings: NDArray[numpy.uint32]

    @classmethod
    def from_columns(cls, row: Mapping[str, Any]) -> "Segment":
        """Read a segment from a row of the table `segment`."""
        return cls(Header.from_columns(row), numpy.frombuffer(row["postings"], POSTING))

    def to_columns(self) -> dict[str, bytes]:
        """Return the arrays as the table `segment` stores them."""
        header = {name: numpy.asarray(getattr(self.header, name), kind).tobytes() for name, kind in _COLUMNS.items()}
        return header | {"postings": numpy.asarray(self.postings, POSTING).tobytes()}


def plain_postings(
    *, term: ArrayLike, passage: ArrayLike, document: ArrayLike, frequency: ArrayLike, length: ArrayLike
) -> NDArray[numpy.void]:
    """Return plain postings from parallel arrays."""
    rows = numpy.empty(numpy.shape(term), PLAIN_POSTING)
    for name, values in zip(PLAIN_POSTING.names or (), (term, passage, document, frequency, length), strict=True):
        rows[name] = values
    return rows


def pack(rows: NDArray[numpy.void], revision: ArrayLike, documents: ArrayLike | None = None) -> Segment:
    """Make a segment of plain postings. Name its documents if one may have no postings, or each has its revision."""
    passages, first, places = numpy.unique(rows["passage"].astype(numpy.int64), return_index=True, return_inverse=True)
    if len(passages) > _MAX_PASSAGES:
        raise ValueError(f"A segment holds at most {_MAX_PASSAGES:,} passages.")
    owners = rows["document"][first].astype(numpy.int32)
    listed = numpy.unique(owners) if documents is None else numpy.asarray(documents, numpy.int32)
    packed = (places << FREQUENCY_BITS | numpy.minimum(rows["frequency"], MAX_FREQUENCY)).astype(numpy.uint32)
    terms, bounds, postings = _group_by_term(rows["term"].astype(numpy.int64), packed)
    header = Header(
        documents=listed,
        revisions=numpy.full(len(listed), revision, numpy.int64),
        passages=passages,
        owners=owners,
        lengths=rows["length"][first].astype(numpy.uint16),
        terms=terms,
        bounds=bounds,
    )
    return Segment(header, postings)


def merge(segments: Sequence[Segment], kept: Sequence[NDArray[numpy.bool_]]) -> Segment:
    """Make one segment of several. For each of them, `kept` says which of its documents stay."""
    parts: dict[str, list[NDArray[Any]]] = {name: [] for name in (*_COLUMNS, "postings")}
    earlier_passages = 0
    for segment, keeps_document in zip(segments, kept, strict=True):
        header = segment.header
        keeps_passage = numpy.isin(header.owners, header.documents[keeps_document])
        new_places = (numpy.cumsum(keeps_passage) - 1 + earlier_passages).astype(numpy.uint32)
        earlier_passages += int(keeps_passage.sum())
        places = segment.postings >> FREQUENCY_BITS
        keeps_posting = keeps_passage[places]
        moved = new_places[places] << FREQUENCY_BITS | segment.postings & MAX_FREQUENCY
        parts["postings"].append(moved[keeps_posting])
        parts["terms"].append(numpy.repeat(header.terms, numpy.diff(header.bounds))[keeps_posting])
        for name in ("documents", "revisions"):
            parts[name].append(getattr(header, name)[keeps_document])
        for name in ("passages", "owners", "lengths"):
            parts[name].append(getattr(header, name)[keeps_passage])
    del parts["bounds"]
    joined = {name: numpy.concatenate(parts.pop(name)) for name in list(parts)}
    terms, bounds, postings = _group_by_term(joined.pop("terms"), joined.pop("postings"))
    return Segment(Header(**joined, terms=terms, bounds=bounds), postings)


def _group_by_term(
    terms: NDArray[numpy.int64], postings: NDArray[numpy.uint32]
) -> tuple[NDArray[numpy.int64], NDArray[numpy.uint32], NDArray[numpy.uint32]]:
    """Sort postings by their terms, and return the distinct terms, the bounds of each one's postings, and those."""
    order = numpy.argsort(terms, kind="stable")
    terms = terms[order]
    is_first = numpy.ones(len(terms), bool)
    is_first[1:] = terms[1:] != terms[:-1]
    starts = numpy.flatnonzero(is_first)
    return terms[starts], numpy.append(starts, len(terms)).astype(numpy.uint32), postings[order]

"""The index as one audience may see it, which is an answerer's only way to documents."""

import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from core.documents.document import Document
from core.documents.passage import Passage
from core.gate.readers import Reader
from core.gate.scope import Scope
from core.search import browse
from core.search.blocks import StoredBlock, read_blocks
from core.search.corpus import SQL
from core.search.passages import read_around, read_everything, read_passages
from core.search.query import Query
from core.search.ranking import RERANKED
from core.search.recheck import Recheck
from core.search.retriever import Retrieval, Retriever
from core.search.verified import VERIFIED_SOURCE, VerifiedAnswer, read_verified
from core.search.versions import is_replaced_by
from core.search.whole import Page, read_page

# A search holds up to two of the ten database connections while it waits for the models, and others need some too.
_searching = threading.BoundedSemaphore(3)


@dataclass
class ScopedIndex:
    """Searches and reads within one audience's rights, and records what its searches returned for the audit log.

    No method takes a person or a scope, so a caller can search as often as it likes without choosing its own
    rights. Each read passes the gate anew in a short transaction, so no connection waits for a language model.
    """

    _open_scope: Callable[[], AbstractContextManager[Scope]]
    _retriever: Retriever
    _recheck: Recheck
    _newer_versions: Sequence[Passage] = ()
    """Passages from outside this scope. What they replace is left out of each search, and they are never returned."""
    _open_with_answers: Callable[[Collection[str]], AbstractContextManager[Scope]] | None = field(
        default=None, kw_only=True
    )
    """Opens the scope with those of these verified answers that it admits. Without it, the index has none."""
    retrieved: list[Passage] = field(default_factory=list, init=False)
    """All that the searches returned."""
    readers: Sequence[Reader] | None = field(default=None, init=False)
    """The readers that the gate resolved for the last search."""

    def search(self, query: Query, limit: int = RERANKED) -> Retrieval:
        """Return the passages that best fit the query. Confirm each before it reaches a prompt or a reply."""
        with _searching, self._open_scope() as scope:
            retrieval = self._retriever.retrieve(scope, query, limit)
            self._recheck.note(scope, retrieval.documents)
            self.readers = scope.readers
        self.retrieved += retrieval.passages
        current = [passage for passage in retrieval.passages if not self._is_replaced(passage, retrieval.query)]
        return replace(retrieval, passages=current)

    def read(self, ids: Sequence[int]) -> list[Passage]:
        """Return the passages with these ids that are in scope and confirmed, in order."""
        with self._open_scope() as scope:
            passages = read_passages(scope, ids)
            self._recheck.note(scope, [passage.document for passage in passages])
        return self.confirm(passages)

    def blocks_of(self, passages: Sequence[Passage], before: int = 0, after: int = 0) -> list[list[StoredBlock]]:
        """Return for each passage the whole blocks that it has lines of, and so many before and after, in order.

        A passage that is gone or out of scope has none. Confirm each before it reaches a prompt or a reply.
        """
        with self._open_scope() as scope:
            return [read_blocks(scope, passage.id, before, after) for passage in passages]

    def around(self, passages: Sequence[Passage], count: int) -> list[list[Passage]]:
        """Return each passage with so many others of its document, the nearest first.

        A passage that is gone or out of scope has none. Confirm each before it reaches a prompt or a reply.
        """
        if not passages:
            return []
        with self._open_scope() as scope:
            return [read_around(scope, passage.id, count) for passage in passages]

    def everything(self, terms: int) -> list[Passage]:
        """Return all passages in scope, or none if they have over so many terms. Confirm each, as after a search."""
        with self._open_scope() as scope:
            passages = read_everything(scope, terms)
            self._recheck.note(scope, {passage.document for passage in passages})
            self.readers = scope.readers
        return passages

    def record(self, passages: Sequence[Passage]) -> None:
        """Count passages from `everything` among the retrieved ones, once they are used."""
        self.retrieved += passages

    def still_has(self, passages: Sequence[Passage]) -> bool:
        """Pass the gate again, and tell whether all of these passages still exist and are in scope."""
        ids = {passage.id for passage in passages}
        with self._open_scope() as scope:
            return len(read_passages(scope, [*ids])) == len(ids)

    def readable(self, references: Collection[str]) -> set[str]:
        """Return those of these references to documents and verified answers that are in scope."""
        answers = self.verified([each for each in references if each.startswith(f"{VERIFIED_SOURCE}:")])
        with self._open_scope() as scope:
            documents = scope.read(SQL["readable"], references=[*references])
        return {each.reference for each in (*answers, *documents)}

    def verified(self, references: Collection[str]) -> list[VerifiedAnswer]:
        """Return those of these verified answers that are in scope. Check `withheld` on one's sources before use."""
        if not references or not self._open_with_answers:
            return []
        with self._open_with_answers(references) as scope:
            answers = read_verified(scope)
            self._recheck.note(scope, [document for answer in answers for document in answer.sources])
            self.readers = scope.readers
        return answers

    def unconfirmed(self, documents: Sequence[Document]) -> set[Document]:
        """Return what `withheld` does, for documents that were found in this audience's scope by other means."""
        with self._open_scope() as scope:
            self._recheck.note(scope, documents)
        return self.withheld(documents)

    def confirm(self, passages: Sequence[Passage]) -> list[Passage]:
        """Return the passages whose access their source confirms, if it has `check_access`.

        Other sources' passages all pass, and the gate is not asked again, so give it only what this index returned.
        """
        withheld = self.withheld([passage.document for passage in passages])
        return [passage for passage in passages if passage.document not in withheld]

    def withheld(self, documents: Sequence[Document]) -> set[Document]:
        """Return the documents that `confirm` would leave out."""
        return self._recheck.withheld(documents)

    def recall(self, ids: Sequence[int]) -> list[Passage]:
        """Return what `read` does, and record it for the audit log as a search would."""
        passages = self.read(ids) if ids else []
        self.retrieved += passages
        return passages

    def by_reference(self, references: Sequence[str]) -> list[Passage]:
        """Return the first passage of each of these documents that is in scope and confirmed, in order."""
        return self._first_passages("by_reference", references=[*references])

    def by_link(self, link: str) -> list[Passage]:
        """Return the first passage of the document at this address. A forbidden and a missing one both give none."""
        return self._first_passages("by_link", **browse.ways_to_match(link))

    def changed(self, since: datetime, until: datetime, limit: int) -> list[Passage]:
        """Return the first passage of each document that was last changed between two times, the latest first."""
        return self._first_passages("changed", since=since, until=until, limit=limit)

    def samples(self, limit: int) -> list[Passage]:
        """Return the first passage of up to so many documents of each source, with the sources taking turns."""
        return self._first_passages("samples", limit=limit)

    def ids_in_document(self, passage: Passage) -> list[int]:
        """Return the ids of all the passages of this one's document in order, or none if it is out of scope."""
        with self._open_scope() as scope:
            return [row.id for row in scope.read(browse.SQL["passages_of_document"], id=passage.id)]

    def page_of(self, source: str, id: str, number: int | None) -> Page | None:
        """Return a page of a document, or without a number all of it, if it exists, is in scope and is confirmed."""
        with self._open_scope() as scope:
            if not (page := read_page(scope, source, id, number)):
                return None
            self._recheck.note(scope, [page.document])
        return None if self.withheld([page.document]) else page

    def _first_passages(self, query: str, **parameters: Any) -> list[Passage]:
        """Run a query of browse.sql, and return its passages, confirmed and recorded for the audit log."""
        with self._open_scope() as scope:
            ids = [row.id for row in scope.read(browse.SQL[query], **parameters) if row.id]
        return self.recall(ids)

    def _is_replaced(self, passage: Passage, query: Query) -> bool:
        """Tell whether one of the newer versions from outside this scope replaces the passage."""
        language, calibration = self._retriever.settings.language, self._retriever.models.calibration
        return any(is_replaced_by(passage, other, query.asked, language, calibration) for other in self._newer_versions)

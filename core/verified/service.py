"""What experts and admins do with verified answers. Every method that takes an account checks its rights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from core.access.audience import Account, Audience
from core.audit.log import Entry, Outcome, names_of, record
from core.db.database import Database
from core.documents.document import Document
from core.documents.lookup import CallerScope, find_named, suggest_titles
from core.errors import RefdeskError
from core.gate.readers import Reader, identify, is_admin
from core.gate.scope import author_scope, is_paused, open_scope
from core.language.question import tidy
from core.search.query import Query
from core.search.scoped import ScopedIndex
from core.search.verified import ReviewReason, VerifiedAnswer, read_verified
from core.settings.schema import Settings
from core.verified import store
from core.verified.approval import KeptReply, OpenedReply, open_reply
from core.verified.draft import Draft, DraftError
from core.verified.experts import Page, areas_for, has_page, has_topic, pages_of
from core.verified.refusals import NoSuchAnswer, NotAllowed, Outdated
from core.verified.reply import VerifiedReply
from core.verified.rights import areas_of, is_expert_or_admin
from core.verified.store import SQL
from core.verified.vectors import QuestionVectors

_CLOSEST = 3


@dataclass(frozen=True, kw_only=True)
class Experts:
    """Whom to ask about a question: an area's experts, else the closest page's owner, else the admins."""

    people: tuple[str, ...]
    channel: str | None = None
    area: str | None = None
    is_owner: bool = False
    closest: Document | None = None
    """The audience may read it. The experts may not be able to."""


@dataclass(frozen=True, kw_only=True)
class VerifiedService:
    """The one way to write verified answers, from chat or from the command line. `action` is for the audit log."""

    database: Database
    settings: Settings
    vectors: QuestionVectors
    open_index: Callable[[Audience], ScopedIndex]
    find_answer: Callable[[Query, ScopedIndex], VerifiedReply | None]
    operator: CallerScope | None = None
    """Set on the command line, where an answer can be changed even if its new author cannot read the old one."""

    def candidates_for(self, audience: Audience, question: str) -> list[Experts]:
        """Return whom to ask, best first, judged only by what the audience may read.

        The asker and leavers are left out. If that leaves nobody, the one candidate has no people.
        """
        page = next(iter(self._closest_pages(audience, question)), None)
        closest = page.document if page else None
        choices = [
            Experts(people=self.settings.experts[name].people, channel=self.settings.experts[name].channel, area=name)
            for name in areas_for(self.settings, question, page)
        ]
        if closest and closest.owner:
            choices.append(Experts(people=(closest.owner,), is_owner=True))
        choices.append(Experts(people=self.settings.organization.admins))
        asker = self._reader(audience.asker).address if audience.asker else None
        candidates = []
        for choice in choices:
            people = tuple(each for each in choice.people if self._is_someone_else(each, asker))
            if people:
                candidates.append(replace(choice, people=people, closest=closest))
        return candidates or [Experts(people=(), closest=closest)]

    def is_expert_or_admin(self, account: Account) -> bool:
        return is_expert_or_admin(self.settings, account, self._reader(account))

    def may_verify(self, account: Account, question: str, sources: Sequence[Document] = ()) -> bool:
        """Tell whether this is an admin, or an expert whose areas cover an answer to this question.

        They do if the question has one of their topics, or if they hold all of its sources. For an answer without
        sources, they must hold one of the pages closest to the question.
        """
        reader = self._reader(account)
        if is_admin(self.settings, account, reader):
            return True
        if not (areas := areas_of(self.settings, reader)):
            return False
        if any(has_topic(area, question, self.settings.search.language) for area in areas):
            return True
        pages = self._pages(Audience(account), sources) if sources else self._closest_pages(Audience(account), question)
        held = sum(any(has_page(area, page) for area in areas) for page in pages)
        return held >= max(len(sources), 1)

    def readable(self, account: Account, id: int | None = None) -> list[VerifiedAnswer]:
        """Return the answers that this person may read or has written, or only the one with this id."""
        with author_scope(self.database, self.settings, account) as scope:
            answers = read_verified(scope, id)
        index = self.open_index(Audience(account))
        # An author need not be among the readers, so the sources are confirmed by themselves.
        withheld = index.unconfirmed([document for answer in answers for document in answer.sources])
        return [answer for answer in answers if withheld.isdisjoint(answer.sources)]

    def with_same_question(self, account: Account, answer: VerifiedAnswer) -> list[int]:
        """Return the ids of the other answers that this person may read, and that have this one's question."""
        language = self.settings.search.language
        question = tidy(answer.question, language)
        near = self.open_index(Audience(account)).verified({each.reference for each in self.vectors.near(question)})
        return [each.id for each in near if each.id != answer.id and tidy(each.question, language) == question]

    def changeable(self, action: Entry, account: Account, id: int) -> VerifiedAnswer:
        """Return an answer that this person may read, and wrote or may verify. Otherwise raise."""
        if self.operator:
            with self.operator.open() as scope:
                found = read_verified(scope, id)
        else:
            found = self.readable(account, id)
        if not found:
            raise NoSuchAnswer(id)
        [answer] = found
        is_author = answer.author in self._reader(account).names
        if not is_author and not self.may_verify(account, answer.question, answer.sources):
            raise self._refusal(action, account, "Only the experts for that answer and admins may change it.")
        return answer

    def open_reply(self, account: Account, kept: KeptReply) -> OpenedReply | None:
        """Return one of the bot's answers, or None unless this person may read all that it cited."""
        return open_reply(self.open_index(Audience(account)), kept)

    def answer_to(self, account: Account, question: str, written_for_it: Sequence[str] = ()) -> VerifiedReply | None:
        """Return a marked answer that this person may read: one that fits the question, or else one of these."""
        index = self.open_index(Audience(account))
        if (reply := self.find_answer(Query(question), index)) and not reply.verified.review:
            return reply
        for answer in reversed(index.verified(written_for_it)):
            if not answer.review and not index.withheld(answer.sources):
                return VerifiedReply(verified=answer)
        return None

    def add(self, action: Entry, account: Account, draft: Draft, answers: Sequence[int] = ()) -> int:
        """Save a verified answer and return its id, or raise `DraftError` or `NotAllowed`.

        `answers` are the audit entries of the unanswered questions that it is for. Saving the very same answer
        again, as a double click does, only renews it.
        """
        return self._save(action, account, draft, None, answers)

    def edit(self, action: Entry, account: Account, id: int, draft: Draft, version: str | None = None) -> None:
        """Replace an answer, which is then verified by this person as of now. `version` is the one that they saw."""
        _require_version(id, self.changeable(action, account, id).verified, version)
        self._save(action, account, draft, id)

    def confirm(self, action: Entry, account: Account, id: int, version: str | None = None) -> None:
        """Verify an answer again as it is, by this person and for its sources as they are now."""
        answer = self.changeable(action, account, id)
        _require_version(id, answer.verified, version)
        require_sources(answer)
        self._save(action, account, Draft.of(answer), id)

    def retire(self, action: Entry, account: Account, id: int, version: str | None = None) -> None:
        """Delete an answer. Its author and the admins may do so even if they can no longer read it."""
        reader, rows = self._reader(account), self.database.run(SQL["author"], id=id)
        if not any(row.author in reader.names for row in rows) and not is_admin(self.settings, account, reader):
            self.changeable(action, account, id)
        for row in rows:
            _require_version(id, row.verified, version)
        store.remove(self.database, replace(action, person=reader.address), id)

    def _save(self, action: Entry, account: Account, draft: Draft, id: int | None, answers: Sequence[int] = ()) -> int:
        """Check the draft and its author's rights, and store it with its vectors."""
        draft, author = draft.checked(), self._reader(account)
        if not self.is_expert_or_admin(account):
            raise self._refusal(action, account, "Only experts and admins may verify answers.")
        sources = self._sources(account, draft.sources)
        if not self.may_verify(account, draft.question, sources):
            raise self._refusal(action, account, "That answer is outside their area. An admin may verify it.")
        for rewording in draft.rewordings:
            if not (self.vectors.are_near(draft.question, rewording) or self.may_verify(account, rewording, sources)):
                raise DraftError("rewordings", f'"{rewording}" is unlike the question, and outside the expert\'s area.')
        # A model that is still to be loaded must not hold the transaction open.
        self.vectors.models.embedder_named(self.settings.models.embedder)
        with store.writing(self.database) as connection:
            id = store.save(connection, self.settings, replace(action, person=author.address), draft, sources, id)
            self.vectors.put(connection, id, [draft.question, *draft.rewordings])
            connection.execute(SQL["close_gaps"], {"id": id, "entries": [*answers]})
        return id

    def _sources(self, account: Account, names: Sequence[str]) -> list[Document]:
        """Return the document for each name. One that the author may not read is treated like a missing one."""
        with self.database.snapshot() as connection:
            if names and is_paused(connection):
                raise DraftError("sources", "All answers are paused, so no source can be read.")
        scope, index = CallerScope.of_reader(self.database, self.settings, account), self.open_index(Audience(account))
        sources = []
        for name in names:
            with scope.open() as opened:
                found = [Document.from_row(row) for row in find_named(opened, name) if row.stored]
            withheld = index.unconfirmed(found)
            found = [document for document in found if document not in withheld]
            found = [document for document in found if names_of([document]) == [name]] or found
            if not found:
                problem = f'No document that {account.address} may read has the id, link or title "{name}".'
                raise DraftError("sources", f"{problem} {suggest_titles(scope, name)}".strip())
            if len(found) > 1:
                choices = ", ".join(names_of(found[:10]))
                raise DraftError("sources", f'"{name}" fits several documents. Name one of these: {choices}.')
            sources += found
        return list(dict.fromkeys(sources))

    def _closest_pages(self, audience: Audience, question: str) -> list[Page]:
        """Return the few pages in the audience's scope that are related to the question, the closest first."""
        index, calibration = self.open_index(audience), self.vectors.models.calibration
        related = [each for each in index.search(Query(question)).passages if calibration.is_related(each.relevance)]
        documents = list(dict.fromkeys(passage.document for passage in related))[:_CLOSEST]
        withheld = index.withheld(documents)
        return self._pages(audience, [document for document in documents if document not in withheld])

    def _pages(self, audience: Audience, documents: Sequence[Document]) -> list[Page]:
        with open_scope(self.database, self.settings, audience) as scope:
            return pages_of(scope, documents)

    def _reader(self, account: Account) -> Reader:
        with self.database.snapshot() as connection:
            return identify(connection, self.settings, [account], rights=False)[0]

    def _is_someone_else(self, address: str, asker: str | None) -> bool:
        """Tell whether this is a current employee other than the asker."""
        reader = self._reader(Account(address))
        return reader.standing == "employee" and reader.address != asker

    def _refusal(self, action: Entry, account: Account, reason: str) -> NotAllowed:
        """Audit an attempt without the right, and return its error."""
        record(self.database, replace(action, person=self._reader(account).address, outcome=Outcome.REFUSED))
        return NotAllowed(f"{account.address or 'This account'} may not do that. {reason}")


def version_of(verified: datetime) -> str:
    """Return what tells an answer that was verified at this time from its earlier and later states."""
    return f"{verified.timestamp():.6f}"


def _require_version(id: int, verified: datetime, version: str | None) -> None:
    if version not in (None, version_of(verified)):
        raise Outdated(f"Verified answer {id} has been edited or confirmed since you saw it.")


def require_sources(answer: VerifiedAnswer) -> None:
    """Raise if one of the answer's sources is gone. Dropping it unasked could open the answer to more people."""
    if answer.review is ReviewReason.SOURCE_GONE:
        raise RefdeskError(
            f"A source of verified answer {answer.id} is gone. Edit it to name its sources, or retire it."
        )

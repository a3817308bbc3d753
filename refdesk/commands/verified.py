"""`refdesk verified`: saving, listing, renewing and retiring verified answers from the command line."""

from dataclasses import replace
from typing import Any

from rich.text import Text

from core.db.database import Database
from core.errors import RefdeskError
from core.search.verified import ReviewReason, VerifiedAnswer, read_verified
from core.verified import store
from core.verified.draft import Draft
from core.verified.refusals import NoSuchAnswer
from core.verified.service import VerifiedService, require_sources
from refdesk.cli.addresses import account_of
from refdesk.cli.operator import operator_entry, scope_of_operator
from refdesk.cli.terminal import cite, out, print_json, say, warn
from refdesk.runtime.installation import Installation
from refdesk.runtime.wiring import verified_service

_REVIEWS = {
    ReviewReason.SOURCE_GONE: "Needs a review: a source is gone, so nobody reads it.",
    ReviewReason.SOURCE_CHANGED: "Needs a review: a source has changed, so it answers nothing.",
    ReviewReason.OVERDUE: "Needs a review: it answers only what no document does, and without its mark.",
}


def given(
    question: str | None,
    text: str | None,
    rewordings: list[str] | None,
    sources: list[str] | None,
    readers: list[str] | None,
    review_days: int | None,
) -> dict[str, Any]:
    """Return the fields of a draft that the flags give. A list that holds only "" is given, and empty."""
    fields: dict[str, Any] = {"question": question, "text": text, "review_days": review_days}
    for name, values in (("rewordings", rewordings), ("sources", sources), ("readers", readers)):
        if values:
            fields[name] = () if values == [""] else tuple(values)
    return {name: value for name, value in fields.items() if value is not None}


def add(installation: Installation, author: str, fields: dict[str, Any], *, as_json: bool) -> None:
    """Save a verified answer as this expert or admin."""
    account, draft = account_of(author), Draft(**fields).checked()
    with installation.database() as database:
        id = _service(installation, database).add(operator_entry("verified add"), account, draft)
        _report("Saved", _stored(database, id), as_json=as_json)


def edit(installation: Installation, id: int, author: str, changes: dict[str, Any], *, as_json: bool) -> None:
    """Replace some fields of a verified answer as this expert or admin."""
    account = account_of(author)
    with installation.database() as database:
        answer = _stored(database, id)
        if "sources" not in changes:
            require_sources(answer)
        draft = replace(Draft.of(answer), **changes)
        _service(installation, database).edit(operator_entry("verified edit"), account, id, draft)
        _report("Saved", _stored(database, id), as_json=as_json)


def confirm(installation: Installation, id: int, author: str | None, *, as_json: bool) -> None:
    """Renew a verified answer, as this expert or admin, or else in its author's name."""
    action = operator_entry("verified confirm")
    with installation.database() as database:
        answer = _stored(database, id)
        require_sources(answer)
        service = _service(installation, database)
        if author:
            service.confirm(action, account_of(author), id)
        elif not answer.author:
            raise RefdeskError(f"The author of verified answer {id} has been erased. Name another with --as.")
        elif not service.is_expert_or_admin(account_of(answer.author)):
            raise RefdeskError(f"{answer.author} has left, or is no longer an expert. Name another with --as.")
        else:
            store.renew(database, replace(action, person=answer.author), id)
        _report("Renewed", _stored(database, id), as_json=as_json)


def remove(installation: Installation, id: int, *, as_json: bool) -> None:
    """Delete a verified answer, and print what it was."""
    with installation.database() as database:
        answer = _stored(database, id)
        store.remove(database, operator_entry("verified remove"), id)
    if as_json:
        print_json(_to_json(answer))
    else:
        say(f"Retired verified answer {id}: {answer.question}")


def list_all(installation: Installation, *, as_json: bool) -> None:
    """Print every verified answer, whoever may read it."""
    with installation.database() as database, scope_of_operator(database).open() as scope:
        answers = read_verified(scope)
    if as_json:
        print_json(list(map(_to_json, answers)))
        return
    for answer in answers:
        _show(answer)
        out.print()
    if not answers:
        say("There are no verified answers. `refdesk verified add` saves one.")


def _service(installation: Installation, database: Database) -> VerifiedService:
    return replace(verified_service(database, database, installation.settings()), operator=scope_of_operator(database))


def _stored(database: Database, id: int) -> VerifiedAnswer:
    with scope_of_operator(database).open() as scope:
        if not (found := read_verified(scope, id)):
            raise RefdeskError(f"{NoSuchAnswer(id)} `refdesk verified list` shows what is stored.")
    return found[0]


def _report(verb: str, answer: VerifiedAnswer, *, as_json: bool) -> None:
    """Print what was saved, and warn if nobody can read it."""
    if as_json:
        print_json(_to_json(answer))
    else:
        say(f"{verb} verified answer {answer.id}. Its review is due on {answer.review_date.date()}.")
    if not answer.sources and not answer.readers:
        remedy = f"refdesk verified edit {answer.id} --as {answer.author} --readers everyone"
        warn(f"It has neither sources nor readers, so nobody can read it. `{remedy}` opens it to every employee.")


def _show(answer: VerifiedAnswer) -> None:
    say(Text.assemble((f"{answer.id}. ", "cyan"), (answer.question, "bold")))
    for rewording in answer.rewordings:
        say(f"or: {rewording}", "italic", indent=3)
    say(answer.text, indent=3)
    dates = f"on {answer.verified.date()}, review on {answer.review_date.date()}"
    say(f"By {answer.author or 'an erased person'} {dates}", "dim", indent=3)
    for document in answer.sources:
        say(Text.assemble(("Source: ", "dim"), cite(document)), indent=3)
    readers = ", ".join(answer.readers) or ("whoever may read its sources" if answer.sources else "nobody")
    say(f"Readers: {readers}", "dim", indent=3)
    if answer.hidden:
        say(f"Hidden. `refdesk hide --undo verified:{answer.id}` serves it again.", "yellow", indent=3)
    if answer.review:
        say(_REVIEWS[answer.review], "yellow", indent=3)


def _to_json(answer: VerifiedAnswer) -> dict[str, Any]:
    return {
        "id": answer.id,
        "question": answer.question,
        "rewordings": answer.rewordings,
        "answer": answer.text,
        "by": answer.author,
        "on": answer.verified.date(),
        "review_on": answer.review_date.date(),
        "needs_review": answer.review,
        "hidden": answer.hidden,
        "sources": answer.sources,
        "readers": answer.readers,
    }

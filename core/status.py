"""The state of each source, with what keeps people from reading it. For the operator only."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from core import access
from core.access import Access
from core.audience import Account
from core.database import Database
from core.gate import Scope, admitted, operator_scope
from core.principals import Description, describe
from core.queries import Queries
from core.readers import any_employee, employees_group, identify
from core.settings import Settings

SQL = Queries("core", "status")


@dataclass(frozen=True)
class Failure:
    id: str
    reason: str


@dataclass(frozen=True)
class Unresolved:
    name: str
    documents: int
    problem: str


@dataclass(kw_only=True)
class SourceStatus:
    state: str = "never synced"
    error: str | None = None
    last_sync: datetime | None = None
    produced: datetime | None = None
    documents: int = 0
    passages: int = 0
    pending: int = 0
    unembedded: int = 0
    hidden: int = 0
    organization_wide: int = 0
    unreadable: int = 0
    unreadable_reasons: Counter[str] = field(default_factory=Counter)
    failed: list[Failure] = field(default_factory=list)
    unresolved_groups: list[Unresolved] = field(default_factory=list)
    unresolved_users: list[Unresolved] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def status(database: Database, settings: Settings) -> dict[str, SourceStatus]:
    sources = {name: SourceStatus() for name in settings.sources}
    with database.snapshot() as connection:
        for row in connection.execute(SQL["sources"]):
            sources[row.name] = SourceStatus(
                state=row.state or "never synced",
                error=row.error,
                last_sync=row.synced,
                produced=row.produced,
                unembedded=row.unembedded,
                warnings=row.warnings,
            )
        employee = any_employee(connection, settings)
        people = identify(connection, settings, [Account(r.address) for r in connection.execute(SQL["addresses"])])
        readable = admitted(connection, settings, [employee, *people], anyone=True)
        organization_wide = admitted(connection, settings, [employee])
        members = defaultdict(set)
        for row in connection.execute(SQL["members"]):
            members[row.held].add(row.holder)
        named = {row.principal for row in connection.execute(SQL["granted"])}.union(*members.values())
        employees = employees_group(settings)
        described = describe(connection, settings, named | {employees} if employees else named)

        scope = operator_scope(connection)
        _count_items(scope, sources)
        needed: dict[str, Counter[str]] = defaultdict(Counter)
        for row in scope.read(SQL["documents"]):
            source, clauses = sources[row.source], Access.from_json(row.definition).clauses
            source.documents += row.documents
            source.passages += row.passages
            source.organization_wide += row.documents if row.access_id in organization_wide else 0
            for principal in _with_members({g.principal for c in clauses for g in c.grants}, members):
                needed[row.source][principal] += row.documents
            if row.access_id not in readable and row.source in settings.sources:
                source.unreadable += row.documents
                problems = [f"{c.origin}: {c.problem}" for c in clauses if c.problem and not c.grants]
                reason = problems[0] if problems else "no known person meets every clause; see `refdesk why`"
                source.unreadable_reasons[reason] += row.documents

    for name, source in sources.items():
        _add_unresolved(source, needed[name], described)
        _add_warnings(name, source, settings, nobody_is_employee=bool(employees and described[employees].gap))
    return sources


def _count_items(scope: Scope, sources: dict[str, SourceStatus]) -> None:
    for row in scope.read(SQL["items"]):
        if row.state == "pending":
            sources[row.source].pending = row.items
        elif row.state == "vanished":
            sources[row.source].hidden = row.items
    for row in scope.read(SQL["failures"]):
        sources[row.source].failed.append(Failure(row.key, row.reason))


def _with_members(principals: set[str], members: dict[str, set[str]]) -> set[str]:
    """These principals and all that are nested in them."""
    waiting = list(principals)
    while waiting:
        new = members.get(waiting.pop(), set()) - principals
        principals |= new
        waiting += new
    return principals


def _add_unresolved(source: SourceStatus, needed: Counter[str], described: dict[str, Description]) -> None:
    seen = set()
    for principal, documents in sorted(needed.items(), key=lambda pair: (-pair[1], pair[0])):
        who = described[principal]
        if who.gap and who.label not in seen:
            seen.add(who.label)
            unresolved = source.unresolved_groups if access.is_group(principal) else source.unresolved_users
            unresolved.append(Unresolved(who.name, documents, who.gap))


def _add_warnings(name: str, source: SourceStatus, settings: Settings, *, nobody_is_employee: bool) -> None:
    if name not in settings.sources:
        source.hidden = source.documents
        source.warnings = [
            "This source is no longer in the settings, so its documents are hidden. "
            "`refdesk sync --allow-shrink` deletes them."
        ]
        return
    if source.hidden:
        source.warnings.append(
            f"Over half of this source vanished at once. {source.hidden} of its documents are hidden but kept. "
            f"If the export is complete, `refdesk sync {name} --allow-shrink` deletes them."
        )
    if nobody_is_employee:
        source.warnings.append(
            f'No directory lists the group "{settings.organization.employees}" (organization.employees), '
            "so nobody counts as an employee. Add it to a file in organization.directory."
        )
    elif source.documents and not source.organization_wide and settings.sources[name].kind != "folder":
        source.warnings.append(
            "Nothing here is organization-wide, so none of it is answered in channels. "
            f"Name the groups that hold every employee in sources.{name}.everyone."
        )

"""Role assignments, as SharePoint's REST API and CLI for Microsoft 365 state them."""

from typing import Annotated, Any

from pydantic import ConfigDict, ValidationError
from pydantic.alias_generators import to_pascal

from core.access import Access, Grant
from ingest.records import Listed, Record, Text
from ingest.sources.sharepoint.graph import ORIGIN
from ingest.sources.sharepoint.principals import Principals

_VIEW_ITEMS, _EDIT_ITEMS = 1, 4
_LIMITED_KINDS = (1, 9)
_RIGHTS_OF_KIND = dict.fromkeys((2, 7, 8), _VIEW_ITEMS) | dict.fromkeys((3, 4, 5, 6), _VIEW_ITEMS | _EDIT_ITEMS)
_SITE_GROUP = 8


class RestRecord(Record):
    model_config = ConfigDict(alias_generator=to_pascal)


class _Rights(RestRecord):
    low: int


class _Level(RestRecord):
    base_permissions: _Rights | None = None
    role_type_kind: int | None = None

    def rights(self) -> int:
        """A level's name proves nothing: it is translated, and a site may redefine it."""
        if self.role_type_kind in _LIMITED_KINDS:
            return 0
        if self.base_permissions:
            return max(self.base_permissions.low, 0)
        return _RIGHTS_OF_KIND.get(self.role_type_kind or 0, 0)


class _Member(RestRecord):
    id: Text = ""
    login_name: Text = ""
    title: Text = ""
    email: Text = ""
    principal_type: int | None = None


class _Assignment(RestRecord):
    principal_id: Text = ""
    member: _Member = _Member()
    role_definition_bindings: Annotated[list[_Level], Listed]


def assigned_access(principals: Principals, site: str, assignments: list[Any], *, draft: bool) -> Access:
    grants = []
    for stated in assignments:
        try:
            assignment = _Assignment.model_validate(stated)
        except ValidationError:
            principals.ignored["cannot be understood, or lack their RoleDefinitionBindings"] += 1
            continue
        needed = _VIEW_ITEMS | _EDIT_ITEMS if draft else _VIEW_ITEMS
        if any(level.rights() & needed == needed for level in assignment.role_definition_bindings):
            grants += [Grant(principal) for principal in [_principal(principals, site, assignment)] if principal]
    problem = "none of its role assignments lets anyone view it"
    return Access.any_of(f"{ORIGIN} on a draft" if draft else ORIGIN, grants, problem)


def _principal(principals: Principals, site: str, assignment: _Assignment) -> str | None:
    member = assignment.member
    # A site group's login name is its title, which its owner may set to anything.
    if member.login_name and member.principal_type not in (_SITE_GROUP, None):
        return principals.of_login(member.login_name, member.email, member.title)
    number = assignment.principal_id or member.id
    return principals.of_site(site, number, member.login_name or member.title) if number else None

"""Drive's rule: whoever matches one permission may read."""

from collections.abc import Iterable

from core import access
from core.access import Access, Grant
from ingest.directories.drive_permission import DrivePermission

ORIGIN = "Drive sharing"


def shared_access(grants: Iterable[Grant]) -> Access:
    return Access.any_of(ORIGIN, grants, "none of its permissions admits anyone. Export it as its owner or an admin")


def grants_of(source: str, permissions: Iterable[DrivePermission | None]) -> set[Grant]:
    return {
        Grant(principal, permission.expires)
        for permission in permissions
        if permission and permission.opens() and (principal := _principal(source, permission))
    }


def _principal(source: str, permission: DrivePermission) -> str | None:
    # On a user's entry, `domain` only describes that user.
    if permission.type in ("user", "group") and access.is_address(permission.address):
        return (access.user if permission.type == "user" else access.group)(source, permission.address)
    if permission.type == "domain" and (domain := permission.domain or permission.address):
        return access.domain(domain) if permission.findable else access.link(source, domain)
    if permission.type == "anyone":
        return access.EVERYONE if permission.findable else access.link(source)
    return None


def url_of(file_id: str) -> str | None:
    plain = file_id.isascii() and file_id.replace("-", "").replace("_", "").isalnum()
    return f"https://drive.google.com/open?id={file_id}" if plain else None

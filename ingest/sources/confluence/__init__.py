"""Confluence space and site exports in XML."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from urllib.parse import quote

from core.access import fold
from core.settings import SourceSettings
from ingest.blocks import Unreadable
from ingest.extract.formats import CONFLUENCE_PAGE, MAX_BYTES
from ingest.source import Content, Item, Listing
from ingest.sources.confluence.archive import find_exports
from ingest.sources.confluence.permissions import Permissions, directory_of, merge_accounts
from ingest.sources.confluence.site import Page, Site, Space, Spool
from ingest.sources.confluence.xml_export import read_xml_export


class ConfluenceExport:
    def __init__(self, name: str, settings: SourceSettings) -> None:
        self._name = name
        self._settings = settings

    @contextmanager
    def list(self) -> Iterator[Listing]:
        paths = find_exports(self._settings.path, f"sources.{self._name}.path")
        with tempfile.TemporaryFile() as file:
            spool = Spool(file)
            sites = sorted((read_xml_export(path, spool) for path in paths), key=lambda site: site.produced)
            yield _list(self._name, self._settings, sites[::-1], spool)

    def read(self, key: str, staged: bytes | None) -> Content | Unreadable:
        if staged is None:
            return Unreadable("The page's text was not staged. Sync again.")
        page = json.loads(staged)
        if "unreadable" in page:
            return Unreadable(page["unreadable"])
        return Content(fingerprint=page.pop("fingerprint"), format=CONFLUENCE_PAGE, data=json.dumps(page).encode())


def _list(name: str, settings: SourceSettings, sites: list[Site], spool: Spool) -> Listing:
    warnings = [] if settings.url else [f"Answers cannot link to pages until sources.{name}.url is set."]
    counted, superseded = _newest(sites)
    warnings += [f"{Path(site.file).name} is ignored: a newer export covers its spaces." for site in superseded]
    sites = [site for site, _ in counted]
    accounts = merge_accounts(sites)
    names = {
        id: a.display_name or a.shown
        for a in accounts
        for id in (a.key, *a.names)
        if a.display_name or a.shown != a.key
    }

    items = []
    for site, spaces in counted:
        permissions = Permissions(name, site)
        selected = {id for id, space in spaces.items() if _is_selected(space, settings)}
        for page in site.pages.values():
            if page.live and page.space in selected:
                fingerprint, mentions = _fingerprint(page, names)
                url = settings.url and f"{settings.url}/pages/viewpage.action?pageId={quote(page.id)}"
                items.append(
                    Item(
                        key=page.id,
                        fingerprint=fingerprint,
                        title=page.title,
                        url=url,
                        modified=page.modified,
                        access=permissions.access_of(page),
                        stage=partial(_stage, spool, page, fingerprint, mentions),
                    )
                )
        if homeless := sum(page.live and page.space not in site.spaces for page in site.pages.values()):
            warnings.append(f"Pages of {Path(site.file).name} that belong to no space in it are left out: {homeless}.")

    spaces_seen = [space for _, spaces in counted for space in spaces.values()]
    warnings += _selection_warnings(name, settings, spaces_seen)
    produced = min(site.produced for site in sites)
    return Listing(items=items, directory=directory_of(sites, accounts), produced=produced, warnings=warnings)


def _newest(sites: list[Site]) -> tuple[list[tuple[Site, dict[str, Space]]], list[Site]]:
    """The exports that count, newest first, each with the spaces that no newer one holds; and the others."""
    counted, superseded = [], []
    seen: set[str] = set()
    seen_in_whole: set[str] = set()
    for site in sites:
        keys = {fold(space.key) for space in site.spaces.values()}
        spaces = {id: space for id, space in site.spaces.items() if fold(space.key) not in seen}
        # A space that is only in the older of two exports of the whole site has been deleted.
        if keys & seen_in_whole if site.whole else not spaces:
            superseded.append(site)
            continue
        counted.append((site, spaces))
        seen |= keys
        seen_in_whole |= keys if site.whole else set()
    return counted, superseded


def _is_selected(space: Space, settings: SourceSettings) -> bool:
    key = fold(space.key)
    including = [pattern for pattern in settings.include if fnmatchcase(key, pattern)]
    if any(fnmatchcase(key, pattern) for pattern in settings.exclude):
        return False
    if space.archived:
        return key in settings.include
    if key.startswith("~"):
        return any(pattern.startswith("~") for pattern in including)
    return bool(including) or not settings.include


def _selection_warnings(name: str, settings: SourceSettings, spaces: list[Space]) -> list[str]:
    warnings = [
        f'"{pattern}" in sources.{name}.{key} matches no space key in the export.'
        for key, patterns in (("include", settings.include), ("exclude", settings.exclude))
        for pattern in patterns
        if not any(fnmatchcase(fold(space.key), pattern) for space in spaces)
    ]
    off = [s.key for s in spaces if (s.archived or s.key.startswith("~")) and not _is_selected(s, settings)]
    if off:
        listed = ", ".join(sorted(off)[:5]) + (f" and {len(off) - 5} more" if len(off) > 5 else "")
        warnings.append(
            f"Personal and archived spaces are left out unless sources.{name}.include names them: {listed}."
        )
    return warnings


def _fingerprint(page: Page, names: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The fingerprint, and the names of the users that the page mentions, which are part of its text."""
    bodies = [page.body, *page.comments]
    mentions = {id: names[fold(id)] for body in bodies if body for id in body.mentions if fold(id) in names}
    stated = [page.title, [body and (body.format, body.digest) for body in bodies], mentions]
    return hashlib.sha256(json.dumps(stated).encode()).hexdigest(), mentions


def _stage(spool: Spool, page: Page, fingerprint: str, names: dict[str, str]) -> bytes:
    if sum(body.size for body in (page.body, *page.comments) if body) > MAX_BYTES:
        return json.dumps({"unreadable": f"The page is larger than the limit of {MAX_BYTES // 10**6} MB."}).encode()
    body, *comments = [body and [body.format, spool.text(body)] for body in (page.body, *page.comments)]
    return json.dumps({"fingerprint": fingerprint, "body": body, "comments": comments, "names": names}).encode()

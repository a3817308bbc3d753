"""Confluence's HTML export: a file for each page, and no permissions."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from lxml import etree

from core.errors import RefdeskError
from core.text import decode, one_line
from ingest.export import File
from ingest.extract.formats import MAX_BYTES
from ingest.sources.confluence.archive import Archive
from ingest.sources.confluence.site import Attachment, Page, Site, Space

_PAGE = re.compile(r"(?:.*_)?(\d+)\.html")
_ATTACHMENT = re.compile(r"attachments/(\d+)/(\d+)(\.[^/?]*)?")
# Forms with slashes are left out, since they do not say whether the day or the month comes first.
_DATES = {
    r"\d{1,2}\.\d{1,2}\.\d{4}": "%d.%m.%Y",
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"[A-Z][a-z]{2} \d{1,2}, \d{4}": "%b %d, %Y",
    r"\d{1,2} [A-Z][a-z]{2} \d{4}": "%d %b %Y",
}


def read_html_export(archive: Archive) -> Site:
    # The first row of the index's table has the key, under a translated heading.
    key = _text(_parse(archive.main), '(//*[@id="main-content"]//td)[1]')
    if not key:
        raise RefdeskError(f"{archive.main} does not name its space. Export the space from Confluence again.")
    site = Site(file=archive.label, produced=archive.main.modified, whole=False, has_permissions=False)
    site.spaces[key] = Space(key=key, archived=False)
    for path, file in archive.files.items():
        if "/" not in path and (match := _PAGE.fullmatch(path)):
            tree = _parse(file)
            space = _text(tree, '(//*[@id="breadcrumbs"]//a)[1]')
            heading = _text(tree, '//*[@id="title-text"]')
            title = (
                heading.removeprefix(f"{space} : ")
                if heading.startswith(f"{space} : ")
                else heading.split(" : ", 1)[-1]
            )
            modified = _date(_text(tree, '//*[@class="page-metadata"]'))
            page = Page(id=match[1], title=title or file.base, space=key, parent=None, modified=modified, live=True)
            page.file = file
            site.pages[page.id] = page
            site.attachments += _attachments(archive, tree, page)
    return site


def _attachments(archive: Archive, tree: etree._Element, page: Page) -> list[Attachment]:
    """Old versions are listed too, under the same name. The current one keeps the first id."""
    named: dict[str, Attachment] = {}
    for link in tree.iter("a"):
        match = _ATTACHMENT.fullmatch(link.get("href") or "")
        if match and match[1] == page.id and not link.xpath('ancestor::*[@id="main-content"]'):
            name, file = _text(link, "."), archive.files.get(match[0].lower())
            if name not in named or int(match[2]) < int(named[name].id):
                named[name] = Attachment(id=match[2], name=name, page=page.id, modified=page.modified, file=file)
    return list(named.values())


def _parse(file: File) -> etree._Element:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True)
    tree = etree.fromstring(decode(file.head(MAX_BYTES)).encode(errors="replace") + b"<p>", parser)
    return etree.Element("html") if tree is None else tree


def _text(tree: etree._Element, path: str) -> str:
    return one_line(str(tree.xpath(f"string({path})")))


def _date(text: str) -> datetime | None:
    for pattern, format in _DATES.items():
        with suppress(ValueError, IndexError):
            return datetime.strptime(re.findall(pattern, text)[-1], format).replace(tzinfo=UTC)
    return None

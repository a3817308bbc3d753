"""Damage to an export is refused, or costs readers. It never crashes a parser and never adds a reader.

A change that leaves other valid data, such as a deleted row or one id swapped for another, cannot be told from an edit
in the source. Within a zip, the checksum catches that too.
"""

import json
import tempfile
import zipfile
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core.access.directory import Directory, resolve
from core.access.rules import EVERYONE, domain_principal, person_principal, user_principal
from core.errors import RefdeskError
from core.settings.sources import SourceSettings
from ingest.sources.registry import Exported, list_with_directory
from tests.support.export import Export
from tests.support.listings import (
    ATLASSIAN_USERS,
    ENTRA,
    INTERNAL,
    MEMBERS,
    PAST,
    TEAM,
    CsvExport,
    assignment,
    copied,
    entra_members,
    from_graph,
    from_rclone,
    from_rest,
    graph,
    link,
    listed,
    login,
    lsjson,
    share,
    sidecar,
    site_members,
    vault_metadata,
)

pytestmark = pytest.mark.slow
JUNK = st.sampled_from(["junk", "\x00", "\ud800", "é|#@", "../..", "http://[", -7, 1e99, [], [[]], {}, {"a": {"b": 1}}])


def microsoft(export, grant, *more):
    files = {
        "a.txt": [grant("ann"), *more],
        "x/b.txt": [grant((5, "Members")), grant(f"{MEMBERS}_o")],
        "c.txt": [grant(INTERNAL)],
    }
    return (
        "sharepoint",
        export(files),
        {"hr#5": site_members(login("bob")), TEAM: entra_members("dee"), f"{TEAM}_o": entra_members("cy")},
    )


def google(files):
    return (
        "drive",
        files,
        {"": "group,type,role,id,status,email\ng@acme.example,USER,MEMBER,1,ACTIVE,bob@acme.example\n"},
    )


SHARES = [share("ann", "owner"), share("group:g"), share("cy", expirationTime=PAST), share("dee", view="metadata")]
SHARES += [share("domain:acme.example", allowFileDiscovery=False), share("dee", deleted=True)]
SHARED_DRIVE = [
    listed("x", [share("bob")], "1", is_dir=True),
    listed("x/y", [share("cy", inheritedPermissionsDisabled=True)], "2", is_dir=True),
    listed("x/y/a.txt", [share("ann")], "3"),
]
CSV = (
    CsvExport()
    .viewer(permusername="key-ann")
    .viewer(permusername="key-bob")
    .viewer(permusername="key-cy", active="false")
)
CSV.role("r", "read/space", principal_id="557058:dee").page(1, "A").old_restriction(1, "ann", "bob")
CSV.page(2, "B", parentid=1).restriction(2, "bob").restriction(2, "dee").page(3, "C", parentid=2)
XML = Export().staff("ann", "bob", "cy").group("g", "ann", "bob").space("DOC", "group:g")
XML.page(1, "A", view=["ann", "cy"]).page(2, "B", parent=1).page(3, "C")
EXPORTS = {
    "rclone for OneDrive": microsoft(from_rclone, graph, link("organization", "dee")),
    "Graph": microsoft(from_graph, graph, link("organization", "dee"), graph("bob", expirationDateTime=PAST)),
    "REST": microsoft(from_rest, assignment, assignment("dee", "Limited Access")),
    "My Drive": google(
        {"listing.json": lsjson([listed("a.txt", SHARES, "1", owner="ann@acme.example")])} | copied(["a.txt"])
    ),
    "shared drive": google({"listing.json": lsjson(SHARED_DRIVE)} | copied(["x/y/a.txt"])),
    "Takeout": google({"Takeout/Drive/a.txt": "A", "Takeout/Drive/a.txt-info.json": sidecar("a.txt", *SHARES)}),
    "Vault": google(
        {
            "a.txt": "A",
            "x-metadata.xml": vault_metadata({"a.txt": {"Viewers": "g@acme.example", "Others": "dee@acme.example"}}),
        }
    ),
    "CSV": ("confluence", CSV.files(), {"": ATLASSIAN_USERS}),
    "XML": ("confluence", {"entities.xml": XML.xml()}, {}),
}
each_export = pytest.mark.parametrize(("kind", "files", "lists"), EXPORTS.values(), ids=EXPORTS)


def zipped(files):
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, text in files.items():
                archive.writestr(zipfile.ZipInfo(name), text.encode(errors="surrogatepass"))
        file.seek(0)
        return file.read()


def readable(kind, export, lists):
    """Each (person, content) that the rule admits, or nothing if the export is refused."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "export.zip").write_bytes(export)
        directory = []
        for number, (group, text) in enumerate(lists.items()):
            Path(folder, f"{number}.csv").write_bytes(text.encode(errors="surrogatepass"))
            directory.append({"path": f"{number}.csv"} | ({"group": group} if group else {}))
        stated = {"kind": kind, "path": "export.zip", "directory": directory}
        settings = SourceSettings.model_validate(stated, context={"folder": folder})
        try:
            with list_with_directory(Exported("s", settings), settings, Directory()) as found:
                for item in found.items:
                    json.dumps([item.key, item.url, item.access.to_json()], ensure_ascii=False).encode()
                    assert "\x00" not in f"{item.key}{item.url}{item.access}"
                    item.stage()
        except RefdeskError:
            return set()
    holdings, pairs = resolve("s", found.directory).holdings, set()
    for name in ENTRA:
        address = f"{name}@acme.example"
        held = {EVERYONE, domain_principal("acme.example"), person_principal(address), user_principal("s", address)}
        while more := {principal for holder, principal in holdings if holder in held} - held:
            held |= more
        for item in found.items:
            grants = [
                [g for g in clause.grants if not g.expires or g.expires > datetime.now(UTC)]
                for clause in item.access.clauses
            ]
            if grants and all(any(grant.principal in held for grant in clause) for clause in grants):
                pairs.add(
                    (
                        name,
                        item.key if kind == "confluence" else (item.url and item.url.rpartition("/")[2]) or item.title,
                    )
                )
    return pairs


def people(pairs):
    return {name for name, _ in pairs}


@cache
def readable_if_whole(kind, files, lists):
    return readable(kind, zipped(dict(files)), dict(lists))


def check(kind, files, lists, export, damaged_lists=None):
    before = readable_if_whole(kind, tuple(files.items()), tuple(lists.items()))
    after = readable(kind, export, damaged_lists or lists)
    assert before
    # A damaged id or title makes an item unrecognisable, so those are held to the readers of all lost items.
    lost = {(name, item) for name, item in before if item not in {item for _, item in after}}
    for name, item in after - before:
        assert item not in {item for _, item in before}
        assert name in people(lost)


@each_export
@given(data=st.data())
@settings(max_examples=40)
def test_zip_with_changed_bytes(kind, files, lists, data):
    export = bytearray(zipped(files))
    for _ in range(data.draw(st.integers(1, 3))):
        export[data.draw(st.integers(0, len(export) - 1))] = data.draw(st.integers(0, 255))
    check(kind, files, lists, bytes(export))


@each_export
@given(data=st.data())
@settings(max_examples=40)
def test_file_that_is_cut_short(kind, files, lists, data):
    name = data.draw(st.sampled_from([name for name in {**files, **lists} if not name.endswith(".txt")]))
    text = {**files, **lists}[name]
    cut = text[: data.draw(st.integers(0, len(text) - 1))]
    # A table that ends with its header is one whose rows were deleted.
    assume(name != "content_permissions.csv.gz" or cut.count(",") > 6 or "principal_id" not in cut)
    if name in files:
        check(kind, files, lists, zipped(files | {name: cut}))
    else:
        check(kind, files, lists, zipped(files), lists | {name: cut})


def garbled(value, data):
    """The value with one of its parts, at any depth, replaced by junk."""
    if isinstance(value, str) and value.startswith("[{") and data.draw(st.integers(0, 9)):
        return json.dumps(garbled(json.loads(value), data))
    if not isinstance(value, list | dict) or not value or not data.draw(st.integers(0, 9)):
        return data.draw(JUNK)
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    key = data.draw(st.sampled_from(keys + [key for key in keys if isinstance(value[key], list | dict)] * 3))
    value[key] = garbled(value[key], data)
    return value


@pytest.mark.parametrize("name", list(EXPORTS)[:6])
@given(data=st.data())
@settings(max_examples=150)
def test_json_with_a_garbled_value(name, data):
    kind, files, lists = EXPORTS[name]
    [listing] = [name for name in files if name.endswith(".json")]
    check(kind, files, lists, zipped(files | {listing: json.dumps(garbled(json.loads(files[listing]), data))}))


@given(data=st.data())
@settings(max_examples=200)
def test_confluence_table_with_a_garbled_cell(data):
    kind, files, lists = EXPORTS["CSV"]
    name = data.draw(st.sampled_from([name for name, text in files.items() if text.count("\r\n") > 1]))
    rows = [line.split(",") for line in files[name].splitlines()]
    row = data.draw(st.sampled_from(rows))
    row[data.draw(st.integers(0, len(row) - 1))] = str(data.draw(JUNK))
    check(kind, files, lists, zipped(files | {name: "".join(",".join(row) + "\r\n" for row in rows)}))

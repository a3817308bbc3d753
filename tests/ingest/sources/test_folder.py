import pytest

from tests.support.company import ANN, FILES


def ids(company):
    return sorted(document.id for document in company.documents(ANN))


def test_files_get_their_relative_path_title_and_link(company):
    company.write("files/hr/time off.md", "# Time off\n\nText.")
    company.write("files/front.MD", "---\ntitle: 'From the front'\n---\n\n# Other")
    company.write("files/page.html", "<title>A page</title><p>Text.")
    company.write("files/notes.txt", "Text.")
    company.configure(files=FILES | {"url": "https://docs.acme.example/"})
    company.index()
    assert {(d.id, d.title, d.url.removeprefix("https://docs.acme.example")) for d in company.documents()} == {
        ("hr/time off.md", "Time off", "/hr/time%20off.md"),
        ("front.MD", "From the front", "/front.MD"),
        ("page.html", "A page", "/page.html"),
        ("notes.txt", "notes", "/notes.txt"),
    }


def test_folder_without_readers_is_read_by_nobody(company):
    company.write("files/a.md", "A")
    company.configure(files={"kind": "folder", "path": "files"})
    company.index()
    assert (ids(company), company.stored()) == ([], ["a"])
    assert "sources.files.readers: names no readers" in " ".join(company.status("files").unreadable_reasons)


def test_links_dotfiles_and_pictures_are_skipped_and_reported(company):
    secret = company.write("outside/secret.md", "Secret.")
    for name in ("a.md", ".git/notes.md", "._a.md", "logo.png"):
        company.write(f"files/{name}", "Text.")
    (company.folder / "files" / "link.md").symlink_to(secret)
    (company.folder / "files" / "linked").symlink_to(secret.parent)
    company.configure(files=FILES)
    company.index()
    assert ids(company) == ["a.md"]
    assert "symbolic link (2), .png (1)" in company.status("files").warnings[0]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"exclude": ["Drafts"]}, ["a.md", "hr/b.txt"]),
        ({"exclude": ["hr/drafts/"]}, ["a.md", "drafts/d.md", "hr/b.txt"]),
        ({"exclude": ["**/*.md"]}, ["hr/b.txt"]),
        ({"include": ["hr"], "exclude": ["*.txt"]}, ["hr/drafts/c.md"]),
        ({"include": ["drafts/**"]}, ["drafts/d.md"]),
    ],
)
def test_include_and_exclude_choose_paths(company, settings, expected):
    for name in ("a.md", "hr/b.txt", "hr/drafts/c.md", "drafts/d.md"):
        company.write(f"files/{name}", "Text.")
    company.configure(files=FILES | settings)
    company.index()
    assert ids(company) == expected


def test_missing_folder_removes_nothing(company):
    company.write("files/a.md", "A")
    company.configure(files=FILES)
    company.index()
    (company.folder / "files").rename(company.folder / "moved")
    assert "Check sources.files.path" in company.index().error
    assert ids(company) == ["a.md"]

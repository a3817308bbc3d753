import pytest

from core.directory import Directory, Membership
from core.errors import RefdeskError
from ingest.directory_files import read_directory_files


def read(tmp_path, content):
    (tmp_path / "file.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_directory_files([tmp_path / "file.csv"])


@pytest.mark.parametrize(
    "content",
    [
        "group,member\néquipe,ann@acme.example\n",
        "\ufeffGroup;Member\r\n\r\nÉquipe ; ANN@acme.example\r\n;\r\n",
        "group\tmember\néquipe\tann@acme.example".encode("utf-16"),
        "group,member\néquipe,ann@acme.example".encode("cp1252"),
        'Our groups\n\n"member","note","group"\n"ann@acme.example","a, b","équipe"\nmember,note,group\n',
        "sep=;\ngroup;member;;\ne\u0301quipe;ann@acme.example;;\n",
    ],
)
def test_group_file_is_read_however_it_was_saved(tmp_path, content):
    member = Membership(group="équipe", member="ann@acme.example")
    assert read(tmp_path, content) == Directory(groups=("équipe",), memberships=(member,))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", 'needs the header "id,email" or "group,member"'),
        ("name,mail\nann,ann@acme.example", "needs the header"),
        ("id,email\nann,ann@acme.example\nbob,bob at acme", 'line 3: "bob at acme" is not an email address'),
        ("id,email,status\nann,ann@acme.example,left", 'the status "left" is not active, guest or suspended'),
        ("group,member\nsales,ann\n,bob", "line 3 names no group"),
        ("group,member\nsales, north,ann", "line 2 has more cells than the header"),
        ('group,member\nsales,"ann\nhr,bob\n', "a quote that is not closed"),
        ("group,member,member\nsales,ann,bob", 'two columns called "member"'),
        (b"PK\x03\x04", "is a workbook"),
    ],
)
def test_file_that_cannot_be_understood_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(RefdeskError, match=r"file\.csv") as refusal:
        read(tmp_path, content)
    assert message in str(refusal.value)

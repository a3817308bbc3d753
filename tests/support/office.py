"""Constructed office files, written from the formats' specifications. No real program made them."""

import io
import zipfile
import zlib
from html import escape

_OOXML = "http://schemas.openxmlformats.org"
_LINKS = f"{_OOXML}/officeDocument/2006/relationships"
_NAMESPACES = (
    f'xmlns:w="{_OOXML}/wordprocessingml/2006/main" xmlns:a="{_OOXML}/drawingml/2006/main" '
    f'xmlns:p="{_OOXML}/presentationml/2006/main" xmlns:r="{_LINKS}" xmlns:mc="{_OOXML}/markup-compatibility/2006" '
    f'xmlns:wp="{_OOXML}/drawingml/2006/wordprocessingDrawing" xmlns="{_OOXML}/spreadsheetml/2006/main" '
    'xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"'
)
_ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
    for prefix in ("office", "text", "table", "style", "draw", "fo", "svg", "presentation")
)


def zipped(parts: dict[str, str | bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            # A fixed date, so that the same content gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def unzipped(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _xml(root, content, attributes=""):
    return f"<{root} {_NAMESPACES} {attributes}>{content}</{root}>"


def _links(*links):
    listed = (f'<Relationship Id="r{n}" Type="{_LINKS}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(links))
    return f'<Relationships xmlns="{_OOXML}/package/2006/relationships">{"".join(listed)}</Relationships>'


def docx(*paragraphs: str) -> bytes:
    return word("".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in paragraphs))


def word(body: str, *, before: str = "", **parts: str) -> bytes:
    """`parts` gives the content of others by their kind, such as styles or footnotes."""
    return zipped(
        {
            "_rels/.rels": _links(("officeDocument", "word/document.xml")),
            "word/document.xml": _xml("w:document", f"{before}<w:body>{body}</w:body>"),
            "word/_rels/document.xml.rels": _links(*((kind, f"{kind}.xml") for kind in parts)),
            **{f"word/{kind}.xml": _xml(f"w:{kind}", content) for kind, content in parts.items()},
        }
    )


def sheet(*rows, before: str = "", after: str = "") -> str:
    """A row is a list of cells, or its attributes and that list. A cell is a value, or a value and a style."""

    def cell(value):
        value, style = value if isinstance(value, tuple) else (value, 0)
        if isinstance(value, str):
            return f'<c s="{style}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "<c/>" if value is None else f'<c s="{style}"><v>{value}</v></c>'

    pairs = (row if isinstance(row, tuple) else ("", row) for row in rows)
    data = "".join(f"<row {attributes}>{''.join(map(cell, cells))}</row>" for attributes, cells in pairs)
    return f"{before}<sheetData>{data}</sheetData>{after}"


def xlsx(sheets: dict[str, str], *, styles: str = "", hidden: tuple[str, ...] = (), settings: str = "") -> bytes:
    listed = "".join(
        f'<sheet name="{name}" r:id="r{n}" state="{"hidden" if name in hidden else "visible"}"/>'
        for n, name in enumerate(sheets)
    )
    links = [("worksheet", f"/xl/sheet{n}.xml") for n in range(len(sheets))]
    return zipped(
        {
            "_rels/.rels": _links(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": _xml("workbook", f"{settings}<sheets>{listed}</sheets>"),
            "xl/_rels/workbook.xml.rels": _links(*links, ("styles", "styles.xml")),
            "xl/styles.xml": _xml("styleSheet", styles),
            **{f"xl/sheet{n}.xml": _xml("worksheet", content) for n, content in enumerate(sheets.values())},
        }
    )


def shape(text="", *, run="", fill="", at=(0, 0, 100, 100), role="", attributes="") -> str:
    placeholder = f'<p:ph type="{role}"/>' if role else ""
    place = '<a:xfrm><a:off x="{}" y="{}"/><a:ext cx="{}" cy="{}"/></a:xfrm>'.format(*at)
    return (
        f"<p:sp><p:nvSpPr><p:cNvPr {attributes}/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr><p:spPr>{place}{fill}</p:spPr>"
        f"<p:txBody><a:p><a:r><a:rPr>{run}</a:rPr><a:t>{escape(text)}</a:t></a:r></a:p></p:txBody></p:sp>"
    )


def pptx(*slides: str, hidden=(), background="", layout="", notes="") -> bytes:
    """Each slide is the XML of its shapes. `hidden` holds slide numbers. Every slide has the same notes."""

    def page(root, shapes, before="", attributes=""):
        return _xml(root, f"<p:cSld>{before}<p:spTree>{shapes}</p:spTree></p:cSld>", attributes)

    listed = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(slides)))
    parts = {
        "_rels/.rels": _links(("officeDocument", "ppt/presentation.xml")),
        "ppt/presentation.xml": _xml(
            "p:presentation", f'<p:sldIdLst>{listed}</p:sldIdLst><p:sldSz cx="1000" cy="1000"/>'
        ),
        "ppt/_rels/presentation.xml.rels": _links(*(("slide", f"slides/{n}.xml") for n in range(len(slides)))),
        "ppt/layout.xml": page("p:sldLayout", layout, background and f"<p:bg><p:bgPr>{background}</p:bgPr></p:bg>"),
        "ppt/notes.xml": page("p:notes", shape(notes, role="body") + shape("7", role="sldNum")),
    }
    for n, shapes in enumerate(slides):
        parts[f"ppt/slides/{n}.xml"] = page("p:sld", shapes, attributes='show="0"' if n + 1 in hidden else "")
        parts[f"ppt/slides/_rels/{n}.xml.rels"] = _links(
            ("slideLayout", "../layout.xml"), ("notesSlide", "../notes.xml")
        )
    return zipped(parts)


def odf(kind: str, body: str, styles: str = "") -> bytes:
    """`kind` is text, spreadsheet or presentation."""
    content = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {_ODF}>{content}</office:document-content>",
        }
    )


def pdf(*pages: str) -> bytes:
    """One page for each text, with its lines as they are given."""
    return drawn_pdf(*(lines_at(72, 700, page.split("\n")) for page in pages))


def lines_at(x, y, lines, *, size=10, bold=False) -> str:
    """The operators that draw lines of text, the first at a point counted from the bottom left of 612 by 792."""
    return "".join(
        f"BT /{'B' if bold else 'R'} {size} Tf {x} {y - 1.2 * size * n} Td <{line.encode('cp1252').hex()}> Tj ET\n"
        for n, line in enumerate(lines)
    )


SCAN = "q 612 0 0 792 0 0 cm /Picture Do Q\n"
"""Draws the picture over the whole page."""


def drawn_pdf(*pages: str, picture=(2, 1, b"\x00\xff"), page_keys: str = "", objects=()) -> bytes:
    """Each page is its operators. `picture` is a width, a height and a byte of grey for each point.

    Further `objects` are numbered from 4.
    """

    def stream(data, keys=""):
        packed = zlib.compress(data)
        return f"<<{keys}/Filter/FlateDecode/Length {len(packed)}>>stream\n".encode() + packed + b"\nendstream"

    font = "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/Helvetica{}>>"
    resources = f"<</Font<</R{font.format('')}/B{font.format('-Bold')}>>/XObject<</Picture 3 0 R>>/ExtGState<</Clear<</ca 0>>>>>>"
    first = 4 + len(objects)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    bodies = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        stream(
            picture[2],
            f"/Subtype/Image/Width {picture[0]}/Height {picture[1]}/ColorSpace/DeviceGray/BitsPerComponent 8",
        ),
        *(stream(content.encode(), f"{keys}/Resources{resources}") for keys, content in objects),
    ]
    for n, page in enumerate(pages):
        keys = f"/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{resources}/Contents {first + 1 + 2 * n} 0 R{page_keys}"
        bodies += [f"<</Type/Page{keys}>>".encode(), stream(page.encode())]
    data, table = b"%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n".encode() + body + b"\nendobj\n"
    size = len(bodies) + 1
    return data + f"xref\n0 {size}\n{table}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(data)}\n%%EOF\n".encode()

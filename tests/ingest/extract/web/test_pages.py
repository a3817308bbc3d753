"""HTML, Markdown, Confluence and SharePoint pages. All are constructed."""

import html
import json

import pytest

from ingest.extract.dispatch import extract
from ingest.extract.formats import CONFLUENCE_HTML, CONFLUENCE_PAGE, SITE_PAGE
from ingest.extract.notices import CONDITIONAL, HIDDEN
from tests.ingest.extract.reading import passages, read


def styled(style, outer="", rules=""):
    return f'<style>{rules}</style><div id="box" style="{outer}"><p class="x y" style="{style}">Secret</p></div><p>Open</p>'


def confluence(body, markup="storage", comments=()):
    return json.dumps({"body": [markup, body], "comments": [["storage", each] for each in comments], "names": {}})


@pytest.mark.parametrize(
    ("hidden", "shown"),
    [
        (styled("DISPLAY : /**/ None !important"), styled("display: none; display: block")),
        (styled("", "visibility: hidden"), styled("visibility: visible", "visibility: hidden")),
        (styled("font-size: 2em", "font-size: 0"), styled("font-size: 14px", "font-size: 0")),
        (styled("font-size: 1px"), styled("font-size: 0.6em")),
        (styled("opacity: 0"), styled("opacity: 0.5")),
        (styled("color: white"), styled("color: white", "background: #036")),
        (styled("color: #fefefe", "background: transparent"), styled("color: #fff", "background: url(a.png)")),
        (styled("color: rgb(0, 0, 0)", "background-color: black"), styled("color: #999")),
        (styled("color: transparent"), styled("color: rgba(0, 0, 0, 0.5)")),
        (styled("color: var(--inverse, #fff)"), styled("color: white", "background: var(--brand)")),
        (styled("position: absolute; left: -9999px"), styled("position: relative; left: -4px")),
        (styled("height: 0; overflow: hidden"), styled("height: 0")),
        (styled("", rules=".x { display: none }"), styled("", rules="@media print { .x { display: none } }")),
        (
            styled("", rules="#box p.y { color: #fff }"),
            styled("", rules="p.y { color: #fff } #box { background: navy }"),
        ),
        (
            styled("", rules="#box .x { display: none } .x { display: block }"),
            styled("", rules=".x::before, td .x { display: none }"),
        ),
        (
            styled("display: block", rules="a, .x { display: none !important }"),
            styled("display: block", rules=".x { display: none }"),
        ),
        (styled("color: white"), '<link rel="stylesheet" href="site.css">' + styled("color: white")),
        ("<p hidden>Secret</p><p>Open</p>", '<p hidden="until-found">Secret</p><p>Open</p>'),
        (
            '<p><font color="#FFFFFF">Secret</font></p><p>Open</p>',
            '<table bgcolor="black"><tr><td><font color="#FFFFFF">Secret</font></td></tr></table><p>Open</p>',
        ),
        ("<!-- Tell them the Secret --><p>Open</p>", "<p>Secret</p><!-- end --><p>Open</p>"),
    ],
)
@pytest.mark.parametrize("format", [".html", SITE_PAGE])
def test_hidden_text_is_left_out_and_its_visible_twin_stays(format, hidden, shown):
    assert read(format, hidden) == ("Open", (HIDDEN,))
    assert read(format, shown) == ("Secret\nOpen", ())


def test_ordinary_page_is_not_flagged():
    page = """<head><!-- made by some tool --><style>.a{display:none}</style></head><script>say("one two three")</script>
    <!--[if lt IE 9]><p>Please get a new browser</p><![endif]--><!--StartFragment--><div class="a"> </div>
    <input type="hidden" value="token"><span style="color:white">.</span><p>Open</p>"""
    assert read(".html", page) == ("Open", ())


@pytest.mark.parametrize("style", ["color: white", "opacity: 0"])
def test_hidden_cell_does_not_shift_its_neighbours(style):
    table = f'<table><tr><th>City<th>Note<th>Rate<tr><td>Ulm<td style="{style}">Secret<td>95</table>'
    assert read(".html", table) == ("City: Ulm | Rate: 95", (HIDDEN,))


def test_markdown_hides_what_its_html_hides_but_not_in_code():
    assert read(".md", 'Open <span style="display:none">Secret</span>\n\n<!-- a note for editors -->') == (
        "Open",
        (HIDDEN,),
    )
    assert read(".md", "`<!-- a note for editors -->`") == ("<!-- a note for editors -->", ())


def test_markdown_heading_loses_the_id_that_links_to_it_but_text_keeps_its_braces():
    [passage], _ = passages(".md", "## Desks {#desks-(new)}\n\nType {#name}")
    assert (passage.section, passage.text) == ("Desks", "Type {#name}")


def test_markdown_with_no_break_spaces_keeps_its_headings():
    [passage], _ = passages(".md", "##\xa0Desks\n\nBook\xa0one.")
    assert (passage.section, passage.text) == ("Desks", "Book one.")


WHITE = '<p><span style="color: rgb(255,255,255);">Secret</span></p>'


@pytest.mark.parametrize(
    "around",
    [
        '<table><tr><td data-highlight-colour="#0747a6">{}</td></tr></table>',
        '<table><tr><td class="highlight-red">{}</td></tr></table>',
        '<ac:structured-macro ac:name="panel"><ac:parameter ac:name="bgColor">#003366</ac:parameter><ac:rich-text-body>{}</ac:rich-text-body></ac:structured-macro>',
    ],
)
def test_white_text_in_confluence_stays_only_on_a_colour(around):
    assert read(CONFLUENCE_PAGE, confluence(WHITE + "<p>Open</p>")) == ("Open", (HIDDEN,))
    assert read(CONFLUENCE_PAGE, confluence(around.format(WHITE))) == ("Secret", ())


def test_confluence_notes_cover_comments_macros_and_wiki_markup():
    macro = '<ac:structured-macro ac:name="show-if"><ac:rich-text-body>Secret</ac:rich-text-body></ac:structured-macro>'
    assert read(CONFLUENCE_PAGE, confluence(macro + "Open", comments=[WHITE])) == ("Open", (HIDDEN, CONDITIONAL))
    assert read(CONFLUENCE_PAGE, confluence("{color:white}Secret{color}{color:red}Open{color}", "wiki")) == (
        "Open",
        (HIDDEN,),
    )


def test_html_export_gives_body_and_comments_without_lists_of_other_items():
    page = """<ol id="breadcrumbs"><li>HR : People</li><li>Parent</li></ol><span id="title-text">HR : People : Pay : 2026</span>
    <div id="main-content"><ul class="childpages-macro"><li>Layoffs</li></ul><p>Paid monthly.</p></div>
    <div class="pageSection"><div class="pageSectionHeader"><h2 id="attachments">Attachments:</h2></div><a>salaries.xlsx</a></div>
    <div class="pageSection"><div class="pageSectionHeader"><h2 id="comments">Comments:</h2></div><table>
    <tr><td><font class="smallfont"><p>On the 25th.</p></font><div class="smallfont">Posted by ann</div></td></tr></table></div>"""
    found, _ = passages(CONFLUENCE_HTML, page)
    assert [(passage.section, passage.text) for passage in found] == [
        ("", "Paid monthly."),
        ("Comment", "On the 25th."),
    ]
    assert extract(CONFLUENCE_HTML, page.encode()).title == "Pay : 2026"
    assert "main-content" in extract(CONFLUENCE_HTML, b"<p>Sign in</p>").reason


def test_site_page_is_the_same_as_html_as_json_and_as_a_downloaded_file():
    links = '<div data-sp-webpart><div data-sp-componentid>c70391ea</div><div data-sp-htmlproperties><div data-sp-prop-name="title">R&amp;D links</div></div></div>'
    canvas = f'<div data-sp-controldata="{html.escape(json.dumps({"emphasis": {"zoneEmphasis": 3}}))}"><div data-sp-rte>{WHITE}</div></div>{links}'
    controls = [
        {"controlType": 4, "innerHTML": WHITE, "emphasis": {"zoneEmphasis": 3}},
        {
            "controlType": 3,
            "webPartData": {
                "id": "c70391ea",
                "serverProcessedContent": {"searchablePlainTexts": {"title": "R&D links"}},
            },
        },
        {"controlType": 0, "pageSettingsSlice": {}},
    ]
    aspx = f'<%@ Page %><html><head><!--[if gte mso 9]><xml><mso:CanvasContent1 msdt:dt="string">{html.escape(canvas)}</mso:CanvasContent1></xml><![endif]--><title>News</title></head></html>'
    assert (
        read(SITE_PAGE, canvas)
        == read(SITE_PAGE, json.dumps(controls))
        == read(".aspx", aspx)
        == ("Secret\nR&D links", ())
    )
    assert extract(".aspx", aspx.encode()).title == "News"
    assert "CanvasContent1" in extract(".aspx", b"<%@ Page Inherits='ListView' %>").reason

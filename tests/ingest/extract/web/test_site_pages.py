"""Pages that are written for a site generator: their template tags and their tables of contents."""

import pytest

from ingest.extract.notices import HIDDEN
from tests.ingest.extract.reading import read
from tests.ingest.extract.web.pages import links, sections


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ('[the form]({% page "/leave/form/" %})', "/leave/form/"),
        ('[the form]({% download\n  "files/leave form.pdf"\n%})', "files/leave%20form.pdf"),
        ("[the form]({% link leave/form.md %}#top)", "leave/form.md#top"),
        ("[the form]({{ site.baseurl }}/leave/form/)", "/leave/form/"),
        ("[the form]({{ site.baseurl }}{% link /leave/form.md %})", "/leave/form.md"),
        ('[the form]({{< relref "leave/form" >}})', "leave/form"),
        ('[the form][1]\n\n[1]: {% page "/leave/form/" %}', "/leave/form/"),
        ("<a href=\"{% url '/leave/form/' %}\">the form</a>", "/leave/form/"),
    ],
)
def test_link_whose_address_is_a_tag_is_a_link(typed, address):
    assert read(".md", f"Use {typed}") == ("Use the form", ())
    assert links(".md", f"Use {typed}") == [("the form", address)]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ('Ask in {% channel "it-help" %}.', "Ask in #it-help."),
        ('{% teams_channel "it-help" %} answers.', "#it-help answers."),
        ('Ask {% channel "it-help" "the desk" %}.', "Ask the desk (#it-help)."),
        ('Ask {% channel "it-help" "in #it-help" %}.', "Ask in #it-help."),
        ('Press {{< key "Enter" >}}.', "Press Enter."),
        ('{% box "Careful" "red" %}\nThe floor is wet.\n{% endbox %}', "Careful\nThe floor is wet."),
        ('{{% notice color="red" %}}\nThe floor is wet.\n{{% /notice %}}', "The floor is wet."),
        ('Sign in. {% image "a.png" "The screen" %} {% include "footer.html" %}', "Sign in."),
        ('Type {% raw %}{% channel "x" %}{% endraw %}.', 'Type {% channel "x" %}.'),
    ],
)
def test_tag_is_read_as_the_site_would_show_it(typed, shown):
    assert read(".md", typed) == (shown, ())


@pytest.mark.parametrize(
    "typed",
    [
        "{% if intern %}10{% else %}28{% endif %} days",
        "Dear {{ first_name }}, see {{ ticket.url }}",
        "{% price plan=pro %} a month",
        "Start a remark with {% comment %} and go on.",
    ],
)
def test_condition_placeholder_or_unknown_tag_stays_as_typed(typed):
    assert read(".md", typed) == (typed, ())


@pytest.mark.parametrize("code", ["`{}`", "``{}``", "```\n{}\n```", "    {}"])
def test_tags_in_code_stay_as_typed(code):
    typed = '{% comment %}x{% endcomment %} {% channel "x" %}'
    assert read(".md", "Type:\n\n" + code.format(typed) + '\n\nin {% channel "web" %}') == (
        f"Type:\n{typed}\nin #web",
        (),
    )


def test_comment_is_hidden_text_even_across_paragraphs_and_code():
    page = "Leave is 28 days. {% comment %}Cut to 20 soon.\n\n```\nsecret\n```\n\nReally.{%- endcomment -%} Enjoy."
    assert read(".md", page) == ("Leave is 28 days. Enjoy.", (HIDDEN,))


ENTRIES = "- [Desks](#desks)\n  - [Chairs](#chairs)\n- [Lamps](#lamps)\n"
NUMBERED = "1. [Desks](#desks)\n2. [Chairs](#chairs)\n3. [Lamps](#lamps)\n"
BODY = "\n## Desks\n\nBook one.\n"


@pytest.mark.parametrize("contents", [ENTRIES, f"## Table of Contents\n\n{ENTRIES}", f"On this page:\n\n{NUMBERED}"])
def test_table_of_contents_is_left_out(contents):
    assert sections(".md", contents + BODY) == [("Desks", "Book one.")]


@pytest.mark.parametrize(
    "listing",
    [
        NUMBERED,
        f"You may order:\n\n{ENTRIES}",
        ENTRIES.replace("(#lamps)", "(#lamps) cost 20 euros"),
        ENTRIES.replace("(#lamps)", "(https://shop.example/#lamps)"),
        ENTRIES.replace("(#", "(#/"),
    ],
)
def test_list_of_links_that_may_answer_is_kept(listing):
    assert "Lamps" in read(".md", listing + BODY)[0]

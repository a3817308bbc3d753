"""A page's own table of contents. It repeats the headings, and would be found and quoted in their place."""

import re

from bs4 import Tag

from ingest.extract.web.html_tree import tags_named

_FEWEST_ENTRIES = 3
_LABEL = re.compile(r"\W*(?:(?:table of )?contents?|toc|(?:on|in) this (?:page|article|document)|jump to)\W*", re.I)


def remove_contents(page: Tag) -> None:
    """Remove each list that has nothing but links to places on the page, with a label such as "Contents".

    Such a list stays where it may be the answer: if it is numbered like steps, or a sentence leads into it.
    """
    for listing in tags_named(page, "ul", "ol"):
        if not listing.parent or listing.parent.name in ("li", "ul", "ol") or not _only_leads_within_page(listing):
            continue
        before = listing.find_previous_sibling()
        lead_in = before.get_text().strip() if before else ""
        if before and _LABEL.fullmatch(lead_in):
            before.extract()
            listing.extract()
        elif listing.name == "ul" and not lead_in.endswith(":"):
            listing.extract()


def _only_leads_within_page(listing: Tag) -> bool:
    """Tell whether all the words of a list are the labels of several links to places on its own page."""
    entries = set()
    for text in listing.strings:
        if any(map(str.isalnum, text)):
            anchor = next((tag for tag in text.parents if tag.name in ("a", "li")), None)
            if not anchor or not re.match(r"#[^/!]", address := str(anchor.get("href", ""))):
                return False
            entries.add(address)
    return len(entries) >= _FEWEST_ENTRIES

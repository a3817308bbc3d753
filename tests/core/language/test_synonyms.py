"""Reading a text in the asker's words."""

import re
from importlib.resources import files

import pytest

from core.language.synonyms import in_askers_words, synonym_of, synonyms_in
from core.search.query import Query


@pytest.mark.parametrize(
    ("question", "text", "read"),
    [
        ("can my boss sign off on it", "Supervisors approve trips.", "boss sign off trips."),
        ("how do i WFH", "To work from home, ask.", "To WFH, ask."),
        # The text has the asker's word, so it may mean something else by the other.
        ("who is my boss", "A boss is no supervisor.", None),
        # The asker tells the two apart.
        ("is my boss my supervisor", "Supervisors approve trips.", None),
        # The longest entry counts, in the question and in the text.
        ("how many public holidays are there", "Vacation is unlimited.", None),
        ("how much vacation is there", "There is no unpaid time off.", None),
        # A word with other meanings counts in a question, but not in a document.
        ("when is my pay set", "Salaries rise in May.", "pay rise in May."),
        ("what is my salary", "We pay for parking.", None),
        ("what is the stipend", "Allowances are allowed.", "stipend are allowed."),
        ("can we use zoom", "Video calls are held in Teams.", None),
        ("how do i get reimbursed", "You must repay the fee.", None),
        ("maternity leave", "Paternity leave lasts a month.", None),
        ("", "Supervisors approve trips.", None),
    ],
)
def test_synonyms_give_way_to_the_askers_words(question, text, read):
    assert in_askers_words(text, synonyms_in(question, "en")) == (read or text)


def test_abbreviation_is_read_as_the_askers_name_and_not_beside_it():
    query = Query("who runs tech (IT) here (in Oslo)", synonyms=(synonym_of("tech", "IT"),))
    assert query.for_reading("en") == "who runs tech here (in Oslo)"
    assert query.in_own_words("Ask IT about it.") == "Ask tech about it."


def test_list_serves_only_english():
    assert (bool(synonyms_in("gift", "en")), synonyms_in("gift", "de")) == (True, ())


def test_every_group_has_entries_that_can_be_found():
    lines = files("core.language").joinpath("synonyms.txt").read_text(encoding="utf-8").splitlines()
    groups = [line.split(", ") for line in lines if line and not line.startswith("#")]
    assert [group for group in groups if len(group) < 2] == []
    assert [entry for group in groups for entry in group if not 1 <= len(re.findall(r"[^\W_]+", entry)) <= 3] == []

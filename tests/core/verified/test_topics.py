import pytest

from core.settings.schema import Area
from core.verified.experts import has_topic


@pytest.mark.parametrize(
    ("topic", "question", "has_it"),
    [
        ("IT", "Who runs IT's help desk?", True),
        ("IT", "It's broken. Can I get it and its cable replaced?", False),
        ("US payroll", "When is payroll in the US?", True),
        ("US payroll", "When does payroll pay us?", False),
        ("HR", "who works in hr", True),
        ("contact us", "How do customers contact us?", True),
    ],
)
def test_topic_in_capitals_is_not_found_in_a_pronoun(topic, question, has_it):
    assert has_topic(Area(people=("ann@acme.example",), topics=(topic,)), question, "en") is has_it

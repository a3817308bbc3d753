import pytest

from core.language.cues import has_denial


@pytest.mark.parametrize(
    ("text", "denies"),
    [
        ("Taxis are not refunded.", True),
        ("Trains are refunded, but not taxis.", True),
        ("The budget is not limited to hardware.", True),
        ("We refund travel, including but not limited to taxis.", False),
        ("Taxis are refunded.", False),
    ],
)
def test_denial_is_told_from_a_set_phrase(text, denies):
    assert has_denial(text) is denies

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterwit.text.clean import clean


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("before\x00after", "before after"),
        ("page\x0cbreak\x85here", "page break here"),
        ("\ufeffHello", "Hello"),
        ("torn \ud83d emoji", "torn \ufffd emoji"),
        ("\ud83d\ude00", "😀"),
        ("\x1b[1;32mpassed\x1b[0m", "passed"),
    ],
)
def test_stray_characters_go_and_the_words_around_them_stay(text, cleaned):
    assert clean(text) == cleaned


def test_ordinary_text_is_unchanged():
    text = " Zoë\tsaid:\r\n👨‍🔧 ﬁne, e\u0301, می\u200cخواهم\u00a0\n"
    assert clean(text) == text


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_storable_and_stays_so(text):
    cleaned = clean(text)
    assert b"\x00" not in cleaned.encode()
    assert clean(cleaned) == cleaned

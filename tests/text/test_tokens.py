from hypothesis import given, settings
from hypothesis import strategies as st

from afterwit.text.tokens import clip_tokens, count_tokens


def test_tokens_are_counted():
    assert [count_tokens(text) for text in ("", "hello", "hello world")] == [0, 1, 2]


def test_a_special_token_is_ordinary_text():
    assert count_tokens("<|endoftext|>") > 1


def test_clipping_keeps_as_much_as_fits():
    assert clip_tokens("one two three", 2) == "one two"
    assert clip_tokens("one two three", 10**30) == "one two three"


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())), st.integers(0, 20))
def test_a_clipped_text_is_a_prefix_within_the_limit(text, limit):
    clipped = clip_tokens(text, limit)
    assert text.startswith(clipped)
    assert count_tokens(clipped) <= limit

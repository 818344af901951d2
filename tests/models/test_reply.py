"""Reading a model's reply, whatever it holds."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit.extract.prompt import Extraction
from afterwit.llm.reply import BadReply, parse, visible
from afterwit.reflect.prompt import read_step

PIECES = [
    *'{}[]",:1 ',
    '"facts"',
    '"text"',
    '"answer"',
    '"used"',
    '"lookups"',
    "null",
    "<think>",
    "</think>",
    "\\ud800",
]
sentences = st.lists(st.text('ab{}[]"\\猫', min_size=1), max_size=4)


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_reply_is_read_or_refused(text):
    with suppress(BadReply):
        assert isinstance(parse(visible(text), Extraction).facts, list)
    with suppress(BadReply):
        step = read_step(visible(text))
        assert step.answer or step.lookups


@given(sentences, st.sampled_from(["{}", "```json\n{}\n```", "Sure [1]: {} Done.", "<think>[]</think>{}"]))
def test_facts_survive_their_wrapping(texts, wrapping):
    reply = wrapping.format(json.dumps({"facts": [{"text": text} for text in texts]}))
    assert [fact.text for fact in parse(visible(reply), Extraction).facts] == texts


def test_a_reply_that_stops_anywhere_is_never_taken_for_the_whole():
    reply = json.dumps({"facts": [{"text": "Mira sails.", "entities": [], "relations": [{}]}, {"text": "Orlo rows."}]})
    for end in range(len(reply)):
        with pytest.raises(BadReply):
            parse(reply[:end], Extraction)

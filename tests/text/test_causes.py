import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterwit.text.causes import causal_link

BEFORE = "Ana: The deploy broke checkout."


@pytest.mark.parametrize(
    "text",
    [
        "As a result, orders fell.",
        "Ben Ortiz: That’s why I stayed late.",
        "So we rolled back",
        "yeah so i had to redo it",
        "Por eso lo revertimos.",
        "Deshalb haben wir zurückgerollt.",
        "C'est pourquoi on a annulé.",
        "Поэтому мы откатились.",
        "小王：所以我们回滚了。",
        "その結果、注文が減った。",
        "그래서 롤백했어요.",
    ],
)
def test_an_effect_is_recognised(text):
    assert causal_link(BEFORE, text) == "effect"


@pytest.mark.parametrize(
    "text",
    [
        "Because the key had expired.",
        "Ben: The root cause was a stale cache.",
        "Root cause: a stale cache",
        "Porque caducó la clave.",
        "Parce qu'il manquait une clé.",
        "Weil der Schlüssel abgelaufen war.",
        "因为密钥过期了。",
    ],
)
def test_a_cause_is_recognised(text):
    assert causal_link(BEFORE, text) == "cause"


@pytest.mark.parametrize(
    "text",
    [
        "So cool!",
        "So, what did you do?",
        "So I was thinking about lunch.",
        "So we need a name for the cat.",
        "Thus far nobody has noticed.",
        "Because it was sunny, we ate outside.",
        "As a result of the merger, we moved.",
        "The cause is still unknown.",
        "",
    ],
)
def test_look_alikes_make_no_link(text):
    assert causal_link(BEFORE, text) is None


def test_an_answer_to_why_is_a_cause():
    assert causal_link("Ana: You left early. Why did you go?", "Ben: My daughter had a fever.") == "cause"
    assert causal_link("Why did you go?", "Honestly, I don't know any more.") is None
    assert causal_link("Why don't we get lunch?", "That sounds lovely to me.") is None
    assert causal_link("Why did you go? And where is my pen?", "It is on the table.") is None


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_a_question_never_states_a_link(previous, text):
    assert causal_link(previous, "Ben: Is it " + text[:50].translate(dict.fromkeys(map(ord, ".!\n。！"))) + "?") is None
    assert causal_link("", text) is None

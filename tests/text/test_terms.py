from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterwit.text.terms import is_pleasantry, is_question, query_terms, terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("allergies", "her allergy"),
        ("go", "She went"),
        ("buying", "He bought it"),
        ("child", "the children's room"),
        ("cafe", "CAFÉ"),
        ("café", "cafe\u0301"),
        ("strasse", "Straße"),
        ("lodz", "Łódź"),
        ("istanbul", "İstanbul"),
        ("abc", "ＡＢＣ"),
        ("Mira", "Mira’s"),
        ("ecole", "l'école"),
        ("cooperate", "co\u00adoperate"),
        ("user", "get_user_name"),
        ("server", "HTTPServer"),
        ("getusername", "getUserName"),
        ("init", "__init__.py"),
        ("b.py", "a/b.py"),
        ("钥匙", "仓库钥匙放在蓝色抽屉里"),
        ("猫", "我的猫很可爱"),
        ("python", "我用Python写代码"),
        ("コーヒー", "毎朝コーヒーを飲む"),
        ("열쇠", "열쇠는 서랍에 있다"),
        ("집", "집에 간다"),
        ("กุญแจ", "กุญแจอยู่ในลิ้นชัก"),
        ("किताब", "मेरी किताबें"),
        ("كتاب", "الكِتَاب"),
        ("Москва", "живёт в Москве"),
        ("собака", "с собакой"),
        ("άνθρωπος", "του ανθρώπου"),
        ("🎉", "done🎉"),
        ("❤", "❤️"),
        ("The Who", "We saw The Who in Leeds"),
        ("the who", "The Who played"),
        ("US", "moved to the US"),
    ],
)
def test_a_query_finds_other_forms_of_its_words(query, text):
    assert set(query_terms(query)) & set(terms(text))


@pytest.mark.parametrize("whole", ["snake_case", "a/b.py", "v1.2.3", "c++", "c#", "mira@example.org"])
def test_an_identifier_is_a_term_as_well_as_its_parts(whole):
    found = terms(f"({whole}).")
    assert found[0] == whole
    assert len(found) > 1


def test_terms_keep_order_and_repeats_but_a_query_does_not_repeat():
    assert terms("The cat and the dog don't see cats") == ["cat", "dog", "see", "cat"]
    assert query_terms("What Is The Cat To Cats") == ["cat"]


def test_vowel_signs_tell_words_apart():
    assert not set(terms("दिल")) & set(terms("दाल"))


def test_threads_get_the_same_terms():
    texts = [f"running{'ly' * n} организациями{'а' * n}" for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(terms, texts)) == [terms(text) for text in texts]


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gives_storable_terms(text):
    assert all(term.encode() for term in terms(text) + query_terms(text))
    assert {is_question(text), is_pleasantry(text)} <= {True, False}


@pytest.mark.parametrize(
    "text",
    [
        "Why?",
        "Really?! 😀",
        "Like it? [photo: a dog]",
        'He asked "why?"',
        "你好吗",
        "去哪？",
        "كيف حالك؟",
        "Τι κάνεις;",
    ],
)
def test_a_question_is_recognised(text):
    assert is_question(text)


@pytest.mark.parametrize("text", ["", "Why? I know.", "Look [photo: what?]", "x = 1;", "See a.org/?q=1", "好。"])
def test_a_statement_is_not_a_question(text):
    assert not is_question(text)


@pytest.mark.parametrize(
    "text",
    ["Hi! How can I help you today?", "ok", "Thanks so much, bye", "Hey Mel!", "You’re welcome!", "谢谢！", "👍"],
)
def test_a_pleasantry_is_recognised(text):
    assert is_pleasantry(text)


@pytest.mark.parametrize(
    "text", ["yes", "No.", "", "today", "Hi, I am allergic to kiwi.", "ok 7731", "Thanks, Oslo won"]
)
def test_an_answer_or_a_fact_is_not_a_pleasantry(text):
    assert not is_pleasantry(text)

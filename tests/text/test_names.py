import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterwit.text.names import Name, candidate_keys, find_names, name_key, short_key
from benchmarks.names import capitalised_words, load, score


def texts(text, *known):
    return [name.text for name in find_names(text, {name_key(name) for name in known})]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Mira rows", ["Mira"]),
        ("Roman flew to Oman", ["Roman", "Oman"]),
        ("Zorvane has asthma", ["Zorvane"]),
        ("Gate 14 closed, so use Gate 15 and Locker 58.", ["Gate 14", "Gate 15", "Locker 58"]),
        ("Dr. Okafor's assistant rang Alice Chen. ALICE CHEN!", ["Okafor", "Alice Chen"]),
        ('We watched "Brief Encounter" again', ["Brief Encounter"]),
        ("met priya at the gym", ["priya"]),
        ("my dog biscuit", ["biscuit"]),
        ("moved to lisbon", ["lisbon"]),
        ("@kofi fixed PAY-142 in src/pay/tax.py:12", ["@kofi", "PAY-142", "src/pay/tax.py"]),
        ("call `flush` then retry_later or getUser", ["flush", "retry_later", "getUser"]),
        ("We use Node.js, C++ and C#.", ["Node.js", "C++", "C#"]),
        ("Die Katze von Anna schläft auf dem Sofa in Kassel.", ["Anna", "Kassel"]),
        ("Вчера Ольга уехала в Казань.", ["Ольга", "Казань"]),
        ("王伟在北京工作", ["王伟", "北京"]),
        ("田中さんは東京へ", ["田中", "東京"]),
        ("김민수는 서울에 산다", ["김민수", "서울"]),
        ("I met Jose\u0301 in Ma\u0301laga", ["Jose\u0301", "Ma\u0301laga"]),
    ],
)
def test_names_are_found_as_written(text, names):
    assert texts(text) == names


@pytest.mark.parametrize(
    "text", ["", "Thanks", "Running helps", "Wow", "See you on Monday, 3 May 2024.", "and/or 24/7"]
)
def test_ordinary_words_and_dates_are_not_names(text):
    assert texts(text) == []


def test_names_have_kinds():
    found = find_names("Alice Chen left Norvik Ltd and moved to Tartu to fix tax_rate")
    assert [name.kind for name in found] == ["PERSON", "ORGANIZATION", "PLACE", "CODE"]


@pytest.mark.parametrize(
    ("text", "known", "names"),
    [
        ("any news on zorvane?", "Zorvane", ["zorvane"]),
        ("how old is biscuit", "Biscuit", ["biscuit"]),
        ("i ate a biscuit", "Biscuit", []),
        ("where does mark live", "Mark", ["mark"]),
        ("mark the date", "Mark", []),
        ("will said no", "Will", ["will"]),
        ("Will you come? I will.", "Will", []),
        ("it may rain in May", "May", []),
        ("lunch at the blue door cafe", "Blue Door Cafe", ["blue door cafe"]),
        ("rates at the bank of elbonia", "Bank of Elbonia", ["bank of elbonia"]),
        ("I saw Alice Chan", "Alice", ["Alice Chan"]),
        ("我喜欢豆豆的眼睛", "豆豆", ["豆豆"]),
        ("보리가 아파요", "보리", ["보리"]),
    ],
)
def test_a_known_name_is_recognised_unless_it_is_used_as_an_ordinary_word(text, known, names):
    assert texts(text, known) == names


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("José  García", "jose garcia"),
        ("ＡＣＭＥ", "The Acme, Inc."),
        ("Müller GmbH & Co. KG", "muller"),
        ("@Kofi", "kofi"),
        ("山田 太郎", "山田太郎"),
        ("Gate14", "gate 14"),
    ],
)
def test_spellings_of_one_name_share_a_key(one, other):
    assert name_key(one) == name_key(other)


def test_different_names_keep_different_keys():
    names = ["Roman", "Oman", "Gate 14", "Gate 15", "Alice Chen", "Alice Chan", "C", "C++", "C#", "Li Na", "Lina"]
    names += ["Maria Sá", "Maria", "パリ", "バリ", "The", "@", "Inc."]
    assert len(set(map(name_key, names))) == len(names)


@pytest.mark.parametrize(
    ("text", "kind", "short"),
    [
        ("Alice Chen", "PERSON", "alice"),
        ("Alice", "PERSON", None),
        ("J. K. Rowling", "PERSON", None),
        ("Massachusetts Institute of Technology", "ORGANIZATION", "mit"),
        ("Bank of America", "ORGANIZATION", None),
        ("src/pay/Tax.py", "CODE", "tax.py"),
        ("tax.py", "CODE", None),
        ("Gate 14", "PLACE", None),
    ],
)
def test_only_safe_aliases_are_offered(text, kind, short):
    assert short_key(Name(text, kind)) == short


class Everything:
    def __init__(self):
        self.asked = set()

    def __contains__(self, key):
        self.asked.add(key)
        return True


def check_promises(text):
    everything = Everything()
    for names in (find_names(text), find_names(text, everything)):
        assert len({name_key(name.text) for name in names}) == len(names) <= 32
        assert all(0 < len(name.text) <= 100 and name.text in " ".join(text.split()) for name in names)
        assert all(short_key(name) != "" for name in names)
    assert everything.asked <= candidate_keys(text)
    assert name_key(text) or not text.strip()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(st.characters()))
def test_any_string_gives_well_formed_names(text):
    check_promises(text)


def test_scrambled_sentences_give_well_formed_names():
    rng = random.Random(1)
    pieces = [word for example in load("development") for word in example.text.split()] + list("\"'`@/.\n\0\ud800") * 20
    for _ in range(500):
        check_promises(rng.choice(["", " ", " "]).join(rng.choices(pieces, k=rng.randint(1, 20))))


def test_a_long_text_gives_its_first_names_and_a_bounded_lookup():
    text = " ".join(f"Locker {number} is empty." for number in range(3000))
    assert texts(text) == [f"Locker {number}" for number in range(32)]
    assert len(candidate_keys(text)) <= 2032


@pytest.mark.parametrize(("name", "precision", "recall"), [("development", 0.95, 0.88), ("held-out", 0.88, 0.75)])
def test_labelled_sets_stay_above_the_floor(name, precision, recall):
    ours, baseline = score(load(name)), score(load(name), capitalised_words)
    assert ours.precision >= precision > baseline.precision
    assert ours.recall >= recall > baseline.recall

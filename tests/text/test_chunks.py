import json
import random

import pytest

from afterwit.text.chunks import is_message_array, split_chunks
from afterwit.text.passages import split_passages

FORMS = {
    "prose": "\n\n".join,
    "transcript": lambda lines: "\n".join(f"Mira: {line}" for line in lines),
    "wrapped": lambda lines: "\n\n".join(f"[role: user]\n{line}\n[user:end]" for line in lines),
    "messages": lambda lines: json.dumps([{"role": "user", "content": line} for line in lines]),
}


def some_lines(count, longest=30):
    rng = random.Random(1)
    return [f"I saw {n} " + "red boats " * rng.randint(1, longest) + "today." for n in range(count)]


def chunks(source, size):
    return [source[start:end] for start, end in split_chunks(source, split_passages(source), size)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("size", [1, 90, 600, 3000])
def test_chunks_partition_the_source_and_cut_no_passage(form, size):
    source = FORMS[form](some_lines(40, longest=120))
    passages = split_passages(source)
    spans = split_chunks(source, passages, size)
    assert "".join(source[start:end] for start, end in spans) == source
    for start, end in spans:
        inside = [(p.start, p.end) for p in passages if p.start < end and start < p.end]
        assert all(start <= first and last <= end for first, last in inside)
        assert end - start <= size or inside in ([], [(start, end)])


@pytest.mark.parametrize(("form", "opening"), [("transcript", "Mira:"), ("wrapped", "[role:"), ("messages", '{"role"')])
def test_a_chunk_starts_with_its_speaker(form, opening):
    assert all(chunk.startswith(opening) for chunk in chunks(FORMS[form](some_lines(100)), 1000)[1:])


@pytest.mark.parametrize("form", FORMS)
def test_an_edit_or_an_append_leaves_distant_chunks_alone(form):
    lines = some_lines(400)
    before = set(chunks(FORMS[form](lines), 3000))
    assert len(before) > 20
    for place, most in ((0, 3), (200, 3), (400, 2)):
        after = chunks(FORMS[form]([*lines[:place], "We meet in Graz.", *lines[place:]]), 3000)
        assert 1 <= len(set(after) - before) <= most


@pytest.mark.parametrize("source", ["", "   ", "Mira: hi\nOrlo: hello"])
def test_a_small_source_is_one_chunk(source):
    assert chunks(source, 100) == [source]


def test_only_an_array_of_objects_is_a_message_array():
    assert is_message_array(' [{"role": "user"}]\n')
    assert not any(map(is_message_array, ["[]", "[1]", '[{}, "a"]', "{}", "[{}", "hi", "[" * 100_000]))

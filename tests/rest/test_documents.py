import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest


def turns(numbers):
    return "\n".join(f"{'Mira' if i % 2 else 'Orlo'}: Crate {i} goes to the north depot." for i in numbers)


def ids(api):
    return {memory["text"]: memory["id"] for memory in api.passages()}


def append(api, content, **fields):
    return api.retain(content, document_id="d", update_mode="append", **fields)


def assert_spans_hold(api):
    source = api.original_text("d")
    assert api.get("/documents/d")["text_length"] == len(source)
    for memory in api.passages():
        assert memory["text"] == f"{memory['speaker']}: {source[slice(*memory['span'])]}"


def test_replacing_a_document_forgets_its_old_facts(api):
    api.retain("Mira lives in Oslo.", document_id="d")
    api.retain("Mira lives in Porto.", document_id="d")
    assert api.texts("Where does Mira live?", types=["world"]) == ["Mira lives in Porto."]
    assert "Oslo" not in api.entities()


def test_a_replace_touches_only_what_changed(api):
    api.configure(retain_chunk_size=300)
    api.retain(turns(range(30)), document_id="d")
    before = ids(api)
    edited = turns([99, *range(10), *range(11, 30)])
    assert api.retain(edited, document_id="d")["memories_added"] == 1
    after = ids(api)
    assert before.items() - after.items() == {(turns([10]), before[turns([10])])}
    assert api.original_text("d") == edited
    assert_spans_hold(api)


def test_resending_the_same_text_updates_only_tags_and_metadata(api):
    api.retain(turns(range(3)), document_id="d", tags=["old"], timestamp="2020-01-01")
    before = ids(api)
    assert api.retain(turns(range(3)), document_id="d", tags=["new"], metadata={"v": "2"})["memories_added"] == 0
    assert ids(api) == before
    assert {(*each["tags"], each["metadata"]["v"], each["mentioned_at"][:4]) for each in api.passages()} == {
        ("new", "2", "2020")
    }
    assert api.texts("crate", tags=["old"], tags_match="any_strict") == []


def test_the_same_words_under_another_time_or_role_are_a_new_passage(api):
    message = {"name": "Nova", "role": "user", "content": "I swam yesterday.", "timestamp": "2020-06-10T09:00:00Z"}
    api.retain(json.dumps([message]), document_id="d")
    message["timestamp"] = "2022-03-05T09:00:00Z"
    api.retain(json.dumps([message]), document_id="d")
    assert [each["occurred_start"][:10] for each in api.passages()] == ["2022-03-04"]
    api.retain(json.dumps([message | {"role": "assistant"}]), document_id="d")
    assert [each["fact_type"] for each in api.passages()] == ["experience"]


def test_an_append_adds_only_the_new_turn(api):
    append(api, turns(range(4)))
    before = ids(api)
    assert append(api, turns([4]))["memories_added"] == 1
    assert before.items() < ids(api).items()
    assert api.original_text("d") == turns(range(5))
    assert_spans_hold(api)


def test_appended_json_arrays_become_one_array(api):
    api.configure(retain_chunk_size=150)
    messages = [{"role": "user", "content": f"Crate {i} is heavy."} for i in range(9)]
    for start in range(0, 9, 3):
        append(api, f" {json.dumps(messages[start : start + 3], indent=start or None)}\n")
    assert json.loads(api.original_text("d")) == messages
    assert len(api.passages()) == 9
    assert_spans_hold(api)


def test_text_appended_without_tags_stays_as_private_as_its_document(api):
    api.retain(turns([1]), document_id="d", tags=["u:a"])
    append(api, turns([2]))
    assert api.texts("crate", tags=["u:b"]) == []


def test_an_append_to_a_document_whose_text_was_not_kept_is_refused(api):
    api.configure(store_document_text=False)
    api.retain(turns([1]), document_id="d")
    api.configure(store_document_text=True)
    item = {"content": turns([2]), "document_id": "d", "update_mode": "append"}
    assert "text" in api.post("/memories", {"items": [item]}, status=400)["detail"]


def test_an_append_follows_the_last_turn_even_after_a_greeting_in_a_chunk_of_its_own(api):
    api.retain("user: Where is the spare key?", document_id="d", tags=["a"])
    append(api, "user: Thanks!", tags=["b"])
    append(api, "assistant: Under the flowerpot.\nuser: I will look there.", tags=["a"])
    edges = [edge["data"] for edge in api.get("/graph")["edges"]]
    question, answer, _ = (memory["id"] for memory in api.passages())
    assert (question, answer, "temporal") in {(edge["source"], edge["target"], edge["linkType"]) for edge in edges}


def test_any_mix_of_appends_and_replaces_keeps_text_spans_and_passages_in_step(api):
    api.configure(retain_chunk_size=200)
    chance, numbers = random.Random(2), []
    for _ in range(20):
        new = chance.choices(range(12), k=chance.randint(1, 5))
        if chance.random() < 0.5:
            numbers += new
            append(api, turns(new))
        else:
            numbers = [number for number in new + numbers if chance.random() < 0.8] or new
            api.retain(turns(numbers), document_id="d")
        assert api.original_text("d") == turns(numbers)
        in_order = sorted(api.passages(), key=lambda memory: memory["span"])
        assert [memory["text"] for memory in in_order] == turns(numbers).splitlines()
        assert_spans_hold(api)


def test_concurrent_appends_lose_nothing(api):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: append(api, turns([i]), background=i % 3 == 0), range(24)))
    api.settle()
    expected = sorted(turns(range(24)).splitlines())
    assert sorted(api.original_text("d").splitlines()) == sorted(api.passage_texts()) == expected
    assert_spans_hold(api)


def test_concurrent_replaces_leave_one_whole_version(api):
    versions = [turns([0, i, i + 1]) for i in range(1, 13)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda text: api.retain(text, document_id="d"), versions))
    source = api.original_text("d")
    assert source in versions
    assert sorted(api.texts("crate", types=["world"])) == sorted(source.splitlines())


@pytest.mark.parametrize("name", ["notes/2024/a.md", "a/chunks", "50% ~_ off?#", "笔记 1", "a%2Fb"])
def test_any_document_id_can_be_read_and_deleted(api, name):
    api.retain("The gate is green.", document_id=name)
    assert api.original_text(name) == "The gate is green."
    chunk = api.http.get("/v1/default/chunks/" + quote(api.passages()[0]["chunk_id"], safe="")).json()
    assert (chunk["document_id"], chunk["chunk_text"]) == (name, "The gate is green.")
    assert api.delete("/documents/" + quote(name, safe=""))["document_id"] == name
    assert api.memories() == []


def test_a_slash_in_a_document_id_may_arrive_raw(api):
    api.retain("The gate is green.", document_id="notes/a.md")
    assert api.get("/documents/notes/a.md")["id"] == "notes/a.md"
    assert api.get("/documents/notes/a.md/chunks")["total"] == 1


def test_deleting_a_document_leaves_no_trace_of_it(api):
    api.retain("Petra Zorvane has asthma.", document_id="d", tags=["zorvane"], background=True)
    api.retain("Petra plays chess.")
    api.settle()
    assert "Zorvane" in api.texts("asthma")[0]
    api.delete("/documents/d")
    seen = [api.get(path) for path in ("/entities", "/graph", "/tags", "/documents", "/operations", "/memories/list")]
    seen.append(api.recall("asthma", include={"chunks": {}}))
    assert "zorvane" not in json.dumps(seen).lower()
    api.get("/documents/d", status=404)


def test_retagging_a_document_moves_its_memories_and_chunks(api):
    api.retain("The quince is ripe.", document_id="d", tags=["u:a"])
    assert api.texts("quince", tags=["u:a"])
    api.patch("/documents/d", {"tags": ["u:b"]})
    assert "quince" not in json.dumps(api.recall("fruit", tags=["u:a"], include={"chunks": {}}))
    assert api.texts("quince", tags=["u:b"])[0] == "The quince is ripe."
    assert [each["tag"] for each in api.get("/tags")["items"]] == ["u:b"]


def test_documents_are_listed_by_text_tag_and_page(api):
    api.retain("ÉCLAIRS are 50% off.", document_id="sale", tags=["shop"])
    api.retain("The sale ends at 50 past.", document_id="note")

    def listed(**params):
        return [(each["id"], *each["matched_fields"]) for each in api.get("/documents", **params)["items"]]

    assert listed() == [("note",), ("sale",)]
    assert listed(limit=1, offset=1) == listed(tags="shop") == [("sale",)]
    assert listed(q="50%") == listed(q="éclairs") == [("sale", "original_text")]
    assert listed(q="sale") == [("note", "original_text"), ("sale", "id")]
    assert listed(end_date="2001-01-01") == []

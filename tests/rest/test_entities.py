import json


def causes(api):
    graph = api.get("/graph")
    text = {node["data"]["id"]: node["data"]["text"] for node in graph["nodes"]}
    edges = [edge["data"] for edge in graph["edges"] if edge["data"]["linkType"] == "caused_by"]
    return [(text[edge["source"]], text[edge["target"]]) for edge in edges]


def test_names_that_look_alike_stay_apart(api):
    facts = {name: f"Mira asked Orlo about {name} today." for name in ("Gate 14", "Gate 15", "Roman", "Oman")}
    api.retain_each(facts.values())
    entities = api.entities()
    for name, fact in facts.items():
        (text,) = api.passage_texts(entity_id=entities[name]["id"])
        assert text.startswith(fact)


def test_a_first_name_is_an_alias_until_two_people_share_it(api):
    api.retain("I met Alice at the market.")
    api.retain("I wrote to Alice Chen about the lease.")
    assert (api.entities()["Alice Chen"]["aliases"], api.entities()["Alice Chen"]["mention_count"]) == (["Alice"], 2)
    api.retain("I phoned Alice Chan about the boiler.")
    api.retain("I saw Alice on the tram.")
    counts = {name: entity["mention_count"] for name, entity in api.entities().items()}
    assert counts == {"Alice Chen": 2, "Alice Chan": 1, "Alice": 1}


def test_a_known_name_is_found_in_lower_case_chat(api):
    api.retain("We hired Zorvane Quill last year.")
    api.retain("lunch w zorvane quill was fun")
    assert api.entities()["Zorvane Quill"]["mention_count"] == 2


def test_speakers_are_entities_in_their_own_script_and_roles_are_not(api):
    api.retain("小林: 我每周去游泳。\nМира: Я держу пчёл.\n小林: 水很冷。")
    api.retain("user: The tap drips.\nassistant: I will send a plumber.")
    assert set(api.entities()) == {"小林", "Мира"}


def test_given_entities_join_those_found(api):
    api.retain("I wrote to Alice Chen.", entities=[{"text": "lease"}, {"text": "Fenwick", "type": "ORG"}])
    kinds = {name: entity["kind"] for name, entity in api.entities().items()}
    assert kinds == {"Alice Chen": "PERSON", "lease": "CONCEPT", "Fenwick": "ORG"}


def test_an_unresolved_entity_is_taken_as_written(api):
    api.retain("I wrote to Alice Chen.")
    api.retain("The parcel came.", entities=[{"text": "Alice"}], resolve_entities=False)
    assert set(api.entities()) == {"Alice Chen", "Alice"}


def test_a_name_from_outside_a_tag_scope_is_not_shown_inside_it(api):
    api.retain("I wrote to Alice Chen about the lease.", tags=["u:a"])
    api.retain("I met Alice at the market.", tags=["u:b"])
    scope = {"tags": ["u:b"], "tags_match": "all_strict"}
    seen = [
        api.recall("Alice", **scope),
        *(api.get(path, **scope) for path in ("/entities", "/graph", "/memories/list")),
    ]
    assert all("Alice" in json.dumps(each) and "Chen" not in json.dumps(each) for each in seen)


def test_entities_that_appear_together_are_joined(api):
    api.retain_each(["I saw Alice Chen with Orlo Vance.", "I asked Orlo Vance about Alice Chen.", "I met Petra Lund."])
    graph = api.get("/entities/graph")
    assert {node["data"]["label"] for node in graph["nodes"]} == {"Alice Chen", "Orlo Vance"}
    assert [edge["data"]["weight"] for edge in graph["edges"]] == [2]
    assert api.get("/entities/graph", min_count=3)["edges"] == []


def test_time_entity_and_causal_links_are_recorded(api):
    api.retain("Mira: The disk filled up.\nMira: As a result, the deploy failed.")
    assert causes(api) == [("Mira: As a result, the deploy failed.", "Mira: The disk filled up.")]
    assert {"temporal", "entity", "caused_by"} <= api.get("/stats")["links_by_link_type"].keys()


def test_a_causal_link_follows_a_replace(api):
    effect = "Mira: As a result, the deploy failed."
    api.retain(f"Mira: The disk filled up.\n{effect}", document_id="d")
    api.retain(f"Mira: The disk filled up.\nMira: The token expired.\n{effect}", document_id="d")
    assert causes(api) == [(effect, "Mira: The token expired.")]


def test_single_messages_close_in_time_are_neighbours(api):
    for time, words in (("10:00", "Where is the key?"), ("10:01", "Under the pot."), ("18:00", "The soup is ready.")):
        api.retain(f"user: {words}", timestamp=f"2024-05-01T{time}")
    first, second, _ = (memory["id"] for memory in api.passages())
    edges = [edge["data"] for edge in api.get("/graph")["edges"]]
    assert [(edge["source"], edge["target"]) for edge in edges if edge["linkType"] == "temporal"] == [(first, second)]

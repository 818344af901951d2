import json

import pytest

from benchmarks.answers import JUDGE, READER, main
from tests.scripted import Answer, ScriptedModel

CONVERSATION = {
    "speaker_a": "Mira",
    "speaker_b": "Orlo",
    "session_1_date_time": "2:10 pm on 4 March, 2021",
    "session_1": [
        {"speaker": "Mira", "dia_id": "D1:1", "text": "I keep bees in Tartu.", "blip_caption": "a photo of a hive"},
        {"speaker": "Orlo", "dia_id": "D1:2", "text": "I bought my canoe in 2019."},
    ],
    "session_2_date_time": "9:00 am on 1 June, 2021",
}
QA = [
    {"question": "Where does Mira keep bees?", "answer": "Tartu", "category": 4},
    {"question": "When did Orlo buy his canoe?", "answer": 2019, "category": 2},
    {"question": "Where does Orlo keep bees?", "adversarial_answer": "Tartu", "category": 5},
]
LONGMEMEVAL = {
    "question_id": "q1",
    "question_type": "single-session-user",
    "question": "Where do I keep bees?",
    "answer": "Tartu",
    "question_date": "2021/03/09 (Tue) 10:00",
    "haystack_session_ids": ["answer_1"],
    "haystack_dates": ["2021/03/04 (Thu) 14:10"],
    "haystack_sessions": [[{"role": "user", "content": "I keep bees in Tartu.", "has_answer": True}]],
}


def script(request):
    """Reads by repeating the memories, and judges by looking for the reference."""
    if request.system == READER:
        return " ".join(memory["text"] for memory in json.loads(request.prompt)["memories"])
    if request.system == JUDGE:
        shown = json.loads(request.prompt)
        return {"correct": shown["answerable"] and shown["reference"] in shown["answer"]}
    return {"facts": []} if '"facts"' in request.system else {"answer": "In Tartu.", "used": [1]}


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel(script) as model:
        for stage in ("RETAIN", "REFLECT"):
            monkeypatch.setenv(f"AFTERWIT_{stage}_LLM", model.settings["llm"])
            monkeypatch.setenv(f"AFTERWIT_{stage}_LLM_BASE_URL", model.settings["llm_base_url"])
        yield model


@pytest.fixture
def measure(tmp_path, capsys):
    def measure(data, *options, status=0):
        (tmp_path / "data.json").write_text(json.dumps(data), encoding="utf-8-sig")
        assert main([str(tmp_path / "data.json"), "--out", str(tmp_path / "run"), *options]) == status
        return capsys.readouterr().err if status else json.loads((tmp_path / "run/summary.json").read_bytes())

    return measure


def scores(summary):
    return {name: (each["correct"], each["questions"]) for name, each in summary["accuracy"].items()}


@pytest.mark.parametrize(
    "data", [CONVERSATION | {"qa": QA}, [{"sample_id": "conv-1", "conversation": CONVERSATION, "qa": QA}]]
)
def test_both_locomo_layouts_are_scored_by_category_with_their_tokens(model, measure, data):
    summary = measure(data)
    by_category = {"single-hop": (1, 1), "temporal": (1, 1), "adversarial": (0, 1)}
    assert scores(summary) == by_category | {"all answerable": (2, 2), "all": (2, 3)}
    assert all(summary["tokens"][purpose] > 0 for purpose in ("retain", "reader", "judge"))
    read = next(request.prompt for request in model.requests if request.system == READER)
    assert all(words in read for words in ("Mira: I keep bees", "a photo of a hive", "2021-03-04"))


def test_longmemeval_is_answered_by_reflect_without_its_evidence_labels(model, measure):
    summary = measure([LONGMEMEVAL, LONGMEMEVAL | {"question_id": "q1_abs"}], "--mode", "reflect")
    assert (scores(summary)["single-session-user"], scores(summary)["abstention"]) == ((1, 1), (0, 1))
    assert summary["tokens"].keys() == {"retain", "reflect", "judge"}
    assert not [each for each in model.requests if "has_answer" in each.prompt or "answer_1" in each.prompt]


def test_a_stopped_run_resumes_without_paying_twice_or_scoring_a_failure(model, measure):
    data = CONVERSATION | {"qa": QA}
    assert scores(measure(data, "--limit", "1"))["all"] == (1, 1)
    model.script = lambda request: Answer("bad key", status=401)
    assert "401" in measure(data, status=1)
    model.script, model.requests = script, []
    assert scores(measure(data))["all"] == (2, 3)
    assert [request.system for request in model.requests] == [READER, JUDGE] * 2
    assert "another max_tokens" in measure(data, "--max-tokens", "50", status=1)


def test_it_refuses_to_start_without_a_model(measure, tmp_path):
    assert "AFTERWIT_LLM" in measure([LONGMEMEVAL], status=1)
    assert not (tmp_path / "run").exists()


def test_a_file_of_another_kind_is_named(model, measure):
    assert "data.json is not a LoCoMo or LongMemEval file" in measure({"rows": []}, status=1)

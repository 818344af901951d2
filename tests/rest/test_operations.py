import uuid

import pytest

from tests.support import own_api, running


def queue(api, content, status=200, operation_id=None):
    item = {"content": content, "document_id": "d", "update_mode": "append"}
    body = {"items": [item], "async": True, "operation_id": operation_id}
    return api.post("/memories", body, status=status).get("operation_id")


def test_async_retains_are_stored_in_the_order_sent(api):
    lines = [f"Step {i} is done." for i in range(12)]
    last = [queue(api, line) for line in lines][-1]
    api.settle()
    assert api.original_text("d").splitlines() == lines
    operation = api.get(f"/operations/{last}")
    assert (operation["status"], operation["operation_type"]) == ("completed", "batch_retain")
    assert [child["status"] for child in operation["child_operations"]] == ["completed"]


def test_repeating_an_operation_id_does_no_more_work(api):
    name = str(uuid.uuid5(uuid.NAMESPACE_URL, api.bank_id))
    assert queue(api, "Once.", operation_id=name) == queue(api, "Twice.", operation_id=name) == name
    api.settle()
    assert queue(api, "Thrice.", operation_id=name.upper()) == name
    api.settle()
    assert api.original_text("d") == "Once."
    queue(api.other_bank(), "Once.", 409, name)


def test_an_async_retain_cannot_name_a_document_twice(api):
    items = [{"content": "The gate is green.", "document_id": "d"}] * 2
    assert "'d'" in api.post("/memories", {"items": items, "async": True}, status=400)["detail"]


def test_a_large_async_retain_runs_as_several_jobs(api):
    items = [{"content": f"Note {i} is filed." + " " * 60_000, "document_id": str(i)} for i in range(5)]
    name = api.post("/memories", {"items": items, "async": True})["operation_id"]
    api.settle()
    children = api.get(f"/operations/{name}")["child_operations"]
    assert len(children) > 1
    assert sum(child["items_count"] for child in children) == len(api.passages()) == 5


def test_a_cancelled_retain_is_not_stored_until_it_is_retried(store_settings):
    with own_api(**store_settings, worker_enabled=False) as api:
        first, second = queue(api, "First."), queue(api, "Second.")
        api.delete(f"/operations/{first}/delete", status=409)
        api.post(f"/operations/{first}/retry", status=409)
        api.delete(f"/operations/{first}")
        assert (api.status(first), api.status(second)) == ("cancelled", "pending")
        with running(**store_settings):
            api.settle()
        assert api.original_text("d") == "Second."
        api.post(f"/operations/{first}/retry")
        with running(**store_settings):
            api.settle()
        assert (api.status(first), api.original_text("d")) == ("completed", "Second.\nFirst.")


def test_a_failed_retain_says_why_and_can_be_retried(store_settings):
    with own_api(**store_settings, worker_enabled=False) as api:
        name = queue(api, "The gate is green.")
        with running(**store_settings, embedder=str(store_settings["home"] / "missing"), retry_seconds=0.001):
            api.settle()
        failed = api.get(f"/operations/{name}")
        assert failed["status"] == "failed"
        assert "missing" in failed["error_message"]
        api.post(f"/operations/{name}/retry")
        with running(**store_settings):
            api.settle()
        assert api.get(f"/operations/{name}")["error_message"] is None
        assert api.passage_texts() == ["The gate is green."]


def test_a_finished_operation_can_be_deleted_but_not_cancelled(api):
    name = queue(api, "The gate is green.")
    api.settle()
    assert api.get("/operations", type="retain", exclude_parents=True)["operations"][0]["status"] == "completed"
    api.delete(f"/operations/{name}", status=409)
    api.delete(f"/operations/{name}/delete")
    assert api.status(name) == "not_found"
    assert api.get("/operations", type="retain")["total"] == 0
    assert api.passage_texts() == ["The gate is green."]


@pytest.mark.parametrize(("name", "status"), [("nonsense", 400), ("00000000-0000-4000-8000-000000000000", 404)])
def test_cancelling_an_unknown_operation_is_refused(api, name, status):
    api.call("PUT", "", {})
    api.delete(f"/operations/{name}", status=status)

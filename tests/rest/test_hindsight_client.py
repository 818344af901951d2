"""Hindsight's own client against every route. Its generated layer rejects a response of the wrong shape."""

import asyncio
from datetime import UTC, datetime

import hindsight_client_api as sdk
import pytest
from hindsight_client import Hindsight
from hindsight_client_api.exceptions import NotFoundException

from tests.support import running

CHAT = "Mira Talvi: I met Orlo Vance in Tartu yesterday.\nassistant: I noted the meeting."


def test_the_client_retains_recalls_and_reflects(hindsight, bank_id):
    when = datetime(2024, 5, 2, tzinfo=UTC)
    labels = {"context": "chat", "metadata": {"k": "v"}, "tags": ["t"], "entities": [{"text": "trip"}]}
    assert hindsight.recall(bank_id, "anything").results == []
    assert hindsight.retain(bank_id, CHAT, timestamp=when, document_id="d", **labels).success
    assert hindsight.retain_batch(bank_id, [{"content": "Plums are ripe."}], document_tags=["x"]).items_count == 1
    everything = {"include_entities": True, "include_chunks": True, "include_source_facts": True, "trace": True}
    found = hindsight.recall(bank_id, "Who did Mira meet?", types=["world"], tags=["t"], **everything)
    best = found.results[0]
    assert (best.document_id, best.metadata, best.occurred_start[:10]) == ("d", {"k": "v"}, "2024-05-01")
    assert found.chunks[best.chunk_id].text == CHAT
    assert found.entities["Orlo Vance"].canonical_name == "Orlo Vance"
    grouped = hindsight.recall(bank_id, "fruit", types=["world"], tag_groups=[{"not": {"tags": ["t"]}}])
    assert [result.text for result in grouped.results] == ["Plums are ripe."]
    answer = hindsight.reflect(
        bank_id, "Who did Mira meet?", context="trip", include_facts=True, include_tool_calls=True
    )
    assert "Orlo Vance" in answer.text
    assert "Orlo Vance" in answer.based_on.memories[0].text
    assert answer.trace.tool_calls
    assert hindsight.list_memories(bank_id, type="world", search_query="plums").total == 1


def test_the_client_manages_a_bank(hindsight, bank_id):
    assert hindsight.get_version().api_version == "1.1.0"
    assert hindsight.create_bank(bank_id, name="Nova", mission="Help.", disposition_empathy=5).disposition.empathy == 5
    assert hindsight.set_mission(bank_id, "Cook.").mission == "Cook."
    hindsight.update_bank_config(bank_id, retain_chunk_size=500)
    assert hindsight.get_bank_config(bank_id)["config"]["retain_chunk_size"] == 500
    assert hindsight.reset_bank_config(bank_id)["overrides"] == {}
    hindsight.delete_bank(bank_id)
    with pytest.raises(NotFoundException):
        hindsight.list_memories(bank_id)


async def _banks(client, bank):
    assert (await client.banks.update_bank(bank, sdk.CreateBankRequest(name="Nova"))).name == "Nova"
    assert [each.name for each in (await client.banks.list_banks(q=bank)).banks] == ["Nova"]
    traits = sdk.DispositionTraits(skepticism=1, literalism=2, empathy=3)
    await client.banks.update_bank_disposition(bank, sdk.UpdateDispositionRequest(disposition=traits))
    assert (await client.banks.add_bank_background(bank, sdk.AddBackgroundRequest(content="Cook."))).mission == "Cook."
    assert (await client.banks.get_bank_profile(bank)).disposition == traits
    update = sdk.BankConfigUpdate(updates={"enable_reranking": False})
    assert (await client.banks.update_bank_config(bank, update)).overrides["enable_reranking"] is False
    assert (await client.banks.get_bank_config(bank)).bank_id == bank
    assert (await client.banks.reset_bank_config(bank)).overrides == {}
    assert (await client.banks.get_agent_stats(bank)).total_documents == 1
    assert len((await client.banks.get_memories_timeseries(bank, period="7d")).buckets) == 7
    assert (await client.banks.delete_bank(bank)).success


async def _memories(client, bank):
    (row,) = (await client.memory.list_memories(bank, type="world")).items
    assert "Orlo Vance" in row.entities
    assert "Orlo Vance" in (await client.memory.get_memory(bank, row.id))["entities"]
    assert (await client.memory.get_graph(bank)).edges
    assert [each.tag for each in (await client.memory.list_tags(bank)).items] == ["t"]
    await client.memory.update_memory(bank, row.id, sdk.UpdateMemoryRequest(state="invalidated"))
    assert (await client.memory.list_memories(bank, state="invalidated")).items[0].id == row.id
    assert (await client.memory.clear_bank_memories(bank)).success


async def _documents(client, bank):
    assert [each.id for each in (await client.documents.list_documents(bank, q="tartu")).items] == ["a/b"]
    assert (await client.documents.update_document(bank, "a/b", sdk.UpdateDocumentRequest(tags=["u"]))).success
    document = await client.documents.get_document(bank, "a/b")
    assert (document.original_text, document.tags) == (CHAT, ["u"])
    (chunk,) = (await client.documents.list_document_chunks(bank, "a/b")).items
    assert (await client.documents.get_chunk(chunk.chunk_id)).chunk_text == CHAT
    assert (await client.documents.delete_document(bank, "a/b")).memory_units_deleted >= 2


async def _entities(client, bank):
    first = (await client.entities.list_entities(bank)).items[0]
    assert (await client.entities.get_entity(bank, first.id)).canonical_name == first.canonical_name
    assert (await client.entities.get_entity_graph(bank)).total_edges == 3


async def _monitoring(client, bank):
    assert (await client.monitoring.health_endpoint_health_get())["status"] == "healthy"
    assert (await client.monitoring.get_readiness())["database"] == "connected"
    assert (await client.monitoring.get_liveness()).status == "alive"


@pytest.mark.parametrize("calls", [_banks, _memories, _documents, _entities, _monitoring], ids=lambda f: f.__name__[1:])
def test_the_generated_layer_reads_every_response(url, bank_id, calls):
    async def run():
        client = Hindsight(base_url=url, api_key="any key is accepted")
        try:
            await client.aretain(bank_id, CHAT, document_id="a/b", tags=["t"])
            await calls(client, bank_id)
        finally:
            await client.aclose()

    asyncio.run(run())


def test_the_generated_layer_steers_operations(store_settings):
    async def run(client):
        try:
            name = (await client.aretain("bank", CHAT, retain_async=True)).operation_id
            assert (
                await client.operations.get_operation_status("bank", name, include_payload=True)
            ).status == "pending"
            assert (await client.operations.list_operations("bank", exclude_parents=True)).total == 1
            for step in ("cancel", "retry", "cancel", "delete"):
                assert (await getattr(client.operations, f"{step}_operation")("bank", name)).success
            assert (await client.operations.get_operation_status("bank", name)).status == "not_found"
        finally:
            await client.aclose()

    with running(**store_settings, worker_enabled=False) as url:
        asyncio.run(run(Hindsight(base_url=url)))

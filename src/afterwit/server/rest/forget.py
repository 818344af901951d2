"""Forgetting. All of this is Afterwit's addition."""

from afterwit.forget.forgetting import Target, forget
from afterwit.server.rest.common import InBank, new_router
from afterwit.server.rest.memories import uuid_text
from afterwit.server.wire.forget import ForgetRequest, Forgotten

router = new_router()


@router.post("/forget")
def forget_selection(bank: InBank, request: ForgetRequest) -> Forgotten:
    memory_ids = list(map(str, request.memory_ids))
    target = Target(
        document_ids=request.document_ids, memory_ids=memory_ids, tags=request.tags, entities=request.entities
    )
    receipt = forget(bank.engine.store, bank.get(), target, dry_run=request.dry_run)
    return Forgotten(
        **receipt.tally,
        dry_run=request.dry_run,
        document_ids=receipt.document_ids,
        samples=receipt.samples,
        remaining=receipt.remaining,
    )


@router.delete("/memories/{memory_id}")
def forget_memory(bank: InBank, memory_id: str) -> Forgotten:
    return forget_selection(bank, ForgetRequest(memory_ids=[uuid_text(memory_id)]))

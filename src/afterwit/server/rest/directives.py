"""Directives."""

from dataclasses import asdict, replace
from typing import Literal

from afterwit.domain.directive import Directive
from afterwit.domain.filters import tag_filter
from afterwit.server.rest.common import InBank, Paged, TagQuery, new_router, page_fields
from afterwit.server.wire.common import Page
from afterwit.server.wire.directives import DirectiveDetail, DirectiveUpdate, Gone, NewDirective
from afterwit.store import directives

router = new_router()


@router.get("/directives")
def list_directives(
    bank: InBank,
    paging: Paged,
    tags: TagQuery = None,
    tags_match: Literal["any", "all", "exact"] = "any",
    active_only: bool = True,
) -> Page[DirectiveDetail]:
    with bank.read() as db:
        found = directives.page(db, tag_filter(tags, tags_match), paging, active_only=active_only)
    return Page[DirectiveDetail](items=[_detail(bank, each) for each in found.items], **page_fields(found, paging))


@router.post("/directives")
def create_directive(bank: InBank, request: NewDirective) -> DirectiveDetail:
    directive = Directive(**request.model_dump(exclude_none=True))
    with bank.engine.store.write(bank.ensure()) as db:
        directives.add(db, directive)
    return _detail(bank, directive)


@router.get("/directives/{directive_id}")
def get_directive(bank: InBank, directive_id: str) -> DirectiveDetail:
    with bank.read() as db:
        return _detail(bank, directives.get(db, directive_id))


@router.patch("/directives/{directive_id}")
def update_directive(bank: InBank, directive_id: str, update: DirectiveUpdate) -> DirectiveDetail:
    with bank.write() as db:
        directive = replace(directives.get(db, directive_id), **update.model_dump(exclude_none=True))
        directives.save(db, directive)
    return _detail(bank, directive)


@router.delete("/directives/{directive_id}")
def delete_directive(bank: InBank, directive_id: str) -> Gone:
    with bank.write() as db:
        directives.remove(db, directive_id)
    return Gone()


def _detail(bank: InBank, directive: Directive) -> DirectiveDetail:
    return DirectiveDetail(**asdict(directive), bank_id=bank.bank_id)

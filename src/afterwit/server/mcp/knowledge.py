"""The tools for mental models, pages and directives."""

from typing import Annotated, Any

from pydantic import Field

from afterwit.domain.filters import TagMatch
from afterwit.domain.paging import Paging
from afterwit.server.rest import directives, mental_models, pages
from afterwit.server.rest.common import BankAccess, Limit, Offset, TagQuery
from afterwit.server.wire.common import Json, Shape
from afterwit.server.wire.directives import NewDirective
from afterwit.server.wire.mental_models import Detail, Length, MentalModelUpdate, NewMentalModel
from afterwit.server.wire.pages import NewFolder, NewPage, NodeUpdate

Trigger = Annotated[
    Json | None,
    Field(description='When and how it is rewritten, such as {"mode": "delta", "refresh_cron": "0 6 * * *"}.'),
]
_TOP = ("", "root")


def list_mental_models(bank: BankAccess, tags: TagQuery = None, limit: Limit = 100, offset: Offset = 0) -> Shape:
    """List the mental models: standing answers that are kept up to date from memory."""
    return mental_models.list_mental_models(bank, Paging(limit, offset), tags)


def get_mental_model(bank: BankAccess, mental_model_id: str, detail: Detail = "full") -> Shape:
    """Read a mental model."""
    return mental_models.get_mental_model(bank, mental_model_id, detail)


def create_mental_model(
    bank: BankAccess,
    name: str,
    source_query: str,
    mental_model_id: str | None = None,
    tags: list[str] | None = None,
    trigger: Trigger = None,
    tags_match: TagMatch | None = None,
    max_tokens: Length = 2048,
    trigger_refresh_after_consolidation: bool | None = None,
) -> Shape:
    """Keep a standing answer to source_query. Its content is written in the background."""
    request = NewMentalModel(
        id=mental_model_id or None,
        name=name,
        source_query=source_query,
        tags=tags,
        max_tokens=max_tokens,
        trigger=_trigger(trigger, trigger_refresh_after_consolidation, tags_match),
    )
    return mental_models.create_mental_model(bank, request)


def update_mental_model(
    bank: BankAccess,
    mental_model_id: str,
    name: str | None = None,
    source_query: str | None = None,
    tags: list[str] | None = None,
    trigger: Trigger = None,
    tags_match: TagMatch | None = None,
    max_tokens: Length | None = None,
    trigger_refresh_after_consolidation: bool | None = None,
) -> Shape:
    """Change a mental model's name, question or settings. What is left out stays as it is."""
    merged = _trigger(trigger, trigger_refresh_after_consolidation, tags_match)
    update = MentalModelUpdate(name=name, source_query=source_query, tags=tags, max_tokens=max_tokens, trigger=merged)
    return mental_models.update_mental_model(bank, mental_model_id, update)


def delete_mental_model(bank: BankAccess, mental_model_id: str) -> Shape:
    """Delete a mental model. The memories behind it stay."""
    return mental_models.delete_mental_model(bank, mental_model_id)


def refresh_mental_model(bank: BankAccess, mental_model_id: str) -> Shape:
    """Have a mental model rewritten from present memory, in the background."""
    return mental_models.refresh_mental_model(bank, mental_model_id)


def clear_mental_model(bank: BankAccess, mental_model_id: str) -> Shape:
    """Empty a mental model, so that its next refresh starts from nothing."""
    return mental_models.clear_mental_model(bank, mental_model_id)


def get_knowledge_base_tree(bank: BankAccess) -> Shape:
    """Show the folders and pages of the knowledge base, without their content."""
    return pages.get_tree(bank, None)


def search_knowledge_base(
    bank: BankAccess, query: Annotated[str, Field(pattern=r"\S")], limit: Annotated[int, Field(ge=1, le=50)] = 10
) -> Shape:
    """Find the pages on a subject, each with a snippet."""
    return pages.search_pages(bank, None, query, limit)


def get_knowledge_page(bank: BankAccess, page_id: str) -> Shape:
    """Read a page, in Markdown."""
    return pages.get_page(bank, page_id)


def create_knowledge_folder(bank: BankAccess, name: str, parent_id: str | None = None) -> Shape:
    """Add a folder to the knowledge base."""
    return pages.create_folder(bank, NewFolder(name=name, parent_id=_parent(parent_id)))


def create_knowledge_page(
    bank: BankAccess,
    name: str,
    source_query: str,
    parent_id: str | None = None,
    tags: list[str] | None = None,
    max_tokens: Length | None = None,
    trigger: Trigger = None,
    refresh_after_consolidation: bool | None = None,
) -> Shape:
    """Add a page that answers source_query from memory. It is written in the background."""
    request = NewPage(
        name=name,
        source_query=source_query,
        parent_id=_parent(parent_id),
        tags=tags,
        max_tokens=max_tokens,
        trigger=_trigger(trigger, refresh_after_consolidation),
    )
    return pages.create_page(bank, request)


def update_knowledge_node(
    bank: BankAccess,
    node_id: str,
    name: str | None = None,
    source_query: str | None = None,
    parent_id: Annotated[str | None, Field(description='A folder to move it to, or "root".')] = None,
    tags: list[str] | None = None,
    max_tokens: Length | None = None,
    trigger: Trigger = None,
    refresh_after_consolidation: bool | None = None,
) -> Shape:
    """Rename or move a folder or page, or change a page's question or settings."""
    merged = _trigger(trigger, refresh_after_consolidation)
    update = NodeUpdate(name=name, source_query=source_query, tags=tags, max_tokens=max_tokens, trigger=merged)
    # Models fill unused arguments with null, so here, unlike in REST, a null moves nothing.
    if parent_id is not None:
        update.parent_id = _parent(parent_id)
    return pages.update_node(bank, node_id, update)


def delete_knowledge_node(bank: BankAccess, node_id: str) -> Shape:
    """Delete a page, or a folder with everything in it."""
    return pages.delete_node(bank, node_id)


def list_directives(
    bank: BankAccess, tags: TagQuery = None, active_only: bool = True, limit: Limit = 100, offset: Offset = 0
) -> Shape:
    """List the directives: rules that reflect follows."""
    return directives.list_directives(bank, Paging(limit, offset), tags, active_only=active_only)


def create_directive(
    bank: BankAccess, name: str, content: str, priority: int = 0, is_active: bool = True, tags: list[str] | None = None
) -> Shape:
    """Add a rule for reflect to follow. A higher priority comes first."""
    request = NewDirective(name=name, content=content, priority=priority, is_active=is_active, tags=tags)
    return directives.create_directive(bank, request)


def delete_directive(bank: BankAccess, directive_id: str) -> Shape:
    """Delete a directive."""
    return directives.delete_directive(bank, directive_id)


def _trigger(trigger: Json | None, after_consolidation: bool | None, tags_match: str | None = None) -> Any:
    """The contract lets two of a trigger's keys be given as arguments of their own."""
    lifted = {"refresh_after_consolidation": after_consolidation, "tags_match": tags_match}
    return (trigger or {}) | {key: value for key, value in lifted.items() if value is not None} or None


def _parent(parent_id: str | None) -> str | None:
    return None if parent_id in _TOP else parent_id

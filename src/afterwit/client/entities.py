"""Entities."""

from collections.abc import Sequence

from afterwit.client.calls import Mode, Resource, method
from afterwit.client.request import Groups, bank_path, given, item_path
from afterwit.domain.filters import TagMatch
from afterwit.server.wire.common import Page
from afterwit.server.wire.entities import EntityDetail, EntityGraph


class Entities(Resource[Mode]):
    """The people, places and things that memories name. A tag filter counts only the memories that pass it."""

    @method
    def list(
        self,
        bank: str,
        *,
        tags: Sequence[str] | None = None,
        tags_match: TagMatch = "any",
        tag_groups: Groups | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> Page[EntityDetail]:
        """A page of entities, in `.items`."""
        query = given(tags=tags, tags_match=tags_match, tag_groups=tag_groups, limit=limit, offset=offset)
        return self._connection.call(Page[EntityDetail], "GET", bank_path(bank, "/entities"), **query)

    @method
    def get(
        self,
        bank: str,
        entity_id: str,
        *,
        tags: Sequence[str] | None = None,
        tags_match: TagMatch = "any",
        tag_groups: Groups | None = None,
    ) -> EntityDetail:
        """One entity, with its aliases."""
        query = given(tags=tags, tags_match=tags_match, tag_groups=tag_groups)
        return self._connection.call(EntityDetail, "GET", item_path(bank, "/entities", entity_id), **query)

    @method
    def graph(
        self,
        bank: str,
        *,
        tags: Sequence[str] | None = None,
        tags_match: TagMatch = "any",
        tag_groups: Groups | None = None,
        min_count: int = 1,
        limit: int = 1000,
    ) -> EntityGraph:
        """Entities as nodes, joined where at least `min_count` memories name both."""
        query = given(tags=tags, tags_match=tags_match, tag_groups=tag_groups, min_count=min_count, limit=limit)
        return self._connection.call(EntityGraph, "GET", bank_path(bank, "/entities/graph"), **query)

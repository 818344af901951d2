"""The rest of a Hindsight archive: config, directives, mental models and pages."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from afterwit.domain.config import INERT_KEYS, BankConfig
from afterwit.domain.errors import InvalidInput, explain
from afterwit.domain.mental_model import Edition, MentalModel, Node, Trigger
from afterwit.learn import schedule
from afterwit.store.mental_models import HISTORY
from afterwit.store.session import as_row
from afterwit.store.transfer import CARRIED, Row
from afterwit.transfer import shapes
from afterwit.transfer.archive import Archive
from afterwit.transfer.contents import Contents

_NEUTRAL = 3


def read_bank(archive: Archive, warnings: list[str]) -> Row:
    for bank in archive.items("banks.json", shapes.Bank):
        traits = {f"disposition_{name}": level for name, level in (bank.disposition or {}).items() if level != _NEUTRAL}
        config = traits | ({"reflect_mission": bank.mission} if bank.mission else {}) | (bank.config or {})
        if unknown := config.keys() - BankConfig.model_fields.keys() - INERT_KEYS.keys():
            warnings.append(f"config keys left out, since Afterwit lacks them: {', '.join(sorted(unknown))[:500]}")
        return {
            "name": None if bank.name == archive.manifest.source_bank_id else bank.name,
            "overrides": {key: value for key, value in config.items() if key not in unknown},
            "created_at": bank.created_at,
            "last_consolidated_at": bank.last_consolidated_at,
        }
    return {}


def read_setup(archive: Archive, contents: Contents, numbers: Iterator[int]) -> None:
    contents.rows["directives"] = list(map(dict, archive.items("directives.json", shapes.Directive)))
    contents.rows["webhooks"] = [each.model_dump() for each in archive.items("webhooks.json", shapes.Webhook)]
    for page in archive.items("knowledge_pages.json", shapes.Page):
        model = page.mental_model_id if page.kind == "page" else None
        node = Node(id=page.id, name=page.name, parent=page.parent_id, model=model, created_at=page.created_at)
        contents.rows["nodes"].append(as_row(node))
    _read_models(archive, contents, numbers)
    for name in ("attachments.json", *archive.names("history/")):
        if unread := len(archive.items(name, shapes.Object)):
            contents.warnings.append(f"rows of {name[:80]} left out, since Afterwit does not read them: {unread}")


def _read_models(archive: Archive, contents: Contents, numbers: Iterator[int]) -> None:
    history = defaultdict(list)
    for change in sorted(archive.items("mental_model_history.json", shapes.Change), key=lambda each: each.changed_at):
        history[change.mental_model_id].append(change)
    pages = contents.values("nodes", "model")
    by_id = {row["id"]: row["number"] for row in contents.rows["memories"]}
    for entry in archive.items("mental_models.json", shapes.MentalModel):
        model = _model(entry, is_page=entry.id in pages)
        texts = [
            (each.content.previous_content or "", each.content.previous_reflect_response, each.changed_at)
            for each in history.pop(entry.id, [])[-HISTORY:]
        ]
        sources: set[int] = set()
        everything = {number for _, response, _ in texts for number in _cited(response, by_id)}
        everything |= _cited(entry.reflect_response, by_id)
        for text, response, replaced_at in [
            *texts,
            *([(entry.content, entry.reflect_response, None)] if entry.content else []),
        ]:
            number = next(numbers)
            edition = Edition(
                number=number, model=entry.id, content=text, reflect_response=response, replaced_at=replaced_at
            )
            contents.rows["editions"].append(as_row(edition))
            model.edition = None if replaced_at else number
            # A text may be an edit of the one before, and deleting a memory must reach every text that drew on it.
            sources |= _cited(response, by_id)
            drawn_on = (sources or everything) if text else ()
            contents.rows["edition_sources"] += ({"edition": number, "memory": each} for each in drawn_on)
        model.is_stale = model.edition is None
        row = {column.name: getattr(model, column.name) for column in CARRIED["mental_models"].columns}
        contents.rows["mental_models"].append(
            row | {"trigger": model.trigger.model_dump(mode="json", exclude_defaults=True)}
        )


def _model(entry: shapes.MentalModel, *, is_page: bool) -> MentalModel:
    given = {key: value for key, value in (entry.trigger or {}).items() if value is not None}
    try:
        trigger = Trigger.model_validate(given, extra="ignore")
    except ValidationError as error:
        raise InvalidInput(f"mental model {entry.id[:80]!r} has a bad trigger: {explain(error)}") from None
    model = MentalModel(**entry.model_dump(exclude={"trigger"}), trigger=trigger, is_page=is_page)
    schedule.plan(model)
    return model


def _cited(response: Mapping[str, Any] | None, by_id: Mapping[str, int]) -> set[int]:
    based_on = (response or {}).get("based_on")
    groups = [group for group in based_on.values() if isinstance(group, list)] if isinstance(based_on, dict) else []
    ids = (str(each.get("id")) for group in groups for each in group if isinstance(each, dict))
    return {by_id[each] for each in ids if each in by_id}

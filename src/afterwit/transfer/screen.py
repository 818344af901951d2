"""Applying the target bank's Memory Defense to all that comes in."""

import hashlib
from collections import defaultdict
from functools import cache
from typing import Any

from afterwit.domain.config import BankConfig
from afterwit.retain.defense import Screen
from afterwit.store.transfer import CARRIED, Row
from afterwit.transfer.contents import Contents

_KEYS = {"id", "document_id", "tags", "labels", "observation_scopes", "strategy", "key", "model", "parent", "trigger"}
_NAMES = {"entities", "mentions", "aliases"}
_GENERATED_IDS = {"memories", "entities", "directives"}
# A webhook's secret and headers are credentials on purpose.
_EXEMPT = {"webhooks"}
# How much longer than the original a stretch of redacted text is allowed to be when it is looked for.
_GROWTH = 8


def screen(contents: Contents, config: BankConfig) -> int:
    """Redacts in place and drops what is blocked. Returns how many documents were."""
    config_for = cache(config.for_strategy)
    if not any(config_for(name).memory_defense for name in (None, *(config.retain_strategies or ()))):
        return 0
    before = len(contents.rows["documents"])
    chunks, memories = defaultdict(list), defaultdict(list)
    for chunk in sorted(contents.rows["chunks"], key=lambda row: row["position"]):
        chunks[chunk["document_id"]].append(chunk)
    for memory in sorted(contents.rows["memories"], key=lambda row: row["span_start"]):
        memories[memory["chunk"]].append(memory)
    strategies = {row["id"]: str(row["retain_params"].get("strategy") or "") for row in contents.rows["documents"]}
    torn: set[int] = set()

    def is_blocked(document: Row) -> bool:
        own = Screen(config_for(strategies[document["id"]]))
        return not _redact_document(own, document, chunks[document["id"]], memories, torn)

    def is_refused(table: str, row: Row) -> bool:
        strategy = row.get("strategy") or strategies.get(row.get("document_id"))
        return not _redact_row(Screen(config_for(strategy)), table, row)

    contents.drop("documents", is_blocked)
    contents.drop("memories", lambda row: row["number"] in torn)
    for table in CARRIED.keys() - _EXEMPT - {"chunks"}:
        contents.rows[table] = [row for row in contents.rows[table] if not is_refused(table, row)]
    for row in contents.rows["memories"]:
        own = Screen(config_for(strategies.get(row["document_id"])))
        contents.names[row["number"]] = [x for x in contents.names.get(row["number"], ()) if own.entities([x.text])]
    contents.prune()
    return before - len(contents.rows["documents"])


def _redact_document(
    screen: Screen, document: Row, chunks: list[Row], memories: dict[int, list[Row]], torn: set[int]
) -> bool:
    """False if it is blocked, or if a secret runs from one chunk into the next, where neither half would be seen."""
    text = "".join(chunk["text"] for chunk in chunks)
    redacted = screen.text(text, "the content")
    screen.keys((tag for chunk in chunks for tag in chunk["tags"]), "a tag")
    if screen.violation() or redacted == text:
        return not screen.violation()
    start = 0
    for chunk in chunks:
        before, chunk["text"], chunk["start"] = chunk["text"], screen.text(chunk["text"], "the content"), start
        start += len(chunk["text"])
        if chunk["text"] != before:
            torn.update(_move_spans(screen, before, chunk["text"], memories[chunk["number"]]))
    document["text_length"], document["content_hash"] = start, hashlib.sha256(redacted.encode()).hexdigest()
    return redacted == "".join(chunk["text"] for chunk in chunks)


def _move_spans(screen: Screen, before: str, after: str, memories: list[Row]) -> list[int]:
    """Returns the passages that held only part of a secret, and so cannot be found in the redacted text."""
    moved: dict[int, int] = {}
    torn, old_end, new_end = [], 0, 0
    for passage in (row for row in memories if row["kind"] == "passage"):
        start, end = max(passage["span_start"], old_end), passage["span_end"]
        words = screen.text(before[start:end], "the content")
        if (found := after.find(words, new_end, new_end + _GROWTH * (end - old_end + _GROWTH))) < 0:
            torn.append(passage["number"])
        else:
            old_end, new_end = end, found + len(words)
            moved |= {passage["span_start"]: found, end: new_end}
    for row in memories:
        row["span_start"], row["span_end"] = moved.get(row["span_start"], 0), moved.get(row["span_end"], len(after))
    return torn


def _redact_row(screen: Screen, table: str, row: Row) -> bool:
    """False if the row cannot stay."""
    for name, value in row.items():
        if name != "id" or table not in _GENERATED_IDS:
            redacted = _redacted(screen, value, "")
            if redacted != value and (name in _KEYS or table in _NAMES):
                return False
            row[name] = redacted
    if screen.redacted and "vector" in row:
        del row["vector"]
    return not screen.violation()


def _redacted(screen: Screen, value: Any, name: str) -> Any:
    if isinstance(value, str):
        return screen.text(value, "the archive", name)
    if isinstance(value, dict):
        screen.keys(value, "a key")
        return {key: _redacted(screen, each, key) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_redacted(screen, each, name) for each in value)
    return value

"""Hooks and MCP servers in a JSON settings file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from afterwit.agents.settings.file import Made, is_our_server, newline_of
from afterwit.agents.settings.jsonc import Document, Keys
from afterwit.domain.errors import InvalidInput


@dataclass(frozen=True, slots=True)
class JsonFile:
    path: Path
    servers: Mapping[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    """By section and name."""
    hooks: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """For each event, our item in the list at `hooks.<event>`."""
    required: Mapping[str, Any] = field(default_factory=dict)
    """Top-level keys without which the agent ignores the file."""

    def installed(self, text: str, made: Made) -> str:
        document = Document(text)
        if document.is_blank:
            made.append([])
            document = Document(text + _root(text))
        document = _ensure(document, [], {}, made)
        for key, value in self.required.items():
            document = document if key in document.value else _ensure(document, [key], value, made)
        for event, hook in self.hooks.items():
            document = _ensure(_ensure(document, ["hooks"], {}, made), ["hooks", event], [], made)
            document = _with_hook(document, ["hooks", event], hook)
        for (section, name), server in self.servers.items():
            document = _with_server(_ensure(document, [section], {}, made), section, name, server)
        return document.text

    def uninstalled(self, text: str, made: Made) -> str:
        document = Document(text)
        for event in self.hooks:
            document = _without_hooks(document, ["hooks", event])
        for entry in self.servers:
            document = document.remove(entry) if is_our_server(document.get(entry)) else document
        for keys in reversed(made):
            # In a file that we began and the user has added to, a required key now serves their entries.
            is_spare = (
                len(keys) == 1 and keys[0] in self.required and ([] not in made or len(document.value or ()) == 1)
            )
            if keys and (value := document.get(keys)) is not None and (is_spare or value in ({}, [])):
                document = document.remove(keys)
        if [] in made and document.value == {}:
            newline = newline_of(document.text)
            if document.text.endswith("{}" + newline):
                return document.text.removesuffix("{}" + newline).removesuffix(newline)
        return document.text


def _root(blank: str) -> str:
    """What makes an empty file, or one of comments alone, an empty object."""
    return newline_of(blank) * bool(blank) + "{}" + newline_of(blank)


def _ensure(document: Document, keys: list[str], empty: object, made: Made) -> Document:
    if keys and keys[-1] not in document.get(keys[:-1]):
        made.append(keys)
        return document.add(keys[:-1], keys[-1], empty)
    if not isinstance(document.get(keys), type(empty)):
        kind = "a list" if isinstance(empty, list) else "an object"
        raise InvalidInput(f"{document.place(keys)}: {'.'.join(keys) or 'the file'} should be {kind}")
    return document


def _with_server(document: Document, section: str, name: str, server: dict[str, Any]) -> Document:
    if name not in document.get([section]):
        return document.add([section], name, server)
    if not is_our_server(present := document.get([section, name])) or not isinstance(present, dict):
        raise InvalidInput(f"{document.place([section, name])}: another server is called {name}; rename it")
    # What the user added to the entry, such as `env`, stays.
    return document if present | server == present else document.replace([section, name], present | server)


def _with_hook(document: Document, keys: Keys, hook: dict[str, Any]) -> Document:
    if [item for item in document.get(keys) if _holds_our_hook(item)] == [hook]:
        return document
    return _without_hooks(document, keys).add(keys, None, hook)


def _without_hooks(document: Document, keys: Keys) -> Document:
    items = document.get(keys)
    for index, item in reversed(list(enumerate(items if isinstance(items, list) else ()))):
        group = item.get("hooks") if isinstance(item, dict) else None
        if isinstance(group, list) and not all(map(_holds_our_hook, group)):
            document = _without_hooks(document, [*keys, index, "hooks"])
        elif _holds_our_hook(item):
            document = document.remove([*keys, index])
    return document


def _holds_our_hook(item: object) -> bool:
    return "afterwit.agents.hook" in repr(item)
